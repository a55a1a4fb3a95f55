from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import labapp
from labapp.analysis.chance import balanced_accuracy, holm, p_value, with_permutations
from labapp.analysis.pictures.picture_trials import runs_of
from testbed.inputs.day_tables import Recipe, day_table


@given(st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=6), min_size=1, max_size=3))
def test_whole_blocks_swap_with_blocks_of_their_length_on_their_day(lengths_by_day):
    day_of = np.repeat(range(len(lengths_by_day)), [sum(day) for day in lengths_by_day])
    lengths = [length for day in lengths_by_day for length in day]
    blocks = runs_of(np.repeat(range(len(lengths)), lengths))
    rows = np.arange(len(day_of))
    labellings = with_permutations(rows, runs_of(day_of), blocks, 10)
    assert labellings[0].tolist() == rows.tolist()
    for moved in labellings:
        assert (day_of[moved] == day_of).all()
        assert {tuple(moved[x]) for x in blocks} == {tuple(rows[x]) for x in blocks}


def test_every_order_of_the_blocks_is_as_likely():
    labels = np.repeat([0, 1, 2], 2)
    orders = Counter(map(bytes, with_permutations(labels, [slice(0, 6)], runs_of(labels), 6000)))
    assert len(orders) == 6
    assert all(900 < count < 1100 for count in orders.values())


def test_a_block_with_a_skipped_trial_still_swaps_as_planned():
    numbers = np.delete(np.arange(1, 21), [5, 18, 19])
    labels = (numbers - 1) // 5
    blocks = runs_of(labels)
    days = [slice(0, len(labels))]
    assert {*with_permutations(labels, days, blocks, 50)[:, 5]} == {1}
    labellings = with_permutations(labels, days, blocks, 50, numbers)
    assert {*labellings[:, 5]} == {*labellings[:, -1]} == {0, 1, 2, 3}
    for moved in labellings:
        assert sorted(tuple({*moved[block]}) for block in blocks) == [(0,), (1,), (2,), (3,)]


def test_p_value_counts_the_true_score_ties_and_failures():
    assert p_value(np.array([0.7, 0.7, 0.8, np.nan, 0.5, 0.6])) == pytest.approx(4 / 6)
    assert p_value(np.array([0.9] + [0.5] * 199)) == 0.005


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
@settings(max_examples=10)
def test_holm_equals_statsmodels_and_ignores_what_was_not_tested(p_values):
    expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm([np.nan, *p_values]), [np.nan, *expected])


def test_balanced_accuracy_gives_nothing_for_always_naming_the_larger_class():
    assert balanced_accuracy(np.ones(10), np.array([1] * 8 + [0, -1])) == 0.5


def test_on_pure_noise_feedback_scores_high_and_its_chance_says_so():
    table = day_table(Recipe(features=10, effect=0, carry_over=0.8), 0)
    rows = labapp.evaluate(table).query("target == 'valence_norm'").set_index("strategy")
    assert (
        rows.loc[["W-PF-on-error", "W-SF-on-error"], ["accuracy", "chance"]].min(axis=None) > 0.68
    )
    assert rows.loc["repeat-last", "chance"] == pytest.approx(0.9, abs=0.01)
    assert rows.loc[["day-adaptive", "D-CV", "W-PF"], "chance"].between(0.47, 0.53).all()
    assert rows["p_value"].min() > 0.01
