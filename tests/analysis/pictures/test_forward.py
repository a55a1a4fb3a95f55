import numpy as np
import pytest

import labapp
from labapp.analysis.pictures.adaptive import ScaledDays
from labapp.analysis.pictures.picture_trials import split_participants
from testbed.inputs.day_tables import Recipe, day_table

TABLE = day_table(Recipe(features=12, days=3, effect=1.5, missing=0.05), 0)
NONE = np.zeros(12)  # No feature has a known direction.
EARLIER, TODAY = TABLE[TABLE["session"] < 3], TABLE[TABLE["session"] == 3]


def test_trial_by_trial_it_gives_the_reports_forward_result_and_the_estimators_winnow():
    live, predictions = labapp.ForwardPredictor(EARLIER), []
    for _, trial in TODAY.iterrows():
        predictions.append(live.predict(trial.filter(regex=r"^f\d").to_dict())["valence_norm"])
        live.learn({"valence_norm": trial["valence_norm"].upper()})
    (trials,) = split_participants(TABLE)
    labels = trials.labels["valence_norm"][None]
    log_odds = ScaledDays(trials.features.to_numpy(), trials.days, trials.blocks).forward(
        labels, NONE
    )[0]
    assert np.isnan(log_odds[:80]).all()
    expected = 1 / (1 + np.exp(-log_odds[160:]))
    np.testing.assert_allclose([each.probability for each in predictions], expected)
    assert ([each.label for each in predictions] == TODAY["valence_norm"]).mean() > 0.7

    features = TABLE.filter(regex=r"^f\d").columns
    winnow = labapp.WinnowEnsemble().fit(
        EARLIER[features], EARLIER["valence_norm"], EARLIER["session"]
    )
    voted = winnow.test_then_train(TODAY[features], TODAY["valence_norm"])
    assert [each.winnow_label for each in predictions] == voted.tolist()
    assert list(live.winnow_weights["valence_norm"].values()) == winnow.weights_.tolist()
    assert live.winnow_weights["arousal_norm"] == {"1": 0.5, "2": 0.5}


def test_nothing_later_reaches_a_forward_prediction():
    (trials,) = split_participants(TABLE)
    values, labels = trials.features.to_numpy(), trials.labels["arousal_self"][None]
    other_values, other_labels = values.copy(), labels.copy()
    other_values[120:] *= -3
    other_labels[:, 80:] = 1 - labels[:, 80:]
    before, after = (
        ScaledDays(own, trials.days, trials.blocks).forward(labels, np.eye(12)[0])[0, :120]
        for own, labels in ((values, labels), (other_values, other_labels))
    )
    np.testing.assert_array_equal(before, after)


def test_one_earlier_day_is_enough_and_a_trial_without_features_gets_no_answer():
    live = labapp.ForwardPredictor(EARLIER[EARLIER["session"] == 1].assign(arousal_self="low"))
    assert live.targets == ("valence_norm", "arousal_norm", "valence_self")
    assert live.predict({}) == {}
    assert set(live.predict(TODAY.iloc[0])) == set(live.targets)


def test_it_refuses_several_participants():
    with pytest.raises(labapp.LabappError, match="one participant"):
        labapp.ForwardPredictor(TABLE.assign(participant=TABLE["session"]))
