from types import SimpleNamespace

import numpy as np
import pandas as pd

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
