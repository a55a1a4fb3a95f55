"""Turns raw EMG into an envelope of muscle activity, without drift or mains hum."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import fft, signal

from labapp.signals.traces import (
    HIGHEST_CUTOFF_SHARE,
    Trace,
    averaged,
    between_gaps,
    blocks_of,
    butterworth,
    mains_candidates,
)

BAND_HZ = (20.0, 500.0)
ORDER = 4
ENVELOPE_HZ = 50.0
MIN_RAW_RATE_HZ = 90.0
MAINS_HARMONICS = 7
NOTCH_WIDTH_HZ = 3.0
_MOST_NEGATIVE_SHARE = 0.02  # of the samples of an envelope


@dataclass(frozen=True)
class Muscle:
    """The mean of the rectified EMG and of its square, in steps of about 20 ms."""

    envelope: Trace
    power: Trace
    microvolts_per_unit: float


def microvolts_per(unit: str) -> float:
    """Return the factor that converts EMG to µV, or 1 if the EMG has no known unit."""
    return 1000.0 if unit == "mV" else 1.0


def muscle_activity(
    emg: np.ndarray, rate: float, unit: str, mains_hz: float | None = None
) -> Muscle:
    """Filter, rectify and average an EMG. One that was recorded rectified is only averaged."""
    rectified = emg if is_envelope(emg, rate) else rectified_emg(emg, rate, mains_hz, BAND_HZ[0])
    envelope = averaged(rectified, rate, ENVELOPE_HZ)
    blocks = blocks_of(rectified, round(rate / envelope.rate))
    power = np.einsum("ij,ij->i", blocks, blocks, dtype=float) / blocks.shape[1]
    return Muscle(envelope, replace(envelope, values=power), microvolts_per(unit))


def emg_envelope(emg: np.ndarray, rate: float, mains_hz: float | None = None) -> Trace:
    return muscle_activity(emg, rate, "", mains_hz).envelope


def rectified_emg(
    emg: np.ndarray, rate: float, mains_hz: float | None, low_hz: float
) -> np.ndarray:
    """Rectify a raw EMG, after removing the hum and everything below `low_hz`."""
    sections = _band_and_notches(rate, mains_hz, low_hz)
    steady_state = signal.sosfilt_zi(sections)
    second, tenth = round(rate), round(rate / 10)

    def rectified(part: np.ndarray) -> np.ndarray:
        # A second holds whole mains cycles, so running through the first one beforehand
        # settles the notches in phase with the hum.
        drift = part[second : second + tenth].mean() - part[:tenth].mean()
        lead_in = part[:second] - drift
        _, settled = signal.sosfilt(sections, lead_in, zi=steady_state * lead_in[0])
        activity, _ = signal.sosfilt(sections, part, zi=settled)
        return np.abs(activity, out=activity)

    return between_gaps(emg, second + tenth, rectified)


def is_envelope(emg: np.ndarray, rate: float) -> bool:
    """Whether the amplifier or an earlier program has already rectified this EMG."""
    if rate < MIN_RAW_RATE_HZ:
        return True
    blocks = blocks_of(emg, round(rate / 2))
    blocks = blocks[:: max(1, len(blocks) // 100)]
    blocks = blocks[np.isfinite(blocks).all(axis=1)]
    if not blocks.size or np.count_nonzero(blocks < 0) > _MOST_NEGATIVE_SHARE * blocks.size:
        return False
    # Raw EMG on an offset is positive too, but it is fast and small beside its level.
    levels = blocks.mean(axis=1, keepdims=True)
    if np.median(levels[:, 0] - 2 * blocks.std(axis=1)) < 0:
        return True
    power = np.abs(fft.rfft((blocks - levels) * np.hanning(blocks.shape[1]))) ** 2
    first_fast = round(BAND_HZ[0] / 2)
    slow, fast = power[:, 2:first_fast].sum(axis=1), power[:, first_fast:].sum(axis=1)
    return bool(np.median(slow - fast) > 0)


def is_low_passed(rate: float) -> bool:
    """Whether EMG at this rate needs the low-pass filter. Slower EMG has nothing above the band."""
    return BAND_HZ[1] < HIGHEST_CUTOFF_SHARE * rate


@lru_cache(maxsize=16)
def _band_and_notches(rate: float, mains_hz: float | None, low_hz: float) -> np.ndarray:
    """Design the band-pass filter and the mains notches.

    They are run forwards only, so that no response leaks back into its baseline. An envelope does
    not depend on the phase.
    """
    sections = [butterworth(ORDER, low_hz, "highpass", rate)]
    if is_low_passed(rate):
        sections.append(butterworth(ORDER, BAND_HZ[1], "lowpass", rate))
    harmonics = range(1, MAINS_HARMONICS + 1)
    for hum_hz in sorted({base * n for base in mains_candidates(mains_hz) for n in harmonics}):
        if hum_hz < rate / 2 - NOTCH_WIDTH_HZ:
            notch = signal.iirnotch(hum_hz, hum_hz / NOTCH_WIDTH_HZ, fs=rate)
            sections.append(np.concatenate(notch)[None])
    return np.concatenate(sections)
