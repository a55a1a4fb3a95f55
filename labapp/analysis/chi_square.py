"""Chi-square feature scores after supervised discretisation, as WEKA 3.6 computes them."""

import math

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike

from labapp.errors import LabappError

# Entropies are summed as integers, so that equally good cuts tie and the leftmost wins.
_ONE_BIT = 2.0**32
_ROUNDING_SLACK = 16
_FLOAT_SLACK = 1.02  # widens the bound in `_may_have_cut`, which is computed in single precision


def chi_square_scores(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Score how well each feature separates the classes, as WEKA's `ChiSquaredAttributeEval` does.

    Each column is cut into bins by Fayyad and Irani's rule of minimum description length. Its score
    is Pearson's chi-square for the table of bins × classes. Missing values are shared among the
    bins in proportion to the bins' sizes.

    Parameters
    ----------
    X : array-like, trials × features
        The values, in any units. NaN marks a missing value.
    y : array-like, one label for each trial
        Any number of classes. Trials without a label are ignored.

    Returns
    -------
    numpy.ndarray
        A score for each column; higher is better. A column with no accepted cut scores 0.

    Raises
    ------
    LabappError
        If `X` and `y` differ in length, or `y` holds fractions in place of classes.

    Notes
    -----
    This is a score function for scikit-learn: `SelectKBest(chi_square_scores, k=5)`. `SelectKBest`
    itself refuses NaN.

    Examples
    --------
    The first feature separates the classes perfectly, and the second not at all.

    >>> import labapp
    >>> X = [[trial, trial % 2] for trial in range(20)]
    >>> labapp.chi_square_scores(X, ["low"] * 10 + ["high"] * 10).tolist()
    [20.0, 0.0]
    """
    values = pd.DataFrame(X).to_numpy(dtype=float, na_value=np.nan)
    labels, classes = pd.factorize(np.ravel(np.asarray(y, dtype=object)))
    if len(values) != len(labels):
        raise LabappError(f"X has {len(values)} rows but y has {len(labels)} labels.")
    if any(isinstance(kind, float) and not kind.is_integer() for kind in classes):
        raise LabappError(
            "y holds fractions, but the scores need classes. Divide its values into classes, such "
            "as low and high."
        )
    return SortedColumns(values).scores(labels[None], max(len(classes), 1))[0]


class SortedColumns:
    """Columns sorted once, to be scored against many labellings."""

    def __init__(self, values: np.ndarray) -> None:
        order = np.argsort(values.T, axis=1, kind="stable")
        ordered = np.take_along_axis(values.T, order, axis=1)
        self._order = np.ascontiguousarray(order, dtype=np.uint32)
        self._levels = np.zeros(order.shape, dtype=np.uint32)
        self._levels[:, 1:] = np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1)
        self._present = np.count_nonzero(~np.isnan(ordered), axis=1)
        counts = np.arange(len(values) + 1)
        self._n_log_n = np.rint(counts * np.log2(counts.clip(1)) * _ONE_BIT).astype(np.int64)

    def scores(self, labels: np.ndarray, classes: int = 2) -> np.ndarray:
        """Return labellings × columns of scores. Classes count from 0, and -1 leaves a row out."""
        columns = self._order, self._levels, self._present
        if classes == 2:
            may_score = _may_have_cut(*columns, np.array(labels.T, np.int8, order="C"))
        else:
            may_score = np.ones((len(self._order), len(labels)), bool)
        labels = np.array(labels, np.int64, order="C")
        totals = np.stack([(labels == kind).sum(axis=1) for kind in range(classes)], axis=1)
        return _score_columns(*columns, labels, totals, self._n_log_n, may_score)


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` highest scores. Ties keep the order of the columns."""
    return np.argsort(-scores.round(9), kind="stable")[..., :count].copy()


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _may_have_cut(
    order: np.ndarray, levels: np.ndarray, present: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return columns × labellings, with False wherever no cut can be accepted.

    Under permuted labels that is nearly all of them. `labels` is rows × labellings. Of n rows,
    let a share p have the rarer class, and let the k below a cut have D more of it than k·p. The
    cut then gains at most -ln(1 - p) / p² · D²·n / (k·(n - k)) nats. WEKA's rule asks for more
    than ln(7·candidates) / (1 + 2 / n).
    """
    count = labels.shape[1]
    below, excess = np.empty(count, np.float32), np.empty(count, np.float32)
    most, scale = np.empty(count, np.float32), np.empty(count, np.float32)
    every_known, every_one = (labels >= 0).sum(axis=0), (labels == 1).sum(axis=0)
    may_score = np.empty((len(order), count), np.bool_)
    for column, end in enumerate(present):
        total, share = every_known.astype(np.float32), every_one.astype(np.float32)
        for row in order[column, end:]:
            total -= labels[row] >= 0
            share -= labels[row] == 1
        share /= np.maximum(total, np.float32(1))
        ties = np.bincount(levels[column, : max(end, 1)])
        longest_tie = ties.max()
        for at in range(count):
            n, p = total[at], min(share[at], 1 - share[at])
            if at and n == total[at - 1] and share[at] == share[at - 1]:
                scale[at] = scale[at - 1]
                continue
            needed = math.log(7 * max(len(ties) - 1 - (end - n), n / longest_tie - 1, 1))
            scale[at] = -math.log1p(-p) / max(p * p, 1e-12) * (n + 2) / needed * _FLOAT_SLACK
        below[:], excess[:], most[:] = 0, 0, 0
        for place in range(end - 1):
            row_labels = labels[order[column, place]]
            is_cut = np.float32(levels[column, place] != levels[column, place + 1])
            for at in range(count):
                known = np.float32(row_labels[at] >= 0)
                k = below[at] = below[at] + known
                d = excess[at] = excess[at] + np.float32(row_labels[at] == 1) - share[at] * known
                most[at] += max(is_cut * scale[at] * d * d - k * (total[at] - k), np.float32(0))
        may_score[column] = most > 1e-2
    return may_score


@njit(cache=True, nogil=True, error_model="numpy")
def _score_columns(
    order: np.ndarray,
    levels: np.ndarray,
    present: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    n_log_n: np.ndarray,
    may_score: np.ndarray,
) -> np.ndarray:
    """Return labellings × columns of scores. Where `may_score` is False, the score is 0."""
    scores = np.zeros((len(labels), len(order)))
    rows, classes = labels.shape[1], totals.shape[1]
    label, level = np.empty(rows + 1, np.uint32), np.empty(rows + 1, np.uint32)
    ends = np.empty(rows + 1, np.int64)
    sides = np.empty((2, classes), np.int64)
    bins = np.empty((rows + 1, classes), np.int64)
    for column, at in np.argwhere(may_score):
        kept = 0
        for place in range(present[column]):
            row_label = labels[at, order[column, place]]
            label[kept], level[kept] = row_label, levels[column, place]
            kept += row_label >= 0
        # Split the leftmost open stretch until it has no accepted cut; then it is a bin.
        start, open_count, bin_count = 0, 1, 0
        ends[0] = kept
        while open_count:
            end = ends[open_count - 1]
            cut = _accepted_cut(label[start:end], level[start:end], n_log_n, sides, bins[bin_count])
            if cut:
                ends[open_count] = start + cut
                open_count += 1
            else:
                start = end
                open_count -= 1
                bin_count += 1
        if bin_count > 1:
            scores[at, column] = _pearson(bins[:bin_count], totals[at], kept)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _accepted_cut(
    label: np.ndarray, level: np.ndarray, n_log_n: np.ndarray, sides: np.ndarray, counts: np.ndarray
) -> int:
    """Return how many rows lie below the accepted cut, or 0. Fills `counts` with class counts."""
    rows, left, right = len(label), sides[0], sides[1]
    _count(label, counts)
    class_terms = 0
    for kind in range(len(counts)):
        left[kind], right[kind] = 0, counts[kind]
        class_terms += n_log_n[counts[kind]]
    uncut = lowest = n_log_n[rows] - class_terms
    cut = candidates = 0
    for below in range(1, rows):
        moved = label[below - 1]
        on_left, on_right = np.uint64(left[moved]), np.uint64(right[moved] - 1)
        class_terms += n_log_n[on_left + np.uint64(1)] - n_log_n[on_left]
        class_terms += n_log_n[on_right] - n_log_n[on_right + np.uint64(1)]
        left[moved] += 1
        right[moved] -= 1
        is_candidate = level[below] != level[below - 1]
        candidates += is_candidate
        entropy = n_log_n[below] + n_log_n[rows - below] - class_terms
        if (entropy < lowest - _ROUNDING_SLACK) & is_candidate:
            lowest, cut = entropy, below
    if not cut:
        return 0
    _count(label[:cut], left)
    _count(label[cut:], right)
    kinds, bits = _kinds_and_bits(counts, rows)
    left_kinds, left_bits = _kinds_and_bits(left, cut)
    right_kinds, right_bits = _kinds_and_bits(right, rows - cut)
    # WEKA charges for the candidates that exist, not for the textbook's rows - 1.
    cost = math.log2(candidates * (3.0**kinds - 2)) - kinds * bits
    cost += left_kinds * left_bits + right_kinds * right_bits
    return cut if (uncut - lowest) / _ONE_BIT > cost else 0


@njit(cache=True, nogil=True)
def _count(label: np.ndarray, counts: np.ndarray) -> None:
    for kind in range(len(counts)):
        count = 0
        for row in range(len(label)):
            count += label[row] == kind
        counts[kind] = count


@njit(cache=True, nogil=True, error_model="numpy")
def _kinds_and_bits(counts: np.ndarray, rows: int) -> tuple[float, float]:
    """Return the number of classes present, and their entropy in bits."""
    kinds = bits = 0.0
    for count in counts:
        if count:
            kinds += 1
            bits -= count / rows * math.log2(count / rows)
    return kinds, bits


@njit(cache=True, nogil=True, error_model="numpy")
def _pearson(bins: np.ndarray, totals: np.ndarray, present: int) -> float:
    """Return Pearson's chi-square. A class's missing rows are shared among the bins by size."""
    score = 0.0
    for kind in range(len(totals)):
        missing = totals[kind]
        for counts in bins:
            missing -= counts[kind]
        for counts in bins:
            share = 0.0
            for count in counts:
                share += count / present
            if totals[kind]:
                expected = share * totals[kind]
                score += (counts[kind] + share * missing - expected) ** 2 / expected
    return score
