"""`labapp tag`: estimates how a participant would rate clips, from their sound and picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.analysis.scenes.rating_errors import DISTANCE, score_table, validate
from labapp.analysis.scenes.regression import fit
from labapp.analysis.scenes.shown_clips import Content, ShownClip, measure_clips
from labapp.analysis.scenes.viewers import MIN_SCENES, SOURCES, Viewer
from labapp.errors import LabappError
from labapp.formats.tables.write_table import write_csv
from labapp.progress import Progress, portion, silent
from labapp.report.scenes.scene_report import audience_of
from labapp.report.session_overview import measure_sessions, rehearsal_mark
from labapp.study.folder import Study
from labapp.study.protocol import SceneProtocol, load_protocol
from labapp.study.stimuli.media import CLIP_SUFFIXES, files_in
from labapp.wording import counted, some_of
from labapp.workflows.analysis_sessions import finished_sessions
from labapp.workflows.feature_export import check_table_destination

_SOURCE = "content"
_MARGIN = 0.25  # of the training range; a new clip often lies just outside it


@dataclass(frozen=True)
class Tags:
    """The table that was written. `accuracy` says how far its estimates can be trusted."""

    table: Path
    tagged: int
    accuracy: tuple[str, ...]
    warnings: tuple[str, ...]


def tag_clips(
    study: Study,
    participant: str,
    folder: Path,
    out: Path,
    protocol: str = "scenes",
    progress: Progress = silent,
) -> Tags:
    """Write estimates for each clip in `folder`, from a model of the participant's rated scenes."""
    check_table_destination(out, ("clip", "valence"))
    if not isinstance(load_protocol(study, protocol), SceneProtocol):
        raise LabappError(f"The protocol {protocol} shows no clips. Choose one that does.")
    if not (files := files_in(folder, CLIP_SUFFIXES)):
        raise LabappError(f"{folder} has no film clips ({', '.join(CLIP_SUFFIXES)}).")
    entries, notes = finished_sessions(study, [participant], protocol)
    sessions = measure_sessions([entry.folder for entry in entries], portion(progress, 0, 0.15))
    audience = audience_of(sessions, portion(progress, 0.15, 0.45), [_SOURCE])
    viewer = audience.viewers[0]
    if _SOURCE not in viewer.sources:
        needs = f"Tagging needs {MIN_SCENES} rated scenes whose clips can be measured."
        raise LabappError(" ".join((needs, *audience.notes)))
    scores = score_table(validate([viewer], [_SOURCE], portion(progress, 0.45, 0.5)))
    scores = scores[scores["measure"] != DISTANCE]

    clips = [ShownClip(file.relative_to(folder).as_posix(), files=(file,)) for file in files]
    contents = list(measure_clips(study, clips, portion(progress, 0.5, 1)).values())
    problems = [content.problem for content in contents if content.problem]
    if len(problems) == len(clips):
        raise LabappError(f"No clip in {folder} can be measured. {problems[0]}")
    table = _estimates(viewer, scores, contents)
    table.insert(0, "clip", [clip.name for clip in clips])
    table["watched"] = [content.checksum in set(audience.scenes["clip"]) for content in contents]
    table["problem"] = [content.problem for content in contents]
    mark = rehearsal_mark(sessions)
    write_csv(table.assign(participant=viewer.participant, rehearsal=bool(mark)), out)
    warnings = (mark, *notes, *audience.notes, *problems, *_cautions(table))
    accuracy = tuple(_accuracy(scores))
    return Tags(out, len(clips) - len(problems), accuracy, tuple(filter(None, warnings)))


def _estimates(viewer: Viewer, scores: pd.DataFrame, contents: list[Content]) -> pd.DataFrame:
    training = viewer.features(_SOURCE)
    rows = [content.features for content in contents]
    features = pd.DataFrame(rows, columns=training.columns, dtype=float)
    models = fit(training.to_numpy(float), viewer.ratings.T)
    estimates = pd.DataFrame(models.estimate(features.to_numpy()).T, columns=list(viewer.axes))
    is_measured = features.notna().any(axis=1)
    table = estimates.where(is_measured, axis=0).round(3)
    for score in scores.itertuples():
        table[f"{score.measure}_error"] = round(score.error, 3)
        table[f"{score.measure}_baseline_error"] = round(score.baseline_error, 3)
        table[f"{score.measure}_beats_baseline"] = score.beats_baseline
    # The error estimate holds only for clips like the rated ones, in the features that are used.
    lowest, highest = training.min(), training.max()
    margin = _MARGIN * (highest - lowest)
    is_inside = (features >= lowest - margin) & (features <= highest + margin)
    is_unlike = ~is_inside.to_numpy() & models.weights.any(axis=0) & is_measured.to_numpy()[:, None]
    names = np.array(SOURCES[_SOURCE])
    return table.assign(unlike_rated_scenes_in=[" ".join(names[row]) for row in is_unlike])


def _accuracy(scores: pd.DataFrame) -> Iterator[str]:
    for score in scores.itertuples():
        verdict = (
            "The model is better than the mean"
            if score.beats_baseline
            else "The model is no better than the mean, so do not use these estimates"
        )
        yield (
            f"{score.measure.capitalize()}: off by {score.error:.3f} on average in "
            f"{score.scenes} held-out scenes. Always guessing the mean rating is off by "
            f"{score.baseline_error:.3f}. {verdict}."
        )


def _cautions(table: pd.DataFrame) -> Iterator[str]:
    if unlike := list(table["clip"][table["unlike_rated_scenes_in"] != ""]):
        yield (
            f"The error may be larger for {counted(len(unlike), 'clip')} unlike any rated scene: "
            f"{some_of(unlike)}."
        )
    if watched := list(table["clip"][table["watched"]]):
        yield (
            f"The participant has watched {len(watched)} of the clips ({some_of(watched)}). "
            "Their estimates are no test of the model, which may have learnt from them."
        )
