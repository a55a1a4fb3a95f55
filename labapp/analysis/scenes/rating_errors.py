"""Leave-one-out errors beside those of the training mean, and whether the gain is chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from labapp.analysis.chance import (
    MORE_PERMUTATIONS,
    PERMUTATIONS,
    SIGNIFICANCE,
    critical_t,
    holm,
    is_clear,
    p_value,
    with_permutations,
)
from labapp.analysis.parallel import run_jobs
from labapp.analysis.scenes.regression import leave_one_out
from labapp.analysis.scenes.viewers import SOURCES, Viewer
from labapp.analysis.scores import GROUP
from labapp.progress import Progress, portion, silent

DISTANCE = "distance"
"""The error in the valence-arousal plane. Each axis also has a measure: its absolute error."""

_COLUMNS = ["participant", "source", "measure", "scenes", "error", "baseline_error"]
_COLUMNS += ["gain_low", "gain_high", "p_value"]


@dataclass(frozen=True)
class Validation:
    """One source's leave-one-out results for one viewer."""

    viewer: Viewer
    source: str
    estimates: np.ndarray
    """Scenes × axes."""
    weights: np.ndarray
    """Folds × axes × features."""
    errors: np.ndarray
    """Ways of shuffling × (true ratings, then each shuffle) × (distance, then each axis)."""


def validate(
    viewers: Sequence[Viewer], sources: Sequence[str] = tuple(SOURCES), progress: Progress = silent
) -> list[Validation]:
    """Estimate each viewer's scenes from each source, with true and with shuffled ratings.

    A source that clearly beats its shuffles, for anybody or for the group, gets more shuffles.
    """
    viewers = [viewer for viewer in viewers if viewer.sources]
    validations = _validate_all(viewers, sources, PERMUTATIONS, portion(progress, 0, 0.3))
    clear = [name for name in sources if _is_clear([x for x in validations if x.source == name])]
    more = iter(_validate_all(viewers, clear, MORE_PERMUTATIONS, portion(progress, 0.3, 1)))
    for at, validation in enumerate(validations):
        if validation.source in clear:
            errors = np.hstack([validation.errors, next(more).errors[:, 1:]])
            validations[at] = replace(validation, errors=errors)
    return validations


def _is_clear(validations: Sequence[Validation]) -> bool:
    distances = [validation.errors[0, :, 0] for validation in validations]
    return bool(distances) and any(is_clear(-x) for x in (*distances, np.mean(distances, axis=0)))


def _validate_all(
    viewers: Sequence[Viewer], sources: Sequence[str], count: int, progress: Progress
) -> list[Validation]:
    clips = sorted({name for viewer in viewers for name in viewer.clip_names})
    draws = np.random.default_rng(count - PERMUTATIONS).random((count, len(clips)))

    def validate_viewer(viewer: Viewer, source: str) -> Validation:
        shuffles = [_shuffled_in_sessions(viewer, count)]
        if len(viewers) > 1:
            shuffles.append(_shuffled_alike(viewer, clips, draws))
        return _validate(viewer, source, np.array(shuffles))

    cases = [(viewer, name) for viewer in viewers for name in viewer.sources if name in sources]
    jobs = [partial(validate_viewer, *case) for case in cases]
    return run_jobs(jobs, "Estimating each scene from the others", progress)


def _shuffled_in_sessions(viewer: Viewer, count: int) -> np.ndarray:
    """Shuffle ratings within sessions, so a difference between days cannot pass for an effect."""
    scenes = [slice(at, at + 1) for at in range(len(viewer.scenes))]
    edges = [*np.flatnonzero(np.diff(viewer.scenes["session"], prepend=-1)), len(scenes)]
    return with_permutations(viewer.ratings, list(map(slice, edges, edges[1:])), scenes, count)


def _shuffled_alike(viewer: Viewer, clips: list[str], draws: np.ndarray) -> np.ndarray:
    """Shuffle ratings by the same swap of clips for every viewer.

    People agree about films, so a feature that fits one person's ratings by luck fits the others'
    too. They must not count as independent evidence.
    """
    places = np.searchsorted(clips, viewer.clip_names)
    by_name = np.argsort(places)
    sources = np.tile(np.arange(len(places)), (len(draws) + 1, 1))
    sources[1:, by_name] = np.argsort(draws[:, places], axis=1)
    return viewer.ratings[sources]


def _validate(viewer: Viewer, source: str, ratings: np.ndarray) -> Validation:
    by_model = np.moveaxis(ratings, -1, -2)
    features = viewer.features(source).to_numpy(float)
    estimates, weights = leave_one_out(features, by_model.reshape(-1, len(features)))
    estimates = np.moveaxis(estimates.reshape(by_model.shape), -2, -1)
    errors = _misses(estimates, ratings).mean(axis=-2)
    weights = weights[:, : len(viewer.axes)]
    return Validation(viewer, source, estimates[0, 0].copy(), weights, errors)


def _misses(estimates: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Return each scene's errors: the distance, then the absolute error on each axis."""
    misses = np.abs(estimates - ratings)
    return np.concatenate([np.linalg.norm(misses, axis=-1, keepdims=True), misses], axis=-1)


def training_means(ratings: np.ndarray) -> np.ndarray:
    """Return the baseline's estimate of each scene: the mean rating of the other scenes."""
    return (ratings.sum(axis=0) - ratings) / (len(ratings) - 1)


def score_table(validations: Sequence[Validation]) -> pd.DataFrame:
    """Return a row for each participant, source and measure, and for a group's mean.

    `corrected_p` is by Holm's method: over the sources for a distance, and over sources and axes
    for an axis. `gain_low` and `gain_high` bound the baseline's error minus the model's, at 95%.
    A model `beats_baseline` only if that interval is above zero and that p is under 5%.
    """
    rows = [row for x in validations for row in _rows(x.viewer.participant, [x], 1)]
    if len({validation.viewer.participant for validation in validations}) > 1:
        for source in SOURCES:
            if of_source := [x for x in validations if x.source == source]:
                rows += _rows(GROUP, of_source, len(of_source[0].errors))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    family = table["measure"] == DISTANCE
    table["corrected_p"] = table.groupby(["participant", family])["p_value"].transform(holm)
    is_lower = table["gain_low"] > 0
    return table.assign(beats_baseline=is_lower & (table["corrected_p"] < SIGNIFICANCE))


def _rows(who: str, validations: Sequence[Validation], ways: int) -> list[tuple]:
    """Return a row for each measure, with the largest p of the first `ways` of shuffling."""
    errors = np.mean([validation.errors[:ways] for validation in validations], axis=0)
    ratings = [validation.viewer.ratings for validation in validations]
    baseline_misses = [_misses(training_means(rated), rated) for rated in ratings]
    baselines = np.mean([misses.mean(axis=0) for misses in baseline_misses], axis=0)
    gains, margins = baselines - errors[0, 0], _margins(validations, baseline_misses)
    first, count = validations[0], sum(map(len, ratings))
    figures = np.column_stack([errors[0, 0], baselines, gains - margins, gains + margins])
    return [
        (who, first.source, measure, count, *figures[at], max(map(p_value, -errors[:, :, at])))
        for at, measure in enumerate((DISTANCE, *first.viewer.axes))
    ]


def _margins(validations: Sequence[Validation], baseline_misses: list[np.ndarray]) -> np.ndarray:
    """Return half the mean gain's t interval. All viewings of a clip count as one observation."""
    parts = []
    for validation, baseline in zip(validations, baseline_misses, strict=True):
        gains = baseline - _misses(validation.estimates, validation.viewer.ratings)
        shares = (gains - gains.mean(axis=0)) / len(gains) / len(validations)
        parts.append(pd.DataFrame(shares, index=validation.viewer.clip_names))
    by_clip = pd.concat(parts).groupby(level=0).sum().to_numpy()
    count = len(by_clip)
    return critical_t(count - 1) * np.sqrt(count) * by_clip.std(axis=0, ddof=1)
