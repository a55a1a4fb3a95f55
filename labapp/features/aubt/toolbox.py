"""The 214 features of the Augsburg Biosignal Toolbox, for one window."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labapp.errors import LabappError
from labapp.features.aubt.ecg_features import heart_features
from labapp.features.aubt.slow import breathing_features, muscle_features, skin_features
from labapp.features.picture_dictionary import FEATURE_ROLES, FEATURES, TOOLBOX_FEATURES
from labapp.roles import FEATURE_PREFIXES, ROLES
from labapp.signals.beats import Beats, detect_beats

MIN_RATE_HZ = 0.95  # the low-pass filters reach 0.45 Hz
_MIN_SAMPLES = 4


def aubt_features(signals: Mapping[str, ArrayLike], rate: float) -> pd.Series:
    """Compute the features of the Augsburg Biosignal Toolbox (AuBT) for one window of signals.

    The features are statistics, such as the mean and the range, of series taken from each signal:
    the times and heights of the ECG's waves, and the low-passed skin conductance, EMG and
    breathing with their first and second differences. The five roles have 214 features in all.

    Parameters
    ----------
    signals : mapping of str to array_like
        One row of samples for each of the roles `ecg`, `sc`, `zyg`, `cor` and `rsp`. Any of them
        may be absent, and labapp's other roles are ignored.
    rate : float
        The sampling rate of all the signals, in Hz. It must be at least 1, or 50 with an ECG.

    Returns
    -------
    pandas.Series
        The features of the given roles, with the toolbox's names and in its order. Times in the
        ECG are in ms, the rate of breathing is in Hz, EMG is in z-scores, and other sizes are in
        the signal's unit. An undefined value is NaN, and so is every value of a signal with a gap.

    Raises
    ------
    LabappError
        If a key is not a role, if a signal is not one row of samples, or if `rate` is too low.

    Notes
    -----
    The results equal the toolbox's, with these departures:

    - Beats come from `find_r_peaks`, and an inverted ECG is turned upright.
    - All intervals are in ms. The toolbox has some in samples, which is the same at 1000 Hz.
    - Undefined values, such as those of an ECG with under four beats, are NaN.
    - Values that are 0 or 1 by construction are exactly that, without rounding noise.

    The method discards the size of the EMG and the level of skin conductance. `extract_features`
    has measures that keep them, and it also checks the signals' quality.

    Examples
    --------
    >>> import labapp
    >>> session = labapp.load_session("sessions/S01/iaps-01")
    >>> ecg = session.signals["ecg"]
    >>> first_picture = ecg.window(session.trials["onset_s"][0], 12)
    >>> features = labapp.aubt_features({"ecg": first_picture}, ecg.rate)
    >>> len(features), features.index[0]
    (84, 'ECG-R-mean')
    """
    if not 1 <= rate < np.inf:
        raise LabappError(f"The rate is {rate}. Give the samples per second, 1 or more.")
    values: dict[str, float] = {}
    for role, given in signals.items():
        if role not in ROLES:
            raise LabappError(f"{role!r} is not a role. Use {', '.join(FEATURE_ROLES)}.")
        if role in FEATURE_ROLES:
            samples = np.asarray(given, dtype=float)
            if samples.ndim != 1:
                raise LabappError(f"{role} has shape {samples.shape}. Give one row of samples.")
            values |= toolbox_features(role, samples, rate)
    names = [name for name in TOOLBOX_FEATURES if FEATURES[name].role in signals]
    return pd.Series([values.get(name, np.nan) for name in names], index=names, dtype=float)


def toolbox_features(
    role: str, samples: np.ndarray, rate: float, beats: Beats | None = None
) -> dict[str, float]:
    """Return one role's features by name, without those that are undefined.

    Pass `beats`, as indices into `samples`, if they were already found in the whole session.
    """
    samples = samples.astype(float, copy=False)
    if rate < MIN_RATE_HZ or len(samples) < _MIN_SAMPLES or not np.isfinite(samples).all():
        return {}
    if role == "ecg":
        beats = beats or detect_beats(samples, rate)
        values = heart_features(-samples if beats.inverted else samples, rate, beats.indices)
    elif role == "sc":
        values = skin_features(samples, rate)
    elif role == "rsp":
        values = breathing_features(samples, rate)
    else:
        values = muscle_features(samples, rate)
    return {f"{FEATURE_PREFIXES[role]}-{name}": value for name, value in values.items()}
