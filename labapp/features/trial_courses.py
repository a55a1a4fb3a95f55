"""Averages each trial's signals into time bins of the scoring's width."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.features.detections import Found, Heart
from labapp.features.registry import Windows
from labapp.features.registry.measure_inputs import ROUNDING_S
from labapp.features.session_measures import CourseUnits
from labapp.features.survey import Survey
from labapp.roles import ARBITRARY_UNIT
from labapp.signals.breathing import Breaths
from labapp.signals.emg import Muscle
from labapp.signals.skin import SkinConductance
from labapp.signals.spans import touches
from labapp.signals.traces import Trace, stepped
from labapp.study.scoring import Scoring

MAX_BINS = 2_000_000
"""The limit for one channel of one session. An hour has 180,000 of the narrowest bins."""


def time_courses(
    survey: Survey,
    windows: Windows,
    left_out: Mapping[str, np.ndarray],
    flagged_s: Mapping[str, np.ndarray],
    scoring: Scoring,
) -> pd.DataFrame:
    """Return a row per bin: the trial's `row`, `role`, `time_s`, `value` and `change`.

    `time_s` is the middle of the bin. `change` is from the baseline's mean: a log ratio for EMG,
    and a difference for other signals.
    """
    until_s = np.broadcast_to(scoring.bins_until_s or windows.duration_s, windows.start_s.shape)
    counts = np.floor(until_s / scoring.bin_s + 1e-6)
    count_before = np.floor(scoring.baseline_s / scoring.bin_s + 1e-6)
    steps = np.arange(-count_before, counts.max(initial=0) + 1)
    if len(steps) * len(counts) > MAX_BINS:
        raise LabappError(
            f"Bins of {scoring.bin_s:g} s would give a channel over {MAX_BINS:,} bins. Make the "
            "time bins wider, or end them earlier, in the protocol's scoring."
        )
    edges_s = windows.start_s[:, None] + steps * scoring.bin_s
    middles_s = ((steps[:-1] + 0.5) * scoring.bin_s).round(6)
    roles, parts = [], [np.empty((4, 0))]
    for role, found in survey.detections.by_role.items():
        trace = _course(found)
        values, before = trace.means(edges_s), windows.baseline.mean(trace).numbers[:, None]
        if len(flagged_s[role]):  # Bins after the stimulus were not judged with their trial.
            after_s = np.maximum(edges_s, windows.end_s[:, None] + ROUNDING_S)
            values[touches(flagged_s[role], after_s[:, :-1], after_s[:, 1:])] = np.nan
        changes = values - before
        if isinstance(found, Muscle):
            with np.errstate(all="ignore"):
                changes = np.where((values > 0) & (before > 0), np.log(values / before), np.nan)
            values = values * found.microvolts_per_unit
        rows, bins = np.nonzero((steps[:-1] < counts[:, None]) & (left_out[role] == "")[:, None])
        parts.append(np.array([rows, middles_s[bins], values[rows, bins], changes[rows, bins]]))
        roles += [role] * len(rows)
    rows, times_s, values, changes = np.hstack(parts)
    columns = {"row": rows.astype(int), "role": pd.Series(roles, dtype="str"), "time_s": times_s}
    return pd.DataFrame(columns | {"value": values, "change": changes})


def course_units(survey: Survey) -> dict[str, CourseUnits]:
    """Return the units of each role's time course."""
    units = {}
    for role, found in survey.detections.by_role.items():
        unit = {Heart: "beats/min", Breaths: "breaths/min"}.get(type(found), survey.units[role])
        units[role] = CourseUnits(unit, unit)
        if isinstance(found, Muscle):
            units[role] = CourseUnits(unit if unit == ARBITRARY_UNIT else "µV", "log ratio")
    return units


def _course(found: Found) -> Trace:
    match found:
        case Heart():
            return found.rate_bpm
        case Muscle():
            return found.envelope
        case SkinConductance():
            return found.level
        case Breaths():
            return stepped(found.starts_s, found.ends_s, 60 / found.periods_s)
    return found
