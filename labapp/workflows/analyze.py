"""`labapp analyze`: from sessions, or from a feature table, to a report."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError, OptionError
from labapp.features.session_measures import KEYS, TARGETS
from labapp.features.table import current_protocol
from labapp.formats.tables.read_table import numeric_column, read_table
from labapp.progress import Progress, portion, silent
from labapp.report.page_parts import Report, write_report
from labapp.store.cache import cached, file_stamps, session_key
from labapp.store.listing import (
    SessionEntry,
    list_sessions,
    read_record_json,
    rehearsed_participants,
)
from labapp.study.analysis_plan import Choices, Request
from labapp.study.folder import Study
from labapp.study.participants import fields_of, load_participant
from labapp.study.stimuli.manifest import read_manifest
from labapp.wording import some_of
from labapp.workflows.feature_export import (
    measure_each,
    rehearsals_noted_beside,
    sessions_of,
    without_withdrawn,
)

_MAX_CODES_IN_NAME = 4


@dataclass(frozen=True)
class Analysis:
    """`headline` is the result in plain sentences. `warnings` says what was left out."""

    report: Path
    headline: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def analyze(
    study: Study | str | os.PathLike[str] = ".",
    participants: Sequence[str] = (),
    protocol: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
    *,
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    leave_out: Sequence[str] = (),
    leave_out_after: Sequence[str] = (),
) -> Analysis:
    """Write the report of a study's sessions, with a CSV beside it for each table.

    With no participants named, takes all the real ones, or else all the rehearsals. `within` and
    `between` name factors, in place of the protocol's. `leave_out` has rules such as "shock=1",
    and `leave_out_after` rules for the trial that follows; both join the protocol's own.
    """
    study = study if isinstance(study, Study) else Study.open(Path(study))
    participants = [participants] if isinstance(participants, str) else participants
    choices, out = Choices(within, between, leave_out, leave_out_after), Path(out) if out else None
    _check_destination(out or study.reports)
    entries, notes = finished_sessions(study, participants, protocol)
    _check_not_mixed(entries)
    try:
        return _analyze_sessions(study, entries, choices, notes, out, progress)
    except LabappError:
        # Damage inside a file shows only when it is read, and must not block the other sessions.
        checked, measured = measure_each(entries, False, progress)
        if len(measured) in (0, len(entries)):
            raise
    notes += [_left_out(entry) for entry in checked if entry.problem]
    return _analyze_sessions(study, [entry for entry, _ in measured], choices, notes, out, progress)


def _analyze_sessions(
    study: Study,
    entries: Sequence[SessionEntry],
    choices: Choices,
    notes: Sequence[str],
    out: Path | None,
    progress: Progress,
) -> Analysis:
    folders = [entry.folder for entry in entries]
    records = [read_record_json(folder) for folder in folders]
    kinds = sorted({record["protocol"]["kind"] or "none" for record in records})
    if len(kinds) > 1:
        raise LabappError(
            f"The protocol {entries[0].protocol} was of kind {' and of kind '.join(kinds)} in "
            "these sessions. Name participants who ran the same one."
        )

    protocol = current_protocol(folders[0])
    fields = fields_of(study, {entry.participant for entry in entries})
    request = Request(protocol.analysis, choices.laid_over(protocol.analysis), fields)

    def build(progress: Progress) -> Report:
        from labapp.report.build_report import (
            report_of_sessions,  # A cached report does without it.
        )

        return report_of_sessions(folders, request, notes, progress)

    sessions, clips = list(map(session_key, folders)), _clip_stamps(study, records)
    key = sessions, protocol.scoring, request, notes, clips
    return _deliver(study, _report_name(entries), key, build, notes, out, progress)


def finished_sessions(
    study: Study, participants: Sequence[str], protocol: str | None
) -> tuple[list[SessionEntry], list[str]]:
    """The sessions to analyse, and sentences on those that are left out."""
    participants, notes = without_withdrawn(study, participants)
    entries = sessions_of(study, participants or _everyone(study, protocol, notes), protocol)
    notes += _notes_on(study, entries)
    entries = [entry for entry in entries if entry.can_be_read]
    if not entries:
        raise LabappError(" ".join(("There is no finished session to analyse.", *notes)))
    return entries, notes


def _clip_stamps(study: Study, records: Sequence[dict]) -> list[tuple]:
    """A film report also changes when its clips are moved, restored or listed anew."""
    films = [record for record in records if record["protocol"]["kind"] == "scenes"]
    files = {Path(trial["file"]) for record in films for trial in record["plan"]["trials"]}
    for path in {study.manifest_file(record["protocol"]["manifest"]) for record in films}:
        if path.exists():
            files |= {path, *(Path(clip.file) for clip in read_manifest(path))}
    return file_stamps(filter(Path.is_file, files))


def analyze_table(
    study: Study,
    path: Path,
    participants: Sequence[str] = (),
    out: Path | None = None,
    progress: Progress = silent,
    features: Sequence[str] = (),
    not_features: Sequence[str] = (),
) -> Analysis:
    """The picture study's analysis of any feature table, or of the named participants in it.

    `features` and `not_features` say what the columns are that give a target away.
    """
    _check_destination(out or study.reports)
    own = rehearsed_participants(list_sessions(study))
    rehearsed = sorted({*own, *rehearsals_noted_beside(path)})

    def build(progress: Progress) -> Report:
        from labapp.report.build_report import report_of_table

        table, notes = _read_features(path, features, not_features)
        table = _rows_of(table, participants)
        return report_of_table(table, path.name, rehearsed, progress, features, notes)

    name = re.sub(r"[^\w-]+", "-", "-".join(("table", path.stem[:40], *participants))[:80])
    said = list(participants), list(features), list(not_features)
    key = file_stamps([path] if path.is_file() else []), said, rehearsed
    return _deliver(study, name, key, build, (), out, progress)


def _deliver(
    study: Study,
    name: str,
    key: object,
    build: Callable[[Progress], Report],
    notes: Sequence[str],
    out: Path | None,
    progress: Progress,
) -> Analysis:
    report = cached(study.cache, f"report-{name}", key, lambda: build(portion(progress, 0, 0.97)))
    progress("Writing the report", 0.97)
    page = write_report(report, out or study.reports / name)
    headline = (report.rehearsal, *report.headline) if report.rehearsal else report.headline
    return Analysis(page, tuple(headline), (*notes, *report.warnings))


def _check_destination(out: Path) -> None:
    nearest = next((path for path in (out, *out.absolute().parents) if path.exists()), out)
    if nearest.is_file():
        raise LabappError(f"{nearest} is a file. Name a folder for the report.")
    if not os.access(nearest, os.W_OK):
        raise OptionError(
            f"{nearest} cannot be written to.", "out", "Name another folder with --out."
        )


def _everyone(study: Study, protocol: str | None, notes: list[str]) -> list[str]:
    entries = list_sessions(study, protocol=protocol)
    codes = sorted({entry.participant for entry in entries} & set(study.participant_codes()))
    notes += [f"Left out: {e.problem}" for e in entries if e.participant not in codes]
    withdrawn = [code for code in codes if load_participant(study, code).withdrawn_on]
    rehearsed = [code for code in rehearsed_participants(entries) if code not in withdrawn]
    real = [code for code in codes if code not in (*withdrawn, *rehearsed)]
    if not any(entry.participant in real and not entry.problem for entry in entries):
        real, rehearsed = [], rehearsed + real  # A damaged record does not say which it is.
    if withdrawn:
        notes.append(f"Left out, having withdrawn: {', '.join(withdrawn)}.")
    if real and rehearsed:
        notes.append(f"Left out, as rehearsals: {', '.join(rehearsed)}.")
    if not real and not rehearsed:
        which = f"{protocol} sessions" if protocol else "sessions"
        lines = (f"{study.root} has no {which} to analyse.", *notes, "Run, import or simulate one.")
        raise OptionError(" ".join(lines), "study", "Or name another study folder with --study.")
    return real or rehearsed


def _notes_on(study: Study, entries: Sequence[SessionEntry]) -> Iterator[str]:
    protocols = {entry.protocol for entry in entries}
    for code in dict.fromkeys(entry.participant for entry in entries):
        for entry in list_sessions(study, code, voided=True):
            if entry.protocol in protocols and entry.why_left_out:
                yield _left_out(entry)


def _left_out(entry: SessionEntry) -> str:
    return f"{entry.participant}, session {entry.session}, is left out: {entry.why_left_out}"


def _check_not_mixed(entries: Sequence[SessionEntry]) -> None:
    rehearsed = rehearsed_participants(entries)
    if rehearsed and not all(entry.rehearsal for entry in entries):
        raise LabappError(
            f"The data of {', '.join(rehearsed)} are a rehearsal, and are never pooled with real "
            "participants'. Analyse the two apart."
        )


def _report_name(entries: Sequence[SessionEntry]) -> str:
    codes = sorted({entry.participant for entry in entries})
    if len(codes) > _MAX_CODES_IN_NAME:
        # Another group with the same first and last must not replace this one's report.
        codes = [codes[0], "to", codes[-1], hashlib.sha256(repr(codes).encode()).hexdigest()[:4]]
    return "-".join((entries[0].protocol, *codes))


def _read_features(
    path: Path, features: Sequence[str], not_features: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and a sentence on the columns of numbers that are not taken for features."""
    from labapp.analysis.feature_columns import holds_numbers, is_feature

    table = read_table(path, (*KEYS, *features, *not_features), text=("participant", *TARGETS))
    if absent := [name for name in (*features, *not_features) if name not in table]:
        raise LabappError(f"{path.name} has no column {absent[0]}. Check its spelling.")
    table = table.drop(columns=list(not_features))
    used = [name for name, column in table.items() if is_feature(name, column)]
    for name in used:
        table[name] = numeric_column(table, name, path)
    others = table.drop(columns=[*used, *KEYS, *TARGETS], errors="ignore")
    unused = [name for name, column in others.items() if holds_numbers(column)]
    note = (
        f"Not used as features, being labels, codes, answers or times: {some_of(unused, 20)}. "
        "A measurement counts if its name starts with its channel, as in SC-level."
    )
    return table, [note] if unused else []


def _rows_of(table: pd.DataFrame, participants: Sequence[str]) -> pd.DataFrame:
    if not participants or "participant" not in table:
        return table
    codes = table["participant"].str.lower()
    if absent := [code for code in participants if not codes.eq(code.lower()).any()]:
        known = some_of(table["participant"].dropna().unique(), 20)
        raise LabappError(f"The table has no participant {', '.join(absent)}. It has {known}.")
    return table[codes.isin([code.lower() for code in participants])]
