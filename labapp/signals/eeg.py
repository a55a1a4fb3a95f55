"""Computes the time-frequency power of an EEG epoch, and finds which channels can be used."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

FREQUENCIES_HZ = tuple(range(4, 21, 2))
WINDOW_S = 0.5
LOWEST_RATE_HZ = 50.0
MIN_CHANNELS_TO_REREFERENCE = 8
FLAT_BELOW, NOISY_ABOVE = 1e-3, 30.0
"""Limits on a channel's broadband power, as multiples of the median channel's in that epoch."""

_NOT_SCALP = re.compile(
    r"eog|ecg|ekg|emg|gsr|eda|resp|plet|temp(?!oral)|aux|acc|gyro|trig|status|marker|counter|stamp"
    r"|battery|^sti|^erg\d|^exg\d$|^[lsi]o\d$",
    re.IGNORECASE,
)
_EYE = re.compile(r"eog|^[lsi]o\d$", re.IGNORECASE)
SLOW_RATE_HZ = 16
"""The rate at which eye movements and blinks are followed. They lie mostly below half of it."""


def is_eye(channel_name: str) -> bool:
    return bool(_EYE.search(channel_name))


def is_scalp(channel_name: str) -> bool:
    """Whether a channel's name can be that of scalp EEG, and not of an eye, muscle or trigger."""
    return not _NOT_SCALP.search(channel_name)


def live_rows(
    samples: np.ndarray, channel_names: Sequence[str], is_wanted: Callable[[str], bool]
) -> list[int]:
    """Return the rows of the wanted channels that ever change.

    The reference electrode and unused inputs never change, which is not a fault of any trial.
    """
    return [
        row
        for row, (values, name) in enumerate(zip(samples, channel_names, strict=False))
        if is_wanted(name) and len(values) and np.fmin.reduce(values) < np.fmax.reduce(values)
    ]


def slow_waves(samples: np.ndarray, rate: float) -> np.ndarray:
    """Average each channel down to about `SLOW_RATE_HZ`."""
    size = max(round(rate / SLOW_RATE_HZ), 1)
    blocks = samples[:, : samples.shape[1] // size * size].reshape(len(samples), -1, size)
    return np.einsum("ijk->ij", blocks, dtype=float) / size


def eye_weights(epochs: Iterable[np.ndarray], scalp: list[int], eyes: list[int]) -> np.ndarray:
    """Return how much of each eye channel is in each scalp channel, as scalp × eye channels.

    The least-squares fit uses the steps between the values of `slow_waves`, so drift does not
    affect it.
    """
    products = np.zeros((len(scalp) + len(eyes), len(eyes)))
    for waves in epochs:
        steps = np.diff(waves[[*scalp, *eyes]])
        steps = steps[:, np.isfinite(steps).all(axis=0)]
        products += steps @ steps[len(scalp) :].T
    return products[: len(scalp)] @ np.linalg.pinv(products[len(scalp) :], 1e-9, hermitian=True)


def whole_windows(duration_s: float, rate: float) -> int:
    """Return the samples in the whole half-windows that fit a duration.

    The number of windows is then the same at any rate.
    """
    return int(2 * duration_s / WINDOW_S + 1e-6) * len(_half_window_waves(rate))


def short_time_spectra(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return complex spectra as channels × windows × `FREQUENCIES_HZ`.

    The Hann windows overlap by half, and have their mean removed. Only nine frequencies are wanted,
    so one matrix product is quicker than an FFT, and hits them exactly at any sampling rate.
    """
    waves = _half_window_waves(rate)
    hop, count = len(waves), samples.shape[1] // len(waves)
    # A DC amplifier's offset would use up the digits of single precision.
    with np.errstate(invalid="ignore"):
        centred = (samples[:, : count * hop] - samples[:, :1]).astype(np.float32, copy=False)
        halves = (centred.reshape(-1, hop) @ waves).view(np.complex64)
        halves = halves.reshape(len(samples), count, 2, len(FREQUENCIES_HZ))
        return halves[:, :-1, 0] + halves[:, 1:, 1]


@lru_cache(maxsize=8)
def _half_window_waves(rate: float) -> np.ndarray:
    """Return the tapered waves that `short_time_spectra` multiplies by.

    There is a row for each sample of half a window. The columns hold the real and imaginary part of
    each frequency, for the first half and then for the second.
    """
    hop = round(rate * WINDOW_S / 2)
    steps = np.arange(2 * hop)[:, None]
    taper = np.sin(np.pi * steps / (2 * hop)) ** 2
    waves = taper * np.exp(-2j * np.pi * steps / rate * np.array(FREQUENCIES_HZ))
    waves = (waves - waves.mean(axis=0)) * np.sqrt(2 / rate / (taper**2).sum())
    return np.hstack([waves[:hop], waves[hop:]]).astype(np.complex64).view(np.float32)


def power(spectra: np.ndarray) -> np.ndarray:
    """Convert `short_time_spectra` to a one-sided power density."""
    return spectra.real**2 + spectra.imag**2


def channel_faults(spectra: np.ndarray) -> np.ndarray:
    """Return each channel's fault: "gap", "flat", "noise", or "" for none.

    The median over frequencies is judged, because one strong rhythm is not a fault.
    """
    broadband = np.median(power(spectra).mean(axis=1), axis=1)
    live = broadband[np.isfinite(broadband) & (broadband > 0)]
    usual = np.median(live) if len(live) else 0
    conditions = [
        ~np.isfinite(broadband),
        broadband <= FLAT_BELOW * usual,
        broadband > NOISY_ABOVE * usual,
    ]
    return np.select(conditions, ["gap", "flat", "noise"], "")


def log_power(spectra: np.ndarray, good: np.ndarray, parts: int, rereference: bool) -> np.ndarray:
    """Return the power in dB, as channels × frequencies × equal `parts` of the epoch.

    Channels that are not `good` are NaN. With `rereference`, the mean of the good channels is
    subtracted first.
    """
    kept = spectra[good]
    if rereference and len(kept):
        kept -= kept.mean(axis=0)
    means = np.stack([x.mean(axis=1) for x in np.array_split(power(kept), parts, axis=1)], axis=2)
    decibels = np.full((len(spectra), len(FREQUENCIES_HZ), parts), np.nan)
    decibels[good] = 10 * np.log10(np.where(means > 0, means, np.nan))
    return decibels
