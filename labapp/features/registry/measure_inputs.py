"""`Windows`, which a measure is taken over, and `Values`, which it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from labapp.signals.traces import Trace

THIRDS = {"early": "first", "middle": "second", "late": "last"}
"""The thirds of a window: the word for each in a column's name, and in its definition."""
ROUNDING_S = 0.1
"""A stimulus's length is rounded to this, so its window may be longer or shorter by as much."""


@dataclass(frozen=True)
class Values:
    """A number for each window, and a reason for each that is NaN. Other reasons are ""."""

    numbers: np.ndarray
    reasons: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, why_unknown: str | np.ndarray) -> "Values":
        is_known = np.isfinite(numbers)
        reasons = np.where(is_known, "", np.array(why_unknown, object))
        return cls(np.where(is_known, numbers, np.nan), reasons)

    def unless(self, is_lacking: np.ndarray, reason: str | np.ndarray) -> "Values":
        """Blank the values where `is_lacking`. This reason replaces any earlier one."""
        reasons = np.where(is_lacking, np.asarray(reason, object), self.reasons)
        return Values(np.where(is_lacking, np.nan, self.numbers), reasons)

    def mapped(self, function: Callable[[np.ndarray], np.ndarray], why_unknown: str) -> "Values":
        with np.errstate(all="ignore"):
            result = Values.of(function(self.numbers), why_unknown)
        return result.unless(np.isnan(self.numbers), self.reasons)

    def zero_for(self, reason: str) -> "Values":
        """Replace the values that are missing for this reason with 0."""
        is_zero = self.reasons == reason
        return Values(np.where(is_zero, 0, self.numbers), np.where(is_zero, "", self.reasons))

    def log(self) -> "Values":
        return self.mapped(np.log, "no signal to take the log of")

    def less(self, other: "Values") -> "Values":
        """Subtract `other`. A difference is missing if either of its values is."""
        difference = Values(self.numbers - other.numbers, self.reasons)
        return difference.unless(np.isnan(other.numbers), other.reasons)


@dataclass(frozen=True)
class Windows:
    """Stretches of the session's time line, such as the trials' stimuli.

    A window without a baseline has NaN for its times. `spacing_s` is the time from a window's start
    to the nearest other stimulus's start. `name` is the word for a window in the reason for a
    missing value.
    """

    start_s: np.ndarray
    end_s: np.ndarray
    baseline_start_s: np.ndarray
    baseline_end_s: np.ndarray
    spacing_s: np.ndarray
    name: str = "window"

    @classmethod
    def after(cls, onsets_s: np.ndarray, durations_s: np.ndarray, baseline_s: float) -> "Windows":
        """Make windows whose baselines are the seconds before them, with no other stimulus near."""
        # A stimulus lasts a frame more or less from trial to trial, which must not show.
        ends_s = onsets_s + np.round(durations_s, 1)
        alone = np.full(len(onsets_s), np.inf)
        return cls(onsets_s, ends_s, onsets_s - baseline_s, onsets_s, alone)

    @property
    def duration_s(self) -> np.ndarray:
        return (self.end_s - self.start_s).round(6)

    @property
    def middle_s(self) -> np.ndarray:
        return (self.start_s + self.end_s) / 2

    @property
    def baseline(self) -> "Windows":
        start_s, end_s = self.baseline_start_s, self.baseline_end_s
        return replace(self, start_s=start_s, end_s=end_s, name="baseline")

    def part(self, span_s: tuple[float | np.ndarray, float | np.ndarray] | None) -> "Windows":
        """Return the part of each window between two times after its start. None keeps it whole."""
        if span_s is None:
            return self
        return replace(self, start_s=self.start_s + span_s[0], end_s=self.start_s + span_s[1])

    def values(self, numbers: np.ndarray, lacking: str = "signal") -> Values:
        return Values.of(numbers, f"too little {lacking} in the {self.name}")

    def mean(self, trace: "Trace", lacking: str = "signal") -> Values:
        return self.values(trace.means(np.column_stack([self.start_s, self.end_s]))[:, 0], lacking)

    def each(self, measure: Callable[[float, float], float], lacking: str = "signal") -> Values:
        """Call `measure` with the start and end of each window in turn."""
        spans_s = zip(self.start_s.tolist(), self.end_s.tolist(), strict=True)
        numbers = [measure(*span_s) if span_s[1] > span_s[0] else np.nan for span_s in spans_s]
        return self.values(np.array(numbers, float), lacking)

    def steps(self, trace: "Trace", step_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Average `trace` in equal steps of about `step_s`, with a row for each window.

        Short windows' rows are padded, so the second array says which entries are real steps.
        """
        counts = np.fmax(np.round(self.duration_s / step_s), 1)[:, None]
        places = np.arange(counts.max(initial=1) + 1)
        shares = np.minimum(places, counts) / counts
        edges_s = self.start_s[:, None] + shares * self.duration_s[:, None]
        return trace.means(edges_s), places[:-1] < counts
