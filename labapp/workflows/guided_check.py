"""Judges whether the right channel responded to each request of the guided check.

This finds swapped leads, which pass every check for noise.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, combinations

import numpy as np

from labapp.roles import EMG_ROLES, TITLES
from labapp.signals.emg import emg_envelope
from labapp.signals.spans import MIN_KNOWN_SHARE
from labapp.signals.traces import averaged
from labapp.store.signal import Signal
from labapp.workflows.guided_steps import REST, Finding, GuidedStep

MIN_MUSCLE_GAIN = 2.0
MIN_BREATH_GAIN = 1.4
MIN_PREFERENCE = 1.25
"""How many times more a channel must respond to its own request than to another muscle's."""
_REACTION_S = 1.0
_BIN_S = 0.5
_BELT_HZ = 5

Gains = dict[str, dict[str, float]]
"""Activity as a multiple of that at rest: by channel, and then by the muscle that was asked for."""


def judge_guided_check(
    signals: Mapping[str, Signal], steps: Sequence[GuidedStep], mains_hz: float | None = None
) -> list[Finding]:
    """Return a finding for each role in `steps`. `signals` must start with the first step.

    Each channel is compared only with itself, so amplifier gains and units do not matter.
    """
    ends_s = accumulate(step.duration_s for step in steps)
    spans_s = {
        step.role or step.name: (end_s - step.duration_s + _REACTION_S, end_s)
        for step, end_s in zip(steps, ends_s, strict=True)
    }
    names = {step.role: step.name for step in steps if step.role}
    muscles = [role for role in names if role in EMG_ROLES]
    gains = {role: _muscle_gains(signals[role], spans_s, muscles, mains_hz) for role in muscles}
    findings = [_judge_muscle(role, gains, names) for role in muscles]
    return findings + ([_judge_breath(signals["rsp"], spans_s)] if "rsp" in names else [])


def _muscle_gains(
    emg: Signal,
    spans_s: Mapping[str, tuple[float, float]],
    muscles: Sequence[str],
    mains_hz: float | None,
) -> dict[str, float]:
    envelope = emg_envelope(emg.samples, emg.rate, mains_hz)

    def level(step: str, percentile: float) -> float:
        start_s, end_s = spans_s[step]
        bins = envelope.means(np.arange(start_s, end_s + _BIN_S / 2, _BIN_S))
        return _percentile(bins, percentile)

    # The upper quartile catches a contraction that starts late, but not a blink or a knock.
    rest = level(REST.name, 50)
    return {muscle: _ratio(level(muscle, 75), rest) for muscle in muscles}


def _judge_muscle(role: str, gains: Gains, names: Mapping[str, str]) -> Finding:
    own_gain, title, request = gains[role][role], TITLES[role], names[role]
    if np.isnan(list(gains[role].values())).any():
        return _unjudged(role)
    for pair in combinations(gains, 2):
        if role in pair and _answers_other(gains, *pair) and _answers_other(gains, *pair[::-1]):
            first, second = (TITLES[channel] for channel in pair)
            sentence = f"The {first} and {second} leads are swapped. Exchange them and check again."
            return Finding(role, False, sentence)
    if own_gain < MIN_MUSCLE_GAIN:
        sentence = f"{title} hardly answered the {request} ({own_gain:.1f}× rest)."
        return Finding(role, False, f"{sentence} Check its electrodes.")
    for other, gain in gains[role].items():
        if other != role and own_gain < MIN_PREFERENCE * gain:
            sentence = (
                f"{title} answered the {names[other]} ({gain:.1f}× rest) as well as the "
                f"{request} ({own_gain:.1f}×). Check which leads are where, and check again."
            )
            return Finding(role, False, sentence)
    return Finding(role, True, f"{title} answered the {request} ({own_gain:.1f}× rest).")


def _answers_other(gains: Gains, channel: str, other: str) -> bool:
    return gains[channel][other] >= max(MIN_MUSCLE_GAIN, MIN_PREFERENCE * gains[channel][channel])


def _judge_breath(belt: Signal, spans_s: Mapping[str, tuple[float, float]]) -> Finding:
    def swing(step: str) -> float:
        start_s, end_s = spans_s[step]
        values = averaged(belt.window(start_s, end_s - start_s), belt.rate, _BELT_HZ).values
        return _percentile(values, 98) - _percentile(values, 2)

    gain = _ratio(swing("rsp"), swing(REST.name))
    if np.isnan(gain):
        return _unjudged("rsp")
    if gain < MIN_BREATH_GAIN:
        sentence = f"The belt hardly answered the deep breath ({gain:.1f}× rest). Tighten it."
        return Finding("rsp", False, sentence)
    return Finding("rsp", True, f"The belt answered the deep breath ({gain:.1f}× rest).")


def _unjudged(role: str) -> Finding:
    sentence = f"{TITLES[role]} was flat or missing during the check. Fix that and check again."
    return Finding(role, False, sentence)


def _percentile(values: np.ndarray, percentile: float) -> float:
    known = values[np.isfinite(values)]
    is_enough = known.size and known.size >= MIN_KNOWN_SHARE * values.size
    return float(np.percentile(known, percentile)) if is_enough else np.nan


def _ratio(during: float, at_rest: float) -> float:
    return during / at_rest if at_rest > 0 else np.nan
