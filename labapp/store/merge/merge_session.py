"""Joining two copies of one session."""

from pathlib import Path
from typing import Any

from labapp.errors import LabappError, restore_advice
from labapp.files import copy_verified, is_start_of, sha256_of
from labapp.store import corrections
from labapp.store.checksums import take_checksums
from labapp.store.merge.merge_files import files_below, merge_file, replace_keeping
from labapp.store.merge.report import MergeReport
from labapp.store.record import Part, SessionRecord, write_record
from labapp.store.record_json import RECORD_FILE
from labapp.store.set_aside import keep_beside
from labapp.store.summary import EVENTS_FILE
from labapp.wording import listed

_CORRECTION_FILES = (corrections.CORRECTIONS_FILE, corrections.UNDONE_FILE)
_TEXTS = ("notes", "void_reason")
_BOOKKEEPING: dict[str, Any] = {
    **dict.fromkeys((*_TEXTS, "notes_changed_at", "read_back_at", "timing", "backup"), True),
    **{key: {"__all__": {"checksums", "start_s"}} for key in ("parts", "parts_before_attaching")},
}


def is_one_session(record: SessionRecord, other_record: SessionRecord) -> bool:
    """Whether two records are of the same session, and were not resumed or saved differently."""
    return record.id == other_record.id and all(
        ((a.file, a.started_at) == (b.file, b.started_at) or a.was_unlisted or b.was_unlisted)
        and (not (a.checksums and b.checksums) or a.checksums.sha256 == b.checksums.sha256)
        for a, b in zip(record.every_part, other_record.every_part, strict=False)
    )


def join_session(
    source: Path,
    incoming: SessionRecord,
    target: Path,
    present: SessionRecord | None,
    report: MergeReport,
) -> SessionRecord:
    """Make `target` hold everything that either copy has, and return the joined record.

    `incoming` is the record in `source`. `present` is the record in `target`, if it can be read.
    """
    incoming_files = {part.file for part in incoming.every_part}
    study_first = (incoming, present) if report.is_backup else (present, incoming)
    record = _joined_record([version for version in study_first if version])
    for part in record.every_part:
        with report.noting_problems():
            if part.file in incoming_files:
                _merge_raw_file(source, target, part, record.state != "running", report)
            elif report.is_backup:
                report.conflicts.append(
                    f"{source} was resumed on another computer. Restore the backup to get the rest."
                )
    with report.noting_problems():
        _merge_corrections(source, target, report)
    has_newer_table = present is None or _completeness(incoming) > _completeness(present)
    if (source / EVENTS_FILE).exists() and (has_newer_table or not (target / EVENTS_FILE).exists()):
        copy_verified(source / EVENTS_FILE, target / EVENTS_FILE)
    known = {RECORD_FILE, EVENTS_FILE, *_CORRECTION_FILES, *(p.file for p in record.every_part)}
    for name in files_below(source, on_error=report.note_error):
        if str(name) not in known:
            merge_file(source / name, target / name, report, source_wins=False)
    _keep_other_record(source, incoming, target, present, record, report)
    write_record(target, record)
    return record


def _completeness(record: SessionRecord) -> tuple[int, ...]:
    """Rank a version of a record by how much of the session it describes."""
    parts, is_saved = record.every_part, bool(record.read_back_at)
    listed_count = sum(not part.was_unlisted for part in parts)
    return len(parts), listed_count, is_saved, record.trials_done, record.state != "running"


def _joined_record(versions: list[SessionRecord]) -> SessionRecord:
    """Return the most complete version, with the latest notes and every known checksum.

    Among equals the first wins. That is the study's version, which may have been corrected by hand.
    """
    record = max(versions, key=_completeness).model_copy(deep=True)
    for version in versions:
        record.void_reason = record.void_reason or version.void_reason
        for part, other in zip(record.every_part, version.every_part, strict=False):
            part.checksums = part.checksums or other.checksums
    edited = [version for version in versions if version.notes_changed_at]
    if edited:
        last = max(edited, key=lambda version: version.notes_changed_at or version.started_at)
        record.notes, record.notes_changed_at = last.notes, last.notes_changed_at
    record.participant, record.session = versions[0].participant, versions[0].session
    return record


def _keep_other_record(
    source: Path,
    incoming: SessionRecord,
    target: Path,
    present: SessionRecord | None,
    record: SessionRecord,
    report: MergeReport,
) -> None:
    """Keep each session.json that is damaged, or that says something the joined record does not."""
    path = target / RECORD_FILE
    if present is None and path.exists():
        report.set_aside_damaged(path)
    for folder, version in ((source, incoming), (target, present)):
        if version and (differing := _left_behind(version, record)):
            other = keep_beside(folder / RECORD_FILE, path)
            report.conflicts.append(
                f"Two versions of {path} differ in {listed(differing)}. The other is {other}."
            )


def _left_behind(version: SessionRecord, record: SessionRecord) -> list[str]:
    """Return the keys in which `version` contradicts `record`. Being older does not count."""
    keys = [key for key in _TEXTS if getattr(version, key) not in getattr(record, key)]
    if _completeness(version) == _completeness(record):
        theirs, ours = (compared.model_dump(exclude=_BOOKKEEPING) for compared in (version, record))
        keys += [key for key in ours if theirs[key] != ours[key]]
    return keys


def _merge_raw_file(
    source: Path, target: Path, part: Part, has_ended: bool, report: MergeReport
) -> None:
    """Give `target` a sound copy of a raw file, as judged by the checksum taken at saving."""
    theirs, ours = source / Path(part.file).name, target / Path(part.file).name
    if part.checksums is None:
        _merge_unsaved(theirs, ours)
        part.checksums = take_checksums(ours) if has_ended else None
        return
    is_theirs_sound, is_ours_sound = (
        path.is_file() and sha256_of(path) == part.checksums.sha256 for path in (theirs, ours)
    )
    if theirs.is_file() and not ours.exists():
        copy_verified(theirs, ours)
    elif is_theirs_sound and not is_ours_sound:
        if is_start_of(ours, theirs):
            copy_verified(theirs, ours)
        else:
            kept = replace_keeping(theirs, ours)
            report.conflicts.append(f"{ours} was damaged. It was replaced, and is kept as {kept}.")
    elif theirs.is_file() and not is_theirs_sound and not is_start_of(theirs, ours):
        keep_beside(theirs, ours)
    if not (is_theirs_sound or is_ours_sound):
        fault = "differs from its checksum, so it is damaged" if theirs.exists() else "is missing"
        raise LabappError(f"The raw file {theirs} {fault}, and {target} has no sound copy of it.")
    if not is_theirs_sound and report.is_backup:
        raise LabappError(f"The raw file {theirs} is damaged or missing. {restore_advice()}")


def _merge_unsaved(theirs: Path, ours: Path) -> None:
    """Merge a raw file that has no checksum. The longer copy wins if it begins with the shorter."""
    if not ours.exists() or (theirs.exists() and is_start_of(ours, theirs)):
        copy_verified(theirs, ours)
    elif theirs.exists() and not is_start_of(theirs, ours):
        raise LabappError(
            f"The raw file {theirs} differs from {ours}, so one of them is damaged. "
            f"Both are kept, the first as {keep_beside(theirs, ours)}."
        )


def _merge_corrections(source: Path, target: Path, report: MergeReport) -> None:
    try:
        theirs = corrections.read_corrections(source)
    except LabappError:
        # Without the damaged file, the copy would look like a session that needed no correction.
        for name in _CORRECTION_FILES:
            if (source / name).exists() and not (target / name).exists():
                copy_verified(source / name, target / name)
        raise
    for path in (target / name for name in _CORRECTION_FILES):
        try:
            corrections.read_list(path)
        except FileNotFoundError:
            continue
        except LabappError:
            report.set_aside_damaged(path)
    ours = corrections.read_corrections(target)
    history = corrections.joined_corrections([target, source])
    joined, undone = history.in_force, history.undone
    if set(joined) - set(ours) and set(joined) - set(theirs):
        report.conflicts.append(
            f"{source} and {target} had each been corrected. The second now has the corrections "
            "of both, in the order in which they were made."
        )
    if undone:
        corrections.write_list(target / corrections.UNDONE_FILE, undone)
    if joined or undone or (source / corrections.CORRECTIONS_FILE).exists():
        corrections.write_list(target / corrections.CORRECTIONS_FILE, joined)
