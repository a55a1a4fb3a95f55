"""From raw sessions to the report, and its SVM against scikit-learn's."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from benchmarks.measure import Result, analyze, best_time_s, filter_pass_s, run_python
from labapp.analysis.evaluate import evaluate
from labapp.analysis.scores import GROUP
from labapp.analysis.svm import fit_svms
from labapp.store.cache import CACHE_FOLDER
from labapp.study.folder import Study
from labapp.workflows.simulate import simulate
from testbed.inputs.day_tables import Recipe, day_table

PAPER_SIZED = Recipe(features=214, with_channels=True)


def clear_caches(study: Study) -> None:
    for folder in list(study.root.rglob(CACHE_FOLDER)):
        shutil.rmtree(folder)


def command_time_s(study: Study, *arguments: str, fresh: bool) -> float:
    def command() -> None:
        if fresh:
            clear_caches(study)
        run_python("-m", "labapp", "analyze", *arguments, cwd=study.root)

    return best_time_s(command, repeats=2)


def in_f(what: str, time_s: float, at_most: float | None = None) -> Result:
    return Result(what, time_s / filter_pass_s(), "F", f"{time_s:.1f} s", at_most=at_most)


def group(study: Study) -> Iterator[Result]:
    codes, peaks_gib = [f"S{number:02}" for number in range(1, 12)], {}
    for code in (code for code in codes if not (study.sessions / code).exists()):
        simulate(study, code)
    steps = (("Three people's five weeks", 3, None), ("Ten", 10, 120), ("An eleventh", 11, 40))
    for what, people, at_most in steps:
        if people < len(codes):
            clear_caches(study)
        time_s, processor_s, peaks_gib[people] = analyze(study.root, *codes[:people])
        beside = f"{time_s:.1f} s; processor {processor_s:.0f} s; {peaks_gib[people]:.2f} GiB"
        yield Result(what, time_s / filter_pass_s(), "F", beside, at_most=at_most)
    yield Result("Peak memory for ten", peaks_gib[10] / peaks_gib[3], "× three", at_most=1.25)

    (credit,) = study.reports.glob("*-S11-*/credit.csv")
    means = pd.read_csv(credit).query(f"participant == {GROUP!r}").groupby("strategy")["accuracy"]
    for strategy, mean in means.mean().items():
        yield Result(f"Simulated: {strategy}, mean of 11 people and four targets", 100 * mean, "%")


def run(scratch: Path) -> Iterator[Result]:
    study = Study.create(scratch)
    simulate(study, "S01")
    what = "`labapp analyze`, five raw sessions to the report with p-values"
    yield in_f(what, command_time_s(study, "S01", fresh=True), at_most=200)
    yield in_f("The same, with nothing changed", command_time_s(study, "S01", fresh=False), 15)
    yield from group(study)

    tables = [day_table(PAPER_SIZED, seed, f"P{seed}") for seed in range(10)]
    tables[0].to_csv(scratch / "table.csv", index=False)
    time_s = command_time_s(study, "--features", "table.csv", fresh=True)
    yield in_f("`labapp analyze --features`, 400 trials of 214 features", time_s)
    one_s = best_time_s(lambda: evaluate(tables[0]), repeats=2)
    yield in_f("`labapp.evaluate` on that table", one_s)
    ten_s = best_time_s(lambda: evaluate(pd.concat(tables)), repeats=1)
    yield Result("Ten participants", ten_s / one_s, "× one", f"{ten_s:.1f} s", at_most=12)

    random = np.random.default_rng(0)
    values, labels = random.normal(size=(320, 5)), random.integers(2, size=320, dtype=np.int8)
    peer = make_pipeline(MinMaxScaler(), SVC(kernel="linear"))
    ours_s = best_time_s(lambda: fit_svms(values, labels[None], np.arange(5)[None]), repeats=20)
    peer_s = best_time_s(lambda: peer.fit(values, labels), repeats=20)
    yield Result("One SVM, 320 trials", 1e3 * ours_s, "ms", f"scikit-learn {1e3 * peer_s:.2f} ms")
