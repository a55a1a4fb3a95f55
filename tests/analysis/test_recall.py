from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

import labapp
from labapp.analysis.chance import comes_in_runs
from labapp.analysis.fcbf import select_features
from labapp.analysis.recall import classifiers as rules
from labapp.analysis.recall.folds import folds, held_out_support, labellings
from labapp.analysis.recall.recall_accuracies import corrected_p_values, evaluate_recall, headlines
from labapp.analysis.scores import Score, accuracy_interval
from testbed.inputs import recall_sessions as data


def by_key(results):
    return {(s.target, s.channel, s.strategy): s for s in results.scores}


def test_fcbf_keeps_the_relevant_and_drops_their_copies():
    random = np.random.default_rng(1)
    labels = np.repeat([0, 1, -1], 200)
    values = random.normal(size=(600, 30))
    values[:, 4] += 2 * (labels == 1)
    values[:, 9] = values[:, 4] + 0.5 * values[:, 9]
    values[:, 20] -= 1.2 * (labels == 1)
    values[:, 21] += 9 * (labels == -1)
    values[:, 22] = 3
    kept, with_one_class = select_features(values, np.array([labels, labels.clip(max=0)]))
    assert kept.tolist() == [4, 20]
    assert not len(with_one_class)


@pytest.mark.parametrize("features", [3, 400])
def test_the_svm_is_liblinear_s(features):
    random = np.random.default_rng(features)
    labels = random.choice([0, 1, -1], 150, p=[0.5, 0.3, 0.2]).astype(np.int8)
    train, test = random.normal(size=(2, 150, features))
    train[:, :3] += (labels == 1)[:, None]
    peer = LinearSVC(
        loss="hinge", class_weight="balanced", tol=1e-6, max_iter=10**6, random_state=0
    )
    peer.fit(train[labels >= 0] / features**0.5, labels[labels >= 0])
    ours = rules.svm_log_odds(train, labels[None], test)[0] / 2
    np.testing.assert_allclose(ours, peer.decision_function(test / features**0.5), atol=0.03)


@given(st.integers(1, 400))
def test_folds_are_consecutive_and_keep_a_trial_s_distance(count):
    tested = []
    for is_train, is_test in folds(count):
        tested += np.flatnonzero(is_test).tolist()
        assert (np.abs(np.flatnonzero(is_train)[:, None] - np.flatnonzero(is_test)) > 1).all()
    assert tested == list(range(count))


@pytest.mark.parametrize(
    "rule",
    [
        rules.plain_rule,
        partial(rules.calibrated_rule, rules.plain_rule),
        rules.SelectingRule(),
    ],
)
def test_a_prediction_owes_nothing_to_its_fold_and_a_permutation_is_a_fresh_fit(rule):
    random = np.random.default_rng(2)
    values = random.normal(size=(60, 80))
    labels = labellings(random.permutation(np.arange(60) % 3), False, 3)
    support = held_out_support(values, labels, 3, rule)
    alone = held_out_support(values, labels[2:3], 3, rule)
    np.testing.assert_allclose(alone[:, 0], support[:, 2], atol=1e-6)
    labels[:, :7], values[1:7] = 0, 50
    changed = held_out_support(values, labels, 3, rule)
    np.testing.assert_allclose(changed[:, :, 0], support[:, :, 0], atol=1e-9)


def test_each_source_tells_what_was_planted_in_it_and_fusion_tells_both():
    table = data.drifting_table(0, trials=90, effect=8)
    results = evaluate_recall(table, permutations=19)
    scores = by_key(results)
    for classifier in rules.CLASSIFIERS:
        assert scores["positive-calm", "EEG-FCBF", classifier].accuracy > 0.9
        assert scores["negative-positive", "peripheral", classifier].accuracy > 0.9
        assert scores["negative-positive", "EEG", classifier].accuracy < 0.7
        fused, *alone = (
            scores["three-classes", x, classifier] for x in ("fusion", "EEG", "peripheral")
        )
        assert fused.accuracy > max(score.accuracy for score in alone)
        assert fused.chance == pytest.approx(1 / 3, abs=0.05)
    assert results.selected["positive-calm"].most_common(1) == [("EEG-E39-10Hz-early", 10)]
    counts = results.confusions["T", "three-classes", "fusion", "SVM"]
    assert counts.sum(axis=1).tolist() == [30] * 3
    assert {score.channel for score in headlines(results.scores)} == {"fusion"}
    for score in results.scores:
        matrix = results.confusions["T", score.target, score.channel, score.strategy]
        true = np.repeat(range(len(matrix)), 30)
        is_right = (np.arange(30) < matrix.diagonal()[:, None]).ravel()
        ends = accuracy_interval(is_right, true, np.arange(len(true)), score.accuracies[1:])
        assert (score.ci_low, score.ci_high) == pytest.approx(ends)
    assert counts.trace() / 90 == pytest.approx(scores["three-classes", "fusion", "SVM"].accuracy)


def test_calibration_gives_an_overconfident_rule_its_true_log_odds():
    labels = np.arange(4000) % 2
    values = np.random.default_rng(0).normal(labels - 0.5)[:, None]  # The log odds equal the value.

    def overconfident(train, labels, test):
        return 5 * test.T[None]

    calibrated = rules.calibrated_rule(overconfident, values, labels[None], np.array([[1.0]]))
    assert calibrated.item() == pytest.approx(1, abs=0.1)


def test_a_trigger_code_in_a_recall_table_is_refused():
    table = data.drifting_table(0)
    with pytest.raises(labapp.LabappError, match="Column x7 gives condition away"):
        labapp.evaluate(table.assign(x7=pd.factorize(table["condition"])[0]))


def test_drift_alone_scores_chance():
    tables = [data.drifting_table(seed, trials=45) for seed in range(12)]
    scores = [s for table in tables for s in evaluate_recall(table, permutations=19).scores]
    assert np.mean([score.accuracy - score.chance for score in scores]) == pytest.approx(
        0, abs=0.03
    )
    assert np.mean([score.accuracy > score.accuracies[1:].max() for score in scores]) < 0.1


def test_drift_is_no_effect_where_conditions_came_in_runs():
    table = data.drifting_table(3)
    assert not comes_in_runs(table["condition"].to_numpy(str))
    table["condition"] = np.sort(table["condition"])
    results = evaluate_recall(table, permutations=99)
    assert max(score.accuracy for score in results.scores) > 0.85
    assert min(corrected_p_values(results.scores)) > 0.2
    assert "came in runs" in results.limits[0]


def test_the_correction_holds_its_level_over_dependent_tests():
    random, claims = np.random.default_rng(4), 0
    for _ in range(600):
        accuracies = random.normal(size=(4, 1, 200)) + random.normal(size=(4, 8, 200))
        scores = [Score("P", str(t), str(m), "", accuracies[t, m], 1) for t, m in np.ndindex(4, 8)]
        claims += min(corrected_p_values(scores)) < 0.05
    assert 0.015 < claims / 600 < 0.065


def test_sessions_pool_and_what_is_missing_is_said():
    first, second, short = (data.drifting_table(seed, 30, effect=8) for seed in range(3))
    second = second.assign(session=2).drop(columns=second.filter(like="EEG-").columns)
    first.loc[:2, first.filter(like="SC-").columns] = np.nan
    table = pd.concat([first, second, short[:9].assign(session=3)], ignore_index=True)
    results = evaluate_recall(table, permutations=3)
    trials = {s.channel: s.trials for s in results.scores if s.target == "three-classes"}
    assert trials == {"peripheral": 57, "EEG": 30, "EEG-FCBF": 30, "fusion": 30}
    assert "session 2: no trial has usable EEG" in results.limits[0]
    assert "session 3: too few trials" in results.limits[1]


def test_targets_are_told_from_the_time_between_them_in_a_real_recording(study, shared):
    table = labapp.extract_features(data.stored(study, "E", data.eeglab_recording(shared)))
    scores = evaluate_recall(table).scores
    assert len(scores) == 4 and max(corrected_p_values(scores)) < 0.05
    assert all(s.accuracy > 0.7 and abs(s.chance - 0.5) < 0.02 for s in scores)
