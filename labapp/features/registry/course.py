"""Statistics of a slow signal's course, which the recall study takes of several signals."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from labapp.features.registry.measure import measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.roles import Family
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.traces import Trace

STEP_S = 0.25
_MIN_STEPS = 3

Statistic = Callable[[np.ma.MaskedArray, np.ma.MaskedArray], np.ndarray]
"""A function of each window's values and slopes that returns one number per window."""
_STATISTICS: dict[str, tuple[str, Statistic]] = {
    "mean": ("Mean of {}", lambda course, _: course.mean(axis=1)),
    "std": ("Standard deviation of {}", lambda course, _: course.std(axis=1)),
    "range": ("Range of {}", lambda course, _: course.max(axis=1) - course.min(axis=1)),
    "slope": ("Mean change per second in {}", lambda _, slopes: slopes.mean(axis=1)),
    "fall": (
        "Mean change per second in {} while it falls (0 if it never falls)",
        lambda _, slopes: np.ma.masked_greater_equal(slopes, 0).mean(axis=1).filled(0),
    ),
    "falling-share": (
        "Share of the time in which {} falls",
        lambda _, slopes: (slopes < 0).mean(axis=1),
    ),
}


def add_course_statistics(
    families: Family | tuple[Family, ...],
    stem: str,
    unit: str,
    course: str,
    trace_of: Callable[[Any], "Trace"],
    statistics: Iterable[str],
) -> None:
    """Register each of `statistics` as a measure named `stem`-statistic.

    `trace_of` picks the trace from what the detector found, and `course` names it in definitions.
    """
    for name in statistics:
        words, statistic = _STATISTICS[name]
        definition = words.format(course) + " during the {stimulus}, from quarter-second means."
        own_unit = "share" if name == "falling-share" else unit
        register = measure(families, f"{stem}-{name}", own_unit, ("paper",), definition=definition)
        register(partial(_of_course, trace_of, statistic))


def _of_course(
    trace_of: Callable[[Any], "Trace"],
    statistic: Statistic,
    found: Any,
    windows: Windows,
    _: Scoring,
) -> Values:
    trace = trace_of(found)
    means, is_step = windows.steps(trace, max(STEP_S, 1 / trace.rate))
    counts = is_step.sum(axis=1)
    changes = np.diff(means, append=np.nan)
    step_s = np.maximum(windows.duration_s / counts, 1e-9)
    slopes = np.ma.masked_invalid(changes / step_s[:, None])
    numbers = np.ma.filled(statistic(np.ma.masked_invalid(means), slopes), np.nan)
    is_enough = slopes.count(axis=1) >= np.maximum(_MIN_STEPS, counts / 2)
    return windows.values(np.where(is_enough, numbers, np.nan))
