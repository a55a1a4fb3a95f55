"""Changing a session after it has ended. The raw files are never touched."""

from contextlib import suppress
from pathlib import Path

from labapp.errors import LabappError
from labapp.store.listing import VOID_MARK, free_name
from labapp.store.locks import writing
from labapp.store.record import now, read_record, write_record
from labapp.store.session import Session, load_session
from labapp.store.summary import write_summary


def settle_session(folder: Path) -> Session:
    """Read an interrupted session back, and complete its events.tsv and timing summary.

    A session that was killed after its last trial becomes complete.
    """
    with writing(folder.parent):
        session = load_session(folder)
        if session.record.state == "running":
            has_all_trials = 0 < len(session.record.plan.trials) == len(session.trials)
            session.record.state = "complete" if has_all_trials else "interrupted"
            write_summary(session)
    return session


def void_session(folder: Path, reason: str) -> Path:
    """Set a session aside, so that its number is free again. Returns the folder's new path."""
    if not reason.strip():
        raise LabappError("Give the reason for voiding the session. It is stored with the data.")
    with suppress(LabappError):  # A session whose raw files are lost can be voided too.
        settle_session(folder)
    with writing(folder.parent):
        record = read_record(folder)
        write_record(folder, record.model_copy(update={"void_reason": reason.strip()}))
        try:
            return folder.rename(free_name(folder, VOID_MARK))
        except OSError as error:  # Windows renames no folder that has an open file in it.
            write_record(folder, record)
            raise LabappError(
                f"{folder} was not voided, because it cannot be renamed ({error.strerror}). "
                "Close its files in other programs, and try again."
            ) from error


def update_record(folder: Path, **fields: object) -> None:
    """Change notes, or other fields of session.json that do not describe the raw data."""
    if "notes" in fields:  # so that two copies of the study can tell which notes are newer
        fields["notes_changed_at"] = now()
    with writing(folder):
        write_record(folder, read_record(folder).model_copy(update=fields))
