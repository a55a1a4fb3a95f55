from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from labapp.analysis.conditions.compare import compare
from labapp.analysis.conditions.condition_analysis import _periods
from labapp.analysis.conditions.factors import in_order
from labapp.analysis.conditions.planned import planned_tests
from labapp.analysis.conditions.trial_table import TrialTable
from labapp.study.analysis_plan import AnalysisPlan
from testbed.inputs.group_studies import Layout, observations, study_table


def test_one_persons_trials_count_where_a_factor_is_not_known():
    table = study_table(Layout(groups=(1,)), 0)
    table["side"] = np.where(table.index < 5, None, "left")
    assert len(observations(table, ["side"], []).units.values) == len(table)


def test_a_planned_pair_keeps_its_direction_and_a_measure_of_zeros_its_decimals():
    observed = observations(study_table(Layout(groups=(3,), conditions=2), 0).assign(rating=0.0))
    plan = AnalysisPlan(primary="plain", contrasts=[{"a": "B", "b": "A"}])
    comparison = compare(observed, planned_tests([observed], plan, ()))
    assert set(comparison.trends["condition_b"]) == {"", "A"}
    assert comparison.digits["rating"] == 2


def test_levels_are_in_time_order_only_if_each_came_in_one_stretch():
    def levels(phases):
        return list(in_order(pd.DataFrame({"participant": "P", "x": list(phases)}), "x").categories)

    assert (levels("bbaa"), levels("baba")) == (["b", "a"], ["a", "b"])


def test_a_film_that_is_a_trial_is_not_also_a_named_period():
    day = {"participant": "P", "session": 1}
    trial = day | {"trial": 1, "block": 1, "condition": "A", "onset_s": 10.0, "left_out": ""}
    trials = TrialTable(pd.DataFrame([trial]), pd.DataFrame([day]), [], {}, {})
    periods = {"period": ["intro", "scene", "marked"], "kind": ["film", "film", "drawn"]}
    periods |= {"start_s": [0.0, 10.0, 10.0], "end_s": 20.0, "condition": None, "ECG-rate": 60.0}
    measures = SimpleNamespace(periods=SimpleNamespace(table=pd.DataFrame(day | periods)))
    named = dict(_periods([(None, measures)], trials))["period"]
    assert named["condition"].tolist() == ["intro", "marked"]


def test_each_measure_has_its_own_planned_direction():
    observed = observations(study_table(Layout(groups=(5,), conditions=2), 0))
    plain = compare(observed, planned_tests([observed], AnalysisPlan(), ()))
    sides = [{"a": "A", "b": "B", "measures": "rating"}, {"a": "B", "b": "A", "measures": "plain"}]
    planned = planned_tests([observed], AnalysisPlan(contrasts=sides), ())
    comparison = compare(observed, planned)
    columns = ["condition_a", "condition_b", "difference", "ci_low", "ci_high", "effect_size", "t"]
    expected = planned.tests.set_index("measure")[columns]
    pairs = comparison.pairs.set_index("measure").loc[expected.index, columns]
    pd.testing.assert_frame_equal(pairs, expected, check_dtype=False, check_index_type=False)
    turned, usual = (x.trends.query("measure == 'plain'").iloc[1] for x in (comparison, plain))
    assert (turned["condition_a"], turned["difference"]) == ("B", -usual["difference"])


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ({"measures": "plane"}, 1),
        ({"measures": "plane", "groups": "group"}, 3),
        ({"b": "Z"}, 1),
        ({"only": "shok=1"}, 1),
        ({"only": "trial<0"}, 1),
        ({"groups": "condition"}, 1),
    ],
)
def test_a_planned_test_that_cannot_be_made_still_counts(more, count):
    table = study_table(Layout(groups=(3, 3, 3), conditions=2), 0)
    observed, pair = observations(table.assign(trial=table.index)), {"a": "A", "b": "B"}
    plan = AnalysisPlan(primary="plain", contrasts=[pair, pair | more])
    made, *others = planned_tests([observed], plan, ()).tests.itertuples()
    assert len(others) == count and all(np.isnan(row.p_corrected) for row in others)
    assert made.p_corrected == min((1 + count) * made.p_value, 1)
