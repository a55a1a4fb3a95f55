"""Backing a study up, with every copy verified by checksum."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from labapp.controls import command, in_the_rig
from labapp.errors import LabappError
from labapp.progress import Progress, silent
from labapp.store.after_recording import update_record
from labapp.store.locks import writing
from labapp.store.merge.merge_study import merge_study
from labapp.store.merge.places import has_sessions, is_copy_of
from labapp.store.merge.report import MergeReport
from labapp.store.record import now, read_record, write_record
from labapp.store.record_parts import BackupRecord
from labapp.study.folder import Study, depth_problem


def backup_problem(study: Study, backup: Path) -> str:
    """Say why the rig's `backup` folder cannot be used, or return "". Nothing is written."""
    root, study_root = (study.root / backup).resolve(), study.root.resolve()
    if PureWindowsPath(backup).drive and not backup.is_absolute():
        return f"The backup folder {backup} is not on this computer. Correct it {in_the_rig()}."
    if root.is_relative_to(study_root) or study_root.is_relative_to(root / study_root.name):
        return f"A backup in {root} would fall inside the study. Choose another {in_the_rig()}."
    # Creating missing parents would put the copy on this disk if the backup drive is not mounted.
    if not (root.is_dir() or (root.parent.is_dir() and not root.exists())):
        return (
            f"The backup folder {root} cannot be reached. Connect its drive, or choose "
            f"another {in_the_rig()}."
        )
    return depth_problem(root / study.root.name)


def backup_of(study: Study, backup: Path) -> Study:
    """Return the study's copy in the backup folder.

    The copy has the study's name, followed by the start of its id if another study has that name.
    """
    named = Study((study.root / backup).resolve() / study.root.name)
    # A backup that was made in format 1 has no id, and may still be another study's.
    if is_copy_of(study, named) or not (named.id or has_sessions(named)):
        return named
    return Study(named.root.with_name(f"{named.root.name}-{study.id[:6]}"))


def back_up(
    study: Study, backup: Path, only: Collection[Path] | None = None, progress: Progress = silent
) -> MergeReport:
    """Bring the backup up to date, and note the result in each session's record.

    If `only` names session folders, the other sessions are skipped.
    """
    report = MergeReport(study.root / backup)
    with report.noting_problems():
        if obstacle := backup_problem(study, backup):
            raise LabappError(obstacle)
        with suppress(OSError):  # A read-only study can be backed up too.
            study.ensure_id()
        report = merge_study(study, backup_of(study, backup), True, only, progress)
    problem = f"{report.problems[0]} Then use {command('backup')}." if report.problems else ""
    for folder, copy in report.verified.items():
        with suppress(OSError, LabappError):
            _note_copy(folder, copy, problem if only else "")
    for folder in set(only or ()) - set(report.verified):
        with suppress(OSError, LabappError):
            update_record(folder, backup=read_record(folder).backup.changed(problem=problem))
    return report


def _note_copy(folder: Path, copy: Path, problem: str) -> None:
    """Note a verified backup in both records. A session of format 1 gets its checksums here."""
    checksums = {p.file: p.checksums for p in read_record(copy).every_part if p.checksums}
    sha256 = {name: sums.sha256 for name, sums in checksums.items()}
    note = BackupRecord(folder=str(copy), verified_at=now(), sha256=sha256)
    update_record(copy, backup=note)
    with writing(folder):
        record = read_record(folder)
        for part in record.every_part:
            part.checksums = part.checksums or checksums.get(part.file)
        record.backup = note.changed(problem=problem) if problem else note
        write_record(folder, record)
