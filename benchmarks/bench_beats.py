"""Heartbeat detection: errors on annotated records and speed, beside four other detectors."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import neurokit2
import numpy as np
import sleepecg
from biosppy.signals import ecg as biosppy_ecg
from wfdb import processing

from benchmarks.measure import Result, best_time_s
from labapp.signals.beats import find_r_peaks
from testbed import SHARED
from testbed.inputs import beat_scoring
from testbed.inputs.beat_scoring import Detector, Record

DATA = SHARED / "data"
FIRST_CALL = """
import time, numpy
from labapp.signals.beats import find_r_peaks
ecg = numpy.sin(numpy.arange(12_000) / 250) ** 500
start_s = time.perf_counter()
assert find_r_peaks(ecg, 1000).size
print(time.perf_counter() - start_s)
"""


def _neurokit(ecg: np.ndarray, rate: float) -> np.ndarray:
    cleaned = neurokit2.ecg_clean(ecg, sampling_rate=round(rate))
    return neurokit2.ecg_findpeaks(cleaned, sampling_rate=round(rate))["ECG_R_Peaks"]


def _biosppy(ecg: np.ndarray, rate: float) -> np.ndarray:
    return biosppy_ecg.ecg(ecg, sampling_rate=rate, show=False)["rpeaks"]


PEERS: dict[str, Detector] = {
    "sleepecg": sleepecg.detect_heartbeats,
    "NeuroKit2": _neurokit,
    "BioSPPy": _biosppy,
    "wfdb xqrs": partial(processing.xqrs_detect, verbose=False),
}


def run(scratch: Path) -> Iterator[Result]:
    ds1 = list(beat_scoring.mitdb(DATA, "DS1"))
    yield _accuracy("MIT-BIH DS1 (used in tuning)", ds1, 508)
    yield _accuracy("noise stress test (used in tuning)", list(beat_scoring.nstdb(DATA)), 2490)
    yield _accuracy("MIT-BIH paced (watched in tuning)", list(beat_scoring.mitdb(DATA, "paced")))
    yield _accuracy("LUDB leads I to III (watched in tuning)", list(beat_scoring.ludb(DATA)))
    yield _speed("22 half hours at 360 Hz", [(record.ecg, record.rate) for record in ds1])
    with np.load(DATA / "pictures_systole" / "task1.npz") as file:
        ecg = file["ecg"].astype(float)
    for minutes in (6, 60, 600):
        yield _speed(f"{minutes} minutes at 1000 Hz", [(np.resize(ecg, minutes * 60_000), 1000.0)])
    for state in ("compiling", "compiled code on disk"):
        yield Result(f"First call, {state}", _first_call_s(scratch), "s")


def _accuracy(name: str, records: list[Record], at_most: int | None = None) -> Result:
    def errors(detector: Detector) -> int:
        return sum(record.errors(detector) for record in records)

    with warnings.catch_warnings(action="ignore"):
        peers = ", ".join(f"{peer} {errors(detector):,}" for peer, detector in PEERS.items())
    beats = sum(record.beats.size for record in records)
    what = f"Missed plus false beats, {name}"
    return Result(what, errors(find_r_peaks), f"of {beats:,}", peers, at_most=at_most)


def _speed(name: str, signals: list[tuple[np.ndarray, float]]) -> Result:
    def time_ms(detector: Detector) -> float:
        return 1000 * best_time_s(lambda: [detector(*signal) for signal in signals], repeats=5)

    peer_ms = time_ms(sleepecg.detect_heartbeats)
    beside = f"sleepecg {peer_ms:.0f} ms"
    return Result(f"Beats in {name}", time_ms(find_r_peaks), "ms", beside, at_most=peer_ms)


def _first_call_s(cache: Path) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment))
