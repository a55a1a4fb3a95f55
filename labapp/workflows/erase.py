"""Erasing a withdrawn participant's data, wherever labapp has put any."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence
from labapp.link.children import participant_of_log
from labapp.link.run_folder import active_run_folder, run_folders_left_by
from labapp.report.page_parts import report_files
from labapp.store.erasure import belongs_to, erase_from, remove
from labapp.store.listing import RECORD_FILE
from labapp.store.locks import writing
from labapp.store.merge.merge_files import files_below
from labapp.store.merge.places import StoredSession, is_copy_of, stored_sessions
from labapp.store.record import SessionRecord
from labapp.store.rescue import rescue_study
from labapp.store.study_copy import backup_of, backup_problem
from labapp.study.folder import Study
from labapp.study.participants import Participant
from labapp.study.rig import load_rig
from labapp.wording import some_of
from labapp.workflows.study_setup import known_participant

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".html", ".log", ".md")


def erase_participant(study: Study, code: str) -> list[str]:
    """Delete a withdrawn participant's data for good. Gives a sentence for each place not reached.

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
    unreached: list[str] = []
    backups = _backups(study, code, records, unreached)
    with writing(study.participant_folder(code)):
        erase_from(study, erased)
    for run_folder in run_folders_left_by(study, code):
        run_folder.end()
    remove(rescue_study(study.id).participant_folder(code))
    for copy in (study, *backups):
        try:
            erase_from(copy, erased)
            _erase_derived(copy, code)
            unreached += _files_to_look_at(copy, code)
        except OSError as error:
            unreached.append(f"Not erased in {copy.root}: {os_error_sentence(error)}")
    if originals := {record.provenance.file for record in records if record.provenance.file}:
        unreached.append(f"The imported files were left alone: {some_of(sorted(originals), 20)}.")
    return [
        *unreached,
        "Exports outside the study are out of reach, and so are its copies on other computers. "
        f"Erase {code} there too.",
    ]


def _sessions_of(study: Study, code: str) -> list[StoredSession]:
    return [session for session in stored_sessions(study) if belongs_to(session.folder, code)]


def _records_of(study: Study, code: str) -> list[SessionRecord]:
    """Refuses a session that may be someone else's, as when a code is half corrected."""
    codes = {known.lower() for known in study.participant_codes()}
    found = [(s.folder, s.record) for s in _sessions_of(study, code) if s.record]
    certain = {
        record.id
        for folder, record in found
        for home in [folder.parent.name.lower()]
        if record.participant.lower() == code.lower()
        and (home == code.lower() or home not in codes)
    }
    for folder, record in found:
        if record.id not in certain:
            raise LabappError(
                f"Nothing was erased: {folder} says that it is {record.participant}'s session. "
                f"Move it to the right person, or correct the participant in its {RECORD_FILE}."
            )
    return [record for _, record in found]


def _backups(
    study: Study, code: str, records: list[SessionRecord], unreached: list[str]
) -> list[Study]:
    """The study's own, and any other that holds one of these very sessions.

    A name, a path or an id is no proof: a study that began as a copy of another has other people
    under the same codes.
    """
    noted = (Path(record.backup.folder) for record in records if record.backup.folder)
    roots, own = {folder.parent.parent.parent for folder in noted}, None
    try:
        backup = load_rig(study.rig_file).backup
        if backup and (problem := backup_problem(study, backup)):
            unreached.append(f"{problem} The next backup to it will erase the data there.")
        elif backup:
            own = backup_of(study, backup)
            for other in map(Study, own.root.parent.glob("[!.]*/")):
                is_namesake = other == own or other.root.name == study.root.name
                with suppress(OSError):  # A drive has folders that only the system may open.
                    if other.exists and (is_namesake or is_copy_of(study, other)):
                        roots.add(other.root)
    except LabappError as error:
        unreached.append(f"The backup folder is not known. {error}")
    backups, ids = [], {record.id for record in records}
    for other in map(Study, sorted(roots - {study.root})):
        theirs = _sessions_of(other, code)
        if not other.exists:
            unreached.append(
                f"The backup in {other.root} cannot be reached, and may hold the data."
            )
        elif other == own or any(each.record and each.record.id in ids for each in theirs):
            backups.append(other)
        elif theirs:
            unreached.append(
                f"{other.root} has other sessions of a {code}, who may be another person. If it is "
                "the same, erase them with that folder as the study."
            )
    return backups


def _erase_derived(study: Study, code: str) -> None:
    """A lab's own files beside a report stay, and so do the logs of other people's runs."""
    remove(study.cache)
    remove(study.logs / "running" / code.upper())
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
    own = {study.protocols, study.manifests, study.logs, study.id_file, study.rig_file}
    own |= {study.sessions / known for known in study.participant_codes()}
    names = files_below(study.root, own.__contains__)
    if found := [study.root / name for name in names if _mentions(study.root, name, code)]:
        yield f"These files name {code}, and may hold their data: {some_of(found, 20)}."


def _mentions(folder: Path, name: Path, code: str) -> bool:
    word = re.compile(rf"(?<![A-Za-z0-9.]){re.escape(code)}(?![A-Za-z0-9])", re.IGNORECASE)
    if word.search(str(name)):
        return True
    with suppress(OSError):
        if name.suffix.lower() in _TEXT_SUFFIXES:
            with (folder / name).open(encoding="utf-8", errors="replace") as file:
                return any(map(word.search, file))
    return False
