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
    """The toolbox's features for one window, in the toolbox's order.

    `signals` maps roles (`ecg`, `sc`, `zyg`, `cor`, `rsp`) to samples at `rate` Hz. A role that
    is absent has no entries; a value that is undefined, or whose window has a gap, is NaN.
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
    """One role's features by name, without those that are undefined.

    `beats` are the window's own, if they were found and corrected in the whole session.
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
