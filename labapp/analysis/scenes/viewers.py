"""Each participant's rated scenes, with the physiology and the content of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labapp.analysis.conditions.trial_table import Measured
from labapp.analysis.scenes.shown_clips import clip_of, listed_clips, measure_clips
from labapp.controls import command
from labapp.features.scenes.scene_dictionary import CONTENT, PHYSIOLOGY
from labapp.progress import Progress
from labapp.study.folder import Study
from labapp.wording import some_of

AXES = ("valence", "arousal")
SOURCES = {
    "physiology": tuple(PHYSIOLOGY),
    "content": tuple(CONTENT),
    "fusion": (*PHYSIOLOGY, *CONTENT),
}
MEASURED_SOURCES = ("physiology", "content")
MIN_SCENES = 8
"""The fewest scenes for a model. Even 7 training scenes need a correlation of 0.75."""


@dataclass(frozen=True)
class Viewer:
    """One participant. `scenes` has each scene that is rated on all `axes`, in the order shown."""

    participant: str
    axes: tuple[str, ...]
    scenes: pd.DataFrame

    @property
    def ratings(self) -> np.ndarray:
        return self.scenes[[f"{axis}_rating" for axis in self.axes]].to_numpy(float)

    @property
    def clip_names(self) -> np.ndarray:
        """A unique name for each scene, even where an import labels them all alike."""
        names = self.scenes["stimulus"]
        return (names + "#" + names.groupby(names).cumcount().astype(str)).to_numpy(str)

    def features(self, source: str) -> pd.DataFrame:
        return self.scenes[list(SOURCES[source])]

    def scenes_with(self, source: str) -> int:
        return int(self.features(source).notna().any(axis=1).sum())

    @property
    def sources(self) -> list[str]:
        """The sources that have enough scenes for a model."""
        enough = [name for name in MEASURED_SOURCES if self.scenes_with(name) >= MIN_SCENES]
        return list(SOURCES) if len(enough) == len(MEASURED_SOURCES) else enough


@dataclass(frozen=True)
class Audience:
    """All viewers. `scenes` has every finished scene: keys, ratings, `clip` checksum, features."""

    scenes: pd.DataFrame
    viewers: list[Viewer]
    axes: tuple[str, ...]
    notes: list[str]


def gather_audience(
    study: Study, sessions: Measured, progress: Progress, sources: Sequence[str]
) -> Audience:
    """Collect each participant's rated scenes, with notes on what is missing from `sources`."""
    scenes, problems = _with_content(study, sessions, progress)
    notes = []
    if problems:
        notes.append(
            f"The content of {len(problems)} of the clips could not be measured: "
            f"{some_of([problem.rstrip('.') for problem in problems])}. Put the files back, or "
            f"list them with {command('stimuli', 'clips')}."
        )
    rated = {axis: scenes[f"{axis}_rating"].notna() for axis in AXES}
    axes = tuple(axis for axis in AXES if rated[axis].any()) or AXES
    if len(axes) == 1:
        notes.append(f"Only {axes[0]} was rated, so each distance is along that scale alone.")
    viewers = []
    for code, shown in scenes.groupby("participant", sort=False):
        # A model must not learn the held-out clip from another viewing of it.
        is_repeat = shown["clip"].notna() & shown["clip"].duplicated()
        is_rated = np.all([rated[axis][shown.index] for axis in axes], axis=0)
        viewer = Viewer(str(code), axes, shown[is_rated & ~is_repeat].reset_index(drop=True))
        notes += _viewer_notes(viewer, len(shown), int((~is_rated).sum()), int(is_repeat.sum()))
        notes += _source_notes(viewer, sources)
        viewers.append(viewer)
    return Audience(scenes, viewers, axes, notes)


def _with_content(
    study: Study, sessions: Measured, progress: Progress
) -> tuple[pd.DataFrame, list[str]]:
    tables, clips = [], []
    for record, measures in sessions:
        keys = ["participant", "session", "trial", "stimulus", *(f"{x}_rating" for x in AXES)]
        table = measures.table.reindex(columns=[*keys, *PHYSIOLOGY])
        table["stimulus"] = table["stimulus"].astype("str").fillna("(unnamed)")
        listed = listed_clips(study, record)
        clips += [clip_of(record, listed, name) for name in table["stimulus"]]
        tables.append(table)
    measured = measure_clips(study, clips, progress)
    contents = [measured[clip] for clip in clips]
    content = pd.DataFrame([clip.features for clip in contents], columns=list(CONTENT), dtype=float)
    content.insert(0, "clip", [clip.checksum or None for clip in contents])
    problems = [clip.problem for clip in measured.values() if clip.problem]
    return pd.concat([pd.concat(tables, ignore_index=True), content], axis=1), problems


def _viewer_notes(viewer: Viewer, shown: int, unrated: int, repeats: int) -> Iterator[str]:
    code, count = viewer.participant, len(viewer.scenes)
    if unrated:
        yield f"{code}: {unrated} of {shown} scenes lack a rating, and are left out."
    if repeats:
        yield f"{code}: {repeats} of {shown} scenes repeat an earlier clip, and are left out."
    if count < MIN_SCENES:
        yield f"{code}: a model needs {MIN_SCENES} rated scenes, and there are {count}."
        return
    for axis, ratings in zip(viewer.axes, viewer.ratings.T, strict=True):
        if np.ptp(ratings) == 0:
            yield f"{code} gave every scene the same {axis}, so there is nothing to estimate in it."


def _source_notes(viewer: Viewer, sources: Sequence[str]) -> Iterator[str]:
    code, count = viewer.participant, len(viewer.scenes)
    for source in sources if count >= MIN_SCENES else ():
        known = viewer.scenes_with(source)
        if known < MIN_SCENES:
            yield (
                f"{code}: {known} of {count} rated scenes have {source} features, and a model "
                f"needs {MIN_SCENES}. So there is no estimate from {source}, and no fusion."
            )
        elif known < count:
            yield (
                f"{code}: {count - known} of {count} rated scenes have no {source} features. "
                f"Their estimate from {source} is the training mean."
            )
