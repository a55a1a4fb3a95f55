"""Making sure, before a session, that every stimulus can be shown and is the right one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from labapp.controls import command
from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.progress import Progress, silent
from labapp.study.folder import Study
from labapp.study.plan import Plan
from labapp.study.protocol import Protocol
from labapp.study.protocol.rules import TAKEN_NAMES
from labapp.study.stimuli.manifest import NEUTRAL, PRACTICE, Stimulus, read_manifest
from labapp.study.stimuli.media import checked_duration_s
from labapp.study.stimuli.stand_ins import stand_in_manifest
from labapp.wording import some_of

_PROBLEMS_NAMED = 5


def manifest_for_run(study: Study, protocol: Protocol, rehearsal: bool) -> list[Stimulus]:
    """Load and check the protocol's manifest. A rehearsal that has none gets stand-ins."""
    if protocol.manifest is None:
        return []
    path = study.manifest_file(protocol.manifest)
    if path.exists():
        manifest = read_manifest(path, protocol.every_condition)
        check_fits_protocol(manifest, protocol, path)
        return [_with_length(item, protocol) for item in manifest]
    if rehearsal:
        return stand_in_manifest(protocol)
    raise LabappError(
        f"A real session cannot use stand-ins, and there is no manifest {path}. "
        f"Set up the stimuli with {command('stimuli')}."
    )


def check_fits_protocol(manifest: list[Stimulus], protocol: Protocol, path: Path) -> None:
    """Refuse a row that no trial could show, and a column whose name is taken."""
    unconditional = {PRACTICE, NEUTRAL} if protocol.has_neutral_clips else {PRACTICE}
    known = protocol.every_condition
    for item in manifest:
        if item.set not in unconditional and (item.condition not in known or item.set == NEUTRAL):
            name = item.condition or (NEUTRAL if item.set == NEUTRAL else "(none)")
            raise LabappError(
                f"In {path}, {item.stimulus} is of the condition {name}, and would never be shown. "
                f"The protocol's conditions are: {some_of(known, 12)}. Give the row one of the "
                "protocol's conditions and a session's number for its set, add its condition to "
                "the protocol, or take the row out."
            )
    taken = {f"{name}{end}" for name in TAKEN_NAMES for end in ("", "_s")}
    taken.update(protocol.trial_columns)
    if clashes := taken & {column for item in manifest for column in item.columns}:
        raise LabappError(
            f"{path} has a column {min(clashes)}, and so has the table of trials. Rename it."
        )


def _with_length(item: Stimulus, protocol: Protocol) -> Stimulus:
    """Add the length of a clip or sound, which a manifest written by hand may lack."""
    medium = "clip" if item.set == NEUTRAL else protocol.medium
    if medium not in ("clip", "sound") or item.duration_s > 0:
        return item
    return replace(item, duration_s=checked_duration_s(Path(item.file), medium))


def check_plan_files(
    protocol: Protocol, plan: Plan, folder: Path, progress: Progress = silent
) -> None:
    """Refuse a plan unless each of its files exists, matches its checksum and decodes.

    `folder` is where the protocol's own files are.
    """
    trials = (*plan.practice, *plan.trials)
    files = {t.file: (str(protocol.medium), t.checksum) for t in trials if t.file}
    files |= {t.baseline_file: ("clip", t.baseline_checksum) for t in trials if t.baseline_file}
    for medium, name in protocol.step_files:
        if name in plan.assets.checksums:
            files[str(folder / name)] = medium, plan.assets.checksums[name]

    def problem_with(file: str) -> str:
        if not Path(file).is_file():
            return f"{file} is missing."
        medium, checksum = files[file]
        if checksum and sha256_of(Path(file)) != checksum:
            return f"{file} does not match the checksum that was taken of it."
        try:
            checked_duration_s(Path(file), medium)
        except LabappError as error:
            return str(error)
        return ""

    problems = []
    with ThreadPoolExecutor(2) as pool:
        for done, problem in enumerate(pool.map(problem_with, files)):
            progress("Checking the stimuli", done / len(files))
            if problem:
                problems.append(problem)
    if problems:
        named = "\n  ".join(problems[:_PROBLEMS_NAMED])
        raise LabappError(
            f"{len(problems)} of this session's {len(files)} files cannot be shown:\n"
            f"  {named}\nPut the original files back, or build the manifest again."
        )
