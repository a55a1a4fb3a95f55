"""day-adaptive against D-CV and a simple recipe, on simulated days and on real people."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Result
from labapp.analysis.pictures.picture_trials import Trials, split_participants
from labapp.analysis.scores import ADAPTIVE
from labapp.study.scoring import Scoring
from testbed import SHARED
from testbed.inputs.classifier_trials import directed_days, mimicry_trials, percents
from testbed.inputs.day_tables import Recipe, day_table
from testbed.inputs.scored_recordings import fear_trials

# The classifier was developed on seeds below 10.
SEEDS = range(1000, 1008)
WIDE = Recipe(features=214, informative=6)
RECIPES = {
    "40 features, 4 useful": Recipe(),
    "400 features, 2 useful": Recipe(features=400, informative=2, effect=1.1),
    "214 features, 50 weak ones": replace(WIDE, informative=50, effect=0.25),
    "drift and carry-over": replace(WIDE, drift=1.2, carry_over=0.5),
    "shared noise": replace(WIDE, shared=0.6, effect=0.6),
    "20 features, weak effects under shared noise": Recipe(features=20, shared=0.9, effect=0.25),
    "heavy tails, skew, 10% missing": replace(WIDE, heavy_tails=True, skewed=True, missing=0.1),
    "unbalanced ratings": replace(WIDE, rating_bias=0.5),
    "effects that vary by day": replace(WIDE, fickle=0.7),
    "two days": replace(WIDE, days=2),
}


def fear_people() -> list[Trials]:
    """CS+ against CS− by skin responses: the first day after its baseline, and the second day."""
    trials = fear_trials({"SC-response-magnitude": Scoring()})
    trials = trials.query("phase != 'baseline' and after_shock == 0 and not is_misfiled")
    trials = trials[trials.groupby("participant")["day"].transform("nunique") == 2]
    table = trials[["participant", "SC-response-magnitude"]].assign(
        session=trials["day"],
        trial=trials.groupby(["participant", "day"]).cumcount() + 1,
        arousal_norm=np.where(trials["condition"] == "CS+", "high", "low"),
    )
    return split_participants(table)


def beside(what: str, rows: list[dict[str, float]], at_least: float | None = None) -> Result:
    means = pd.DataFrame(rows).mean().dropna()
    others = ", ".join(f"{peer} {value:.1f}%" for peer, value in means.drop(ADAPTIVE).items())
    return Result(f"day-adaptive, {what}", means[ADAPTIVE], "%", others, at_least=at_least)


def run(scratch: Path) -> Iterator[Result]:
    for name, recipe in RECIPES.items():
        people = [split_participants(day_table(recipe, seed))[0] for seed in SEEDS]
        rows = [percents(x, target) for x in people for target in ("valence_norm", "arousal_self")]
        static = np.mean([row["D-CV"] for row in rows])
        yield beside(f"simulated: {name}", rows, at_least=50 + 2 * (static - 50))
    for way, sign in (("usual", 1), ("opposite", -1)):
        for days, trials in ((2, 16), (2, 80), (5, 80)):
            rows = [
                percents(directed_days(seed, sign, days, trials), "valence_norm")
                for seed in range(1000, 1040)
            ]
            yield beside(f"simulated: {way} directions, {days} days of {trials} trials", rows)
    if SHARED.is_dir():
        rows = [percents(mimicry_trials(), "valence_norm")]
        yield beside("real: facial_emg_mimicry, people held out", rows)
        rows = [percents(trials, "arousal_norm") for trials in fear_people()]
        yield beside(f"real: fear_conditioning, two days of {len(rows)} people", rows)
