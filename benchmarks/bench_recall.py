"""The recall study: EEG features beside MNE's, a real recording, chance, and a whole analysis."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import Result, analyze, best_time_s
from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.recall.recall_accuracies import corrected_p_values, evaluate_recall, headlines
from labapp.features.recall.eeg_features import SKIPPED_S, EegMeasurer
from labapp.features.table import extract_features, measure_session
from labapp.store.session import Session
from labapp.study.folder import Study
from testbed import SHARED
from testbed.inputs import recall_sessions as data

CHANNELS, RATE_HZ, RECALL_S = 64, 1024, 8.0
NULL_SEEDS, NULL_PERMUTATIONS = 40, 99


def real_recording(study: Study) -> Iterator[Result]:
    session = data.stored(study, "EEGLAB", data.eeglab_recording(SHARED, with_eyes=False))
    errors_db = data.eeglab_errors_db(session, extract_features(session))
    measures = measure_session(data.stored(study, "EYES", data.eeglab_recording(SHARED)))
    what = "EEG features less MNE's, EEGLAB's recording, largest difference"
    yield Result(what, np.abs(errors_db).max(), "dB", f"{errors_db.size:,} values", at_most=0.01)
    of_eyes = [
        replace(x, channel="eyes alone") for x in evaluate_recall(measures.eyes.table).scores
    ]
    for score in (*evaluate_recall(measures.table).scores, *of_eyes):
        yield Result(
            f"Targets told from the time between them, {score.channel}, {score.strategy}",
            100 * score.accuracy,
            "%",
            f"chance {score.chance:.1%}, p = {score.p_value:.3f}, {score.trials} epochs",
        )


def beside_mne(session: Session) -> Result:
    eeg, onsets_s = session.signals["eeg"], session.trials["onset_s"].to_numpy()
    measurer = EegMeasurer(eeg, range(CHANNELS))
    ours_s = best_time_s(lambda: [measurer.epoch(onset_s, RECALL_S) for onset_s in onsets_s])
    peer_s = 0.0
    for some_s in np.array_split(onsets_s + SKIPPED_S, 10):
        # MNE is handed its epochs ready cut, and checks no channel.
        epochs = np.array([eeg.window(start_s, RECALL_S - SKIPPED_S) for start_s in some_s])
        peer_s += best_time_s(partial(data.mne_decibels, epochs, RATE_HZ), repeats=2)
    what = f"EEG features of {len(onsets_s)} trials at {CHANNELS} × {RATE_HZ} Hz"
    beside = f"{ours_s:.2f} s; MNE's `psd_array_welch` {peer_s:.2f} s"
    return Result(what, ours_s / peer_s, "× MNE's time", beside, at_most=0.5)


def whole_analysis(study: Study, trials: int) -> Iterator[Result]:
    participant = f"N{trials}"
    session = data.stored(
        study, participant, data.model_recording(study, trials, CHANNELS, RATE_HZ)
    )
    with threadpool_limits(1):  # as in labapp itself; MNE's spectra use one thread too
        compared = beside_mne(session)
    yield compared
    del session
    wall_s, processor_s, peak_gib = analyze(study.root, participant)
    what = f"`labapp analyze`, {trials} trials at {CHANNELS} × {RATE_HZ} Hz"
    yield Result(f"{what}, first time", wall_s, "s", f"processor {processor_s:.0f} s", at_most=60)
    yield Result(f"{what}, peak memory", peak_gib, "GiB", at_most=3)


def false_positives(seeds: range, permutations: int) -> Iterator[Result]:
    p_values, claims = [], 0
    for seed in seeds:
        scores = evaluate_recall(data.drifting_table(seed), permutations=permutations).scores
        p_values += [np.mean(score.accuracies >= score.accuracy - 1e-12) for score in scores]
        claims += min(corrected_p_values(headlines(scores))) < SIGNIFICANCE
    what, nominal = "Simulated drift with no effect", f"nominal {SIGNIFICANCE:.0%}"
    share = 100 * np.mean(np.array(p_values) <= SIGNIFICANCE)
    yield Result(
        f"{what}: single tests at p ≤ 0.05", share, "%", f"of {len(p_values):,}; {nominal}"
    )
    yield Result(f"{what}: reports that claim one", claims, f"of {len(seeds)}", nominal)


def run(scratch: Path) -> Iterator[Result]:
    study = Study.create(scratch)
    yield from real_recording(study)
    for trials in (30, 300):
        yield from whole_analysis(study, trials)
    yield from false_positives(range(NULL_SEEDS), NULL_PERMUTATIONS)
