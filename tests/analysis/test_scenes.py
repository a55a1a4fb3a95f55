"""The film study's regression and its test against the baseline, on made-up tables."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ARDRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from labapp.analysis.scenes.rating_errors import DISTANCE, score_table, validate
from labapp.analysis.scenes.regression import correlation_threshold, fit, leave_one_out
from labapp.analysis.scores import GROUP
from testbed.inputs.scene_references import scikit_learn_estimates, verdicts
from testbed.inputs.scene_viewers import made_up_viewers


@pytest.mark.parametrize("effect", [0, 1, 4])
def test_estimates_are_those_of_scikit_learn(effect):
    viewer = made_up_viewers(effect, effect=effect)[0]
    features = viewer.features("fusion").to_numpy()
    estimates, _ = leave_one_out(features, viewer.ratings.T)
    for ours, ratings in zip(estimates, viewer.ratings.T, strict=True):
        assert ours == pytest.approx(scikit_learn_estimates(features, ratings), abs=1e-6)


@pytest.mark.parametrize("scenes", [12, 24, 200])
def test_weights_are_those_of_scikit_learn_with_missing_values(scenes):
    viewer, random = made_up_viewers(1, scenes=scenes, effect=3)[0], np.random.default_rng(0)
    features = viewer.features("fusion").to_numpy().copy()
    features[random.random(features.shape) < 0.1] = np.nan
    scaled = make_pipeline(SimpleImputer(), StandardScaler()).fit_transform(features)
    models = fit(features, viewer.ratings.T)
    for weights, ratings in zip(models.weights, viewer.ratings.T, strict=True):
        kept = np.abs(np.corrcoef(ratings, scaled.T)[0, 1:]) > correlation_threshold(scenes)
        peer = ARDRegression().fit(scaled[:, kept], ratings)
        assert weights[kept] == pytest.approx(peer.coef_, abs=1e-8)
        assert weights.any() and not weights[~kept].any()


def test_the_threshold_is_the_five_percent_level_and_never_under_a_quarter():
    assert correlation_threshold(63) == correlation_threshold(600) == 0.25
    assert 2 * stats.beta(4, 4, -1, 2).sf(correlation_threshold(10)) == pytest.approx(0.05)


@given(st.integers(0, 1000), st.integers(8, 24), st.floats(0, 0.9))
def test_a_held_out_scene_does_not_affect_its_model(seed, count, share_missing):
    viewer, random = made_up_viewers(seed, scenes=count, effect=2)[0], np.random.default_rng(seed)
    features, ratings = viewer.features("fusion").to_numpy().copy(), viewer.ratings.T.copy()
    features[random.random(features.shape) < share_missing] = np.nan
    estimates, weights = leave_one_out(features, ratings)
    assert ((estimates >= 0) & (estimates <= 1)).all()
    ratings[:, 0] = 1 - ratings[:, 0]
    assert list(leave_one_out(features, ratings)[0][:, 0]) == list(estimates[:, 0])
    features[0] *= 100
    assert np.array_equal(leave_one_out(features, ratings)[1][0], weights[0])


def test_units_do_not_matter_and_useless_columns_do_no_harm():
    viewer = made_up_viewers(0, effect=2)[0]
    features, ratings = viewer.features("physiology").to_numpy(), viewer.ratings.T
    useless = np.tile([np.nan, 0, 0.1], (64, 1))
    changed = np.hstack([1e-9 * features + 1e-7, useless])
    expected = fit(features, ratings).estimate(features)
    assert fit(changed, ratings).estimate(changed) == pytest.approx(expected, abs=1e-6)


def test_a_planted_effect_is_found_in_its_own_features_and_fusion_adds_up():
    validations = validate(made_up_viewers(1, effect=2))
    scores = score_table(validations)
    distances = scores[scores["measure"] == DISTANCE].set_index("source")
    assert distances["beats_baseline"].all()
    assert distances["error"].idxmin() == "fusion"
    assert list(validations[0].weights.mean(axis=0).argmax(axis=1)) == [0, 1]
    ratings = validations[0].viewer.ratings
    misses = [ratings[at] - np.delete(ratings, at, axis=0).mean(axis=0) for at in range(64)]
    assert distances["baseline_error"].to_numpy() == pytest.approx(
        np.hypot(*np.transpose(misses)).mean()
    )
    own, score = np.hypot(*(validations[0].estimates - ratings).T), distances.loc["physiology"]
    interval = stats.ttest_rel(np.hypot(*np.transpose(misses)), own).confidence_interval()
    assert list(score[["error", "gain_low", "gain_high"]]) == pytest.approx([own.mean(), *interval])


@pytest.mark.parametrize("design", [{"scenes": 8}, {"scenes": 24}, {"scenes": 24, "day_effect": 2}])
def test_no_effect_is_seldom_called_better_than_the_baseline(design):
    assert verdicts(range(20), **design).any(axis=1).sum() <= 2


def test_a_clear_effect_reaches_a_p_of_a_thousandth():
    viewers = made_up_viewers(0, scenes=48, effect=3)[:1]
    assert score_table(validate(viewers, ["content"]))["p_value"][0] == 0.001


def test_an_unclear_result_gets_no_further_shuffles():
    (validation,) = validate(made_up_viewers(0, scenes=8), ["content"])
    assert validation.errors.shape[1] == 200


def test_people_who_agree_are_not_independent_evidence():
    viewer = made_up_viewers(0, scenes=24, effect=0.5)[0]
    alone = score_table(validate([viewer], ["content"]))["p_value"][0]
    copies = [replace(viewer, participant=f"V{number}") for number in range(6)]
    scores = score_table(validate(copies, ["content"]))
    assert scores["p_value"][scores["participant"] == GROUP].iloc[0] >= 0.5 * alone > 0.01


def test_the_same_rating_for_every_scene_is_never_beaten():
    viewer = made_up_viewers(0, scenes=12, effect=2)[0]
    viewer.scenes[["valence_rating", "arousal_rating"]] = 0.625
    scores = score_table(validate([viewer]))
    assert not scores["beats_baseline"].any() and (scores["p_value"] == 1).all()
