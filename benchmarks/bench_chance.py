"""How often each strategy gives a false alarm on data with no effect. Takes several minutes."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import Result
from labapp.analysis.chance import SIGNIFICANCE, holm
from labapp.analysis.pictures.picture_accuracies import score_participants
from labapp.analysis.pictures.picture_trials import MIXED, split_participants
from labapp.analysis.scores import ADAPTIVE, score_table, select
from testbed.inputs.day_tables import Recipe, day_table, with_standard_names

SEEDS = range(20_000, 21_000)  # The code was developed on seeds below 2,000.
NO_EFFECT = Recipe(20, effect=0, drift=1, carry_over=0.5, rating_bias=0.2, missing=0.02)


def null_scores(seed: int) -> pd.DataFrame:
    """The features have the standard measures' names, so the known directions take part."""
    people = split_participants(with_standard_names(day_table(NO_EFFECT, seed, f"P{seed}")))
    return score_table(select(score_participants(people, channels=[MIXED])))


def run(scratch: Path) -> Iterator[Result]:
    table = pd.concat(map(null_scores, SEEDS), ignore_index=True)
    table["is_significant"] = table["p_value"] < SIGNIFICANCE
    for strategy, own in table.groupby("strategy", sort=False):
        by_norms = own[own["target"].str.endswith("_norm")]
        covered = by_norms.eval("ci_low <= chance <= ci_high").mean()
        yield Result(
            f"{strategy}: p-values under 0.05 in {len(SEEDS):,} simulated studies with no effect",
            100 * own["is_significant"].mean(),
            "%",
            f"by the norms it scores {by_norms['accuracy'].mean():.1%}, its chance is "
            f"{by_norms['chance'].mean():.1%}, and {covered:.1%} of its intervals hold that",
            at_most=6.5,
        )
    headlines = table[table["strategy"] == ADAPTIVE].groupby("participant")["p_value"]
    is_fooled = pd.Series([holm(p_values).min() < SIGNIFICANCE for _, p_values in headlines])
    yield Result("Headlines with any target above chance", 100 * is_fooled.mean(), "%", at_most=6.5)
