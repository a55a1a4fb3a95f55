import io

import numpy as np
import pandas as pd
import pytest

import labapp
from labapp.analysis.pictures.picture_accuracies import score_participants
from labapp.analysis.pictures.picture_trials import CHANNELS, split_participants
from labapp.analysis.scores import STRATEGIES, select
from labapp.errors import Cancelled
from labapp.features.picture_dictionary import HEADLINE_FEATURES, TOOLBOX_FEATURES
from testbed.inputs.day_tables import Recipe, day_table

TABLE = day_table(Recipe(features=15, days=3, blocks=8, effect=2.5, with_channels=True), 0)
SMALL = TABLE.drop(columns=["arousal_norm", "valence_self"]).iloc[:, :9]


def test_the_rows_and_columns_of_accuracy_csv():
    rows = labapp.evaluate(TABLE.assign(unnamed_channel=1.0))
    assert rows.columns.tolist() == [
        *("participant", "target", "channel", "strategy"),
        *("accuracy", "chance", "p_value", "uses_test_labels", "ci_low", "ci_high"),
    ]
    assert len(rows) == 4 * len(CHANNELS) * len(STRATEGIES)
    assert rows[["accuracy", "chance"]].stack().between(0, 1).all()
    assert (rows["p_value"].notna() == (rows["channel"] == "mixed")).all()
    assert (rows["uses_test_labels"] != rows["strategy"].isin(["day-adaptive", "D-CV"])).all()
    headline = rows.query("channel == 'mixed' and strategy == 'day-adaptive'")
    assert (headline["p_value"] == 0.001).all()
    assert rows.eval("ci_low <= accuracy <= ci_high").all()


def test_order_letter_case_other_people_and_a_text_file_change_no_number():
    expected = labapp.evaluate(SMALL)
    messy = SMALL.sample(frac=1, random_state=0).rename(columns={"session": " Session"})
    messy["valence_norm"] = messy["valence_norm"].str.upper() + " "
    messy["Stimulus"] = messy["valence_rating"] = 2000 + 7000 * (SMALL["valence_norm"] > "o")
    messy["remark"] = "text is no feature"
    pd.testing.assert_frame_equal(
        labapp.evaluate(pd.read_csv(io.StringIO(messy.to_csv()))), expected
    )
    both = labapp.evaluate(pd.concat([SMALL.iloc[::2].assign(participant="A"), SMALL]))
    pd.testing.assert_frame_equal(
        both.query("participant == 'P01'").reset_index(drop=True), expected
    )


def test_each_strategy_gets_its_own_kind_of_our_features_but_all_of_anothers():
    keys = TABLE.iloc[:, :5]
    noise = np.random.default_rng(0).normal(size=len(keys))
    ours = keys.assign(**{HEADLINE_FEATURES[0]: noise})
    ours[TOOLBOX_FEATURES[0]] = (keys["valence_norm"] == "positive") + noise / 100
    for table, is_shared in ((ours, False), (ours.assign(mine=noise[::-1]), True)):
        mixed = labapp.evaluate(table).query("channel == 'mixed'").set_index("strategy")["accuracy"]
        assert mixed["D-CV"] == 1
        assert (mixed["day-adaptive"] > 0.9) == is_shared


def test_the_held_out_day_takes_no_part_in_selection():
    # On each day one other feature gives the labels away, so only a leak could use it.
    table = day_table(Recipe(features=40, effect=0, day_shift=0), 1).drop(
        columns=TABLE.columns[5:8]
    )
    for session in range(1, 6):
        day = table["session"] == session
        table.loc[day, f"f{30 + session}"] = 1e6 * (table["valence_norm"][day] == "positive") - 5e5
    rows = labapp.evaluate(table).set_index("strategy")
    assert rows.loc[["D-CV", "W-PF", "W-SF", "day-adaptive"], "accuracy"].max() < 0.6


@pytest.mark.parametrize(
    ("written", "in_time_order"),
    [
        (["week 10", "week 9", "week 1"], ["week 1", "week 9", "week 10"]),
        (["2027-02-01", "2026-12-30", "2027-01-15"], ["2026-12-30", "2027-01-15", "2027-02-01"]),
        (["P1_s10", "P1_s2", "P1_s1"], ["P1_s1", "P1_s2", "P1_s10"]),
        ([2, 1.5, 1.25], ["1.25", "1.5", "2"]),
        (["C", "A", "B"], ["A", "B", "C"]),
        (["pre1", "pre2", "post1"], ["pre1", "pre2", "post1"]),
        (["Mon", "Wed", "Fri"], ["Mon", "Wed", "Fri"]),
        (["30/12/26", "6/1/27", "13/1/27"], ["30/12/26", "6/1/27", "13/1/27"]),
    ],
)
def test_sessions_are_put_in_time_order(written, in_time_order):
    (trials,) = split_participants(SMALL.assign(session=np.repeat(written, 40)))
    assert trials.sessions == in_time_order


def test_one_session_gives_only_what_needs_no_other_day():
    assert set(labapp.evaluate(SMALL.query("session == 1"))["strategy"]) == {"repeat-last"}


def test_a_day_of_one_class_and_trials_without_features_are_handled():
    table = SMALL.copy()
    table.loc[table["session"] == 2, "arousal_self"] = "low"
    table.iloc[:10, 6:] = np.nan
    scores = select(score_participants(split_participants(table)), channel="mixed")
    trials = {(score.target, score.strategy): score.trials for score in scores}
    assert trials["arousal_self", "day-adaptive"] == trials["valence_norm", "D-CV"] == 110
    assert 0 < trials["arousal_self", "W-PF"] <= 70


def test_day_adaptive_has_a_balanced_accuracy_and_the_papers_strategies_a_plain_one():
    # The feature is wrong in half of the rare class: 90% of trials are right, but 75% balanced.
    table = pd.DataFrame({"participant": "P", "session": [1] * 40 + [2] * 40, "trial": range(80)})
    table["valence_norm"] = np.where(table["trial"] % 5 == 0, "positive", "negative")
    table["SC-x"] = (table["trial"] % 10 == 0).astype(float)
    scores = score_participants(split_participants(table), further=False, channels=["SC"])
    accuracies = {score.strategy: score.accuracy for score in scores}
    assert (accuracies["day-adaptive"], accuracies["D-CV"]) == pytest.approx((0.75, 0.9))


def test_full_feedback_is_winnow_and_no_feedback_uses_no_labels():
    scores = score_participants(split_participants(SMALL))
    wanted = {"strategy": "W-PF-on-error", "channel": "mixed", "target": "arousal_self"}
    scopes = ("all trials", "at random, 100%", "at random, 0%")
    (usual,), (full,), (none,) = (select(scores, scope, **wanted) for scope in scopes)
    assert (full.accuracy, full.feedback_share) == (usual.accuracy, 1)
    assert (none.feedback_share, none.uses_test_labels) == (0, False)


def test_progress_can_cancel():
    def cancel(step, share_done):
        if share_done:
            raise Cancelled

    with pytest.raises(Cancelled):
        labapp.evaluate(SMALL, cancel)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SMALL.drop(columns="trial"), "no column trial"),
        (SMALL.drop(columns=["valence_norm", "arousal_self"]), "no labels"),
        (SMALL.iloc[:, :6], "no features"),
        (SMALL.iloc[:0], "no trials"),
        (SMALL.assign(valence_norm="happy"), "'happy'. Write negative or positive"),
        (SMALL.assign(arousal_self=1), "'1'. Write low or high"),
        (pd.concat([SMALL, SMALL.iloc[[3]]]), "Trial 4 of P01's session 1 is in the table twice"),
        (SMALL.assign(trial="first"), "trial needs a number in data row 1"),
        (SMALL.assign(x=["oops"] + ["1.5"] * 119), "Feature x holds something"),
        (SMALL.assign(session=range(120)), "limits for one participant"),
        ("table.csv", "DataFrame"),
    ],
)
def test_a_bad_table_gets_a_message_that_names_the_cause(table, message):
    with pytest.raises(labapp.LabappError, match=message):
        labapp.evaluate(table)
