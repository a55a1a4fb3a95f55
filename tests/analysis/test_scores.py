import numpy as np
import pandas as pd
import pytest
from scipy import stats

from labapp.analysis.recall.class_differences import contrasts
from labapp.analysis.recall.recall_accuracies import NEGATIVE, POSITIVE
from labapp.analysis.scores import Score, accuracy_interval, group_means


@pytest.mark.parametrize("right", [0, 1, 17, 39, 40])
def test_independent_trials_get_the_exact_binomial_interval(right):
    ends = accuracy_interval(np.arange(40) < right, np.zeros(40, int), np.arange(40))
    assert ends == pytest.approx(tuple(stats.binomtest(right, 40).proportion_ci()))


def test_trials_are_worth_no_more_than_the_permuted_scores_spread_allows():
    permuted = 0.5 + np.array([-0.05, 0, 0.05])  # as widely as 100 coins
    ends = accuracy_interval(np.arange(400) < 280, np.zeros(400, int), np.arange(400), permuted)
    assert ends == pytest.approx(tuple(stats.binomtest(70, 100).proportion_ci()))


def test_blocks_that_are_all_right_or_all_wrong_get_korn_and_graubards_interval():
    is_right, blocks = np.arange(40) < 30, np.arange(40) // 5
    trials = 0.75 * 0.25 / stats.sem(is_right[::5]) ** 2
    trials *= (stats.t.ppf(0.975, 39) / stats.t.ppf(0.975, 7)) ** 2
    right, wrong = 0.75 * trials, 0.25 * trials
    expected = stats.beta.ppf([0.025, 0.975], [right, right + 1], [wrong + 1, wrong])
    assert accuracy_interval(is_right, np.zeros(40, int), blocks) == pytest.approx(tuple(expected))


def test_intervals_hold_the_truth_where_a_blocks_trials_go_together():
    random, blocks = np.random.default_rng(0), np.repeat(np.arange(32), 5)
    draws = random.random((300, 160)) < random.beta(1.4, 0.6, (300, 32))[:, blocks]
    low, high = np.transpose([accuracy_interval(x, blocks % 2, blocks) for x in draws])
    assert 0.93 < np.mean((low < 0.7) & (high > 0.7)) < 0.995


def test_a_groups_interval_is_across_people_and_its_p_can_reach_a_thousandth():
    random, accuracies = np.random.default_rng(0), (0.7, 0.75, 0.8, 0.72)
    scores = [
        Score(f"P{at}", "x", "mixed", "own", np.append(x, random.normal(0.5, 0.03, 199)), 80)
        for at, x in enumerate(accuracies)
    ]
    (group,) = group_means(scores, ["own"])
    expected = stats.ttest_1samp(accuracies, 0).confidence_interval()
    assert (group.ci_low, group.ci_high) == pytest.approx(tuple(expected))
    assert group.p_value == 0.001


def test_a_groups_recall_contrast_takes_the_participant_as_the_unit():
    random, effects = np.random.default_rng(0), np.array([4.0, 0.1, -0.3, 0.2])
    keys = [range(4), (1, 2), (POSITIVE, NEGATIVE), range(20)]
    names = ["participant", "session", "condition", "trial"]
    table = pd.MultiIndex.from_product(keys, names=names).to_frame(index=False)
    values = random.normal(size=(4, 2, 2, 20)) + effects[:, None, None, None] * [[1], [0]]
    found = contrasts(table, pd.DataFrame({"x": values.ravel()}))["positive_minus_negative"].item()
    welch = stats.ttest_ind(values[:, :, 0], values[:, :, 1], axis=-1, equal_var=False).statistic
    assert 2 * stats.norm.sf(found) == pytest.approx(stats.ttest_1samp(welch.mean(1), 0).pvalue)
    assert found < 2 < welch.sum() / np.sqrt(welch.size)  # One person is no group effect.
