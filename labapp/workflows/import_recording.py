"""`labapp import`: a recording becomes a new session, or joins one run with `external`."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError, OptionError
from labapp.exchange.attach import align_session, session_as_run
from labapp.exchange.imported_signals import SessionClock, session_signals
from labapp.exchange.options import ImportOptions
from labapp.exchange.own_files import restore_facts
from labapp.exchange.repeats import AlreadyImported, ImportRegister, KnownSession, fingerprint
from labapp.exchange.session_move import is_whole_session, moved_record, store_moved
from labapp.files import sha256_of
from labapp.formats.import_warnings import collect_warnings, warn
from labapp.formats.read_recording import read_recording
from labapp.progress import Progress, portion, silent
from labapp.roles import TITLES
from labapp.store.admission import check_admission, check_not_withdrawn
from labapp.store.after_recording import void_session
from labapp.store.corrections import add_correction
from labapp.store.events import Event, trial_table
from labapp.store.finished_session import attach_recording, write_session
from labapp.store.listing import SessionEntry, list_sessions
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_parts import Provenance
from labapp.store.session import load_session
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, protocol_name
from labapp.wording import counted
from labapp.workflows.import_reading import (
    OpenedRecording,
    checksum_of,
    new_record,
    trials_of,
    with_roles,
)


@dataclass(frozen=True)
class Imported:
    """The result of one import.

    `summary` says what was stored, `source` what gave the onsets, and `window` the trials' length
    and what gave that.
    """

    folder: Path
    session: int
    trial_count: int
    source: str
    summary: tuple[str, ...]
    warnings: tuple[str, ...]
    window: str = "the session's own"


@dataclass(frozen=True)
class _ImportJob:
    study: Study
    opened: OpenedRecording
    checksum: Future[str]
    options: ImportOptions
    progress: Progress
    dry_run: bool
    warnings: Sequence[str]  # It grows with each call of `warn`.


def import_recording(
    study: Study,
    path: Path,
    participant: str,
    options: ImportOptions | None = None,
    progress: Progress = silent,
    *,
    dry_run: bool = False,
    logs: Sequence[Path] = (),
    register: ImportRegister | None = None,
) -> Imported:
    """Import one recording, whole or not at all. The file is only read.

    A dry run stores nothing. Of several `logs`, the one that fits the recording's marks is used as
    its table of trials. Imports that share a `register` list the study only once.
    """
    options, path = options or ImportOptions(), Path(path)
    code = study.participant_code(participant)
    if is_whole_session(path, options):
        progress("Copying the session", 0)
        return _move(study, path.parent, code, options, dry_run)
    external = _external_session(study, code, options)
    record = None if external else new_record(study, path, code, options)
    progress(f"Reading {path.name}", 0)
    recording = read_recording(path, options.rate_hz)
    # Hashing releases the interpreter's lock, so another core does it while the trials are found.
    with ThreadPoolExecutor(1) as hasher, collect_warnings() as warnings:
        checksum = hasher.submit(checksum_of, path)
        progress("Finding the trials", 0.3)
        opened = with_roles(recording, options)
        job = _ImportJob(study, opened, checksum, options, progress, dry_run, warnings)
        if record:
            return _add_session(job, record, logs, register or ImportRegister(study))
        assert external
        return _attach(job, external.folder)


def _move(study: Study, source: Path, code: str, options: ImportOptions, dry_run: bool) -> Imported:
    original = load_session(source)
    record, warnings = moved_record(study, original, code, options.session), original.warnings
    if options.protocol and protocol_name(study, options.protocol) != record.protocol_name:
        warnings.append(f"The session keeps its own protocol, {record.protocol_name}.")
    if not dry_run:
        store_moved(study, original, record)
    folder = study.session_folder(code, record.protocol_name, record.session)
    earlier = f"session {original.record.session} of {original.record.participant}"
    count = len(original.trials)
    summary = (
        f"{'Would copy' if dry_run else 'Copied'} all of {earlier}, with "
        f"{counted(count, 'trial')}, to {folder}.",
        *_contents(original.trials, original.signals),
    )
    return Imported(folder, record.session, count, earlier, summary, tuple(warnings))


def _external_session(study: Study, code: str, options: ImportOptions) -> SessionEntry | None:
    """Return the session run with the `external` source that this file is to join, if any."""
    protocol = options.protocol and protocol_name(study, options.protocol)
    external = list(filter(_is_external, list_sessions(study, code, protocol)))
    waiting = [e for e in external if not read_record(e.folder).provenance.file]
    if options.session is None and waiting:
        raise LabappError(
            f"Session {waiting[0].session} of {code} is waiting for its recording. Set "
            f"{option('--session')} to {waiting[0].session} to attach this file to it, or to "
            "another number for a new session."
        )
    named = [entry for entry in external if entry.session == options.session]
    named = [entry for entry in named if entry in waiting or options.replace] or named
    if len(named) > 1:
        problem = f"{code} has several sessions {options.session}."
        raise OptionError(problem, "protocol", "Add --protocol.")
    if named and named[0] not in waiting and not options.replace:
        raise LabappError(
            f"Session {options.session} of {code} has its recording already. "
            f"{option('--replace')} attaches it again, and keeps the earlier raw files."
        )
    return named[0] if named else None


def _is_external(entry: SessionEntry) -> bool:
    """Whether a session used the `external` source, alone or in a set-up that the lab named."""
    sources = [] if entry.problem else read_record(entry.folder).rig.sources
    return "external" in (entry.source, *(source.kind for source in sources))


def _add_session(
    job: _ImportJob, record: SessionRecord, logs: Sequence[Path], register: ImportRegister
) -> Imported:
    study, recording = job.study, job.opened.recording
    found, table = trials_of(study, record, job.opened, job.options, logs)
    clock = SessionClock(job.opened.channels)
    signals = session_signals(job.opened.channels, clock)
    _warn_of_missing_roles(record.protocol, signals)
    events = _on_session_clock(found.events, clock)
    corrections = restore_facts(record, recording)
    record.started_at = recording.recorded_at or record.started_at
    record.provenance = _provenance(job).changed(
        trials_from=found.source,
        date_is_known=recording.recorded_at is not None,
        table_sha256=sha256_of(table) if table else "",
        log_columns=list(found.carried_columns),
    )
    trials = trial_table(events, record.plan)
    new = _as_known(study, record, trials)
    with register.adding(new):
        if earlier := register.earlier_import(new, recording.path):
            if not (job.options.replace and _may_replace(earlier, job.options.session)):
                raise AlreadyImported(earlier)
            check_not_withdrawn(study, record.participant)
            record.session = earlier.session
            warn("This import replaces an earlier one, which is kept as voided.")
        else:
            check_admission(study, record)
        record.warnings = list(job.warnings)
        if not job.dry_run:
            if earlier:
                void_session(earlier.folder, "imported again")
            write_session(study, record, signals, events, portion(job.progress, 0.4, 1))
    folder = study.session_folder(record.participant, record.protocol_name, record.session)
    for correction in () if job.dry_run else corrections:
        add_correction(folder, correction)
    did = "Would import" if job.dry_run else "Imported"
    summary = [f"{did} {counted(len(trials), 'trial')} into {folder}."]
    if len(trials):
        summary.append(f"Onsets: {found.source}. Window: {found.window}.")
    summary += _contents(trials, signals)
    lines, warnings = tuple(summary), tuple(job.warnings)
    return Imported(
        folder, record.session, len(trials), found.source, lines, warnings, found.window
    )


def _may_replace(earlier: KnownSession, session: int | None) -> bool:
    """Whether `earlier` may be replaced: only a stored import can, and under its own number."""
    is_its_number = session in (None, earlier.session) and earlier.trials is None
    return is_its_number and read_record(earlier.folder).origin == "imported"


def _as_known(study: Study, record: SessionRecord, trials: pd.DataFrame) -> KnownSession:
    place = record.participant, record.protocol_name, record.session
    spans = trials[["onset_s", "duration_s"]]
    return KnownSession(*place, study.session_folder(*place), record.provenance, trials=spans)


def _attach(job: _ImportJob, folder: Path) -> Imported:
    opened, options = job.opened, job.options
    run = session_as_run(folder)
    if options.events or options.window_s or options.only or options.conditions:
        warn(
            f"This session has its own trials, so {option('--events')}, {option('--window')}, "
            f"{option('--only')} and {option('--condition')} are not used."
        )
    if run.state == "running":
        raise LabappError(f"{folder} is still running. Attach its recording once it has ended.")
    fit = align_session(run, opened.recording, opened.channels)
    clock = SessionClock(opened.channels)
    signals = session_signals(opened.channels, clock) | fit.signals
    _warn_of_missing_roles(run.record.protocol, signals)
    provenance = _provenance(job).changed(
        trials_from=fit.source,
        drift_ppm=round(fit.drift_ppm, 2),
        largest_pulse_error_s=round(fit.scatter_s, 5),
    )
    events = _on_session_clock(fit.events.to_dict("records"), clock)
    if not job.dry_run:
        progress = portion(job.progress, 0.4, 1)
        attach_recording(folder, signals, events, provenance, job.warnings, progress)
    did = "Would attach" if job.dry_run else "Attached"
    summary = (
        f"{did} {opened.recording.path.name} to {folder}.",
        f"{fit.matched_count} onsets match the {fit.source}, each to {fit.scatter_s * 1000:.1f} ms "
        f"or better. The clocks differ by {fit.drift_ppm:+.1f} ppm.",
        *_contents(run.trials, signals),
    )
    source = f"the session's own, timed by the {fit.source}"
    return Imported(folder, run.record.session, len(run.trials), source, summary, (*job.warnings,))


def _warn_of_missing_roles(protocol: Protocol, present: Collection[str]) -> None:
    if missing := [TITLES[role] for role in protocol.roles if role not in present]:
        warn(f"The protocol lists signals that the file lacks: {', '.join(missing)}.")


def _provenance(job: _ImportJob) -> Provenance:
    recording = job.opened.recording
    used = {id(channel.raw) for group in job.opened.channels.values() for channel in group}
    return Provenance(
        file=recording.path.name,
        format=recording.format,
        sha256=job.checksum.result(),
        fingerprint=fingerprint(recording),
        channel_places=[at for at, c in enumerate(recording.channels) if id(c.raw) in used],
        choices=job.options.choices(),
    )


def _on_session_clock(events: list[Event], clock: SessionClock) -> list[Event]:
    times_s = clock(np.array([event["time_s"] for event in events], dtype=float))
    return [event | {"time_s": at_s} for event, at_s in zip(events, times_s.tolist(), strict=True)]


def _contents(trials: pd.DataFrame, signals: dict[str, Signal]) -> Iterator[str]:
    """Yield the summary's lines on conditions and signals."""
    counts = trials["condition"].value_counts()
    if 0 < len(counts) <= 12:
        yield "Conditions: " + ", ".join(f"{name} ({n})" for name, n in counts.items()) + "."
    for role, signal in signals.items():
        names = signal.channel_names
        label = names[0] if len(names) == 1 else f"{len(names)} channels"
        yield f"  {TITLES[role]}: {label}, {signal.rate:g} Hz, {signal.unit}"
