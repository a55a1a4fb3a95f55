"""R's results for these seeded tables are in reference.csv, so the tests run without R."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from labapp.analysis.conditions.across_sessions import SessionEffects
from labapp.analysis.conditions.condition_anova import analyse_variance
from labapp.analysis.conditions.contrasts import Contrast, difference_of
from labapp.analysis.conditions.effects import codings
from labapp.analysis.conditions.mixed_model import mixed_model
from testbed.inputs.group_studies import Layout, observations, study_table

HERE = Path(__file__).parent
LAYOUTS = {
    "whole": Layout(groups=(8, 5, 11), sessions=3, effect=0.4, personal_effects=0.8),
    "gaps": Layout(sessions=3, effect=0.4, personal_effects=0.9, lost_cells=0.1, lost_sessions=0.2),
    "few_gaps": Layout(groups=(4, 6), personal_effects=0, blocks=1, lost_cells=0.05),
    "person": Layout(groups=(1,), sessions=3, block_size=4, effect=0.6, lost_trials=0.3),
}


def table(case):
    return study_table(LAYOUTS[case], 3)


def of_r(case):
    rows = pd.read_csv(HERE / "reference.csv").query("case == @case")
    return rows.pivot(index="effect", columns="name", values="value")


@pytest.mark.parametrize(
    ("case", "model"),
    [
        ("whole", "repeated measures"),
        ("gaps", "mixed model"),
        ("few_gaps", "mixed model"),
        ("person", "one person"),
    ],
)
def test_every_effect_equals_that_of_afex_lmertest_or_car(case, model):
    ours = analyse_variance(observations(table(case))).query("measure == 'plain'")
    assert set(ours["model"]) == {model}
    ours.index = [":".join(sorted(effect.split(" × "))) for effect in ours["effect"]]
    expected = of_r(case)
    if model == "mixed model":  # lmerTest has no correction for sphericity, so add it.
        dfs = (expected[name] * ours["epsilon"].fillna(1) for name in ("df_effect", "df_error"))
        expected["p_value"] = stats.f.sf(expected["F"], *(df[expected.index] for df in dfs))
    ours = ours.fillna({"epsilon": 1}).sort_index()[expected.columns].astype(float)
    pd.testing.assert_frame_equal(ours, expected, check_names=False, rtol=1e-4)


def test_the_mixed_models_epsilon_is_that_of_afex_where_no_cell_is_empty():
    observed, within = observations(table("whole")), {"condition": 3, "session": 3}
    means = observed.cell_means(list(within))[..., 0].reshape(-1, 9)
    people = {term: x[observed.groups("group")] for term, x in codings({"group": 3}).items()}

    def epsilons(means):
        tests = mixed_model(means, within, people)
        return pd.Series({":".join(sorted(x.factors)): x.epsilon for x in tests}).fillna(1)

    expected = of_r("whole")["epsilon"].to_dict()
    assert epsilons(means).to_dict() == pytest.approx(expected)
    means = means.copy()
    means[0, 0] = np.nan
    assert epsilons(means).to_dict() == pytest.approx(expected, abs=0.1)
    means[::2, 0] = means[1::2, 1] = np.nan  # Nobody has both, so it takes its lower bound.
    assert epsilons(means)["condition:session"] == 1 / 4


def test_one_persons_difference_equals_that_of_lm_on_the_blocks():
    ours = difference_of(observations(table("person")), Contrast(("A",), ("B",)))
    expected = of_r("person_pair").iloc[0]
    assert [ours[name][0] for name in expected.index] == pytest.approx(expected.tolist())


def test_the_retest_reliability_equals_that_of_psych():
    ours = SessionEffects(observations(table("whole"))).test_retest(Contrast(("A",), ("B",)))
    expected = of_r("retest").iloc[0]
    assert [ours[name][0] for name in expected.index] == pytest.approx(expected.tolist())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for case in LAYOUTS:
            table(case).to_csv(Path(folder, f"{case}.csv"), index=False)
        subprocess.run(
            ["Rscript", HERE / "reference.R", folder, HERE / "reference.csv"], check=True
        )
