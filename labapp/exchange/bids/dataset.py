"""The folders and descriptive files of a BIDS dataset."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from labapp.errors import LabappError
from labapp.exchange.bids.bids_events import REST_KEYS, write_events
from labapp.exchange.bids.bids_signals import write_eeg, write_json, write_physio
from labapp.files import write_text
from labapp.formats.read_bids import OWN_KEY
from labapp.progress import Progress, portion
from labapp.store.corrections import read_corrections
from labapp.store.session import Session

BIDS_VERSION = "1.10.0"
_README = """\
Physiological recordings and trials, exported from labapp.

Each session has its signals (physio tables; EEG as BrainVision files) and an events table with a
row for each trial. Times count from the session's first sample. Signals are as recorded, at their
measured sampling rates: nothing is filtered or resampled, and missing samples are n/a (NaN in EEG).

A participant whose `rehearsal` is true in participants.tsv is simulated or replayed, not a person.
"""


@dataclass(frozen=True)
class Include:
    """What an export leaves out unless asked."""

    rehearsals: bool = False
    dates: bool = False
    notes: bool = False
    stimuli: bool = False
    log_columns: bool = False


def bids_labels(names: Iterable[str], what: str) -> dict[str, str]:
    """Reduce names to the letters and digits that BIDS allows.

    Names that then clash are refused.
    """
    labels: dict[str, str] = {}
    owners: dict[str, str] = {}
    for name in names:
        labels[name] = re.sub(r"[^A-Za-z0-9]", "", name)
        if (owner := owners.setdefault(labels[name].lower(), name)) != name:
            raise LabappError(
                f"The {what} {owner} and {name} would both be {labels[name]} in BIDS, which allows "
                "only letters and digits. Rename one of them."
            )
    return labels


def write_description(root: Path, name: str) -> None:
    generator = {"Name": "labapp", "Version": version("labapp")}
    description = {"Name": name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    write_json(root / "dataset_description.json", {**description, "GeneratedBy": [generator]})
    write_text(root / "README", _README)


def write_bids_session(
    root: Path, session: Session, subject: str, task: str, include: Include, progress: Progress
) -> None:
    record, signals = session.record, dict(session.signals)
    eeg = signals.pop("eeg", None)
    sub, ses = f"sub-{subject}", f"ses-{record.session:02d}"
    folder = root / sub / ses / ("eeg" if eeg else "beh")
    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / f"{sub}_{ses}_task-{task}"
    about = _about(session, task, include)
    if len(session.trials):
        files = _copy_stimuli(root, session, task) if include.stimuli else {}
        write_events(stem, session, files, about, include.log_columns)
    write_physio(stem, signals, about, portion(progress, 0, 0.7 if eeg else 1))
    if eeg:
        write_eeg(stem, eeg, about, session.trials, portion(progress, 0.7, 1))


def _about(session: Session, task: str, include: Include) -> dict[str, object]:
    """Return the keys that all of a session's sidecars share."""
    record, events = session.record, session.events
    about: dict[str, object] = {
        "TaskName": task,
        "TaskDescription": record.protocol.title,
        "SessionState": session.state,
        OWN_KEY: record.origin,
        "Rehearsal": record.rehearsal,
        "PowerLineFrequency": record.mains_hz or "n/a",
    }
    if corrections := read_corrections(session.folder):
        private = {"reason", "made_at"}
        about["Corrections"] = [
            c.model_dump(exclude=private, exclude_none=True) for c in corrections
        ]
    for event, key in REST_KEYS.items():
        if times_s := events["time_s"][events["event"] == event].dropna().tolist():
            about[key] = times_s
    if include.dates and record.is_dated:
        about["SessionStart"] = record.started_at.isoformat(timespec="seconds")
    if include.notes and record.notes:
        about["SessionNotes"] = record.notes
    return about


def _copy_stimuli(root: Path, session: Session, task: str) -> dict[str, str]:
    """Copy the stimuli that were shown. Returns each one's path within the stimuli folder."""
    shown = set(session.trials["stimulus"])
    files = {}
    for trial in session.record.plan.trials:
        if trial.file and trial.stimulus in shown:
            source = Path(trial.file)
            if not source.is_file():
                raise LabappError(f"{source} is missing. Put it back, or leave out the stimuli.")
            files[trial.stimulus] = f"{task}/{trial.checksum[:8]}_{source.name}"
            target = root / "stimuli" / files[trial.stimulus]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return files
