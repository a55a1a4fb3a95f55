from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import labapp
from labapp.analysis.pictures.paper_strategies import balanced_subsample, repeat_last
from labapp.analysis.pictures.voting import vote, vote_each
from testbed.inputs.day_tables import Recipe, day_table


def table_one(votes, labels, on_error):
    """The paper's Table I in exact arithmetic."""
    weights, predicted = [Fraction(1)] * len(votes), []
    for ballot, label in zip(votes.T.tolist(), labels, strict=True):
        lead = sum(w if choice else -w for w, choice in zip(weights, ballot, strict=True))
        predicted.append(int(lead > 0) if lead else ballot[-1])
        if not on_error or predicted[-1] != label:
            weights = [w * 2 if c == label else w / 2 for w, c in zip(weights, ballot, strict=True)]
    return predicted


@given(st.integers(0, 10**6), st.integers(1, 6), st.booleans())
def test_votes_equal_the_papers_rule_in_exact_arithmetic(seed, members, on_error):
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=300, dtype=np.int8)
    votes = labels ^ (random.random((members, 300)) < random.random((members, 1)))
    expected = table_one(votes, labels, on_error)
    assert vote(votes, labels, np.zeros(members, np.int64), 2, on_error).tolist() == expected
    assert vote_each(votes[None], labels[None], on_error)[0].tolist() == [expected]


def test_a_member_recovers_from_a_weight_far_below_any_float():
    labels = np.repeat([1, 0], [3000, 3010]).astype(np.int8)
    votes = np.array([[1], [0]], dtype=np.int8).repeat(len(labels), axis=1)
    predicted = vote(votes, labels, np.zeros(2, np.int64), 2, on_error=False)
    assert predicted.tolist() == table_one(votes, labels, on_error=False)
    assert predicted[-10:].tolist() == [0] * 10


def test_it_asks_only_while_the_vote_is_close():
    votes = np.array([[1], [0]], dtype=np.int8).repeat(6, axis=1)
    _, (asked,) = vote_each(votes[None], np.ones((1, 6), np.int8), on_error=False, ask_up_to=0.7)
    assert asked.tolist() == [True, True, False, False, False, False]  # margins 0, 3/5, 15/17


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_estimator_checks():
    check_estimator(labapp.WinnowEnsemble())


def test_the_estimator_gives_the_accuracies_of_evaluate():
    table = day_table(Recipe(features=12, days=3, effect=1.5, day_shift=1, missing=0.05), 3)
    table = table.drop(columns=["valence_norm", "valence_self", "arousal_self"])
    values, labels = table.filter(regex=r"^f\d"), table["arousal_norm"]
    expected = labapp.evaluate(table).set_index("strategy")["accuracy"]
    for features, name in (("pooled", "W-PF"), ("day-specific", "W-SF")):
        for update, ending in (("always", ""), ("on-error", "-on-error")):
            right = 0
            for session in (1, 2, 3):
                test = table["session"] == session
                model = clone(labapp.WinnowEnsemble(features=features, update=update))
                model.fit(values[~test], labels[~test], groups=table["session"][~test])
                right += (model.test_then_train(values[test], labels[test]) == labels[test]).sum()
            assert right / len(table) == pytest.approx(expected[name + ending])


def test_predict_leaves_the_weights_alone_and_a_day_of_one_class_has_no_member():
    values = np.random.default_rng(0).normal(size=(60, 3))
    labels = np.array(["a", "b"] * 20 + ["a"] * 20)
    model = labapp.WinnowEnsemble().fit(values, labels, groups=np.repeat(["mon", "tue", "wed"], 20))
    model.predict(values)
    assert dict(zip(model.days_, model.weights_, strict=True)) == {"mon": 0.5, "tue": 0.5}
    with pytest.raises(labapp.LabappError, match="only the classes"):
        model.test_then_train(values[:1], ["c"])
    with pytest.raises(labapp.LabappError, match="alpha must be"):
        labapp.WinnowEnsemble(alpha=1).fit(values, labels)


@given(st.lists(st.integers(-1, 1), min_size=2, max_size=60))
def test_subsampling_balances_each_day_and_moves_no_label(written):
    labels = np.array(written, dtype=np.int8)
    days = [slice(0, len(labels) // 2), slice(len(labels) // 2, len(labels))]
    kept = balanced_subsample(labels[None], days)[0]
    assert ((kept == labels) | (kept == -1)).all()
    for day in days:
        smaller = min((labels[day] == 0).sum(), (labels[day] == 1).sum())
        assert (kept[day] == 0).sum() == (kept[day] == 1).sum() == smaller


def test_repeat_last_skips_missing_labels_and_starts_afresh_each_day():
    labels = np.array([[-1, 1, -1, 0, 0, 1, 0]], dtype=np.int8)
    assert repeat_last(labels, [slice(0, 5), slice(5, 7)]).tolist() == [[-1, -1, 1, 1, 0, -1, 1]]


def test_rows_without_a_day_and_labels_that_are_no_classes_are_refused():
    values = np.arange(8.0).reshape(4, 2)
    with pytest.raises(labapp.LabappError, match="groups has a missing value"):
        labapp.WinnowEnsemble().fit(values, [0, 1, 0, 1], groups=[1, 1, np.nan, 2])
    with pytest.raises(labapp.LabappError, match="need classes"):
        labapp.chi_square_scores(values, [0.1, 0.7, 0.3, 0.2])
