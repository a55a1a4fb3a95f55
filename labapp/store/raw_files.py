"""Reading a session's raw files, and verifying that each is unchanged and from that session."""

from datetime import datetime
from pathlib import Path

from labapp.errors import LabappError, restore_advice
from labapp.files import sha256_of
from labapp.formats.xdf.header import read_file_header
from labapp.formats.xdf.xdf_reader import XdfFile, read_xdf
from labapp.store.checksums import changed_spans
from labapp.store.events import Event
from labapp.store.listing import raw_file
from labapp.store.record import Part, SessionRecord
from labapp.store.record_json import RECORD_FILE
from labapp.store.timeline import events_of_part


def read_part(folder: Path, record: SessionRecord, part: Part) -> XdfFile:
    """Verify and index one raw file. Its samples stay on disk until they are asked for.

    Blocks that differ from their checksums are left out, and count as lost bytes.
    """
    path, saved = raw_file(folder, part.file), part.checksums
    header = read_file_header(path)
    if "session_id" in header and not _header_matches(header, record, part):
        raise _foreign_file_error(path)
    can_locate = saved is not None and saved.size_bytes is not None
    file = read_xdf(path, changed_spans(path, saved) if saved and can_locate else ())
    if "session_id" not in header and not _follows_plan(file, record):
        raise _foreign_file_error(path)
    is_cut = not file.has_footers
    if saved and not can_locate and not is_cut and sha256_of(path) != saved.sha256:
        raise LabappError(f"{path} has changed since it was backed up. {restore_advice()}")
    return file


def stored_events(folder: Path, record: SessionRecord) -> list[Event]:
    """Return a session's events, each on the clock that recorded it. No sample is loaded."""
    files = (read_part(folder, record, part) for part in record.parts)
    return [event for file in files for event in events_of_part(file)]


def _header_matches(header: dict[str, str], record: SessionRecord, part: Part) -> bool:
    """Whether a raw file's header names this session and this part's start.

    The start matters because two copies of a study can each resume the same session.
    """
    try:
        started_at = datetime.fromisoformat(header.get("started_at", ""))
    except ValueError:
        return False
    return (header["session_id"], started_at) == (record.id, part.started_at)


def _follows_plan(file: XdfFile, record: SessionRecord) -> bool:
    """Whether a raw file's onsets match the plan. This identifies a file of format 1.

    Trigger codes are drawn at random for each session, so another session's would differ.
    """
    planned = {trial.trial: trial for trial in record.plan.trials}
    for event in events_of_part(file) if planned else ():
        key = "code" if "code" in event else "stimulus"  # A simulated session stores no codes.
        is_onset = event["event"] == "onset" and key in event
        if is_onset and event[key] != getattr(planned.get(event["trial"]), key, None):
            return False
    return True


def _foreign_file_error(path: Path) -> LabappError:
    return LabappError(
        f"{path} is not the recording that the {RECORD_FILE} beside it describes. The two may "
        f"come from different computers. {restore_advice()}"
    )
