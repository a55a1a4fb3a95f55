"""Judging the last seconds of a run's signals, before it begins and while it goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

from labapp.formats.streams import StreamInfo
from labapp.link.recent_signals import LiveSignals, RecentTrace
from labapp.roles import JUDGED_ROLES

CHECK_S = 6.0
RATE_TOLERANCE = 0.1
_NO_SAMPLES = "No samples arrive. Check that the device is on and sending."

Problems = dict[str, tuple[str, ...]]
"""What is wrong with each role, in sentences; nothing where it passes."""


@dataclass(frozen=True)
class Reading:
    """`problems` are those of delivery. The roles that have none have `traces` to judge."""

    problems: Problems
    traces: dict[str, RecentTrace]
    mains_hz: float

    @property
    def is_long_enough(self) -> bool:
        """A shorter stretch would pass whatever is wrong with it."""
        traces = self.traces.values()
        return all(trace.duration_s > CHECK_S - max(0.1, 1 / trace.rate) for trace in traces)


def take_reading(
    signals: LiveSignals, streams: Sequence[StreamInfo], stale_before_s: float, mains_hz: float
) -> Reading:
    problems: Problems = {}
    traces = {}
    for stream in streams:
        declared_hz, delivered_hz = stream.nominal_rate_hz, signals.delivered_rate_hz(stream)
        for role in dict.fromkeys(channel.name for channel in stream.channels if channel.name):
            trace = signals.recent(role, CHECK_S)
            if trace is None or trace.end_s < stale_before_s:
                problems[role] = (_NO_SAMPLES,)
            elif delivered_hz and abs(delivered_hz / declared_hz - 1) > RATE_TOLERANCE:
                problems[role] = (
                    f"{stream.name} declares {declared_hz:g} Hz but delivers "
                    f"{float(f'{delivered_hz:.2g}'):g} Hz. Correct its sampling rate.",
                )
            else:
                problems[role], traces[role] = (), trace
    return Reading(problems, traces, mains_hz)


def quality_problems(reading: Reading) -> Problems:
    # Imported late, so that the console can import this module without SciPy.
    from labapp.signals.quality import judge_quality

    return {
        role: tuple(
            problem.advice
            for problem in judge_quality(role, each.samples, each.rate, each.unit, reading.mains_hz)
        )
        for role, each in reading.traces.items()
        if role in JUDGED_ROLES
    }
