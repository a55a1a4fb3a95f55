"""The toolbox's ECG features. The beats come from labapp's own detector."""

import numpy as np

from labapp.features.aubt.series_statistics import band_shares, describe, round_half_up
from labapp.features.picture_dictionary import SPREAD

MIN_BEATS = 4
_R_REACH_S = 0.05
_P_REACH, _T_REACH = 0.25, 0.4  # of the beat interval: before Q, and after S
_NN50_S = 0.05
_BAND_HZ = 0.2
_HISTOGRAM_BINS = 30

# The decomposition low-pass of the Daubechies-6 wavelet.
_DB6 = np.array(
    [
        *(-0.0010773010853084796, 0.004777257510945511, 0.0005538422011614961),
        *(-0.03158203931748603, 0.027522865530305727, 0.09750160558732304),
        *(-0.12976686756726194, -0.22626469396543983, 0.31525035170919763),
        *(0.7511339080210954, 0.49462389039845306, 0.11154074335010947),
    ]
)


def heart_features(ecg: np.ndarray, rate: float, beats: np.ndarray) -> dict[str, float]:
    """Return the features of an upright `ecg`, whose R peaks are at the indices `beats`."""
    if len(beats) < MIN_BEATS:
        return {}
    waves = locate_waves(ecg, rate, beats)
    ms_per_sample = 1000 / rate
    intervals_ms = np.diff(beats) * ms_per_sample
    series = {"R": intervals_ms, "Hrv": intervals_ms}
    series |= {wave: np.diff(at) * ms_per_sample for wave, at in waves.items()}
    series |= {a + b: (waves[b] - waves[a]) * ms_per_sample for a, b in ("PQ", "QS", "ST")}
    spans = zip(waves["P"], waves["T"], strict=True)
    levels = np.array([ecg[p : t + 1].sum() / (t + 1 - p) for p, t in spans])
    for wave, at in (("P", waves["P"]), ("R", beats[1:-1]), ("S", waves["S"])):
        series[f"{wave}ampl"] = ecg[at] - levels
    values = _variability(np.diff(beats), rate)
    for name, numbers in series.items():
        values |= describe(f"{name}-", numbers, SPREAD)
    return values


def locate_waves(ecg: np.ndarray, rate: float, beats: np.ndarray) -> dict[str, np.ndarray]:
    """Return the indices of P, Q, S and T for every beat but the first and the last."""
    curve = _smooth(_smooth(ecg))
    reach = round_half_up(_R_REACH_S * rate)
    tops = [_highest(curve, beat - reach, beat + reach) for beat in beats.tolist()]
    # The strict descent from R ends where the curve stops falling, on either side.
    left_stops = np.append(0, np.flatnonzero(curve[:-1] >= curve[1:]) + 1)
    right_stops = np.append(np.flatnonzero(curve[1:] >= curve[:-1]), len(curve) - 1)
    q = left_stops[np.searchsorted(left_stops, tops[1:-1], side="right") - 1]
    s = right_stops[np.searchsorted(right_stops, tops[1:-1])]
    gaps = np.diff(tops).tolist()
    before, after = zip(q.tolist(), gaps, strict=False), zip(s.tolist(), gaps[1:], strict=True)
    p = [_highest(curve, at - round_half_up(_P_REACH * gap), at) for at, gap in before]
    t = [_highest(curve, at, at + round_half_up(_T_REACH * gap)) for at, gap in after]
    return {"P": np.array(p), "Q": q, "S": s, "T": np.array(t)}


def _smooth(values: np.ndarray) -> np.ndarray:
    mirrored = np.concatenate([values[:1], values, values[:-11:-1]])
    return np.convolve(mirrored, _DB6, mode="valid")


def _highest(curve: np.ndarray, first: int, last: int) -> int:
    first = max(first, 0)
    return first + int(curve[first : last + 1].argmax())


def _variability(intervals: np.ndarray, rate: float) -> dict[str, float]:
    """Return the features of heart-rate variability, from `intervals` in samples."""
    rates_bpm = 60 / (intervals / rate)
    longer = int(np.count_nonzero(np.diff(intervals) > round(_NN50_S * rate, 1)))
    values = {"Hrv-pNN50": longer / len(intervals)}
    values |= band_shares("Hrv-", rates_bpm, _BAND_HZ * len(intervals) / rate)
    slowest, fastest = rates_bpm.min(), rates_bpm.max()
    if slowest < fastest:
        edges = np.linspace(slowest, fastest, _HISTOGRAM_BINS)
        bins = np.searchsorted(edges, rates_bpm, side="right") - 1
        counts = np.bincount(bins, minlength=_HISTOGRAM_BINS)
        values |= describe("HrvDistr-", counts, SPREAD)
        values["HrvDistr-triind"] = len(intervals) / counts.max()
    return values
