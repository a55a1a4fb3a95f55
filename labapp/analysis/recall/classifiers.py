"""Two-class rules for the recall study, each fitted to many labellings of the same rows.

Labels are 0, 1, or -1 for a row to leave out. Both classes weigh the same. Each rule returns
labellings × test rows of log odds for class 1, and 0 where a labelling lacks a class.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numba import njit

from labapp.analysis.fcbf import select_features
from labapp.analysis.lda import Labellings, fit_lda

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Takes training rows, their labellings and test rows; returns each classifier's log odds."""

LDA, SVM = CLASSIFIERS = ("LDA", "SVM")
SVM_COST = 1.0
# Classes of unit variance that lie on the margins, at -1 and 1, have these log odds per unit.
_SVM_LOG_ODDS = 2.0
_TOLERANCE = 0.01
_MAX_PASSES = 500
_MIN_VARIANCE = 0.01
_CONFIDENCE_FACTORS = (0.05, 2.0)


def lda_log_odds(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    rows = [slice(row, row + 1) for row in range(len(train))]
    labellings = Labellings(labels, [slice(0, len(train))], rows)
    return np.nan_to_num(fit_lda(train, labellings).log_odds(test))


def svm_log_odds(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Classify by LIBLINEAR's SVM with hinge loss, on features divided by √(their number).

    It is solved on the rows' inner products, which all labellings share. So, unlike `svm.fit_svms`,
    it costs no more for thousands of features than for ten.
    """
    products = (train @ train.T / train.shape[1] + 1).astype(np.float32)
    pulls = np.zeros(labels.shape)
    _fit_svms(products, labels, pulls)
    return _SVM_LOG_ODDS * (pulls @ train @ test.T / train.shape[1] + pulls.sum(axis=1)[:, None])


def plain_rule(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    return np.array([lda_log_odds(train, labels, test), svm_log_odds(train, labels, test)])


def svm_rule(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Run only the SVM, to save time. Its one row is broadcast to both classifiers."""
    return svm_log_odds(train, labels, test)[None]


def calibrated_rule(
    rule: Rule, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Scale a rule's log odds by how well each half of the training rows predicts the other.

    Thousands of features make a classifier overconfident, so in a fusion it would outvote a better
    one.
    """
    log_odds, half = rule(train, labels, test), len(train) // 2
    if not half:
        return log_odds
    early, late = slice(half), slice(half, None)
    of_halves = [rule(train[a], labels[:, a], train[b]) for a, b in ((late, early), (early, late))]
    inner = np.concatenate(of_halves, axis=2)
    shares = [(labels == k) / (labels == k).sum(axis=1, keepdims=True).clip(1) for k in (0, 1)]
    distance = (inner * (shares[1] - shares[0])).sum(axis=2)
    variance = (inner**2 * (shares[0] + shares[1])).sum(axis=2) / 2 - distance**2 / 4
    return log_odds * (distance / variance.clip(1e-12)).clip(*_CONFIDENCE_FACTORS)[..., None]


class SelectingRule:
    """A rule that selects features by FCBF for each labelling, before it classifies.

    `selected` counts how often each column was kept for the true labels.
    """

    def __init__(self) -> None:
        self.selected = Counter[int]()

    def __call__(self, train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
        log_odds = np.zeros((len(CLASSIFIERS), len(labels), len(test)))
        selections = list(select_features(train, labels))
        self.selected.update(selections[0].tolist())
        for at, (labelling, columns) in enumerate(zip(labels, selections, strict=True)):
            if len(columns):
                rows = labelling >= 0
                known, unknown = train[:, columns][rows], test[:, columns]
                log_odds[0, at] = _diagonal_lda(known, labelling[rows], unknown)
                log_odds[1, at] = svm_log_odds(known, labelling[None, rows], unknown)[0]
        return log_odds


def _diagonal_lda(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Classify by LDA without covariances, since the features that FCBF keeps hardly correlate."""
    members = np.array([labels == 0, labels == 1])
    means = members @ train / members.sum(axis=1, keepdims=True)
    variances = ((train - means[labels]) ** 2).mean(axis=0).clip(_MIN_VARIANCE)
    return (test - (means[0] + means[1]) / 2) @ ((means[1] - means[0]) / variances)


@njit(cache=True, nogil=True)
def _fit_svms(products: np.ndarray, labels: np.ndarray, pulls: np.ndarray) -> None:
    for at in range(len(labels)):
        counts = np.array([(labels[at] == 0).sum(), (labels[at] == 1).sum()])
        if counts.min() > 0:
            _descend(products, labels[at], SVM_COST * counts.sum() / (2 * counts), pulls[at])


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _descend(
    products: np.ndarray, labels: np.ndarray, costs: np.ndarray, pulls: np.ndarray
) -> None:
    """Fill `pulls` by coordinate descent on the dual problem. A pull is multiplier × sign."""
    decisions = np.zeros(len(labels), np.float32)
    order = np.flatnonzero(labels >= 0)
    state = 1
    for _ in range(_MAX_PASSES):
        largest = 0.0
        for place in range(len(order)):
            # A fixed order converges far more slowly than a shuffled one.
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            drawn = place + (state * (len(order) - place) >> 31)
            row = order[drawn]
            order[drawn], order[place] = order[place], row
            sign, row_products = 2 * labels[row] - 1, products[row]
            wanted = sign * pulls[row] + (1 - sign * decisions[row]) / row_products[row]
            step = sign * min(max(wanted, 0), costs[labels[row]]) - pulls[row]
            if step:
                pulls[row] += step
                largest = max(largest, abs(step) * row_products[row])
                single = np.float32(step)
                for trial in range(len(decisions)):
                    decisions[trial] += single * row_products[trial]
        if largest < _TOLERANCE:
            return
