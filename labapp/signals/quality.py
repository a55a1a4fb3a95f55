"""Judges whether a stretch of signal is usable. The live check and the analysis both use this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from labapp.roles import JUDGED_ROLES, REGISTRY, Family
from labapp.signals import fault_tests
from labapp.signals.fault_tests import GaplessStretch

Reason = Literal["flat", "clipped", "hum", "noise", "electrode off", "gap", "outlier"]

MIN_JUDGED_S = 2.0
"""A shorter stretch is checked for gaps only. Five seconds or more give a steady verdict."""

_BAD_SHARE_OF_CHANNELS = 0.25


@dataclass(frozen=True)
class Problem:
    """A fault in a signal. `reason` is the word for it in tables."""

    reason: Reason
    advice: str
    """What was seen and what to do about it, in whole sentences."""


_SENSOR = "Check that the sensor is attached and plugged in, and that its amplifier is on."
GAP = Problem("gap", "Samples are missing. Check the cable and the connection to the amplifier.")
_FLAT = Problem("flat", f"The signal hardly moves. {_SENSOR}")
_CLIPPED = Problem(
    "clipped", "The signal is held at the end of its range. Lower the gain or reset the offset."
)
_HUM = Problem(
    "hum",
    "Mains hum drowns the signal. Check the ground electrode and the skin contact, and move "
    "power cables away from the leads.",
)
_ECG_OFF = Problem(
    "electrode off", "The signal swings widely and has no heartbeat. Reattach the ECG electrodes."
)
_NO_HEARTBEAT = Problem(
    "noise",
    "Heartbeats do not stand out from the noise. Press the electrodes on, tape the leads down "
    "and ask the participant to sit still.",
)
_EMG_NOISE = Problem(
    "noise",
    "The signal is larger than a facial muscle's activity. Reattach the electrodes, "
    "and check the channel's gain and unit.",
)
_SKIN_OFF = Problem(
    "electrode off",
    "The conductance is at or below zero. Reattach both electrodes with gel, and set the "
    "amplifier's high-pass filter to DC.",
)
_SKIN_TOO_HIGH = Problem(
    "clipped",
    "The conductance is above the range of human skin. Check that the electrodes and their gel "
    "do not touch, and check the channel's gain.",
)
_SKIN_NOISE = Problem(
    "noise",
    "The conductance jumps faster than skin can. Tape the leads down and keep the hand still.",
)
_NO_WAVE = Problem("noise", f"The signal is mostly noise. {_SENSOR} Tighten its strap.")
_THERMISTOR_OFF = Problem(
    "electrode off", "The temperature is not that of skin. Tape the sensor back on."
)
_EEG_NOISE = Problem(
    "noise", "The signal is too large to be EEG. Add gel, and ask the participant to relax."
)

Checks = tuple[tuple[Callable[[GaplessStretch], bool], Problem], ...]

# The first fault found is the one named, since it would also trip the checks that follow it.
_EMG_CHECKS: Checks = (
    (fault_tests.is_clipped_muscle, _CLIPPED),
    (fault_tests.is_flat_muscle, _FLAT),
    (fault_tests.has_hum, _HUM),
    (fault_tests.is_noisy_muscle, _EMG_NOISE),
)
_WAVE_CHECKS: Checks = (
    (fault_tests.is_clipped_wave, _CLIPPED),
    (fault_tests.is_flat_wave, _FLAT),
    (fault_tests.has_hum, _HUM),
    (fault_tests.is_noisy_wave, _NO_WAVE),
)
_CHECKS_OF_FAMILY: dict[Family, Checks] = {
    "ecg": (
        (fault_tests.is_clipped, _CLIPPED),
        (fault_tests.is_flat_ecg, _FLAT),
        (fault_tests.has_hum, _HUM),
        (fault_tests.is_floating_ecg, _ECG_OFF),
        (fault_tests.lacks_heartbeats, _NO_HEARTBEAT),
    ),
    "emg": _EMG_CHECKS,
    "skin": (
        (fault_tests.is_above_skin_range, _SKIN_TOO_HIGH),
        (fault_tests.has_hum_on_level, _HUM),
        (fault_tests.is_open_circuit, _SKIN_OFF),
        (fault_tests.is_constant, _FLAT),
        (fault_tests.is_clipped_skin, _CLIPPED),
        (fault_tests.is_jumpy_skin, _SKIN_NOISE),
        (fault_tests.is_frozen_level, _FLAT),
    ),
    "breathing": _WAVE_CHECKS,
    "pulse": _WAVE_CHECKS,
    "temperature": (
        (fault_tests.is_off_skin, _THERMISTOR_OFF),
        (fault_tests.has_hum_on_level, _HUM),
    ),
    # Hum is no fault of EEG: raw EEG is often full of it, and the features' band is far below.
    "eeg": (
        (fault_tests.is_clipped, _CLIPPED),
        (fault_tests.has_still_part, _FLAT),
        (fault_tests.is_noisy_eeg, _EEG_NOISE),
    ),
}
_CHECKS = {role: _CHECKS_OF_FAMILY[REGISTRY[role].family] for role in JUDGED_ROLES}


def judge_quality(
    role: str, samples: ArrayLike, rate: float, unit: str, mains_hz: float | None = None
) -> tuple[Problem, ...]:
    """Return the problems of these samples. There are none if the samples are usable.

    Limits in mV, µS, V or °C apply only where `unit` says so. EEG (channels × samples) fails when
    over a quarter of its channels do. Timing channels are checked for gaps only.
    """
    channels = np.atleast_2d(np.asarray(samples))
    known = np.isfinite(channels).all(axis=0)
    problems = []
    if not (known.size and known.all()):
        problems.append(GAP)
        channels = channels[:, known]
    if channels.shape[1] >= max(round(MIN_JUDGED_S * rate), 4):
        stretches = (GaplessStretch(role, c.astype(float), rate, unit, mains_hz) for c in channels)
        of_channels = [problem for problem in map(_first_problem, stretches) if problem]
        if len(of_channels) > _BAD_SHARE_OF_CHANNELS * len(channels):
            problems.append(max(of_channels, key=of_channels.count))
    return tuple(problems)


def _first_problem(stretch: GaplessStretch) -> Problem | None:
    checks = _CHECKS.get(stretch.role, ())
    return next((problem for check, problem in checks if check(stretch)), None)
