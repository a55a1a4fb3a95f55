"""The statistics that the toolbox takes of every series."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

_QUICKER_TO_SORT = 1000  # values


def round_half_up(value: float) -> int:
    return math.floor(value + 0.5)


def local_maxima(values: np.ndarray) -> np.ndarray:
    """Return the indices of the strict maxima. Plateaus and the two ends do not count."""
    middle = values[1:-1]
    return np.flatnonzero((middle > values[:-2]) & (middle > values[2:])) + 1


def _ends_and_median(values: np.ndarray) -> tuple[float, float, float]:
    """Return the minimum, median and maximum, several times faster than NumPy's median would."""
    below, above = (len(values) - 1) // 2, len(values) // 2
    if len(values) < _QUICKER_TO_SORT:
        ordered = np.sort(values)
        return float(ordered[0]), float(ordered[below] + ordered[above]) / 2, float(ordered[-1])
    parted = np.partition(values, above)
    median = float(parted[: below + 1].max() + parted[above]) / 2
    return float(parted[:above].min()), median, float(parted[above:].max())


def describe(
    stem: str, values: np.ndarray, wanted: tuple[str, ...], window_length: int = 0
) -> dict[str, float]:
    """Return the `wanted` statistics, with names that start with `stem`.

    The counts of minima and maxima are divided by `window_length`.
    """
    count = len(values)
    if not count:
        return {}
    lowest, median, highest = _ends_and_median(values)
    mean = float(values.sum()) / count
    centred = values - mean
    results = {
        "mean": mean,
        "median": median,
        "min": lowest,
        "max": highest,
        "range": highest - lowest,
    }
    if count > 1:
        results["std"] = math.sqrt(np.einsum("i,i", centred, centred) / (count - 1))
    if window_length:
        rises, falls = values[1:] > values[:-1], values[1:] < values[:-1]
        results["minRatio"] = np.count_nonzero(falls[:-1] & rises[1:]) / window_length
        results["maxRatio"] = np.count_nonzero(rises[:-1] & falls[1:]) / window_length
    return {stem + name: results[name] for name in wanted if name in results}


def band_shares(stem: str, values: np.ndarray, bins_per_band: float) -> dict[str, float]:
    """Return the periodogram's mean share in four equal bands from 0 Hz, or 0 in an empty band."""
    spectrum = fft.rfft(values * _hann_without_zero_ends(len(values)))
    power = spectrum.real**2 + spectrum.imag**2
    total = power.sum()
    if not total:
        return {}
    edges = [round(band * bins_per_band, 9) for band in range(5)]
    bands = (power[math.ceil(edges[band]) : math.floor(edges[band + 1]) + 1] for band in range(4))
    return {
        f"{stem}specRange{number}": float(band.sum() / total / max(len(band), 1))
        for number, band in enumerate(bands, start=1)
    }


@lru_cache(maxsize=32)
def _hann_without_zero_ends(length: int) -> np.ndarray:
    return np.hanning(length + 2)[1:-1]
