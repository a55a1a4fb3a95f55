"""Simulated studies with no effect, and whether the tests of conditions find one in them."""

from dataclasses import replace

import numpy as np

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.contrasts import difference_of, every_pair, table_of_tests
from labapp.analysis.conditions.observations import Observations
from labapp.analysis.conditions.planned import corrected, planned_tests
from labapp.study.analysis_plan import AnalysisPlan
from testbed.inputs.group_studies import MEASURES, observations, random_layout, study_table

A_LESS_B = {"a": "A", "b": "B"}
PLAN = AnalysisPlan(primary=MEASURES, contrasts=[A_LESS_B, A_LESS_B | {"groups": "group"}])


def null_study(seed: int, is_one_person: bool = False) -> Observations:
    layout = random_layout(np.random.default_rng([seed, 1]))
    if is_one_person:  # What is noise in a group is this person's true effect.
        layout = replace(layout, groups=(1,), personal_effects=0)
    return observations(study_table(layout, seed))


def false_alarms(observed: Observations) -> dict[str, bool]:
    """Whether each family of tests has a significant result after its correction."""
    planned = planned_tests([observed], PLAN, ()).tests
    pairs = [(x.labels, difference_of(observed, x)) for x in every_pair(observed.conditions)]
    unplanned = corrected(table_of_tests(observed.measures, pairs), planned.iloc[:0])
    return {
        "the planned family": (planned["p_corrected"] < SIGNIFICANCE).any(),
        "every pair and measure, with no plan": (unplanned["p_corrected"] < SIGNIFICANCE).any(),
    }
