"""`labapp analyze`: from sessions, or from a feature table, to a report."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labapp.controls import in_console
from labapp.errors import LabappError, OptionError
from labapp.features.session_measures import KEYS, TARGETS
from labapp.features.table import current_protocol
from labapp.formats.tables.read_table import numeric_column, read_table
from labapp.progress import Progress, portion, silent
from labapp.report.page_parts import Report, write_report
from labapp.store.cache import cached, file_stamps, session_key
from labapp.store.listing import SessionEntry, list_sessions, rehearsed_participants
from labapp.store.record_json import read_record_json
from labapp.study.analysis_plan import Choices, Request
from labapp.study.folder import Study
from labapp.study.participants import fields_of
from labapp.study.stimuli.manifest import read_manifest
from labapp.wording import some_of
from labapp.workflows.analysis_sessions import check_not_mixed, finished_sessions, left_out_note
from labapp.workflows.feature_export import measure_each, rehearsals_noted_beside

_MAX_CODES_IN_NAME = 4
_EARLIER_REPORTS = "earlier"


@dataclass(frozen=True)
class Analysis:
    """A written `report`, its result in plain sentences, and warnings on what was left out."""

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
    """Analyse a study's sessions, and write a report with a CSV for each table.

    The report says whether the conditions differ, by the tests in the protocol's `[analysis]`. A
    picture, film or recall study also gets its paper's analysis. Results are cached, so a repeated
    call is quick.

    Parameters
    ----------
    study : path, default "."
        The study folder.
    participants : sequence of str, optional
        Their codes. By default, all real participants; or all rehearsals, if nobody is real.
    protocol : str, optional
        The protocol's name. Needed only if the sessions are of several protocols.
    out : path, optional
        The folder to write to. An earlier report there is replaced, and other files are kept. By
        default, it is one under the study's `reports/`, and an earlier report that differs is
        kept in `reports/earlier/`.
    progress : callable, optional
        Called with the name of the current step and the share done, from 0 to 1.
    within, between : sequence of str, optional
        Up to two factors each, in place of the protocol's: columns that change within a person,
        and participant fields that make groups. "none" asks for no factor.
    leave_out, leave_out_after : sequence of str, optional
        Rules such as "shock=1" or "trial<6", added to the protocol's. `leave_out` drops the trials
        that a rule picks, and `leave_out_after` the trial after each.

    Returns
    -------
    Analysis
        `report` is the path of `report.html`, which has the CSVs beside it. `headline` is the
        result in sentences, and `warnings` says what was left out.

    Raises
    ------
    LabappError
        If there is no finished session, the sessions cannot be pooled (such as rehearsals with real
        ones), a factor or rule is invalid, or the report cannot be written to `out`.

    Examples
    --------
    >>> import labapp
    >>> import pandas as pd
    >>> done = labapp.analyze(".", ["S01"], leave_out=["session>1"])
    >>> done.report.name
    'report.html'
    >>> contrasts = pd.read_csv(done.report.parent / "contrasts.csv")
    >>> contrasts.columns[:5].tolist()
    ['measure', 'condition_a', 'condition_b', 'n', 'difference']
    """
    study = study if isinstance(study, Study) else Study.open(Path(study))
    participants = [participants] if isinstance(participants, str) else participants
    choices, out = Choices(within, between, leave_out, leave_out_after), Path(out) if out else None
    _check_destination(out or study.reports)
    entries, notes = finished_sessions(study, participants, protocol)
    check_not_mixed(entries)
    try:
        return _analyze_sessions(study, entries, choices, notes, out, progress)
    except LabappError:
        # Damage inside a file shows only when it is read, and must not block the other sessions.
        checked, measured = measure_each(entries, False, progress)
        if len(measured) in (0, len(entries)):
            raise
    notes += [left_out_note(entry) for entry in checked if entry.problem]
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
        # Imported late, because a cached report needs none of the analysis.
        from labapp.report.build_report import report_of_sessions

        return report_of_sessions(folders, request, notes, progress)

    sessions, clips = list(map(session_key, folders)), _clip_stamps(study, records)
    names_menus = kinds == ["scenes"] and in_console()  # in its advice on clips that are missing
    key = sessions, protocol.scoring, request, notes, clips, names_menus
    return _deliver(study, _report_name(entries), key, build, notes, out, progress)


def _clip_stamps(study: Study, records: Sequence[dict]) -> list[tuple]:
    """Return stamps of a film study's clips and manifests, on which its report depends."""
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
    """Write the picture study's report for a feature table, or for some participants in it.

    `features` names columns to use even if they seem to give a target away. `not_features` names
    columns to drop.
    """
    _check_destination(out or study.reports)
    in_study = rehearsed_participants(list_sessions(study))
    rehearsed = sorted({*in_study, *rehearsals_noted_beside(path)})

    def build(progress: Progress) -> Report:
        from labapp.report.build_report import report_of_table

        table, notes = _read_features(path, features, not_features)
        table = _rows_of(table, participants)
        return report_of_table(table, path.name, rehearsed, progress, features, notes)

    name = re.sub(r"[^\w-]+", "-", "-".join(("table", path.stem[:40], *participants))[:80])
    asked = list(participants), list(features), list(not_features)
    key = file_stamps([path] if path.is_file() else []), asked, rehearsed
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
    """Build the report, or take it from the cache, and write it to its folder."""
    report = cached(study.cache, f"report-{name}", key, lambda: build(portion(progress, 0, 0.97)))
    progress("Writing the report", 0.97)
    archive = None if out else study.reports / _EARLIER_REPORTS
    page = write_report(report, out or study.reports / name, archive)
    headline = (report.rehearsal, *report.headline) if report.rehearsal else report.headline
    return Analysis(page, tuple(headline), (*notes, *report.warnings))


def _check_destination(out: Path) -> None:
    nearest = next((path for path in (out, *out.absolute().parents) if path.exists()), out)
    if nearest.is_file():
        raise LabappError(f"{nearest} is a file. Name a folder for the report.")
    if not os.access(nearest, os.W_OK):
        problem = f"{nearest} cannot be written to."
        raise OptionError(problem, "out", "Name another folder with --out.")


def _report_name(entries: Sequence[SessionEntry]) -> str:
    codes = sorted({entry.participant for entry in entries})
    if len(codes) > _MAX_CODES_IN_NAME:
        # Another group with the same first and last must not replace this one's report.
        codes = [codes[0], "to", codes[-1], hashlib.sha256(repr(codes).encode()).hexdigest()[:4]]
    return "-".join((entries[0].protocol, *codes))


def _read_features(
    path: Path, features: Sequence[str], not_features: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and a sentence on any columns of numbers that are not used as features."""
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
        "Not used as features, because they look like labels, codes, answers or times: "
        f"{some_of(unused, 20)}. To use a measurement, start its name with its channel, as in "
        "SC-level."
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
