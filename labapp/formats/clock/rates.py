"""Choosing a signal's rate when its stretches do not all have the same one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from labapp.formats.clock.fit import Stretch
from labapp.formats.clock.floors import STRAY_S
from labapp.formats.clock.paces import SAME_RATE

_MEASURED_S = 5.0  # A shorter stretch may have been given the nominal rate, not measured at it.


@dataclass(frozen=True)
class OtherRate:
    """A time during which a stream ran at `rate_hz` instead of its usual rate."""

    stream: str
    start_s: float
    end_s: float
    rate_hz: float
    usual_rate_hz: float

    def __str__(self) -> str:
        return (
            f'The stream "{self.stream}" ran at {round(self.rate_hz, 1):g} Hz instead of '
            f"{round(self.usual_rate_hz, 1):g} Hz from {self.start_s:.1f} s to {self.end_s:.1f} s. "
            "That time counts as a gap; its samples are still in the raw file."
        )


def usual_rate_hz(stretches: Sequence[Stretch], nominal_rate_hz: float) -> float:
    """Return the rate that lasted longest, among those that match the nominal rate if any does."""
    durations_s = _durations_s(stretches)
    matching = [
        rate_hz
        for rate_hz, duration_s in durations_s.items()
        if abs(nominal_rate_hz / rate_hz - 1) <= SAME_RATE and duration_s >= _MEASURED_S
    ]
    return max(matching or durations_s, key=durations_s.__getitem__)


def at_rate(stretches: Sequence[Stretch], rate_hz: float) -> list[Stretch]:
    """Return the stretches that can be measured as if they had this rate.

    A rate that lasted only a moment is known only roughly, so it may be further off.
    """
    same_hz = {
        fitted_hz
        for fitted_hz, duration_s in _durations_s(stretches).items()
        if abs(fitted_hz / rate_hz - 1) <= max(SAME_RATE, STRAY_S / 2 / max(duration_s, 1))
    }
    return [stretch for stretch in stretches if stretch.rate_hz in same_hz]


def other_rates(stream: str, stretches: Sequence[Stretch], rate_hz: float) -> list[OtherRate]:
    """Return the times that `at_rate` leaves out, with neighbouring stretches joined."""
    kept = set(at_rate(stretches, rate_hz))
    runs = (list(run) for is_kept, run in groupby(stretches, kept.__contains__) if not is_kept)
    return [
        OtherRate(stream, run[0].start_s, run[-1].end_s, usual_rate_hz(run, 0), rate_hz)
        for run in runs
    ]


def _durations_s(stretches: Sequence[Stretch]) -> dict[float, float]:
    counts: Counter[float] = Counter()
    for stretch in stretches:
        counts[stretch.rate_hz] += stretch.sample_count
    return {rate_hz: count / rate_hz for rate_hz, count in counts.items()}
