"""`labapp backup` and `labapp restore`."""

import shutil
from pathlib import Path

from labapp.errors import LabappError
from labapp.progress import Progress, silent
from labapp.store.listing import list_sessions
from labapp.store.merge.merge_study import merge_study
from labapp.store.merge.places import is_copy_of
from labapp.store.merge.report import MergeReport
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
        raise LabappError("No backup folder is set. Name one in rig.toml.")
    rescued = bring_back_rescued(study)
    report = back_up(study, backup, progress=progress)
    report.conflicts[:0] = rescued
    return report


def back_up_session(study: Study, folder: Path) -> None:
    """If the rig has a backup folder. The session's record says how it went."""
    if backup := load_rig(study.rig_file).backup:
        back_up(study, backup, [folder])


def restore_study(backup: Path, folder: Path, progress: Progress = silent) -> MergeReport:
    """Make `folder` a study with all that the backup has, or merge that into the study there."""
    source, root = Study(backup.resolve()), folder.resolve()
    if not source.exists:
        inside = [path for path in sorted(backup.glob("[!.]*/")) if Study(path).exists]
        found = f": {some_of(inside)}" if inside else ""
        raise LabappError(f"{backup} is no study. Choose the study's folder in the backup{found}.")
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
    """Those with sessions in `target` whose code a study that is no copy of it has too."""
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
    """Take in what a run saved elsewhere while this study's folder was gone. Says what it did."""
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
