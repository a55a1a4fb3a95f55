"""Small runs of what benchmarks/bench_conditions.py does with 1,000 studies."""

import numpy as np
import pytest
from scipy import stats

from labapp.analysis.conditions.across_sessions import SessionEffects
from labapp.analysis.conditions.compare import compare
from labapp.analysis.conditions.condition_courses import margins
from labapp.analysis.conditions.contrasts import Contrast
from labapp.analysis.conditions.planned import planned_tests
from labapp.study.analysis_plan import AnalysisPlan
from testbed.inputs.group_studies import Layout, observations, study_table
from testbed.inputs.null_studies import false_alarms, null_study


def test_studies_with_no_effect_seldom_give_a_false_alarm():
    assert sum(false_alarms(null_study(seed))["the planned family"] for seed in range(20)) <= 3


@pytest.mark.parametrize("groups", [(1,), (4, 3)])
def test_a_random_order_brings_no_caution_about_time(groups):
    observed = observations(study_table(Layout(groups=groups, blocks=8), 1))
    assert not compare(observed, planned_tests([observed], AnalysisPlan(), ())).confounds


def test_a_factor_inside_the_blocks_does_not_multiply_one_persons_blocks():
    table = study_table(Layout(groups=(1,), block_size=4), 0)
    observed = observations(table.assign(side=np.arange(len(table)) % 2), ["side"], [])
    assert (observed.units.kind, len(observed.units.values)) == ("block", 24)


@pytest.mark.parametrize("sessions", [3, 5])
def test_one_persons_trend_is_the_regression_on_the_sessions(sessions):
    observed = observations(study_table(Layout(groups=(1,), sessions=sessions), 2))
    means = observed.table.groupby(["session", "condition"])["plain"].mean().unstack()
    expected = stats.linregress(range(sessions), means["A"] - means["B"])
    ours = SessionEffects(observed).trend(Contrast(("A",), ("B",)))
    assert (ours["difference"][0], ours["p_value"][0]) == pytest.approx(
        (expected.slope, expected.pvalue)
    )


def test_two_conditions_bars_are_the_paired_interval_over_root_two():
    random = np.random.default_rng(0)
    values = random.normal(size=(9, 2)) + random.normal(0, 50, (9, 1))
    low, high = stats.ttest_rel(*values.T).confidence_interval()
    assert margins(values, True) == pytest.approx([(high - low) / 2 / np.sqrt(2)] * 2)
