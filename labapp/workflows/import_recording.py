"""`labapp import`: a recording becomes a new session, or joins one run with `external`."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError, OptionError
from labapp.exchange.attach import align_session, session_as_run
from labapp.exchange.imported_signals import SessionClock, session_signals
from labapp.exchange.options import ImportOptions
from labapp.exchange.own_files import restore_facts
from labapp.exchange.repeats import (
    AlreadyImported,
    Known,
    earlier_import,
    fingerprint,
    known_sessions,
)
from labapp.files import sha256_of
from labapp.formats.read_recording import read_recording
from labapp.progress import Progress, portion, silent
from labapp.roles import TITLES
from labapp.store.admission import check_admission, check_not_withdrawn
from labapp.store.after_recording import void_session
from labapp.store.corrections import add_correction
from labapp.store.events import Event, trial_table
from labapp.store.finished_session import attach_recording, write_session
from labapp.store.listing import SessionEntry, list_sessions, read_record_json
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_parts import Provenance
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, protocol_name
from labapp.wording import counted
from labapp.workflows.import_reading import Opened, checksum_of, new_record, trials_of, with_roles


@dataclass(frozen=True)
class Imported:
    """`summary` says in a few lines what was stored, and `source` where the onsets came from."""

    folder: Path
    session: int
    trial_count: int
    source: str
    summary: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Job:
    study: Study
    opened: Opened
    checksum: Future[str]
    options: ImportOptions
    progress: Progress
    dry_run: bool


def import_recording(
    study: Study,
    path: Path,
    participant: str,
    options: ImportOptions | None = None,
    progress: Progress = silent,
    *,
    dry_run: bool = False,
    logs: Sequence[Path] = (),
    known: list[Known] | None = None,
) -> Imported:
    """All or nothing. The file is only read, and a dry run stores nothing.

    Of several `logs`, the one that fits the recording's marks is its table of trials. `known`
    spares many imports a listing of the study each, and gains the new session.
    """
    options, path = options or ImportOptions(), Path(path)
    code = study.participant_code(participant)
    external = _external_session(study, code, options)
    record = None if external else new_record(study, path, code, options)
    progress(f"Reading {path.name}", 0)
    recording = read_recording(path, options.rate_hz)
    # Hashing frees the interpreter, so another core does it while the trials are found.
    with ThreadPoolExecutor(1) as hasher:
        checksum = hasher.submit(checksum_of, path)
        progress("Finding the trials", 0.3)
        job = _Job(study, with_roles(recording, options), checksum, options, progress, dry_run)
        if record:
            return _add_session(
                job, record, logs, known_sessions(study) if known is None else known
            )
        assert external
        return _attach(job, external.folder)


def _external_session(study: Study, code: str, options: ImportOptions) -> SessionEntry | None:
    protocol = options.protocol and protocol_name(study, options.protocol)
    external = list(filter(_is_external, list_sessions(study, code, protocol)))
    waiting = [e for e in external if "file" not in read_record_json(e.folder)["provenance"]]
    if options.session is None and waiting:
        raise LabappError(
            f"Session {waiting[0].session} of {code} is waiting for its recording. Say --session "
            f"{waiting[0].session} to attach this file to it, or another number for a new session."
        )
    named = [entry for entry in external if entry.session == options.session]
    named = [entry for entry in named if entry in waiting or options.replace] or named
    if len(named) > 1:
        raise OptionError(
            f"{code} has several sessions {options.session}.", "protocol", "Add --protocol."
        )
    if named and named[0] not in waiting and not options.replace:
        raise LabappError(
            f"Session {options.session} of {code} has its recording already. "
            "--replace attaches it anew, and keeps the earlier raw files."
        )
    return named[0] if named else None


def _is_external(entry: SessionEntry) -> bool:
    """`source` may be the lab's own name for a set-up that holds the external source."""
    sources = [] if entry.problem else read_record(entry.folder).rig.sources
    return "external" in (entry.source, *(source.kind for source in sources))


def _add_session(
    job: _Job, record: SessionRecord, logs: Sequence[Path], known: list[Known]
) -> Imported:
    study, recording, warnings = job.study, job.opened.recording, job.opened.warnings
    found, table = trials_of(study, record, job.opened, job.options, logs)
    clock = SessionClock(job.opened.channels)
    signals = session_signals(job.opened.channels, clock, warnings)
    _note_missing_roles(record.protocol, signals, warnings)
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
    known.append(new)  # before it is stored, so that an import on another thread sees it
    try:
        if earlier := earlier_import(new, recording.path, known, warnings):
            if not (job.options.replace and _may_replace(earlier, job.options.session)):
                raise AlreadyImported(earlier)
            check_not_withdrawn(study, record.participant)
            record.session = earlier.session
            warnings.append("This import replaces an earlier one, which is kept as voided.")
        else:
            check_admission(study, record)
        record.warnings = warnings
        if not job.dry_run:
            if earlier:
                void_session(earlier.folder, "imported again")
            write_session(study, record, signals, events, portion(job.progress, 0.4, 1))
    except BaseException:
        known.remove(new)
        raise
    folder = study.session_folder(record.participant, record.protocol_name, record.session)
    for correction in () if job.dry_run else corrections:
        add_correction(folder, correction)
    did = "Would import" if job.dry_run else "Imported"
    summary = [f"{did} {counted(len(trials), 'trial')} into {folder}."]
    if len(trials):
        summary.append(f"Onsets: {found.source}. Window: {trials['duration_s'].median():.3g} s.")
    summary += _contents(trials, signals)
    return Imported(folder, record.session, len(trials), found.source, (*summary,), (*warnings,))


def _may_replace(earlier: Known, session: int | None) -> bool:
    """Only an import can be made again, and only under its own number."""
    is_its_number = session in (None, earlier.session) and earlier.trials is None
    return is_its_number and read_record(earlier.folder).origin == "imported"


def _as_known(study: Study, record: SessionRecord, trials: pd.DataFrame) -> Known:
    place = record.participant, record.protocol_name, record.session
    spans = trials[["onset_s", "duration_s"]]
    return Known(*place, study.session_folder(*place), record.provenance, trials=spans)


def _attach(job: _Job, folder: Path) -> Imported:
    opened, options = job.opened, job.options
    run, warnings = session_as_run(folder), opened.warnings
    if options.events or options.window_s or options.only or options.conditions:
        warnings.append(
            "This session has its own trials, so --events, --window, --only and --condition are "
            "not used."
        )
    if run.state == "running":
        raise LabappError(f"{folder} is still running. Attach its recording once it has ended.")
    fit = align_session(run, opened.recording, opened.channels, warnings)
    clock = SessionClock(opened.channels)
    signals = session_signals(opened.channels, clock, warnings) | fit.signals
    _note_missing_roles(run.record.protocol, signals, warnings)
    provenance = _provenance(job).changed(
        trials_from=fit.source,
        drift_ppm=round(fit.drift_ppm, 2),
        largest_pulse_error_s=round(fit.scatter_s, 5),
    )
    events = _on_session_clock(fit.events.to_dict("records"), clock)
    if not job.dry_run:
        attach_recording(
            folder, signals, events, provenance, warnings, portion(job.progress, 0.4, 1)
        )
    did = "Would attach" if job.dry_run else "Attached"
    summary = (
        f"{did} {opened.recording.path.name} to {folder}.",
        f"{fit.matched_count} onsets match the {fit.source}, each to {fit.scatter_s * 1000:.1f} ms "
        f"or better. The clocks differ by {fit.drift_ppm:+.1f} ppm.",
        *_contents(run.trials, signals),
    )
    source = f"the session's own, timed by the {fit.source}"
    return Imported(folder, run.record.session, len(run.trials), source, summary, (*warnings,))


def _note_missing_roles(protocol: Protocol, present: Collection[str], warnings: list[str]) -> None:
    if missing := [TITLES[role] for role in protocol.roles if role not in present]:
        warnings.append(f"The protocol lists signals that the file lacks: {', '.join(missing)}.")


def _provenance(job: _Job) -> Provenance:
    recording = job.opened.recording
    used = [channel.raw for own in job.opened.channels.values() for channel in own]
    return Provenance(
        file=recording.path.name,
        format=recording.format,
        sha256=job.checksum.result(),
        fingerprint=fingerprint(recording),
        channel_places=[
            at for at, each in enumerate(recording.channels) if any(each.raw is x for x in used)
        ],
        choices=job.options.choices(),
    )


def _on_session_clock(events: list[Event], clock: SessionClock) -> list[Event]:
    times_s = clock(np.array([event["time_s"] for event in events], dtype=float))
    return [
        event | {"time_s": time_s} for event, time_s in zip(events, times_s.tolist(), strict=True)
    ]


def _contents(trials: pd.DataFrame, signals: dict[str, Signal]) -> Iterator[str]:
    counts = trials["condition"].value_counts()
    if 0 < len(counts) <= 12:
        yield "Conditions: " + ", ".join(f"{name} ({n})" for name, n in counts.items()) + "."
    for role, signal in signals.items():
        names = signal.channel_names
        label = names[0] if len(names) == 1 else f"{len(names)} channels"
        yield f"  {TITLES[role]}: {label}, {signal.rate:g} Hz, {signal.unit}"
