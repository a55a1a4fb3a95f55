"""Backing a study up and restoring it: `labapp backup`, `labapp restore` and automatic backups."""

import shutil
from pathlib import Path

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.progress import Progress, silent
from labapp.store.after_recording import settle_session, void_session
from labapp.store.listing import list_sessions
from labapp.store.merge.merge_study import merge_study
from labapp.store.merge.places import is_copy_of
from labapp.store.merge.report import MergeReport
from labapp.store.record import read_record
from labapp.store.rescue import rescue_study
from labapp.store.study_copy import back_up
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.study.rig import load_rig
from labapp.wording import some_of
from labapp.workflows.study_setup import init_study


def back_up_study(study: Study, progress: Progress = silent) -> MergeReport:
    """Copy the whole study to the rig's backup folder, and verify every copy."""
    backup = load_rig(study.rig_file).backup
    if backup is None:
        raise LabappError(f"No backup folder is set. Name one {in_the_rig()}.")
    rescued = bring_back_rescued(study)
    report = back_up(study, backup, progress=progress)
    report.conflicts[:0] = rescued
    return report


def back_up_session(study: Study, folder: Path) -> None:
    """Back one session up, if the rig has a backup folder. The result goes into its record."""
    if backup := load_rig(study.rig_file).backup:
        back_up(study, backup, [folder])


def settle_and_back_up(study: Study, folder: Path) -> None:
    """Write the summary and make the backup that a session's killed recorder could not."""
    if read_record(folder).read_back_at is None:
        settle_session(folder)
        back_up_session(study, folder)


def void_and_back_up(study: Study, folder: Path, reason: str) -> Path:
    """Void a session, in the backup too. Returns the folder's new path."""
    voided = void_session(folder, reason)
    back_up_session(study, voided)
    return voided


def restore_study(backup: Path, folder: Path, progress: Progress = silent) -> MergeReport:
    """Restore a backup into a new `folder`, or merge it into the study that is there."""
    source, root = Study(backup.resolve()), folder.resolve()
    if not source.exists:
        inside = [path for path in sorted(backup.glob("[!.]*/")) if Study(path).exists]
        choices = f": {some_of(inside)}" if inside else ""
        raise LabappError(
            f"{backup} is not a study. Choose the study's folder in the backup{choices}."
        )
    if root.is_relative_to(source.root) or source.root.is_relative_to(root / "sessions"):
        raise LabappError(f"{folder} and {backup} overlap. Restore into another folder.")
    if root.is_file():
        raise LabappError(f"{folder} is a file. Name a new folder, or a study.")
    target = Study.open(root) if root.exists() and any(root.iterdir()) else Study(root)
    is_new = not target.participant_folders()
    namesakes = _namesakes(source, target)
    report = merge_study(source, target, is_backup=False, progress=progress)
    if namesakes:
        report.conflicts.append(
            f"{source.root} was made apart from this study. These codes are in both, and now mean "
            f"one person each, with the exclusions and withdrawals of both: {some_of(namesakes)}."
        )
    if is_new and source.id:  # It is a copy of that study now, and shares its backup.
        shutil.copyfile(source.id_file, target.id_file)
    init_study(target.root)
    return report


def _namesakes(source: Study, target: Study) -> list[str]:
    """Return the codes that have sessions in `target` and that an unrelated `source` also uses.

    Raises LabappError if `source` has erased any of them, because the merge would spread the
    erasure.
    """
    theirs = {code.lower() for code in source.participant_codes()}
    codes = [c for c in target.participant_codes() if c.lower() in theirs]
    codes = [] if is_copy_of(source, target) else [c for c in codes if list_sessions(target, c)]
    if erased := [code for code in codes if load_participant(source, code).erased_on]:
        raise LabappError(
            f"{source.root} seems to be another study. It has erased its {some_of(erased)}, and "
            f"merging it would erase those of {target.root} for good. Check the folder. If they "
            "are the same people, erase them here first."
        )
    return codes


def bring_back_rescued(study: Study) -> list[str]:
    """Move in the sessions that were saved elsewhere while the study's folder was missing.

    Returns a sentence for each session, conflict and problem.
    """
    rescued = rescue_study(study.id)
    entries = list_sessions(rescued, voided=True) if study.id else []
    if not entries or any(entry.state == "running" for entry in entries):
        return []
    report = merge_study(rescued, study, is_backup=False)
    for folder in report.verified:
        shutil.rmtree(folder)
    if not list_sessions(rescued, voided=True):
        shutil.rmtree(rescued.root)
    brought = [f"{copy} was brought back from {rescued.root}." for copy in report.verified.values()]
    return [*brought, *report.conflicts, *report.problems]
