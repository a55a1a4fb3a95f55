"""The usual directions of the body's responses, and rules that start from them."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from labapp.analysis.lda import Discriminants, Labellings, log_odds_slope

_THIRDS = ("early", "middle", "late")
KNOWN_DIRECTIONS = {
    "valence": {f"ZYG-EMG-change-{third}": 1 for third in _THIRDS}
    | {f"COR-EMG-change-{third}": -1 for third in _THIRDS},
    "arousal": {"SC-response-magnitude": 1},
}
"""Pleasant things tense the zygomaticus and relax the corrugator. Arousing ones make us sweat."""

# How far the classes are expected to lie apart along the known direction, in standard deviations.
_USUAL_DISTANCE, _DISTANCE_SD = 0.6, 0.35
_HEAD_START = 8.0  # added to the log evidence of a rule that starts from the known direction

Fit = Callable[[np.ndarray, Labellings], Discriminants]


def direction_of(target: str, names: Sequence[str]) -> np.ndarray:
    """Return the known direction as a unit vector over `names`, or zeros if there is none."""
    known = KNOWN_DIRECTIONS[target.partition("_")[0]]
    signs = np.array([known.get(name, 0) for name in names], float)
    return signs / max(np.linalg.norm(signs), 1)


def untrained(direction: np.ndarray, count: int = 1) -> Discriminants:
    """Return the rule that follows the known direction alone, for each of `count` labellings."""
    biases = np.full(count, 0.0 if direction.any() else np.nan)
    return Discriminants(np.tile(_USUAL_DISTANCE * direction, (count, 1)), biases, np.zeros(count))


def fit_from(fit: Fit, values: np.ndarray, labellings: Labellings) -> Discriminants:
    """Fit a rule that starts from the known direction, and lets `fit` learn what is left over.

    The first column is each trial's position along that direction. The two parts are uncorrelated,
    so their log odds add up. The training days also correct the distance between the classes, which
    reverses the direction for a person who responds the other way.
    """
    centre = values.mean(axis=0)
    known, others = np.hsplit(values - centre, [1])
    spread = known.std() or 1
    known = known / spread
    measured, error = (part[:, 0] for part in labellings.differences(known))
    error = np.where(known.any(), error, np.inf)
    trust = _DISTANCE_SD**2 / (_DISTANCE_SD**2 + error**2)
    distance = _USUAL_DISTANCE + trust * (measured - _USUAL_DISTANCE)
    slope = log_odds_slope(distance, 1)

    shared = known[:, 0] @ others / len(values)
    rest = fit(others - known * shared, labellings)
    belief = expit(rest.evidence)  # the probability of a further effect, from even odds
    learnt = belief[:, None] * rest.weights
    weights = np.column_stack([(slope - learnt @ shared) / spread, learnt])
    biases = belief * np.nan_to_num(rest.biases) - slope * labellings.middles(known)[:, 0]
    evidence = np.logaddexp(0, rest.evidence) + (distance / error) ** 2 / 2 + _HEAD_START
    return Discriminants(weights, biases - weights @ centre, evidence)
