"""Finds changes of skin conductance that are too abrupt to come from the skin."""

import numpy as np

JUMP_S = 0.35
_STEEPER_THAN_AROUND = 3.0


def jump_sizes(values: np.ndarray, rate: float) -> np.ndarray:
    """Return how far the change across each value exceeds what the changes beside it allow.

    Sweat glands take a second or more, so a steep part of a response has another steep part before
    or after it. A change of contact does not. The result is 0 at either end and beside a gap.
    """
    width = max(round(JUMP_S * rate), 1)
    if len(values) <= 3 * width:
        return np.zeros(len(values))
    changes = values[width:] - values[:-width]
    before, across, after = changes[: -2 * width], changes[width:-width], changes[2 * width :]
    beside = np.maximum(np.sign(across) * before, np.sign(across) * after).clip(0)
    sizes, first = np.zeros(len(values)), width + width // 2
    sizes[first : first + len(across)] = np.fmax(np.abs(across) - _STEEPER_THAN_AROUND * beside, 0)
    return sizes
