"""Judging the last seconds of a run's signals, before it begins and while it goes on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from labapp.formats.streams import StreamInfo
from labapp.link.recent_signals import LiveSignals, RecentTrace
from labapp.roles import JUDGED_ROLES

CHECK_S = 6.0
RATE_TOLERANCE = 0.1
_SLACK_S = 0.1
_NO_SAMPLES = "No samples arrive. Check that the device is on and sending."

Problems = dict[str, tuple[str, ...]]
"""For each role, a sentence about each fault. A role that passes has an empty tuple."""


@dataclass(frozen=True)
class Reading:
    """The latest signals, ready to be judged.

    `problems` holds faults of delivery: no samples, or a wrong rate. Each role without such a fault
    has a trace in `traces`. `has_waited` means that samples have had `CHECK_S` in which to arrive.
    """

    problems: Problems
    traces: dict[str, RecentTrace]
    mains_hz: float
    has_waited: bool = True

    @property
    def is_long_enough(self) -> bool:
        """Whether the reading can be judged. A shorter one could pass or fail wrongly.

        With no trace to measure, samples may just not have come yet, so the wait counts instead.
        """
        if self.problems and not self.traces:
            return self.has_waited
        traces = self.traces.values()
        return all(trace.duration_s > CHECK_S - max(_SLACK_S, 1 / trace.rate) for trace in traces)


def take_reading(
    signals: LiveSignals,
    streams: Sequence[StreamInfo],
    now_s: float,
    mains_hz: float,
    listening_since_s: float = -math.inf,
) -> Reading:
    """Check each role's delivery, and take its last `CHECK_S`. Times are on the run clock."""
    stale_before_s = now_s - CHECK_S * signals.speed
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
    return Reading(problems, traces, mains_hz, has_waited=listening_since_s <= stale_before_s)


def quality_problems(reading: Reading) -> Problems:
    """Judge the quality of each trace, such as whether it is flat or full of mains hum."""
    # Imported late, so that the console can import this module without SciPy.
    from labapp.signals.quality import judge_quality

    problems: Problems = {}
    for role, trace in reading.traces.items():
        if role in JUDGED_ROLES:
            faults = judge_quality(role, trace.samples, trace.rate, trace.unit, reading.mains_hz)
            problems[role] = tuple(fault.advice for fault in faults)
    return problems
