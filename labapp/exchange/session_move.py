"""Giving a session that labapp stored to another participant, with all that it holds.

The raw files are copied byte for byte, except for the session's id in their headers. The copy needs
an id of its own, or a backup would take it for the voided original.
"""

import os
import shutil
import uuid
from pathlib import Path

from labapp.errors import LabappError, restore_advice
from labapp.exchange.options import ImportOptions
from labapp.exchange.repeats import AlreadyImported, KnownSession
from labapp.files import sha256_of
from labapp.store.admission import check_admission
from labapp.store.corrections import CORRECTIONS_FILE, read_corrections, write_list
from labapp.store.finished_session import new_session_draft
from labapp.store.identity import RAW_NAME
from labapp.store.listing import list_sessions, next_session_number, raw_file
from labapp.store.record import SessionRecord, read_record, write_record
from labapp.store.record_json import FORMAT_VERSION, RECORD_FILE
from labapp.store.record_parts import BackupRecord
from labapp.store.session import Session, load_session
from labapp.store.summary import write_summary
from labapp.study.folder import Study
from labapp.study.protocol import protocol_name

_HEADER_BYTES = 4096


def is_whole_session(path: Path, options: ImportOptions) -> bool:
    """Whether `path` is a raw file in its session's folder, and is to be taken as it is."""
    is_in_session = RAW_NAME.fullmatch(path.name) and path.with_name(RECORD_FILE).is_file()
    return bool(is_in_session and path.is_file() and not (options.events or options.choices()))


def moved_record(study: Study, original: Session, code: str, number: int | None) -> SessionRecord:
    """Return the record that a session would have as `code`'s, or refuse to move it."""
    old = original.record
    if original.state == "running":
        raise LabappError(f"{original.folder} is still running. Import it once it has ended.")
    for entry in list_sessions(study, protocol=old.protocol_name):
        if not entry.problem and entry.started_at == old.started_at:
            other = read_record(entry.folder)
            if (other.plan, other.provenance) == (old.plan, old.provenance):
                place = entry.participant, entry.protocol, entry.session, entry.folder
                raise AlreadyImported(KnownSession(*place, other.provenance), can_replace=False)
    name = protocol_name(study, old.protocol_name)
    changes = {
        "format_version": FORMAT_VERSION,
        "id": uuid.uuid4().hex,
        "participant": code,
        "protocol_name": name,
        "session": next_session_number(study, code, name) if number is None else number,
        "void_reason": "",
        "backup": BackupRecord(),
        "warnings": [
            *old.warnings,
            f"It was moved from session {old.session} of {old.participant}.",
        ],
    }
    record = old.model_copy(update=changes, deep=True)
    check_admission(study, record)
    return record


def store_moved(study: Study, original: Session, record: SessionRecord) -> None:
    """Store a copy of `original` under its `moved_record`, whole or not at all."""
    with new_session_draft(study, record) as (draft, _):
        for part in record.every_part:
            source = raw_file(original.folder, part.file)
            copy = shutil.copyfile(source, draft / source.name)
            # New checksums must not vouch for a file that was damaged before.
            if part.checksums and sha256_of(copy) != part.checksums.sha256:
                raise LabappError(f"{source} has changed since it was saved. {restore_advice()}")
            with copy.open("r+b") as file:
                header = file.read(_HEADER_BYTES)
                file.seek(0)
                file.write(header.replace(original.record.id.encode(), record.id.encode(), 1))
                file.flush()
                os.fsync(file.fileno())
            part.checksums = None
        if corrections := read_corrections(original.folder):
            write_list(draft / CORRECTIONS_FILE, corrections)
        write_record(draft, record)
        write_summary(load_session(draft))
