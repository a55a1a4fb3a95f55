"""Reading session.json as plain JSON, for code that must start quickly.

Only this module knows the file's keys without the `SessionRecord` model, whose pydantic import
would slow every listing.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from labapp.errors import LabappError, restore_advice
from labapp.formats.xdf.header import read_file_header
from labapp.store.identity import unlisted_raw_files

FORMAT_VERSION = 2
RECORD_FILE = "session.json"
_ID_DIGITS = 32
_DAMAGE = (AttributeError, ValueError, KeyError, TypeError, RecursionError)


@dataclass(frozen=True)
class RecordOutline:
    """The fields of session.json that a listing needs. `protocol` is the protocol's name."""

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


def read_record_json(folder: Path) -> dict[str, Any]:
    """Read session.json, with format 1's missing fields and any unlisted raw files added."""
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
            _adopt_later_parts(folder, record)
    except _DAMAGE:
        raise _damage_error(folder) from None
    if is_newer:
        raise LabappError(f"{folder} was written by a newer labapp. Update labapp to open it.")
    return record


def read_outline(folder: Path) -> tuple[RecordOutline, list[str]]:
    """Return a session's outline, and the names of its raw files."""
    record = read_record_json(folder)
    try:
        outline = RecordOutline(
            folder,
            _text(record["participant"]),
            _text(record["protocol_name"]),
            int(record["session"]),
            record["state"],
            int(record["trials_done"]),
            len(record["plan"]["trials"]) or record["trials_done"],
            record["rehearsal"],
            record["source"],
            datetime.fromisoformat(record["started_at"]),
            record["void_reason"],
            record["plan"].get("set_shift"),
        )
        return outline, [_text(part["file"]) for part in record["parts"]]
    except _DAMAGE:
        raise _damage_error(folder) from None


def read_session_id(folder: Path) -> str:
    return read_record_json(folder)["id"]


def named_participant(folder: Path) -> str | None:
    """Return the code in session.json, even if other fields are damaged or of a newer format."""
    with suppress(OSError, *_DAMAGE):
        return _text(json.loads((folder / RECORD_FILE).read_bytes())["participant"])
    return None


def record_without_backup(folder: Path) -> str:
    """Return the record as text for a cache key, which a new backup must not change."""
    return repr(read_record_json(folder) | {"backup": None})


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _damage_error(folder: Path) -> LabappError:
    return LabappError(f"{folder / RECORD_FILE} is damaged. {restore_advice()}")


def _complete_format_1(record: dict[str, Any]) -> None:
    """Add the id and the checksums that a record of format 1 lacks.

    The id is made from the start time, which is exact to the microsecond. The checksums are those
    that the session's backup took, if it has one.
    """
    if "id" in record:
        return
    record["id"] = hashlib.sha256(record["started_at"].encode()).hexdigest()[:_ID_DIGITS]
    sha256_by_file = record["backup"].get("sha256", {})
    for part in (*record["parts_before_attaching"], *record["parts"]):
        if part["file"] in sha256_by_file:
            part["checksums"] = {"sha256": sha256_by_file[part["file"]]}


def _adopt_later_parts(folder: Path, record: dict[str, Any]) -> None:
    """Add the session's own raw files that the record does not list.

    A sync program can replace session.json with a copy from before the session was resumed.
    """
    parts = (*record.get("parts_before_attaching", ()), *record["parts"])
    for path in unlisted_raw_files(folder, {part["file"] for part in parts}):
        header = read_file_header(path)
        if "session_id" in header:
            is_ours = header["session_id"] == record["id"] and header.get("origin") == "recorded"
        else:  # Format 1 names no session. Loading compares the file's trials with the plan.
            sources = (record["rig"].get("setup") or {}).get("sources", ())
            may_be_attached = any(source["kind"] == "external" for source in sources)
            is_ours = record["format_version"] == 1 and not may_be_attached
        if is_ours:
            last = record["parts"][-1] if record["parts"] else record
            part = {
                "started_at": header.get("started_at", last["started_at"]),
                "delay_s": float(header.get("delay_s", last.get("delay_s", 0))),
            }
            record["parts"].append({"file": path.name, "was_unlisted": True} | part)
            record |= {"state": "running", "read_back_at": None}
