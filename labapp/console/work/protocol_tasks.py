"""The worker's tasks for the protocol editor and the stimuli."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from labapp.console.work.menu_tasks import TaskResult
from labapp.progress import Progress
from labapp.study.folder import Study
from labapp.study.stimuli.excluded_pictures import StimulusSheet
from labapp.study.toml_model import FileMistakes, Mistake
from labapp.workflows.protocol_editing import Draft, save_draft
from labapp.workflows.protocol_preview import stimuli_for


@dataclass(frozen=True)
class StimuliRequest:
    """What the stimuli dialog asks for. A count of None stays as the protocol has it.

    `source` is the folder or table of stimuli. The last three fields apply only to norms.
    """

    protocol: str
    method: Literal["folders", "table", "norms", "clips"]
    source: Path
    exclude: Sequence[str] = ()
    sessions: int | None = None
    count: int | None = None
    replace_in_use: bool = False
    norms: Path = Path()
    scale: tuple[float, float] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ChosenStimuli:
    """The stimuli that were just chosen, with notes and a table of how their sets match."""

    sheet: StimulusSheet
    result: TaskResult


def try_trials(study: Study, draft: Draft, progress: Progress) -> None:
    from labapp.workflows import try_out

    try_out.try_trials(study, draft, progress)


def check_measures(study: Study, draft: Draft, _: Progress) -> list[Mistake]:
    from labapp.workflows.planned_measures import unknown_measures

    return unknown_measures(study, draft)


def save_protocol(study: Study, draft: Draft, even_if_in_use: bool, progress: Progress) -> str:
    """Save a draft, and return why no session can start with it yet, or an empty text."""
    if mistakes := check_measures(study, draft, progress):
        raise FileMistakes(draft.path(study), type(draft.protocol(study)), draft.values, mistakes)
    return stimuli_for(study, save_draft(study, draft, even_if_in_use)).problem


def build_stimuli(study: Study, request: StimuliRequest, progress: Progress) -> ChosenStimuli:
    from labapp.study.stimuli.norms import NormColumns
    from labapp.workflows import stimuli

    name, source, exclude = request.protocol, request.source, request.exclude
    common = request.sessions, request.count, request.replace_in_use, progress
    if request.method == "clips":
        built = stimuli.build_clips(study, source, name, *common)
    elif request.method == "norms":
        columns = NormColumns(**request.columns)
        built = stimuli.build_pictures(
            study, request.norms, source, name, exclude, columns, request.scale, *common
        )
    else:
        built = stimuli.pick_stimuli(study, source, name, exclude, *common)
    result = TaskResult("How the sets match", warnings=built.notes, help_page="stimuli")
    if built.figure:
        opens, table = {"Open the figure": built.figure}, built.summary
        result = replace(result, opens=opens, header=list(table), rows=table.to_numpy().tolist())
    return ChosenStimuli(sheet(study, name, progress), result)


def sheet(study: Study, name: str, _: Progress) -> StimulusSheet:
    from labapp.workflows.stimulus_sheet import sheet_of

    return sheet_of(study, name)


def set_exclusion(
    study: Study, name: str, term: str, is_on: bool, progress: Progress
) -> StimulusSheet:
    """Leave out the stimuli that match `term`, or take them back, and return the new sheet."""
    from labapp.workflows.stimulus_sheet import leave_out, take_back

    (leave_out if is_on else take_back)(study, name, term)
    return sheet(study, name, progress)
