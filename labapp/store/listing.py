"""Finding a study's sessions quickly, without NumPy or their raw files."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from labapp.errors import LabappError, os_error_sentence, restore_advice
from labapp.store.identity import adopt_later_parts
from labapp.store.locks import is_being_written
from labapp.study.folder import Study, session_folder_name

FORMAT_VERSION = 2
RECORD_FILE = "session.json"
CONFLICT_MARK = ".conflict-"
_ID_DIGITS = 32
_SAME_SITTING = timedelta(hours=4)  # A session that runs past midnight keeps its electrodes.


@dataclass(frozen=True)
class SessionEntry:
    """`state` is running, complete, stopped, interrupted, or unreadable with a `problem`."""

    folder: Path
    participant: str
    protocol: str
    session: int
    state: str
    trials_done: int = 0
    trials_planned: int = 0
    rehearsal: bool = False
    source: str = ""
    started_at: datetime | None = None
    void_reason: str = ""
    set_shift: int | None = None
    problem: str = ""
    is_copy: bool = False  # in a folder that is not its own, such as a sync program's

    @property
    def is_unfinished(self) -> bool:
        has_trials_left = self.trials_done < self.trials_planned
        return self.state == "stopped" or (self.state == "interrupted" and has_trials_left)

    @property
    def can_be_read(self) -> bool:
        return self.state not in ("running", "unreadable")

    @property
    def why_left_out(self) -> str:
        """The end of a sentence, or nothing for a session that can be analysed."""
        if self.void_reason:
            return f"it was voided ({self.void_reason})."
        return self.problem or ("it is still running." if self.state == "running" else "")

    def with_problem(self, problem: str) -> "SessionEntry":
        return replace(self, state="unreadable", problem=problem)


def can_resume(entry: SessionEntry) -> bool:
    """Only on the same day, since new electrodes make a new day."""
    if entry.started_at is None:
        return False
    started_at, now = entry.started_at.astimezone(), datetime.now().astimezone()
    return started_at.date() == now.date() or timedelta() < now - started_at < _SAME_SITTING


def list_sessions(
    study: Study, participant: str | None = None, protocol: str | None = None, voided: bool = False
) -> list[SessionEntry]:
    """In order of participant, protocol and session. Voided ones only on request."""
    homes = [study.participant_folder(participant)] if participant else study.participant_folders()
    entries = [session_entry(folder) for home in homes for folder in session_folders(home)]
    return sorted(
        (e for e in entries if protocol in (None, e.protocol) and (voided or not e.void_reason)),
        key=lambda e: (e.participant, e.protocol, e.session, not e.problem, e.folder),
    )


def session_folders(home: Path) -> list[Path]:
    """The folders in a participant's that hold a record or a raw file."""
    return [folder for folder in sorted(home.glob("[!.]*/")) if _may_be_session(folder)]


def _may_be_session(folder: Path) -> bool:
    try:
        return (folder / RECORD_FILE).exists() or any(folder.glob("recording*.xdf"))
    except PermissionError:
        return True


def rehearsed_participants(entries: Iterable[SessionEntry]) -> list[str]:
    return sorted({entry.participant for entry in entries if entry.rehearsal})


def next_session_number(study: Study, participant: str, protocol: str) -> int:
    return 1 + max((e.session for e in list_sessions(study, participant, protocol)), default=0)


def current_state(folder: Path, stored_state: str) -> str:
    """A session that says it is running, but that nobody is writing, was interrupted."""
    abandoned = stored_state == "running" and not is_being_written(folder)
    return "interrupted" if abandoned else stored_state


def read_record_json(folder: Path) -> dict[str, Any]:
    path = folder / RECORD_FILE
    if not path.is_file():
        raise LabappError(
            f"{folder} is not a session: it has no {RECORD_FILE}. Name a folder like "
            "sessions/P01/iaps-01, or restore the file from the backup."
        )
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
        if not is_newer:
            _complete_format_1(record)
            adopt_later_parts(folder, record)
    except (AttributeError, ValueError, KeyError, TypeError, RecursionError):
        raise LabappError(f"{path} is damaged. {restore_advice()}") from None
    if is_newer:
        raise LabappError(f"{folder} was written by a newer labapp. Update labapp to open it.")
    return record


def _complete_format_1(record: dict[str, Any]) -> None:
    """Its start, to the microsecond, stands for an identity. Only its backup took checksums."""
    if "id" in record:
        return
    record["id"] = hashlib.sha256(record["started_at"].encode()).hexdigest()[:_ID_DIGITS]
    known = record["backup"].get("sha256", {})
    for part in (*record["parts_before_attaching"], *record["parts"]):
        if part["file"] in known:
            part["checksums"] = {"sha256": known[part["file"]]}


def raw_file(folder: Path, name: str) -> Path:
    path = folder / Path(name).name
    if not path.is_file():
        raise LabappError(f"The raw file {path} is missing. {restore_advice()}")
    return path


def _misplacement(entry: SessionEntry, participant: str) -> str:
    """A copied or moved folder would count twice, or for the wrong person."""
    name = session_folder_name(entry.protocol, entry.session)
    if CONFLICT_MARK in entry.folder.name:
        return (
            f"{entry.folder} holds a second {participant}/{name}, from another computer. Both "
            "are kept, and this one is not analysed. To use it, void the other and give this "
            f"folder the name {name}; or correct the participant or session in its {RECORD_FILE}, "
            "and name the folder to match."
        )
    is_named = entry.void_reason or entry.folder.name.lower() == name.lower()
    if not is_named or entry.participant.lower() != participant.lower():
        return (
            f"{entry.folder} holds the session {participant}/{name}. If it is a copy, move it out "
            "of the study. Otherwise give it that name again, or correct the participant and "
            f"session in its {RECORD_FILE}."
        )
    return ""


def session_entry(folder: Path) -> SessionEntry:
    # One damaged session must not hide the others, nor free its number for another.
    protocol, _, number = folder.name.partition(".")[0].partition(" ")[0].rpartition("-")
    entry = SessionEntry(
        folder, folder.parent.name, protocol, int(number) if number.isdecimal() else 0, "unreadable"
    )
    try:
        record = read_record_json(folder)
        entry = SessionEntry(
            folder,
            folder.parent.name,
            record["protocol_name"],
            int(record["session"]),
            current_state(folder, record["state"]),
            int(record["trials_done"]),
            len(record["plan"]["trials"]) or record["trials_done"],
            record["rehearsal"],
            record["source"],
            datetime.fromisoformat(record["started_at"]),
            record["void_reason"],
            record["plan"].get("set_shift"),
        )
        if problem := _misplacement(entry, record["participant"]):
            return replace(entry.with_problem(problem), is_copy=True)
        for part in record["parts"]:
            raw_file(folder, part["file"])
        return entry
    except LabappError as error:
        problem = str(error)
    except OSError as error:
        problem = os_error_sentence(error)
    except (AttributeError, KeyError, TypeError, ValueError):
        problem = f"{folder / RECORD_FILE} is damaged. {restore_advice()}"
    return entry.with_problem(problem)
