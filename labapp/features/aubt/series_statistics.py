"""The statistics that the toolbox takes of every series."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

_QUICKER_TO_SORT = 1000  # values


def round_half_up(value: float) -> int:
    return math.floor(value + 0.5)


def local_maxima(values: np.ndarray) -> np.ndarray:
    """Strict maxima only: no plateaus, and neither end."""
    middle = values[1:-1]
    return np.flatnonzero((middle > values[:-2]) & (middle > values[2:])) + 1


def _ends_and_median(values: np.ndarray) -> tuple[float, float, float]:
    """Both ways are several times as quick as NumPy's median."""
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
    """The `wanted` statistics, named after `stem`. Extrema are counted per `window_length`."""
    count = len(values)
    if not count:
        return {}
    lowest, median, highest = _ends_and_median(values)
    mean = float(values.sum()) / count
    centred = values - mean
    found = {
        "mean": mean,
        "median": median,
        "min": lowest,
        "max": highest,
        "range": highest - lowest,
    }
    if count > 1:
        found["std"] = math.sqrt(np.einsum("i,i", centred, centred) / (count - 1))
    if window_length:
        rises, falls = values[1:] > values[:-1], values[1:] < values[:-1]
        found["minRatio"] = np.count_nonzero(falls[:-1] & rises[1:]) / window_length
        found["maxRatio"] = np.count_nonzero(rises[:-1] & falls[1:]) / window_length
    return {stem + name: found[name] for name in wanted if name in found}


def band_shares(stem: str, values: np.ndarray, bins_per_band: float) -> dict[str, float]:
    """The mean share of a periodogram in each of four equal bands from 0 Hz; 0 in an empty one."""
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
