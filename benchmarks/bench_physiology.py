"""Detection, quality and both feature sets: speed, memory and accuracy, beside NeuroKit2."""

import shutil
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import neurokit2 as nk
import numpy as np

from benchmarks.measure import Result, best_time_s, filter_pass_s, run_python
from labapp.features.table import extract_features, measure_session
from labapp.signals.beats import detect_beats
from labapp.signals.breathing import detect_breaths
from labapp.signals.skin import detect_skin_responses
from labapp.store.cache import CACHE_FOLDER
from labapp.store.finished_session import write_session
from labapp.store.session import Session
from labapp.study.folder import Study
from testbed import SHARED
from testbed.inputs import physiology_truth as truth

_PEER_MINUTES = 6
_PEAK_MEMORY = """
import sys, time, psutil, labapp
from concurrent import futures
work = futures.ThreadPoolExecutor().submit(
    lambda: labapp.extract_features(labapp.load_session(sys.argv[1]))
)
peak = 0
while not work.done():
    peak = max(peak, psutil.Process().memory_info().rss)
    time.sleep(0.001)
work.result()
print(peak / 2**20)
"""


def run(scratch: Path) -> Iterator[Result]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NeuroKit2's
        yield from _speed(Study.create(scratch / "study"))
        yield from _planted_skin()
        yield from _planted_breaths()
        if SHARED.is_dir():
            yield from _picture_recording()
            yield from _waves()
            yield from _mimicry()


def _stored(study: Study, minutes: int) -> Session:
    onsets_s = truth.every_23_s(60 * minutes)
    record, events = truth.record_and_events(onsets_s, 12, valence_norm="positive")
    record.participant = f"M{minutes}"
    return write_session(study, record, truth.planted_signals(60 * minutes), events)


def _speed(study: Study) -> Iterator[Result]:
    short, hour = _stored(study, _PEER_MINUTES), _stored(study, 60)
    short_s, hour_s = (best_time_s(lambda s=s: measure_session(s)) for s in (short, hour))
    peer_s = best_time_s(lambda: _neurokit_process(short), repeats=1)
    what = f"An hour of five channels, {len(hour.trials)} trials, nothing cached"
    yield Result(what, hour_s / filter_pass_s(), "F", f"{hour_s:.2f} s", at_most=4)
    yield Result("60 minutes against 6", hour_s / short_s, "× the time", at_most=11)
    beside = f"{peer_s:.1f} s against our {short_s:.3f} s"
    yield Result("NeuroKit2's *_process, on 6 minutes only", peer_s / short_s, "× our time", beside)

    yield from _rescoring(study, hour)
    python = partial(run_python, cwd=study.root)
    peak_mib = float(python("-c", _PEAK_MEMORY, hour.folder))
    yield Result("Peak memory to load and measure the hour", peak_mib, "MiB", at_most=700)

    def command(cached: bool) -> None:
        if not cached:
            shutil.rmtree(hour.folder / CACHE_FOLDER, ignore_errors=True)
        python("-m", "labapp", "features", "M60", "--out", "features.csv")

    yield Result("labapp features on the hour", best_time_s(lambda: command(False), 2), "s")
    yield Result(
        "labapp features again, from the cache", best_time_s(lambda: command(True), 2), "s"
    )


def _rescoring(study: Study, hour: Session) -> Iterator[Result]:
    path, thresholds_us = study.protocols / "iaps.toml", iter(np.arange(2, 100) / 100)
    text = path.read_text("utf-8")

    def rescore() -> None:
        keys = (
            f"baseline_s = 3\nskin_window_s = [0.5, 5]\nskin_threshold_us = {next(thresholds_us)}"
        )
        path.write_text(f"{text}\n[scoring]\n{keys}\n", "utf-8")
        extract_features(hour.folder)

    extract_features(hour.folder)
    rescoring_s = best_time_s(rescore, 5)
    path.write_text(text, "utf-8")
    what, beside = "Rescoring that hour from its cache", f"{rescoring_s:.3f} s"
    yield Result(what, rescoring_s / filter_pass_s(), "F", beside, at_most=0.5)


def _neurokit_process(session: Session) -> None:
    steps = {"ecg": nk.ecg_process, "sc": nk.eda_process, "rsp": nk.rsp_process}
    for role, signal in session.signals.items():
        steps.get(role, nk.emg_process)(signal.samples, sampling_rate=round(signal.rate))


def _neurokit_responses(skin: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    found = nk.eda_process(skin, sampling_rate=rate)[1]
    return np.asarray(found["SCR_Peaks"]) / rate, np.asarray(found["SCR_Amplitude"])


def _neurokit_breaths_s(belt: np.ndarray, rate: int) -> np.ndarray:
    return np.asarray(nk.rsp_peaks(nk.rsp_clean(belt, rate), rate)[1]["RSP_Peaks"]) / rate


def _our_breaths_s(belt: np.ndarray, rate: int) -> np.ndarray:
    breaths = detect_breaths(belt, rate)
    return np.union1d(breaths.starts_s, breaths.ends_s)


def _planted_skin() -> Iterator[Result]:
    random = np.random.default_rng(7)
    onsets_s = 10 + np.cumsum(random.uniform(3, 20, 200))
    amplitudes = np.exp(random.uniform(np.log(0.05), np.log(1.5), 200))
    peaks_s = onsets_s + 1.6
    skin = truth.planted_skin(onsets_s, amplitudes, onsets_s[-1] + 30, 100, noise=0.005)
    ours = detect_skin_responses(skin, 100, "µS").responses(0.01)

    def score(found_s: np.ndarray, sizes: np.ndarray) -> tuple[int, float]:
        hit = np.abs(truth.nearest_errors(found_s, peaks_s)) <= 1
        nearest = np.abs(np.subtract.outer(found_s, peaks_s)).argmin(axis=0)
        error = np.nanmedian(np.abs(sizes[nearest] / amplitudes - 1)[hit])
        return truth.missed_plus_false(found_s, peaks_s, 1), 100 * error

    wrong, error = score(ours.peaks_s, ours.amplitudes)
    peer_wrong, peer_error = score(*_neurokit_responses(skin, 100))
    what = "200 planted skin responses of 0.05 to 1.5 µS"
    yield Result(what, wrong, "missed + false", f"NeuroKit2 {peer_wrong}", at_most=peer_wrong)
    yield Result("Their median amplitude error", error, "%", f"NeuroKit2 {peer_error:.1f}")
    late_s = np.median(np.abs(truth.nearest_errors(ours.onsets_s, onsets_s)))
    yield Result("Their median onset error", 1000 * late_s, "ms")


def _planted_breaths() -> Iterator[Result]:
    for per_minute in (4, 15, 60):
        belt, peaks_s, _ = truth.planted_breathing(per_minute, 600, 100)
        ours, peer = (
            truth.missed_plus_false(find(belt, 100), peaks_s, 15 / per_minute)
            for find in (_our_breaths_s, _neurokit_breaths_s)
        )
        what = f"{len(peaks_s)} planted breaths at {per_minute} a minute"
        yield Result(what, ours, "missed + false", f"NeuroKit2 {peer}")


def _picture_recording() -> Iterator[Result]:
    session = truth.picture_recording()
    skin, belt = (session.signals[role].samples.astype(float) for role in ("sc", "rsp"))
    found_s = {
        "skin responses": (
            detect_skin_responses(skin, 1000, "µS").responses(0.01).peaks_s,
            _neurokit_responses(skin, 1000)[0],
        ),
        "breaths": (_our_breaths_s(belt, 1000), _neurokit_breaths_s(belt, 1000)),
    }
    for name, (ours_s, peer_s) in found_s.items():
        shared = 100 * np.mean(np.abs(truth.nearest_errors(ours_s, peer_s)) <= 1)
        what = f"Picture recording: NeuroKit2's {name} that we find too"
        yield Result(what, shared, "%", f"we find {len(ours_s)}, NeuroKit2 {len(peer_s)}")
    flagged = (~measure_session(session).quality["usable"]).sum()
    yield Result("Picture recording, 72 trials", flagged, "channels flagged", at_most=0)


def _neurokit_waves(ecg: np.ndarray, rate: int) -> dict[str, np.ndarray]:
    """Given our beats, so that only the placing of the waves is compared."""
    beats = detect_beats(ecg, rate)
    upright = nk.ecg_clean(-ecg if beats.inverted else ecg, rate)
    waves = nk.ecg_delineate(upright, beats.indices, rate)[1]
    peaks = {wave: np.array(waves[f"ECG_{wave}_Peaks"], dtype=float) for wave in "PT"}
    return {wave: at[np.isfinite(at)] for wave, at in peaks.items()}


def _waves() -> Iterator[Result]:
    peer = truth.ludb_errors_ms(_neurokit_waves)
    for wave, errors_ms in truth.ludb_errors_ms().items():
        ours, theirs = (100 * np.mean(np.abs(each) <= 40) for each in (errors_ms, peer[wave]))
        what = f"LUDB lead II: {len(errors_ms)} {wave} peaks placed within 40 ms"
        yield Result(what, ours, "%", f"NeuroKit2 {theirs:.1f}")


def _mimicry() -> Iterator[Result]:
    means = truth.mimicry_table().groupby("condition").mean(numeric_only=True)
    for name, expected in (("ZYG-EMG-change-middle", 0.19), ("COR-EMG-change-middle", -0.21)):
        difference = means.loc["happy", name] - means.loc["angry", name]
        beside = f"{expected:+.2f} from the recorded envelopes"
        yield Result(f"Facial mimicry: {name}, happy less angry", difference, "log ratio", beside)
