"""Listing a study's sessions quickly, without NumPy, pydantic or any samples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence, restore_advice
from labapp.store.locks import is_being_written
from labapp.store.record_json import RECORD_FILE, RecordOutline, read_outline
from labapp.study.folder import Study, session_folder_name

VOID_MARK = ".void-"
CONFLICT_MARK = ".conflict-"
_SAME_SITTING = timedelta(hours=4)  # A session that runs past midnight keeps its electrodes.


@dataclass(frozen=True)
class SessionEntry(RecordOutline):
    """One session in a listing.

    `state` is "running", "complete", "stopped", "interrupted" or "unreadable". For an unreadable
    session, `problem` says what is wrong. `participant` is the name of the folder that it is in.
    """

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
        """Why analysis leaves the session out, as the end of a sentence, or "" if it is used."""
        if self.void_reason:
            return f"it was voided ({self.void_reason})."
        return self.problem or ("it is still running." if self.state == "running" else "")

    def with_problem(self, problem: str) -> "SessionEntry":
        return replace(self, state="unreadable", problem=problem)


def can_resume(entry: SessionEntry) -> bool:
    """Whether a session began today or in the last few hours, and so has the same electrodes."""
    if entry.started_at is None:
        return False
    started_at, now = entry.started_at.astimezone(), datetime.now().astimezone()
    return started_at.date() == now.date() or timedelta() < now - started_at < _SAME_SITTING


def list_sessions(
    study: Study, participant: str | None = None, protocol: str | None = None, voided: bool = False
) -> list[SessionEntry]:
    """List sessions by participant, protocol and number. Voided ones are listed if `voided`."""
    homes = [study.participant_folder(participant)] if participant else study.participant_folders()
    entries = [session_entry(folder) for home in homes for folder in session_folders(home)]
    return sorted(
        (e for e in entries if protocol in (None, e.protocol) and (voided or not e.void_reason)),
        key=lambda e: (e.participant, e.protocol, e.session, not e.problem, e.folder),
    )


def session_folders(home: Path) -> list[Path]:
    """Return the folders inside a participant's folder that hold a record or a raw file."""
    return [folder for folder in sorted(home.glob("[!.]*/")) if _may_be_session(folder)]


def _may_be_session(folder: Path) -> bool:
    try:
        return (folder / RECORD_FILE).exists() or any(folder.glob("recording*.xdf"))
    except PermissionError:
        return True


def protocol_in_use(study: Study) -> str | None:
    """Return the protocol of a real session of the study, or None if it has none yet.

    It starts from the last participant and reads as few records as it can, because the console's
    window waits for it.
    """
    for home in reversed(study.participant_folders()):
        entries = map(session_entry, reversed(session_folders(home)))
        entry = next((e for e in entries if e.started_at and not e.void_reason), None)
        if entry and not entry.rehearsal:  # A code never has both real sessions and rehearsals.
            return entry.protocol
    return None


def rehearsed_participants(entries: Iterable[SessionEntry]) -> list[str]:
    return sorted({entry.participant for entry in entries if entry.rehearsal})


def next_session_number(study: Study, participant: str, protocol: str) -> int:
    return 1 + max((e.session for e in list_sessions(study, participant, protocol)), default=0)


def current_state(folder: Path, stored_state: str) -> str:
    """Return a session's true state: "running" with no writer alive means "interrupted"."""
    abandoned = stored_state == "running" and not is_being_written(folder)
    return "interrupted" if abandoned else stored_state


def free_name(folder: Path, mark: str) -> Path:
    """Return the first unused path that adds `mark` and a number to the folder's name."""
    names = (folder.with_name(f"{folder.name}{mark}{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def raw_file(folder: Path, name: str) -> Path:
    """Return the path of a raw file that the record names. Raises LabappError if it is missing."""
    path = folder / Path(name).name
    if not path.is_file():
        raise LabappError(f"The raw file {path} is missing. {restore_advice()}")
    return path


def _misplacement(entry: SessionEntry, participant: str) -> str:
    """Describe how a session is in the wrong folder, or return "" if it is in the right one.

    A copied or moved folder would count twice, or for the wrong person.
    """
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
    """Describe one session folder, even if it is damaged.

    A damaged session must not hide the others, nor free its number for another. So it gets an
    unreadable entry, with the protocol and number from its folder's name.
    """
    protocol, _, number = folder.name.partition(".")[0].partition(" ")[0].rpartition("-")
    home, session = folder.parent.name, int(number) if number.isdecimal() else 0
    entry = SessionEntry(folder, home, protocol, session, "unreadable")
    try:
        record, raw_names = read_outline(folder)
        state = current_state(folder, record.state)
        entry = replace(SessionEntry(**vars(record)), participant=home, state=state)
        if problem := _misplacement(entry, record.participant):
            return replace(entry.with_problem(problem), is_copy=True)
        for name in raw_names:
            raw_file(folder, name)
        return entry
    except LabappError as error:
        return entry.with_problem(str(error))
    except OSError as error:
        return entry.with_problem(os_error_sentence(error))
