from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from labapp.analysis.pictures.accuracy_anova import (
    AS_PRINTED,
    PAPER_STRATEGIES,
    REPEATED,
    analyse_variance,
)
from labapp.analysis.pictures.describe import (
    agreement,
    class_differences,
    day_movement,
    subsampling_losses,
    top_features,
)
from labapp.analysis.pictures.picture_trials import CHANNELS, CLASSES, split_participants
from testbed.inputs.day_tables import Recipe, day_table


def accuracies(participants="ABCD"):
    cells = product(participants, CLASSES, CHANNELS, (*PAPER_STRATEGIES, "repeat-last"))
    table = pd.DataFrame(cells, columns=["participant", "target", "channel", "strategy"])
    noise = np.random.default_rng(0).normal(0.55, 0.05, len(table))
    return table.assign(accuracy=noise + 0.02 * (table["strategy"] == "W-PF"))


def test_four_participants_give_the_printed_degrees_of_freedom_and_the_true_ones():
    anovas = analyse_variance(accuracies())
    degrees = {
        layout: list(zip(own["df_effect"], own["df_error"], strict=True))
        for layout, own in anovas.effects.groupby("layout")
    }
    assert degrees[AS_PRINTED] == [(2, 285), (5, 72), (3, 72), (15, 72), (5, 84), (1, 84), (5, 84)]
    assert degrees[REPEATED] == [(2, 6), (5, 15), (3, 9), (15, 45), (5, 15), (1, 3), (5, 15)]
    assert anovas.simple_effects["df_error"].tolist() == [84] * 6 + [3] * 6
    assert len(anovas.comparisons) == 2 * (3 + 15)


def test_the_statistics_equal_scipys():
    table = accuracies().query("strategy != 'repeat-last'")
    anovas = analyse_variance(table)
    groups = [own["accuracy"] for _, own in table.groupby("strategy")]
    assert anovas.effects["F"][0] == pytest.approx(stats.f_oneway(*groups).statistic)
    means = table.pivot_table("accuracy", "participant", "strategy")
    paired = anovas.comparisons[anovas.comparisons["layout"] == REPEATED].iloc[0]
    expected = 3 * stats.ttest_rel(means["D-CV"], means["W-PF"]).pvalue
    assert paired["p_bonferroni"] == pytest.approx(expected)
    simple = anovas.simple_effects
    assert simple["p_value"].values == pytest.approx(stats.f.sf(simple["F"], 1, simple["df_error"]))
    # The simple effects share out the sums of squares of dimension and of the interaction.
    effects = anovas.effects[anovas.effects["df_error"] == 84]["F"].tolist()
    assert anovas.simple_effects["F"][:6].sum() == pytest.approx(effects[1] + 5 * effects[2])


def test_repeated_measures_have_the_sphericity_correction():
    table = accuracies("ABCDEF").query("strategy != 'repeat-last'")
    row = analyse_variance(table).effects.query("layout == @REPEATED").iloc[0]
    means = table.pivot_table("accuracy", "participant", "strategy")
    centring = np.eye(3) - 1 / 3
    spreads = np.linalg.eigvalsh(centring @ means.cov().to_numpy() @ centring)
    epsilon = spreads.sum() ** 2 / (2 * (spreads**2).sum())
    assert row["epsilon"] == pytest.approx(epsilon) and epsilon < 0.99
    assert row["p_value"] == pytest.approx(stats.f.sf(row["F"], 2 * epsilon, 10 * epsilon))


def test_one_participant_has_no_repeated_measures_and_gaps_are_named():
    assert set(analyse_variance(accuracies("A")).effects["layout"]) == {AS_PRINTED}
    anovas = analyse_variance(accuracies().query("participant != 'B' or channel != 'SC'"))
    assert anovas.left_out == ["channel SC"]
    assert anovas.effects["df_error"][0] == 4 * 4 * 5 * 3 - 3


def test_kappa_losses_top_features_and_movement_find_what_was_planted():
    table = day_table(Recipe(features=8, effect=0, day_shift=0, day_scale=0, rating_bias=0.3), 0)
    table["f2"] = (table["valence_norm"] == "positive") + table["trial"] / 1000
    table["f5"] = table["session"] + table["trial"] / 1000
    people = split_participants(table, declared=["f2"])
    kappa = agreement(people).query("session == 'all' and dimension == 'arousal'")["kappa"].item()
    assert kappa == pytest.approx(cohen_kappa_score(table["arousal_norm"], table["arousal_self"]))
    kept = 2 * pd.crosstab(table["session"], table["arousal_self"]).min(axis=1).sum()
    assert subsampling_losses(people)["share_lost"].iloc[1] == pytest.approx(1 - kept / 400)
    best = top_features(people).query("target == 'valence_norm' and rank == 1")
    assert best[["feature", "chi_square"]].to_numpy().tolist() == [["f2", 80]] * 5
    differences = class_differences(people[0], "valence_norm", ["f2"])["f2"]
    assert differences.tolist() == pytest.approx([1] * 5, abs=0.05)
    moved = day_movement(people[0]).set_index("feature")
    assert moved["between_days"]["f5"] > 0.9 > 0.05 > moved["between_days"].drop("f5").max()
    assert moved["between_classes"].idxmax() == "f2"
