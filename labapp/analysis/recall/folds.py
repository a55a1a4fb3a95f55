"""Cross-validation within one recall session, for true and permuted labels alike."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from labapp.analysis.chance import with_permutations
from labapp.analysis.recall.classifiers import CLASSIFIERS, Rule
from labapp.analysis.scaling import fit_scaling

FOLDS = 10
MAX_Z = 4.0


def folds(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield masks of the training and the test trials, for `count` trials in time order.

    Test trials are consecutive. The trial on either side of them is in neither set, since a
    response or an artefact can reach into the next trial.
    """
    places = np.arange(count)
    for tested in np.array_split(places, min(FOLDS, count)):
        yield (places < tested[0] - 1) | (places > tested[-1] + 1), np.isin(places, tested)


def labellings(labels: np.ndarray, in_runs: bool, permutations: int) -> np.ndarray:
    """Return the true labels, then permuted ones. Trials labelled -1 keep that label.

    With `in_runs`, a run of one label moves as a whole, so that drift cannot pass for an effect.
    """
    rows = np.flatnonzero(labels >= 0)
    is_first = np.diff(labels, prepend=-1)[rows] != 0 if in_runs else np.ones(len(rows), bool)
    blocks = [slice(*ends) for ends in pairwise([*np.flatnonzero(is_first), len(rows)])]
    permuted = np.full((permutations + 1, len(labels)), -1, np.int8)
    permuted[:, rows] = with_permutations(labels[rows], [slice(0, len(rows))], blocks, permutations)
    return permuted


def held_out_support(
    values: np.ndarray, labels: np.ndarray, class_count: int, rule: Rule
) -> np.ndarray:
    """Return each class's cross-validated support: classifiers × labellings × trials × classes.

    `rule` is fitted to each pair of classes. A class's support is the sum, over its pairs, of its
    probability minus a half. It is NaN for trials with no label or no value.
    """
    usable = (labels[0] >= 0) & ~np.isnan(values).all(axis=1)
    support = np.zeros((len(CLASSIFIERS), *labels.shape, class_count))
    for is_train, is_test in folds(len(values)):
        train_rows, test_rows = np.flatnonzero(is_train & usable), np.flatnonzero(is_test & usable)
        if not (len(train_rows) and len(test_rows)):
            continue
        z_scores = fit_scaling(values[train_rows]).z_scores(values).clip(-MAX_Z, MAX_Z)
        train, test = z_scores[train_rows], z_scores[test_rows]
        known = labels[:, train_rows]
        for first, second in combinations(range(class_count), 2):
            pair = np.select([known == first, known == second], [0, 1], -1).astype(np.int8)
            lead = np.tanh(rule(train, pair, test) / 2) / 2
            support[..., first][..., test_rows] -= lead
            support[..., second][..., test_rows] += lead
    support[..., ~usable, :] = np.nan
    return support
