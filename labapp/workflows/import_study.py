"""`labapp import PATTERN`: import every matching recording once, and go on past a bad file."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from threading import Event
from typing import Literal

from labapp.controls import option
from labapp.errors import Cancelled, LabappError, os_error_sentence
from labapp.exchange.options import ImportOptions
from labapp.exchange.repeats import AlreadyImported, ImportRegister
from labapp.files import sha256_of
from labapp.progress import Progress, silent
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.wording import counted, said_once
from labapp.workflows.import_choices import keep_choices
from labapp.workflows.import_patterns import MatchedFile, Matches, match_files
from labapp.workflows.import_reading import checksum_of, protocol_of
from labapp.workflows.import_recording import Imported, import_recording

HEADER = ("Participant", "Session", "File", "Result", "Trials", "Window", "Onsets from, or why not")
_AT_ONCE = 2  # One file is read while another is saved. Each is held in memory.
_LARGE_BYTES = 2**30

Result = Literal["imported", "ready", "already in", "left out", "failed"]


@dataclass(frozen=True)
class ImportOutcome:
    """What became of one file. A dry run's result is `ready` in place of `imported`."""

    file: MatchedFile
    result: Result
    remark: str = ""
    trial_count: int | None = None
    warnings: tuple[str, ...] = ()
    window: str = ""
    setting: str = ""  # the choice whose lack made the file fail, if that was the reason

    @property
    def row(self) -> tuple[object, ...]:
        file, trials = self.file, "" if self.trial_count is None else self.trial_count
        session = file.session or ""
        return (
            file.participant,
            session,
            file.path.name,
            self.result,
            trials,
            self.window,
            self.remark,
        )


@dataclass(frozen=True)
class ImportedStudy:
    outcomes: list[ImportOutcome]
    choices_kept: bool

    @property
    def has_failures(self) -> bool:
        return any(outcome.result == "failed" for outcome in self.outcomes)

    @property
    def rows(self) -> list[tuple[object, ...]]:
        """The table under `HEADER`. A reason that several files failed for is given only once."""
        rows, first_with = [], dict[str, Path]()
        for outcome in self.outcomes:
            first = first_with.setdefault(outcome.remark, outcome.file.path)
            is_repeat = outcome.result == "failed" and first != outcome.file.path
            rows.append(
                (replace(outcome, remark=f"As {first.name}.") if is_repeat else outcome).row
            )
        return rows

    @property
    def summary(self) -> str:
        counts = Counter(outcome.result for outcome in self.outcomes)
        results = ", ".join(f"{count} {result}" for result, count in counts.items())
        return f"{counted(len(self.outcomes), 'file')}: {results}."

    @property
    def warnings(self) -> list[str]:
        notes = (
            (f"{outcome.file.participant} session {outcome.file.session}", warning)
            for outcome in self.outcomes
            for warning in outcome.warnings
        )
        return list(said_once(notes))


def import_one(
    study: Study,
    path: Path,
    participant: str | None,
    options: ImportOptions,
    progress: Progress = silent,
    dry_run: bool = False,
) -> Imported:
    """Import a single file, whose table of trials may still be named by a pattern."""
    (file,) = match_files(path, participant, options).recordings
    if file.problem:
        raise LabappError(file.problem)
    return import_recording(
        study, path, file.participant, options, progress, dry_run=dry_run, logs=file.logs
    )


def import_study(
    study: Study,
    pattern: Path,
    matches: Matches,
    options: ImportOptions,
    progress: Progress = silent,
    dry_run: bool = False,
) -> ImportedStudy:
    """Import the matched files, each whole or not at all.

    After a cancel, the finished ones stay.
    """
    files, register, stopped = matches.recordings, ImportRegister(study), Event()
    protocol = protocol_of(study, files[0].path, options)
    outcomes: dict[Path, ImportOutcome] = {}

    def check_stopped(step: str, share_done: float) -> None:
        if stopped.is_set():
            raise Cancelled

    def import_each(group: list[MatchedFile]) -> None:
        for file in group:
            check_stopped("", 0)
            outcomes[file.path] = _outcome(study, file, options, register, check_stopped, dry_run)

    people = [list(group) for _, group in groupby(files, lambda file: file.participant.casefold())]
    is_large = any(f.path.is_file() and f.path.stat().st_size > _LARGE_BYTES for f in files)
    with ThreadPoolExecutor(1 if is_large else _AT_ONCE) as pool:
        jobs = [pool.submit(import_each, group) for group in people]
        try:
            step = f"{'Checking' if dry_run else 'Importing'} {counted(len(files), 'recording')}"
            for job in jobs:
                progress(step, len(outcomes) / len(files))
                while wait([job], 0.1).not_done:
                    progress(step, len(outcomes) / len(files))
                job.result()
        finally:
            stopped.set()
    ordered = [outcomes[file.path] for file in files]
    has_worked = any(outcome.result in ("imported", "already in") for outcome in ordered)
    if keeps := has_worked and not dry_run and "{participant}" in str(pattern).lower():
        keep_choices(study, protocol, pattern, options)
    unused = [ImportOutcome(file, "left out", file.problem) for file in matches.unused]
    return ImportedStudy(ordered + unused, keeps)


def _outcome(
    study: Study,
    file: MatchedFile,
    options: ImportOptions,
    register: ImportRegister,
    progress: Progress,
    dry_run: bool,
) -> ImportOutcome:
    options = replace(options, session=file.session)
    try:
        if load_participant(study, file.participant).withdrawn_on:
            return ImportOutcome(file, "left out", "The participant withdrew.")
        if file.problem:
            return ImportOutcome(file, "failed", file.problem)
        if passed_over := _seen_before(study, file, options, register):
            return passed_over
        path, code, logs = file.path, file.participant, file.logs
        done = import_recording(
            study, path, code, options, progress, dry_run=dry_run, logs=logs, register=register
        )
    except AlreadyImported as error:
        session = error.known.session
        if error.known.participant != study.participant_code(file.participant):
            return ImportOutcome(file, "failed", str(error))
        if file.session in (None, session):
            return ImportOutcome(replace(file, session=session), "already in")
        return ImportOutcome(file, "failed", f"It is the recording of session {session}.")
    except LabappError as error:
        return ImportOutcome(file, "failed", str(error), setting=error.setting)
    except OSError as error:
        return ImportOutcome(file, "failed", os_error_sentence(error))
    except Cancelled:
        raise
    except Exception as error:  # One bad file must not stop the others.
        return ImportOutcome(file, "failed", f"labapp could not handle it ({error!r:.200}).")
    result: Result = "ready" if dry_run else "imported"
    file = replace(file, session=done.session)
    return ImportOutcome(file, result, done.source, done.trial_count, done.warnings, done.window)


def _seen_before(
    study: Study, file: MatchedFile, options: ImportOptions, register: ImportRegister
) -> ImportOutcome | None:
    """Return the outcome for a file that was imported before, or None if it is to be imported.

    It is recognised by its checksum, so that repeating the command parses no recording again.
    """
    place = study.participant_code(file.participant), protocol_of(study, file.path, options)
    sessions = [s for s in register.sessions if (s.participant, s.protocol) == place]
    sessions = [known for known in sessions if file.session in (None, known.session)]
    checksum = checksum_of(file.path) if sessions else ""
    same = [known for known in sessions if known.provenance.sha256 == checksum]
    if not same:
        return None
    stored = min(same, key=lambda known: known.is_voided)
    file = replace(file, session=stored.session)
    if stored.is_voided:
        remark = "Its session was voided. To bring it back, import this file by itself."
        return ImportOutcome(file, "left out", remark)
    tables = {sha256_of(log) for log in file.logs} or {""}
    if stored.provenance.choices == options.choices() and stored.provenance.table_sha256 in tables:
        return ImportOutcome(file, "already in")
    if options.replace:
        return None
    differs = "It was imported with other choices or another table."
    warning = f"{differs} {option('--replace')} redoes it."
    return ImportOutcome(file, "already in", warnings=(warning,))
