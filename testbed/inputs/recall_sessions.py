"""Recall data for tests and benchmarks: the model, a real recording, and MNE as a yardstick."""

from pathlib import Path

import numpy as np
import pandas as pd

from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.simulated_session import simulate_session
from labapp.store.events import Event, events_of_trials
from labapp.store.finished_session import write_session
from labapp.store.record import SessionRecord
from labapp.store.session import Session
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.study.planning import History, make_plan
from labapp.study.protocol import RECALL_CONDITIONS, load_protocol
from labapp.study.script import Script

Recording = tuple[dict[str, Signal], list[Event]]
TARGET, BETWEEN = "positive-excited", "calm"
EPOCH_S = 1.0


def model_recording(
    study: Study, trials: int, channels: int, rate_hz: float, effect: float = 1, seed: int = 0
) -> Recording:
    protocol = load_protocol(study, "recall")
    plan = make_plan(protocol, [], 1, seed, History(), trials)
    model = ModelParticipant(protocol.roles, seed, 1, 1, channels, rate_hz)
    signals, events = simulate_session(model, Script(protocol, plan, 1), effect)
    conditions = {trial.trial: trial.condition for trial in plan.trials}
    for event in events:
        if event["event"] == "onset":
            event["condition"] = conditions[event["trial"]]
    return signals, events


def eeglab_recording(shared: Path, with_eyes: bool = True) -> Recording:
    """The second after each target, and the second that ends 0.25 s before it, as two classes."""
    folder = shared / "data" / "eeg_eeglab"
    with np.load(folder / "eeg.npz") as file:
        eeg = Signal(file["eeg_uv"], float(file["fs"]), "µV", tuple(file["channels"].tolist()))
    if not with_eyes:
        rows = [row for row, name in enumerate(eeg.channel_names) if not name.startswith("EOG")]
        eeg = Signal(eeg.samples[rows], eeg.rate, "µV", tuple(eeg.channel_names[x] for x in rows))
    events = pd.read_csv(folder / "events.csv.gz")
    targets_s = events.loc[events["event"] == "square", "onset_s"]
    targets_s = targets_s[targets_s.diff() > 2.5].to_numpy()
    onsets_s = np.column_stack([targets_s - 0.25 - EPOCH_S, targets_s]).ravel()
    trials = pd.DataFrame({"trial": 1 + np.arange(len(onsets_s)), "onset_s": onsets_s})
    trials = trials.assign(duration_s=EPOCH_S, condition=[BETWEEN, TARGET] * len(targets_s))
    return {"eeg": eeg}, events_of_trials(trials)


def stored(study: Study, participant: str, recording: Recording, session: int = 1) -> Session:
    record = SessionRecord(
        participant=participant,
        protocol_name="recall",
        session=session,
        origin="simulated",
        rehearsal=True,
        source="simulated",
        protocol=load_protocol(study, "recall"),
    )
    return write_session(study, record, *recording)


def drifting_table(seed: int, trials: int = 60, effect: float = 0) -> pd.DataFrame:
    """Features that wander far more than they scatter. `effect` raises one EEG feature in calm
    trials, and one peripheral feature in negative ones, by that many times the scatter."""
    random = np.random.default_rng(seed)
    conditions = random.permutation(np.resize(RECALL_CONDITIONS, trials))
    names = [f"SC-{n}" for n in range(6)] + [f"EEG-E{n}-10Hz-early" for n in range(40)]
    shape = trials, len(names)
    values = random.normal(size=shape) + 0.3 * random.normal(size=shape).cumsum(axis=0)
    values += np.linspace(0, 2, trials)[:, None]
    values[conditions == "calm", -1] += effect
    values[conditions == "negative-excited", 0] += effect
    keys = {
        "participant": "T",
        "session": 1,
        "trial": range(1, trials + 1),
        "condition": conditions,
    }
    return pd.concat([pd.DataFrame(keys), pd.DataFrame(values, columns=names)], axis=1)


def mne_decibels(epochs: np.ndarray, rate_hz: float) -> np.ndarray:
    """Compute our EEG features with MNE, from epochs × channels × samples. A row for each epoch."""
    from mne.time_frequency import psd_array_welch

    size = round(rate_hz / 2)
    power, _ = psd_array_welch(
        epochs - epochs.mean(axis=1, keepdims=True),
        rate_hz,
        fmin=4,
        fmax=20,
        n_fft=size,
        n_overlap=size // 2,
        window="hann",
        average=None,
        verbose=False,
    )
    thirds = [third.mean(axis=-1) for third in np.array_split(power, 3, axis=-1)]
    return 10 * np.log10(np.stack(thirds, axis=-1)).reshape(len(epochs), -1)


def eeglab_errors_db(session: Session, table: pd.DataFrame) -> np.ndarray:
    """Return our features minus MNE's, for the epochs from which no channel was left out."""
    eeg = session.signals["eeg"]
    epochs = [eeg.window(onset_s, EPOCH_S) for onset_s in session.trials["onset_s"]]
    errors = table.filter(like="EEG-").to_numpy() - mne_decibels(np.array(epochs, float), eeg.rate)
    return errors[~np.isnan(errors).any(axis=1)]
