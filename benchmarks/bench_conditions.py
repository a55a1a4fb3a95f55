"""How often the tests of conditions give a false alarm, and what they find in real data. Slow."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import Result
from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.condition_anova import analyse_variance
from labapp.report.conditions.condition_answer import planned_name
from labapp.workflows.analyze import analyze
from testbed import SHARED
from testbed.inputs.null_studies import false_alarms, null_study
from testbed.inputs.real_studies import fear, mimicry

STUDIES = 1000
FIRST_SEED = 10_000  # The code was developed on seeds below 1,000.


def real_studies(scratch: Path) -> Iterator[Result]:
    for name, imported in (("mimicry", mimicry), ("fear", fear)):
        study = imported(scratch / name, SHARED / "data")
        planned = pd.read_csv(analyze(study).report.parent / "planned.csv", keep_default_na=False)
        for row in planned.itertuples():
            what = f"{name}, {row.measure}, {planned_name(row)}: effect size"
            beside = f"n = {row.n}, corrected p = {row.p_corrected:.3f}"
            yield Result(what, row.effect_size, "", beside)


def run(scratch: Path) -> Iterator[Result]:
    if SHARED.is_dir():
        yield from real_studies(scratch)
    seeds = range(FIRST_SEED, FIRST_SEED + STUDIES)
    for who, is_one_person in (("mixed designs", False), ("one person", True)):
        with threadpool_limits(1):
            studies = (null_study(seed, is_one_person) for seed in seeds)
            families, anovas = zip(
                *((false_alarms(x), analyse_variance(x)) for x in studies), strict=True
            )
        for family, share in pd.DataFrame(families).mean().items():
            what = f"{STUDIES:,} null studies of {who}: any corrected p < 0.05 in {family}"
            yield Result(what, 100 * share, "%", at_most=6.5)
        tests = pd.concat(filter(len, anovas)).query("effect.str.contains('condition')")
        tests["errs"] = tests["p_value"] < SIGNIFICANCE
        for (model, effect), own in tests.groupby(["model", "effect"])["errs"]:
            yield Result(f"{model}, {effect}: p < 0.05", 100 * own.mean(), "%", f"{len(own)} tests")
