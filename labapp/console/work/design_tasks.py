"""The worker's side of the protocol's editor and of the stimuli. As in `tasks`, imports wait."""

from typing import Any

from labapp.console.work.menu_tasks import TaskResult
from labapp.progress import Progress
from labapp.study.folder import Study
from labapp.study.stimuli.excluded_pictures import StimulusSheet
from labapp.workflows import protocol_preview
from labapp.workflows.protocol_editing import Draft, save_draft

Built = tuple[StimulusSheet, TaskResult]
"""The stimuli that were chosen, and what there is to say of them."""
STIMULI_DO_NOT_FIT = (
    "The stimuli that were chosen do not fit these conditions and counts. Once this is saved, "
    "choose them again under Study ▸ Stimuli."
)


def preview(study: Study, draft: Draft, _: Progress) -> protocol_preview.Preview:
    return protocol_preview.preview_of(study, draft)


def try_trials(study: Study, draft: Draft, progress: Progress) -> None:
    from labapp.workflows import try_out

    try_out.try_trials(study, draft, progress)


def save_protocol(study: Study, draft: Draft, even_if_in_use: bool, _: Progress) -> str:
    """Gives what keeps a session from starting now, if anything."""
    return protocol_preview.stimuli_for(study, save_draft(study, draft, even_if_in_use))[1]


def build_stimuli(study: Study, way: str, options: dict[str, Any], progress: Progress) -> Built:
    """`way` is folders, table, norms or clips."""
    from labapp.study.stimuli.norms import NormColumns
    from labapp.workflows import stimuli

    if way == "norms":
        options["columns"] = NormColumns(**options["columns"])
    ways: dict[str, Any] = {
        "folders": stimuli.pick_stimuli,
        "table": stimuli.pick_stimuli,
        "norms": stimuli.build_pictures,
        "clips": stimuli.build_clips,
    }
    built = ways[way](study, progress=progress, **options)
    result = TaskResult("How the sets match", warnings=built.notes)
    if built.figure:
        table = list(built.summary), built.summary.to_numpy().tolist()
        result = TaskResult(
            result.title, (), built.notes, [("Open the figure", built.figure)], *table
        )
    return sheet(study, options["protocol"], progress), result


def sheet(study: Study, name: str, _: Progress) -> StimulusSheet:
    from labapp.workflows.stimulus_sheet import sheet_of

    return sheet_of(study, name)


def set_exclusion(
    study: Study, name: str, term: str, is_on: bool, progress: Progress
) -> StimulusSheet:
    from labapp.workflows.stimulus_sheet import leave_out, take_back

    (leave_out if is_on else take_back)(study, name, term)
    return sheet(study, name, progress)
