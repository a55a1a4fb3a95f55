"""Judging the doctor's test recording: rates, gaps, ranges, trigger codes and the delay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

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
_NO_PULSES = {
    "photodiode": "Put the sensor on the bottom right corner of the participant's screen, and "
    "switch the corner patch on in rig.toml.",
    "trigger": "Check the trigger cable, and the trigger box, its port and the lines in rig.toml.",
}


@dataclass(frozen=True)
class Delay:
    """`by_role` holds the delays that are good enough to store, by the channel that showed them."""

    checks: tuple[Check, ...] = ()
    by_role: dict[str, float] = field(default_factory=dict)


def signal_checks(session: Session, streams: Sequence[StreamInfo]) -> Iterator[Check]:
    start_s, end_s = (_times_s(session, name)[0] for name in ("test_start", "test_end"))
    for stream in streams:
        named = (signal_name(each.role, each.label) for each in stream.channels if each.role)
        roles = list(dict.fromkeys(named))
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
    """A poor signal is only a warning, since the test may be run with nobody wired up."""
    known = signal.samples[np.isfinite(signal.samples)]
    if not known.size:
        return Check(TITLES[role], "failed", "Every value is missing. Check the device.")
    found = judge_quality(role, signal.samples, signal.rate, signal.unit, mains_hz)
    advice = [problem.advice for problem in found if problem != GAP]
    count = f"{len(signal.channel_names)} channels, " if signal.samples.ndim == 2 else ""
    unit = "" if role == "trigger" else f" {signal.unit}"
    text = f"{count}{known.min():.3g} to {known.max():.3g}{unit}".removesuffix(".")
    return Check(TITLES[role], "warning" if advice else "ok", " ".join([f"{text}.", *advice]))


def measure_delay(session: Session) -> Delay:
    flashes = session.events[session.events["event"] == "flash"]
    wired = [role for role in ("trigger", "photodiode") if role in session.signals]
    checks: list[Check] = []
    by_role: dict[str, float | None] = {}
    for role in wired if len(flashes) else ():
        signal = session.signals[role]
        channel = RecordedChannel(role, signal.unit, signal.rate, signal.samples)
        is_light = role == "photodiode"
        pulses = light_pulses(channel) if is_light else trigger_pulses(code_channel([channel]))
        found, delays_s, codes = _pair(flashes["time_s"].to_numpy(), pulses)
        check, by_role[role] = _judge_delays(role, delays_s, len(flashes), signal.rate)
        checks.append(check)
        if not is_light and found.any():
            checks.append(_code_check(flashes["code"].to_numpy(int), found, codes))
    if by_role.get("photodiode", 0.0) is None:
        by_role.clear()  # A trigger's delay leaves out the screen's, which the lab wants measured.
    return Delay(tuple(checks), {role: s for role, s in by_role.items() if s is not None})


def with_delays(setup: Setup, by_role: Mapping[str, float]) -> Setup:
    """Each delay goes to the source that showed it. A photodiode's wins: it holds the screen's."""

    def measured(source: RecordingConfig) -> float | None:
        wired = [role for role in ("photodiode", "trigger") if role in source.roles]
        return next((by_role[role] for role in wired if role in by_role), source.delay_s)

    is_alone = len(setup.recording_sources) == 1
    sources = [
        each
        if isinstance(each, ExternalConfig)
        else each.model_copy(update={"delay_s": None if is_alone else measured(each)})
        for each in setup.sources
    ]
    shared_s = measured(setup.recording_sources[0]) if is_alone else None
    return setup.model_copy(update={"sources": sources, "delay_s": shared_s})


def _pair(flashes_s: np.ndarray, pulses: Pulses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which flashes have exactly one pulse, with the delay and the code of each of those."""
    first, stop = (np.searchsorted(pulses.times_s, flashes_s + each) for each in PULSE_WINDOW_S)
    found = stop - first == 1
    return found, pulses.times_s[first[found]] - flashes_s[found], pulses.codes[first[found]]


def _judge_delays(
    role: str, delays_s: np.ndarray, flash_count: int, rate_hz: float
) -> tuple[Check, float | None]:
    topic, seen = f"{TITLES[role]} delay", f"{len(delays_s)} of {flash_count} flashes"
    if len(delays_s) < 0.8 * flash_count:
        return Check(topic, "failed", f"Only {seen} were seen. {_NO_PULSES[role]}"), None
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


def _code_check(sent: np.ndarray, found: np.ndarray, codes: np.ndarray) -> Check:
    received = np.zeros_like(sent)
    received[found] = codes
    pairs = dict.fromkeys(zip(sent.tolist(), received.tolist(), strict=True))
    wrong = [f"{code} came as {arrived or 'nothing'}" for code, arrived in pairs if code != arrived]
    if not wrong:
        return Check("Trigger codes", "ok", f"All {len(sent)} came as they were sent.")
    advice = "Check the cable, and the order of the trigger lines in rig.toml."
    return Check("Trigger codes", "warning", f"{', '.join(wrong)}. {advice}")
