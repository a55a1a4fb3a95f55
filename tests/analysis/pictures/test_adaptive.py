from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labapp.analysis.chance import balanced_accuracy
from labapp.analysis.pictures.adaptive import ScaledDays, classes_from
from labapp.analysis.pictures.picture_trials import split_participants
from testbed.inputs.classifier_trials import directed_days, mimicry_trials, percents
from testbed.inputs.day_tables import Recipe, day_table

ROUGH = Recipe(features=120, drift=0.7, heavy_tails=True, missing=0.1, rating_bias=0.4, effect=1.2)


def log_odds(trials, labels, values=None, is_directed=False):
    values = trials.features.to_numpy() if values is None else values
    direction = np.eye(values.shape[1])[0] * is_directed
    return ScaledDays(values, trials.days, trials.blocks).held_out(labels[None], direction)[0]


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(0, 2), st.booleans())
def test_changing_the_test_days_labels_changes_no_prediction(seed, day, is_directed):
    (trials,) = split_participants(day_table(replace(ROUGH, features=20, days=3), seed))
    labels, rows = trials.labels["valence_self"], trials.days[day]
    changed = labels.copy()
    changed[rows] = np.random.default_rng(seed).integers(-1, 2, size=80)
    before, after = (log_odds(trials, x, None, is_directed) for x in (labels, changed))
    np.testing.assert_array_equal(before[rows], after[rows])
    assert not np.array_equal(before, after)


def test_a_days_offset_and_gain_change_no_prediction():
    (trials,) = split_participants(day_table(Recipe(features=10), 0))
    values, labels = trials.features.to_numpy().copy(), trials.labels["valence_norm"]
    values[trials.days[2]] = 7 + 50 * values[trials.days[2]]
    np.testing.assert_allclose(log_odds(trials, labels, values), log_odds(trials, labels))


@pytest.mark.parametrize("target", ["valence_norm", "arousal_self"])
def test_it_doubles_the_static_gain_and_beats_the_simple_recipe_on_rough_days(target):
    scores = percents(split_participants(day_table(ROUGH, 100))[0], target)
    assert scores["day-adaptive"] - 50 > max(15, 2 * (scores["D-CV"] - 50))
    assert scores["day-adaptive"] > scores["simple recipe"]


@pytest.mark.parametrize("features", [10, 400])
def test_it_finds_an_effect_that_shared_noise_hides_in_every_single_feature(features):
    recipe = Recipe(features=features, informative=5, effect=0.15, shared=0.98, days=3)
    scores = percents(split_participants(day_table(recipe, 0))[0], "valence_norm")
    assert scores["day-adaptive"] > max(65, scores["simple recipe"] - 2)


def test_labels_that_change_slowly_are_not_removed_as_drift():
    (trials,) = split_participants(day_table(Recipe(features=8, effect=0), 0))
    labels = np.repeat([0, 1, 1, 0, 0, 1, 1, 0, 0, 1], 40).astype(np.int8)
    values = np.random.default_rng(0).normal(size=(400, 8)) + labels[:, None]
    assert balanced_accuracy(classes_from(log_odds(trials, labels, values)), labels) > 0.88


def test_more_features_than_trials_with_copies_constants_and_empty_columns():
    table = day_table(Recipe(features=500, days=2, effect=2.5), 0)
    (trials,) = split_participants(table, declared=list(table))
    values = trials.features.to_numpy()
    values = np.column_stack([values, values[:, :50], np.ones(160), np.full(160, np.nan)])
    labels = trials.labels["arousal_norm"]
    assert balanced_accuracy(classes_from(log_odds(trials, labels, values)), labels) > 0.8


@pytest.mark.parametrize(("sign", "trials"), [(1, 16), (-1, 80)])
def test_one_training_day_keeps_the_known_directions_or_turns_them_round(sign, trials):
    people = [directed_days(seed, sign, 2, trials) for seed in range(8)]
    scores = pd.DataFrame(percents(each, "valence_norm") for each in people).mean()
    rule = scores["known-directions"] if sign > 0 else 100 - scores["known-directions"]
    assert rule > 68 and scores["day-adaptive"] > rule - 3


def test_on_real_faces_it_does_no_worse_than_the_rule_or_the_simple_recipe(shared):
    scores = percents(mimicry_trials(), "valence_norm")
    assert scores["day-adaptive"] >= scores["simple recipe"] > scores["known-directions"] > 63
