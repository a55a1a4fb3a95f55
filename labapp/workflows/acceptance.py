"""Judging the doctor's test recording: rates, gaps, ranges, trigger codes and the delay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from labapp.controls import in_the_rig
from labapp.exchange.pulses import Pulses, code_channel, light_pulses, trigger_pulses
from labapp.formats.recording import RecordedChannel
from labapp.formats.streams import StreamInfo
from labapp.roles import TITLES, signal_name
from labapp.run.computer_checks import Check, Verdict
from labapp.signals.quality import GAP, judge_quality
from labapp.store.session import Session
from labapp.store.signal import Signal
from labapp.study.setups import ExternalConfig, RecordingConfig, Setup

RATE_WARNING, RATE_FAILURE = 0.002, 0.02  # as shares of the nominal rate
PULSE_WINDOW_S = (-0.1, 0.3)  # around a flash; the next is at least 0.7 s away
LEAST_FLASHES = 5
MOST_SPREAD_S = 0.004
_SILENT_END_S = 1.0
_LEAST_SHARE_SEEN = 0.8


@dataclass(frozen=True)
class Delay:
    """The findings on the delay. `by_role` has the delays, in seconds, that are fit to store."""

    checks: tuple[Check, ...] = ()
    by_role: dict[str, float] = field(default_factory=dict)


def signal_checks(session: Session, streams: Sequence[StreamInfo]) -> Iterator[Check]:
    """Check each stream's rate and gaps, and each signal's range and quality."""
    start_s, end_s = (_times_s(session, name)[0] for name in ("test_start", "test_end"))
    for stream in streams:
        wired = (channel for channel in stream.channels if channel.role)
        roles = list(dict.fromkeys(signal_name(channel.role, channel.label) for channel in wired))
        if roles and roles[0] not in session.signals:
            yield Check(stream.name, "failed", "No samples came. Check that it is on and sending.")
        elif roles:
            yield _flow_check(stream, session.signals[roles[0]], start_s, end_s)
            for role in roles:
                yield _range_check(role, session.signals[role], session.record.mains_hz)


def _times_s(session: Session, event: str) -> np.ndarray:
    return session.events["time_s"][session.events["event"] == event].to_numpy()


def _flow_check(stream: StreamInfo, signal: Signal, start_s: float, end_s: float) -> Check:
    gaps_s = [stop_s - first_s for first_s, stop_s in signal.gaps_s()]
    if (silent_s := end_s - signal.duration_s) > _SILENT_END_S + 1 / signal.rate:
        gaps_s.append(silent_s)
    text = f"{signal.rate:.5g} Hz measured, {stream.nominal_rate_hz:g} Hz nominal; "
    verdict: Verdict = "failed" if gaps_s else "ok"
    if gaps_s:
        text += f"gaps: {len(gaps_s)}, {sum(gaps_s):.2f} s in all. Check the cables, and close "
        text += "other programs."
    else:
        text += f"no gaps in {end_s - start_s:.0f} s."
    if (off := abs(signal.rate / stream.nominal_rate_hz - 1)) > RATE_WARNING:
        verdict = "failed" if gaps_s or off > RATE_FAILURE else "warning"
        text += " The rates differ by more than a clock drifts. Check the device's rate setting."
    return Check(stream.name, verdict, text)


def _range_check(role: str, signal: Signal, mains_hz: float | None) -> Check:
    """Report a signal's range. A poor signal is only a warning, as nobody may be wired up."""
    values = signal.samples[np.isfinite(signal.samples)]
    if not values.size:
        return Check(TITLES[role], "failed", "Every value is missing. Check the device.")
    problems = judge_quality(role, signal.samples, signal.rate, signal.unit, mains_hz)
    advice = [problem.advice for problem in problems if problem != GAP]
    count = f"{len(signal.channel_names)} channels, " if signal.samples.ndim == 2 else ""
    unit = "" if role == "trigger" else f" {signal.unit}"
    text = f"{count}{values.min():.3g} to {values.max():.3g}{unit.removesuffix('.')}"
    return Check(TITLES[role], "warning" if advice else "ok", " ".join([f"{text}.", *advice]))


def measure_delay(session: Session) -> Delay:
    """Measure the time from each of the test's flashes to its trigger or photodiode pulse."""
    flashes = session.events[session.events["event"] == "flash"]
    wired = [role for role in ("trigger", "photodiode") if role in session.signals]
    checks: list[Check] = []
    by_role: dict[str, float | None] = {}
    for role in wired if len(flashes) else ():
        signal = session.signals[role]
        channel = RecordedChannel(role, signal.unit, signal.rate, signal.samples)
        is_light = role == "photodiode"
        pulses = light_pulses(channel) if is_light else trigger_pulses(code_channel([channel]))
        delays_s, codes = _pair(flashes["time_s"].to_numpy(), pulses)
        check, by_role[role] = _judge_delays(role, delays_s, len(flashes), signal.rate)
        checks.append(check)
        if not is_light and len(delays_s):
            checks.append(_code_check(flashes["code"].to_numpy(int), codes))
    if by_role.get("photodiode", 0.0) is None:
        by_role.clear()  # The trigger's delay alone would leave out the screen's lag.
    return Delay(tuple(checks), {role: s for role, s in by_role.items() if s is not None})


def with_delays(setup: Setup, by_role: Mapping[str, float]) -> Setup:
    """Return the set-up with each delay given to the source that showed it.

    A photodiode's delay wins over a trigger's, because it includes the screen's lag.
    """

    def measured(source: RecordingConfig) -> float | None:
        wired = [role for role in ("photodiode", "trigger") if role in source.roles]
        return next((by_role[role] for role in wired if role in by_role), source.delay_s)

    is_alone = len(setup.recording_sources) == 1
    sources = [
        config
        if isinstance(config, ExternalConfig)
        else config.model_copy(update={"delay_s": None if is_alone else measured(config)})
        for config in setup.sources
    ]
    shared_s = measured(setup.recording_sources[0]) if is_alone else None
    return setup.model_copy(update={"sources": sources, "delay_s": shared_s})


def _pair(flashes_s: np.ndarray, pulses: Pulses) -> tuple[np.ndarray, np.ndarray]:
    """Match the test's flashes with the pulses that they caused.

    Returns the delay in seconds of each flash that has exactly one pulse, and the code that came
    for every flash, with 0 where it has no such pulse.
    """
    first, stop = (np.searchsorted(pulses.times_s, flashes_s + edge_s) for edge_s in PULSE_WINDOW_S)
    is_paired = stop - first == 1
    codes = np.zeros(len(flashes_s), int)
    codes[is_paired] = pulses.codes[first[is_paired]]
    return pulses.times_s[first[is_paired]] - flashes_s[is_paired], codes


def _judge_delays(
    role: str, delays_s: np.ndarray, flash_count: int, rate_hz: float
) -> tuple[Check, float | None]:
    """Return a check of the delays, and their median in seconds if it is fit to store."""
    topic, seen = f"{TITLES[role]} delay", f"{len(delays_s)} of {flash_count} flashes"
    if len(delays_s) < _LEAST_SHARE_SEEN * flash_count:
        return Check(topic, "failed", f"Only {seen} were seen. {_wiring_advice(role)}"), None
    if flash_count < LEAST_FLASHES:
        return Check(topic, "warning", f"{seen} are too few to measure it. Test for longer."), None
    low_s, median_s, high_s = np.quantile(delays_s, [0.25, 0.5, 0.75]).tolist()
    text = (
        f"{1e3 * median_s:.1f} ms, from {1e3 * delays_s.min():.1f} to "
        f"{1e3 * delays_s.max():.1f} over {seen}."
    )
    if high_s - low_s > MOST_SPREAD_S + 1 / rate_hz:
        advice = "That is not constant. Close other programs, turn vertical sync on, and try again."
        return Check(topic, "warning", f"{text} {advice}"), None
    if role == "trigger":
        text += " It leaves out the screen's own lag, which only a photodiode shows."
    return Check(topic, "ok", text), round(median_s, 4)


def _wiring_advice(role: str) -> str:
    if role == "photodiode":
        return (
            "Put the sensor on the bottom right corner of the participant's screen, and "
            f"switch the corner patch on {in_the_rig()}."
        )
    return f"Check the trigger cable, and the trigger box, its port and the lines {in_the_rig()}."


def _code_check(sent: np.ndarray, received: np.ndarray) -> Check:
    pairs = dict.fromkeys(zip(sent.tolist(), received.tolist(), strict=True))
    wrong = [f"{code} came as {arrived or 'nothing'}" for code, arrived in pairs if code != arrived]
    if not wrong:
        return Check("Trigger codes", "ok", f"All {len(sent)} came as they were sent.")
    advice = f"Check the cable, and the order of the trigger lines {in_the_rig()}."
    return Check("Trigger codes", "warning", f"{', '.join(wrong)}. {advice}")
