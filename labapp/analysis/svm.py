"""The linear support vector machine of WEKA's SMO, compiled for many small fits.

A permutation test fits tens of thousands of these; scikit-learn's `SVC`, which gives the same
predictions, spends longer checking its input than this takes to fit.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

_COST = 1.0
_TOLERANCE = 1e-3
_MAX_STEPS_PER_ROW = 200
_MEAN, _LOW, _RANGE, _WEIGHT = range(4)


class LinearSvms(NamedTuple):
    """An SVM for each labelling, each on its own `columns`.

    `terms` holds each feature's training mean, minimum, range and weight. Missing values become the
    mean, and features are scaled to the range. A labelling that lacked a class has a bias of NaN.
    """

    columns: np.ndarray
    terms: np.ndarray
    biases: np.ndarray

    def votes(self, values: np.ndarray) -> np.ndarray:
        """Return labellings × rows of predicted classes, or -1 without an SVM. A tie gives 0."""
        return _votes(values, *self)


def fit_svms(
    values: np.ndarray, labels: np.ndarray, columns: np.ndarray, known: LinearSvms | None = None
) -> LinearSvms:
    """Fit an SVM to each labelling, on the matching row of `columns`.

    `known` are earlier fits to the same labels. They are reused where their columns are the same.
    """
    terms, biases = np.zeros((len(labels), 4, columns.shape[1])), np.full(len(labels), np.nan)
    is_due = (labels == 0).any(axis=1) & (labels == 1).any(axis=1)
    if known:
        terms, biases = known.terms.copy(), known.biases.copy()
        is_due &= (columns != known.columns).any(axis=1)
    _fit_each(values, np.ascontiguousarray(labels), columns, is_due, terms, biases)
    return LinearSvms(columns, terms, biases)


@njit(cache=True, nogil=True, error_model="numpy")
def _votes(
    values: np.ndarray, columns: np.ndarray, terms: np.ndarray, biases: np.ndarray
) -> np.ndarray:
    votes, decisions = np.full((len(biases), len(values)), -1, np.int8), np.empty(len(values))
    for at in range(len(biases)):
        if math.isnan(biases[at]):
            continue
        decisions[:], fitted = biases[at], terms[at]
        for feature, column in enumerate(columns[at]):
            for row in range(len(values)):
                scaled = _scaled(values[row, column], fitted, feature)
                decisions[row] += fitted[_WEIGHT, feature] * scaled
        for row in range(len(values)):
            votes[at, row] = decisions[row] > 0
    return votes


@njit(cache=True, nogil=True)
def _fit_each(
    values: np.ndarray,
    labels: np.ndarray,
    columns: np.ndarray,
    is_due: np.ndarray,
    terms: np.ndarray,
    biases: np.ndarray,
) -> None:
    for at in range(len(labels)):
        if is_due[at]:
            terms[at] = 0
            biases[at] = _fit(values, labels[at], columns[at], terms[at])


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _scaled(value: float, terms: np.ndarray, feature: int) -> float:
    if not terms[_RANGE, feature] > 0:
        return 0.0
    filled = terms[_MEAN, feature] if math.isnan(value) else value
    return (filled - terms[_LOW, feature]) / terms[_RANGE, feature]


@njit(cache=True, nogil=True, error_model="numpy")
def _fit(values: np.ndarray, labels: np.ndarray, columns: np.ndarray, terms: np.ndarray) -> float:
    rows, count = np.empty(len(labels), np.int64), 0
    for row in range(len(labels)):
        rows[count] = row
        count += labels[row] >= 0
    points, signs = np.empty((len(columns), count)), np.empty(count)
    for feature in range(len(columns)):
        total, present, low, high = 0.0, 0, math.inf, -math.inf
        for place in range(count):
            value = points[feature, place] = values[rows[place], columns[feature]]
            if not math.isnan(value):
                total, present = total + value, present + 1
                low, high = value if value < low else low, value if value > high else high
        terms[_MEAN, feature], terms[_LOW, feature] = total / present, low
        terms[_RANGE, feature] = high - low
        for place in range(count):
            points[feature, place] = _scaled(points[feature, place], terms, feature)
    for place in range(count):
        signs[place] = 2 * labels[rows[place]] - 1
    return _optimise(points, signs, terms[_WEIGHT])


@njit(cache=True, nogil=True, error_model="numpy")
def _optimise(points: np.ndarray, signs: np.ndarray, weights: np.ndarray) -> float:
    """Sequential minimal optimisation; fills `weights` and returns the bias.

    A row's pull is its multiplier times its sign. Each step moves pull from the row that
    wants it least to the row that wants it most.
    """
    count, wanted = len(signs), np.empty(len(signs))
    room_up, room_down = _start_at_bounds(points, signs, weights)
    most = least = 0.0
    for _ in range(_MAX_STEPS_PER_ROW * count):
        for row in range(count):
            wanted[row] = signs[row]
        for feature in range(len(points)):
            weight, values = weights[feature], points[feature]
            for row in range(count):
                wanted[row] -= weight * values[row]
        most, least, up, down = _worst_pair(wanted, room_up, room_down)
        if most - least < _TOLERANCE:
            break
        distance = 1e-12
        for feature in range(len(points)):
            distance += (points[feature, up] - points[feature, down]) ** 2
        step = min((most - least) / distance, room_up[up], room_down[down])
        room_up[up], room_down[up] = room_up[up] - step, room_down[up] + step
        room_up[down], room_down[down] = room_up[down] + step, room_down[down] - step
        for feature in range(len(points)):
            weights[feature] += step * (points[feature, up] - points[feature, down])
    return (most + least) / 2


@njit(cache=True, nogil=True)
def _start_at_bounds(
    points: np.ndarray, signs: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Set the first `weights`, and return how far each row's pull can rise and fall.

    With weak features nearly every multiplier ends at its bound, so they start there.
    """
    room_up, room_down = np.empty(len(signs)), np.empty(len(signs))
    positives = 0
    for sign in signs:
        positives += sign > 0
    positives = negatives = min(positives, len(signs) - positives)
    for row in range(len(signs)):
        if signs[row] > 0:
            pull = _COST if positives > 0 else 0.0
            room_up[row], room_down[row], positives = _COST - pull, pull, positives - 1
        else:
            pull = -_COST if negatives > 0 else 0.0
            room_up[row], room_down[row], negatives = -pull, _COST + pull, negatives - 1
        for feature in range(len(points)):
            weights[feature] += pull * points[feature, row]
    return room_up, room_down


@njit(cache=True, nogil=True)
def _worst_pair(
    wanted: np.ndarray, room_up: np.ndarray, room_down: np.ndarray
) -> tuple[float, float, int, int]:
    most, least, up, down = -math.inf, math.inf, 0, 0
    for row in range(len(wanted)):
        if (wanted[row] > most) & (room_up[row] > 1e-12):
            most, up = wanted[row], row
        if (wanted[row] < least) & (room_down[row] > 1e-12):
            least, down = wanted[row], row
    return most, least, up, down
