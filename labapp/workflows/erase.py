"""Erasing a withdrawn participant's data, wherever labapp has put any."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence
from labapp.link.children import participant_of_log
from labapp.link.run_folder import active_run_folder, claim_folder, run_folders_left_by
from labapp.report.page_parts import report_files
from labapp.store.erasure import belongs_to, erase_from, remove
from labapp.store.locks import writing
from labapp.store.merge.merge_files import files_below
from labapp.store.merge.places import StoredSession, is_copy_of, stored_sessions
from labapp.store.record import SessionRecord
from labapp.store.record_json import RECORD_FILE
from labapp.store.rescue import rescue_study
from labapp.store.study_copy import backup_of, backup_problem
from labapp.study.folder import Study
from labapp.study.participants import Participant
from labapp.study.rig import load_rig
from labapp.wording import some_of
from labapp.workflows.study_setup import known_participant

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".html", ".log", ".md")
_MOST_FILES_NAMED = 20


def erase_participant(study: Study, code: str) -> list[str]:
    """Delete a withdrawn participant's data for good. Returns a sentence for each place missed.

    The code and the dates stay, so that the code is never given to someone else, and so that no
    older copy of the study brings the data back.
    """
    participant = known_participant(study, code)
    code = participant.code
    if participant.withdrawn_on is None:
        raise LabappError(f"Record {code}'s withdrawal before erasing their data.")
    if active_run_folder(study, code):
        raise LabappError(f"A session of {code} is still running. Let it stop first.")
    erased_on = participant.erased_on or date.today()
    erased = Participant(code=code, withdrawn_on=participant.withdrawn_on, erased_on=erased_on)
    records = _records_of(study, code)
    backups, unreached = _backups(study, code, records)
    with writing(study.participant_folder(code)):
        erase_from(study, erased)
    for run_folder in run_folders_left_by(study, code):
        run_folder.end()
    remove(rescue_study(study.id).participant_folder(code))
    for copy in (study, *backups):
        try:
            erase_from(copy, erased)
            _erase_derived(copy, code)
            unreached += [*_files_to_look_at(copy, code), *_moved_from(copy, records)]
        except OSError as error:
            unreached.append(f"Not erased in {copy.root}: {os_error_sentence(error)}")
    if originals := {record.provenance.file for record in records if record.provenance.file}:
        named = some_of(sorted(originals), _MOST_FILES_NAMED)
        unreached.append(f"The imported files were left alone: {named}.")
    return [
        *unreached,
        "Exports outside the study are out of reach, and so are its copies on other computers. "
        f"Erase {code} there too.",
    ]


def _moved_from(study: Study, records: list[SessionRecord]) -> Iterator[str]:
    """Name the voided originals of sessions that were run under a wrong code and then moved."""
    starts = {record.started_at for record in records if record.origin == "recorded"}
    for session in stored_sessions(study):
        if session.record and session.record.void_reason and session.record.started_at in starts:
            yield f"Delete {session.folder} yourself: it is their session under a wrong code."


def _sessions_of(study: Study, code: str) -> list[StoredSession]:
    return [session for session in stored_sessions(study) if belongs_to(session.folder, code)]


def _records_of(study: Study, code: str) -> list[SessionRecord]:
    """Return a participant's session records, or refuse if a session may be someone else's.

    That happens when a code was corrected in the record or the folder's name, but not in both.
    """
    others = {known.lower() for known in study.participant_codes()} - {code.lower()}
    sessions = [(s.folder, s.record) for s in _sessions_of(study, code) if s.record]
    certain = {
        record.id
        for folder, record in sessions
        if record.participant.lower() == code.lower() and folder.parent.name.lower() not in others
    }
    for folder, record in sessions:
        if record.id not in certain:
            raise LabappError(
                f"Nothing was erased: {folder} says that it is {record.participant}'s session. "
                f"Move it to the right person, or correct the participant in its {RECORD_FILE}."
            )
    return [record for _, record in sessions]


def _backups(
    study: Study, code: str, records: list[SessionRecord]
) -> tuple[list[Study], list[str]]:
    """Return the backups to erase from, and a sentence for each that cannot be reached or trusted.

    Those are the study's own backup, and any other that holds one of these very sessions. A name, a
    path or an id is no proof, because a study that began as a copy of another has other people
    under the same codes.
    """
    unreached = []
    noted = (Path(record.backup.folder) for record in records if record.backup.folder)
    roots, own_backup = {folder.parent.parent.parent for folder in noted}, None
    try:
        backup = load_rig(study.rig_file).backup
        if backup and (problem := backup_problem(study, backup)):
            unreached.append(f"{problem} The next backup to it will erase the data there.")
        elif backup:
            own_backup = backup_of(study, backup)
            for copy in map(Study, own_backup.root.parent.glob("[!.]*/")):
                is_namesake = copy == own_backup or copy.root.name == study.root.name
                with suppress(OSError):  # A drive has folders that only the system may open.
                    if copy.exists and (is_namesake or is_copy_of(study, copy)):
                        roots.add(copy.root)
    except LabappError as error:
        unreached.append(f"The backup folder is not known. {error}")
    backups, ids = [], {record.id for record in records}
    for copy in map(Study, sorted(roots - {study.root})):
        sessions = _sessions_of(copy, code)
        records_there = (session.record for session in sessions if session.record)
        if not copy.exists:
            unreached.append(f"The backup in {copy.root} cannot be reached, and may hold the data.")
        elif copy == own_backup or any(record.id in ids for record in records_there):
            backups.append(copy)
        elif sessions:
            unreached.append(
                f"{copy.root} has other sessions of a {code}, who may be another person. If it is "
                "the same, erase them with that folder as the study."
            )
    return backups, unreached


def _erase_derived(study: Study, code: str) -> None:
    """Delete the cache, and the logs and reports that concern the participant.

    A lab's own files beside a report stay, and so do the logs of other people's runs.
    """
    remove(study.cache)
    remove(claim_folder(study, code))
    for name in list(files_below(study.logs)):
        owner = participant_of_log(name)
        if owner.lower() == code.lower() if owner else _mentions(study.logs, name, code):
            remove(study.logs / name)
    for folder in list(study.reports.glob("**/")):
        written = report_files(folder)
        files = [folder / name for name in files_below(folder) if name.as_posix() in written]
        if any(_mentions(study.reports, path.relative_to(study.reports), code) for path in files):
            for path in files if len(files) < len(list(files_below(folder))) else [folder]:
                remove(path)


def _files_to_look_at(study: Study, code: str) -> Iterator[str]:
    """Yield a sentence about the lab's own files that mention the code. They are not deleted."""
    skipped = {study.protocols, study.manifests, study.logs, study.id_file, study.rig_file}
    skipped |= {study.sessions / known for known in study.participant_codes()}
    names = files_below(study.root, skipped.__contains__)
    if paths := [study.root / name for name in names if _mentions(study.root, name, code)]:
        named = some_of(paths, _MOST_FILES_NAMED)
        yield f"These files name {code}, and may hold their data: {named}."


def _mentions(folder: Path, name: Path, code: str) -> bool:
    """Whether the code occurs as a word in a file's relative path, or in its text."""
    word = re.compile(rf"(?<![A-Za-z0-9.]){re.escape(code)}(?![A-Za-z0-9])", re.IGNORECASE)
    if word.search(str(name)):
        return True
    with suppress(OSError):
        if name.suffix.lower() in _TEXT_SUFFIXES:
            with (folder / name).open(encoding="utf-8", errors="replace") as file:
                return any(map(word.search, file))
    return False
