"""The discriminant against scikit-learn, and against plain formulas where it differs on purpose."""

from itertools import product

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from labapp.analysis import lda
from labapp.analysis.lda import Labellings, fit_lda, fit_whitened_lda
from labapp.analysis.pictures.picture_trials import runs_of


def correlated(rows, features, block_size=1):
    """Two equal classes in blocks. The features share noise, and only the first has an effect."""
    random = np.random.default_rng(features)
    labels = (np.arange(rows) // block_size % 2).astype(np.int8)
    values = random.normal(size=(rows, features)) + 1.5 * random.normal(size=(rows, 1))
    values[:, 0] += 2 * labels
    values = values * random.uniform(0.1, 10, features) + random.normal(0, 5, features)
    blocks = runs_of(np.arange(rows) // block_size)
    return values, labels, Labellings(labels[None], [slice(0, rows)], blocks)


def noise_share(standard, block_size):
    """The summed variance of the correlations over their summed squares, by blocks."""
    blocks = standard.reshape(-1, block_size, standard.shape[1])
    products = (blocks.mT @ blocks)[:, ~np.eye(standard.shape[1], dtype=bool)]
    return (stats.sem(products) ** 2).sum() / (products.mean(axis=0) ** 2).sum()


@pytest.mark.parametrize(
    ("rows", "features", "block_size"), [(120, 6, 1), (120, 6, 5), (30, 50, 3)]
)
def test_with_unshrunk_differences_it_is_scikit_learns_shrinkage_lda(
    monkeypatch, rows, features, block_size
):
    monkeypatch.setattr(lda, "_believed_share", lambda z, *_: (np.ones(z.shape), np.zeros(len(z))))
    values, labels, labellings = correlated(rows, features, block_size)
    standard, rule = stats.zscore(values), fit_lda(values, labellings)
    shrinkage = np.sqrt(noise_share(standard, block_size))
    # scikit-learn shrinks towards the mean variance within classes, and not towards 1.
    ridge = shrinkage / (1 - shrinkage) / np.mean([standard[labels == k].var(0) for k in (0, 1)])
    peer = LinearDiscriminantAnalysis("lsqr", ridge / (1 + ridge)).fit(standard, labels)
    # Our log odds are scaled by the training scores, as by a second LDA on those alone.
    scores = peer.decision_function(standard)[:, None]
    expected = LinearDiscriminantAnalysis("lsqr").fit(scores, labels).decision_function(scores)
    np.testing.assert_allclose(rule.log_odds(values)[0], expected, atol=1e-8)


@pytest.mark.parametrize("fit", [fit_lda, fit_whitened_lda])
def test_with_many_trials_it_approaches_scikit_learns_plain_lda(fit):
    values, labels, labellings = correlated(4000, 6)
    expected = LinearDiscriminantAnalysis().fit(values, labels).decision_function(values)
    line = stats.linregress(expected, fit(values, labellings).log_odds(values)[0])
    assert line.rvalue > 0.995
    assert 0.9 < line.slope < 1  # Some shrinkage always remains.
    assert line.intercept == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("rows", "features"), [(120, 6), (30, 50)])
def test_whitening_is_by_the_inverse_root_of_the_shrunk_correlations(rows, features):
    values, _, labellings = correlated(rows, features, 3)
    standard = stats.zscore(values)
    share = noise_share(standard, 3)
    shrunk = (1 - share) * np.corrcoef(values.T) + share * np.eye(features)
    white = standard @ linalg.inv(linalg.sqrtm(shrunk))
    expected = fit_lda(white, labellings).log_odds(white)
    np.testing.assert_allclose(fit_whitened_lda(values, labellings).log_odds(values), expected)


def test_differences_shrink_to_their_posterior_mean_under_the_averaged_priors():
    z = np.array([0.025, -1.025, 2.525, -4.025, 0.525])  # at the centres of the table's bins
    priors = product((0.003, 0.01, 0.03, 0.1, 0.3, 0.9), (0.5, 1.5, 4, 12, 36, 100))
    useful, ratio = np.transpose(list(priors))[..., None]
    if_useful = useful * stats.norm.pdf(z, scale=np.sqrt(1 + ratio)) / stats.norm.pdf(z)
    factors = if_useful + 1 - useful
    weights = factors.prod(axis=1)
    expected = np.average(if_useful / factors * ratio / (1 + ratio), axis=0, weights=weights)
    shares, evidence = lda._believed_share(z[None], np.ones(5, bool), *lda._prior_tables())
    assert [*shares[0], *evidence] == pytest.approx([*expected, np.log(weights.mean())])


def test_classes_are_compared_within_days_and_a_labelling_of_one_class_has_no_rule():
    random, day = np.random.default_rng(0), np.repeat([0, 1], 30)
    labels = (random.random(60) < 0.2 + 0.5 * day).astype(np.int8)
    labels[:4] = -1
    values = random.normal(size=(60, 3)) + 5 * day[:, None]
    values -= values.mean(axis=0)
    labellings = Labellings(np.array([labels, day]), runs_of(day), runs_of(np.arange(60)))
    design = np.column_stack([labels, day, 1 - day])[4:]
    expected = np.linalg.lstsq(design, values[4:])[0][0]
    assert labellings.differences(values)[0][0] == pytest.approx(expected)
    middle = (values[labels == 0].mean(axis=0) + values[labels == 1].mean(axis=0)) / 2
    log_odds = fit_lda(values, labellings).log_odds(middle[None])[:, 0]
    assert log_odds == pytest.approx([0, np.nan], nan_ok=True)
