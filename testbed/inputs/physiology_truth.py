"""Signals with planted truth, and real recordings as sessions, for tests and benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd

from labapp.features.aubt.ecg_features import locate_waves
from labapp.features.table import extract_features
from labapp.signals.beats import detect_beats
from labapp.store.events import events_of_trials, trial_table
from labapp.store.record import SessionRecord
from labapp.store.session import Session
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.study.plan import Plan
from labapp.study.protocol import load_protocol
from testbed import SHARED

DATA = SHARED / "data"
# Offset from R, width (both in s) and height (mV) of P, Q, R, S and T.
_WAVES = (
    *((-0.16, 0.022, 0.15), (-0.025, 0.008, -0.12), (0, 0.01, 1.2)),
    *((0.028, 0.009, -0.25), (0.25, 0.05, 0.3)),
)


def _noise(duration_s: float, rate: float, size: float, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(0, size, round(duration_s * rate))


def planted_ecg(beats_s: np.ndarray, duration_s: float, rate: float) -> np.ndarray:
    ecg = _noise(duration_s, rate, 0.004, 1)
    lags = np.arange(-round(0.3 * rate), round(0.5 * rate))
    shape = sum(
        size * np.exp(-(((lags / rate - at) / width) ** 2) / 2) for at, width, size in _WAVES
    )
    for beat in np.round(np.asarray(beats_s) * rate).astype(int):
        inside = (beat + lags >= 0) & (beat + lags < len(ecg))
        ecg[beat + lags[inside]] += shape[inside]
    return ecg


def beat_times_s(rate_bpm, duration_s: float) -> np.ndarray:
    """Return the times of beats that follow `rate_bpm`, which is a function of time."""
    times_s = np.arange(0, duration_s, 0.01)
    phase = np.cumsum(rate_bpm(times_s) / 60 * 0.01)
    return np.interp(np.arange(0.5, phase[-1]), phase, times_s)


def planted_skin(onsets_s, amplitudes, duration_s: float, rate: float, noise=0.002) -> np.ndarray:
    """Responses that peak 1.6 s after their onset, on a level of 5 µS that drifts gently."""
    skin = 5 + _noise(duration_s, rate, noise, 2)
    skin += 0.1 * np.sin(np.arange(len(skin)) / rate / 60)
    after_s = np.arange(round(40 * rate)) / rate
    shape = np.exp(-after_s / 4) - np.exp(-after_s / 0.8)
    for onset_s, amplitude in zip(onsets_s, amplitudes, strict=True):
        part = skin[round(onset_s * rate) :][: len(shape)]
        part += amplitude * shape[: len(part)] / shape.max()
    return skin


def planted_breathing(per_minute: float, duration_s: float, rate: float, seed: int = 3):
    """Return a belt's signal, peak times and depths: uneven breaths with drift and ripple."""
    random = np.random.default_rng(seed)
    count = int(duration_s * per_minute / 60 * 1.3) + 3
    troughs_s = np.append(0, np.cumsum(60 / per_minute * random.uniform(0.85, 1.15, count)))
    depths = random.uniform(0.75, 1.25, count)
    times_s = np.arange(round(duration_s * rate)) / rate
    phase = np.interp(times_s, troughs_s, np.arange(count + 1))
    belt = depths[phase.astype(int)] * np.sin(np.pi * phase) ** 2
    belt += 0.5 * np.sin(times_s / 50) + 0.02 * np.sin(2 * np.pi * 1.2 * times_s)
    peaks_s = (troughs_s[:-1] + troughs_s[1:]) / 2
    inside = peaks_s < duration_s
    return belt + _noise(duration_s, rate, 0.01, seed), peaks_s[inside], depths[inside]


def planted_signals(duration_s: float, rate: float = 1000.0) -> dict[str, Signal]:
    """Five healthy channels, with a skin response 2 s after each of `every_23_s`."""
    beats_s = beat_times_s(lambda t: 70 + 4 * np.sin(t * 1.5), duration_s)
    onsets_s = every_23_s(duration_s) + 2
    skin = planted_skin(onsets_s, np.full(len(onsets_s), 0.3), duration_s, rate)
    return {
        "ecg": Signal(planted_ecg(beats_s, duration_s, rate), rate, "mV"),
        "cor": Signal(_noise(duration_s, rate, 0.005, 4), rate, "mV"),
        "zyg": Signal(_noise(duration_s, rate, 0.004, 5), rate, "mV"),
        "sc": Signal(skin, rate, "µS"),
        "rsp": Signal(planted_breathing(15, duration_s, rate)[0], rate, "V"),
    }


def every_23_s(duration_s: float) -> np.ndarray:
    """Onsets at the picture study's pace: 12 s of picture, 3 s of rating and 8 s of blank."""
    return np.arange(20, duration_s - 20, 23.0)


def record_and_events(onsets_s, duration_s: float, session: int = 1, **columns):
    record = SessionRecord(
        participant="P01",
        protocol_name="iaps",
        session=session,
        origin="imported",
        rehearsal=False,
        source="planted",
        protocol=load_protocol(Study(Path("no study")), "iaps"),
    )
    trials = pd.DataFrame({"onset_s": onsets_s, "duration_s": duration_s, **columns})
    return record, events_of_trials(trials.assign(trial=range(1, len(trials) + 1)))


def session_of(signals, onsets_s, duration_s: float = 12.0, **columns) -> Session:
    """Make a session that exists only in memory, with a trial at each onset."""
    record, events = record_and_events(onsets_s, duration_s, **columns)
    log = pd.DataFrame(events or {"time_s": [], "event": []})
    return Session(
        Path("no folder"), record, "complete", signals, trial_table(events, Plan()), log, []
    )


def picture_recording(skin_unit: str = "µS") -> Session:
    folder = DATA / "pictures_systole"
    stored = np.load(folder / "task1.npz")
    signals = {
        "ecg": Signal(stored["ecg"], 1000.0),
        "sc": Signal(stored["eda"], 1000.0, skin_unit),
        "rsp": Signal(stored["rsp"], 1000.0),
    }
    return session_of(signals, pd.read_csv(folder / "events.csv.gz")["onset_sample"] / 1000, 8.0)


def mimicry_table() -> pd.DataFrame:
    """The features of all 37 people, with each trial's `condition` and `subject`."""
    folder = DATA / "facial_emg_mimicry"
    tables = []
    for subject, events in pd.read_csv(folder / "events.csv.gz").groupby("subject"):
        stored = np.load(folder / f"s{int(str(subject).lstrip('s')):02d}.npz")
        signals = {role: Signal(stored[f"{role}_env"], 100.0, "mV") for role in ("cor", "zyg")}
        table = extract_features(session_of(signals, events["onset_sample"].to_numpy() / 100, 6.0))
        tables.append(table.assign(subject=subject, condition=events["condition"].to_numpy()))
    return pd.concat(tables, ignore_index=True)


def nearest_errors(found, truth) -> np.ndarray:
    """Return the signed distance from each true time to the nearest time found."""
    distances = np.subtract.outer(np.append(found, np.inf), truth)
    return distances[np.abs(distances).argmin(axis=0), np.arange(len(truth))]


def missed_plus_false(found, truth, tolerance: float) -> int:
    hits = np.count_nonzero(np.abs(nearest_errors(found, truth)) <= tolerance)
    return len(truth) - hits + max(len(found) - hits, 0)


def toolbox_waves(ecg: np.ndarray, rate: float) -> dict[str, np.ndarray]:
    beats = detect_beats(ecg, rate)
    return locate_waves(-ecg if beats.inverted else ecg, rate, beats.indices)


def ludb_errors_ms(locate=toolbox_waves, every: int = 1) -> dict[str, np.ndarray]:
    """Return how far `locate` is from each P and T that the cardiologists marked in lead II.

    The toolbox leaves out a window's first and last beat, and so does this score.
    """
    stored = np.load(DATA / "ludb" / "signals.npz")
    marks = pd.read_csv(DATA / "ludb" / "waves.csv.gz").query("lead == 'ii'")
    errors: dict[str, list] = {"P": [], "T": []}
    for record, ecg in list(zip(stored["record"], stored["ecg"][:, 1], strict=True))[::every]:
        beats = detect_beats(ecg, 500).indices
        found = locate(ecg.astype(float), 500)
        own = marks[marks["record"] == record]
        for wave, (first, last) in {"P": beats[[0, -2]], "T": beats[[1, -1]]}.items():
            peaks = own.loc[(own["wave"] == wave) & own["peak"].between(first, last), "peak"]
            errors[wave].append(2 * nearest_errors(found[wave], peaks.to_numpy()))
    return {wave: np.concatenate(each) for wave, each in errors.items()}
