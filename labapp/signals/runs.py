"""Runs of true values in a mask. Imports no SciPy, so that opening a session stays quick."""

import numpy as np


def true_runs(mask: np.ndarray) -> np.ndarray:
    """Return a row for each run of true values: its first index, and the index after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
