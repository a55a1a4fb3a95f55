"""The heartbeat detector, and the intervals between beats."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from labapp.signals.beat_stages.filters import one_channel, work_slope
from labapp.signals.beat_stages.search import search_beats
from labapp.signals.beat_stages.timing import locate_r_waves, peak_samples

LOWEST_RATE_HZ = 50
PLAUSIBLE_INTERVAL_S = (0.27, 2.2)  # 27 to 222 beats a minute
# An interval's departure is the natural log of its ratio to the median of its neighbours.
_NEIGHBOURS, _SPREAD_NEIGHBOURS = 11, 61
_SHORT_IN_SPREADS, _SHORT_DEPARTURE = 5, (0.2, 0.45)
_LONG_DEPARTURE, _SPOILT_DEPARTURE = 0.45, 0.1


@dataclass(frozen=True)
class Beats:
    """Sample indices of the R peaks, and whether the ECG was recorded upside down."""

    indices: np.ndarray
    inverted: bool


@dataclass(frozen=True)
class Intervals:
    """The intervals between consecutive beats. One that spans a gap is NaN and not plausible."""

    start_s: np.ndarray
    end_s: np.ndarray
    seconds: np.ndarray
    plausible: np.ndarray


def find_r_peaks(ecg: ArrayLike, rate: float) -> np.ndarray:
    """Find the heartbeats in an ECG, and return the sample index of each R peak.

    The detector has no settings and no trained weights. It proposes beats from the size of the
    signal between 9 and 26 Hz, and keeps the sequence that best fits a loose rhythm. From those
    beats it learns the recording's own QRS shapes and rhythm, and searches again. Each beat is
    placed on the raw maximum of its R wave, or on the smoothed maximum where hum or noise exceeds
    about 2% of the QRS complex.

    Parameters
    ----------
    ecg : array_like
        One channel, in any unit, with any offset and either way up. NaN marks a gap.
    rate : float
        The sampling rate in Hz. At least 50 is needed, and 100 or more is advised.

    Returns
    -------
    numpy.ndarray
        Indices into `ecg`, as rising integers. Divide them by `rate` for seconds. The array is
        empty if no heart shows, as in a flat line, pure hum or steady noise.

    Raises
    ------
    LabappError
        If `rate` is under 50 Hz or over 1 MHz, or if `ecg` has several channels.

    Notes
    -----
    This is no diagnostic tool, and it does not judge the signal's quality.

    - Repeated electrode movement can pass for beats, and so can a tall P wave with no beat after.
    - Very wide beats among narrow ones, and sudden ventricular runs, are partly missed.
    - In noise, a beat within 80 ms of a gap or of either end is left out.
    - A clipped R wave is timed at the middle of its top, and a beat with no R at its trough.

    The first call after installing compiles the detector, which takes a few seconds.

    Examples
    --------
    >>> import labapp
    >>> ecg = labapp.load_session("sessions/S01/iaps-01").signals["ecg"]
    >>> beats_s = labapp.find_r_peaks(ecg.samples, ecg.rate) / ecg.rate
    >>> beats_s[:3].round(1).tolist()
    [0.4, 1.3, 2.2]
    """
    return detect_beats(ecg, rate).indices


def detect_beats(ecg: ArrayLike, rate: float) -> Beats:
    """Find the R peaks of an ECG in any unit and of either polarity, with NaN in its gaps."""
    samples = one_channel(ecg, rate, "ECG", LOWEST_RATE_HZ)
    rate = float(rate)
    slope = work_slope(samples, rate)
    positions, signs, inverted = locate_r_waves(slope, search_beats(slope))
    indices = peak_samples(samples, rate, positions, signs)
    return Beats(indices, inverted and indices.size > 0)


def beat_intervals(indices: ArrayLike, rate: float, samples: ArrayLike) -> Intervals:
    """Measure the intervals between sorted beat indices. `samples` shows the gaps, as NaN.

    An interval is implausible if no heart beats so fast or so slowly. It is also implausible if it
    differs from its neighbours as it would after a missed, false or premature beat.
    """
    beats = np.asarray(indices, dtype=np.int64)
    seconds = np.diff(beats) / rate
    missing_before = np.searchsorted(np.flatnonzero(~np.isfinite(samples)), beats)
    seconds[np.diff(missing_before) > 0] = np.nan
    plausible = (seconds >= PLAUSIBLE_INTERVAL_S[0]) & (seconds <= PLAUSIBLE_INTERVAL_S[1])
    measured = seconds > 0
    plausible[measured] &= _like_neighbours(seconds[measured])
    return Intervals(beats[:-1] / rate, beats[1:] / rate, seconds, plausible)


def _like_neighbours(seconds: np.ndarray) -> np.ndarray:
    logs = np.log(seconds)
    departure = logs - ndimage.median_filter(logs, _NEIGHBOURS, mode="mirror")
    # Deep breathing swings a young heart by a third, so the limit follows the person's own spread.
    spread = ndimage.median_filter(np.abs(departure), _SPREAD_NEIGHBOURS, mode="mirror")
    short = departure < -np.clip(_SHORT_IN_SPREADS * spread, *_SHORT_DEPARTURE)
    # Sudden slowing is a response under study, so only an interval with a missed beat is too long.
    long = departure > _LONG_DEPARTURE
    # A premature, false or misplaced beat spoils the interval on its other side too.
    spoilt = ndimage.maximum_filter1d(short, 3) & (np.abs(departure) > _SPOILT_DEPARTURE)
    return ~(short | long | spoilt)
