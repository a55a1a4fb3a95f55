"""Putting a report together, from sessions or from a feature table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from labapp.analysis.conditions.condition_analysis import analyse_conditions
from labapp.analysis.conditions.trial_table import trial_table
from labapp.errors import LabappError
from labapp.features.picture_dictionary import FEATURES
from labapp.features.session_measures import TARGETS
from labapp.progress import Progress, portion
from labapp.report.conditions.condition_answer import headline, warnings_of, why_not_compared
from labapp.report.conditions.sections import further_sections, opening_section, period_blocks
from labapp.report.contribution import Contribution
from labapp.report.data_quality import plan_changes, quality_section, session_warnings
from labapp.report.methods.section import methods_of_table, methods_section
from labapp.report.page_parts import Report, Section
from labapp.report.period_tables import period_tables
from labapp.report.session_overview import (
    Sessions,
    measure_sessions,
    rehearsal_mark,
    subtitle,
    without_trials,
)
from labapp.study.analysis_plan import Request
from labapp.wording import listed

_PUBLISHED_REPORTS = {
    "pictures": "labapp.report.pictures.picture_report",
    "scenes": "labapp.report.scenes.scene_report",
    "recall": "labapp.report.recall.recall_report",
}


def report_of_sessions(
    folders: Sequence[Path], request: Request, notes: Sequence[str], progress: Progress
) -> Report:
    """Build the report of sessions of one kind. `notes` says which sessions were left out."""
    sessions = measure_sessions(folders, portion(progress, 0, 0.35))
    protocol = sessions[-1].record.protocol
    has_trials = any(len(session.measures.table) for session in sessions)
    if not has_trials and any(session.record.origin != "imported" for session in sessions):
        raise LabappError("These sessions have no finished trial to analyse yet.")
    progress("Comparing the conditions", 0.35)
    measured = [(session.record, session.measures) for session in sessions]
    trials = trial_table(measured, request.fields, request.plan)
    findings = analyse_conditions(measured, trials, request.plan)
    published = Contribution()
    kind = protocol.kind or ("pictures" if _has_classes_on_two_days(sessions) else None)
    if kind and has_trials:
        # Imported only now, since each study's analysis brings its own libraries.
        study = import_module(_PUBLISHED_REPORTS[kind])
        kept = without_trials(sessions, trials.ruled_out)
        published = study.of_sessions(kept, portion(progress, 0.4, 0.9))
    if published.answer and not protocol.kind:  # The lab's own question leads.
        asked = [published.answer.section, *published.sections]
        published = replace(published, answer=None, sections=asked)
    progress("Drawing tables and figures", 0.9)
    conditions = [opening_section(findings, measured), *further_sections(findings)]
    periods = list(period_blocks(findings, list(period_tables(sessions))))
    of_periods = [Section("Periods", periods)] if periods else []
    on_conditions = headline(findings, published.is_answered)
    if not has_trials:
        instead = (
            "The report measures their periods." if periods else "None has a signal to measure."
        )
        tested = [] if why_not_compared(findings) else on_conditions
        on_conditions = [f"These sessions have no trials. {instead}", *tested]
        if not tested:
            conditions, of_periods = [*of_periods, *conditions], []
    remarks = [*notes, *plan_changes(sessions, request), *published.remarks]
    quality = quality_section(sessions, findings, remarks, published.tables)
    common = [*of_periods, quality]
    if why_not_compared(findings) and published.is_answered:
        conditions, common = conditions[:1], [*conditions[1:], *common]
    methods = methods_section(sessions, findings, published.methods)
    codes = list(dict.fromkeys(session.record.participant for session in sessions))
    return Report(
        protocol.title,
        subtitle(codes, len(sessions)),
        _in_order(published, conditions, common, methods),
        rehearsal_mark(sessions),
        _headline(published, on_conditions),
        [*session_warnings(sessions), *warnings_of(findings)],
    )


def _has_classes_on_two_days(sessions: Sessions) -> bool:
    """Whether a lab's own protocol declares classes, and someone has a day to test them on."""
    days = Counter(
        session.record.participant
        for session in sessions
        if (session.measures.table.reindex(columns=list(TARGETS)).nunique() > 1).any()
    )
    return max(days.values(), default=0) > 1


def report_of_table(
    table: pd.DataFrame,
    name: str,
    rehearsed: Collection[str],
    progress: Progress,
    declared: Collection[str] = (),
    warnings: Sequence[str] = (),
) -> Report:
    """Build the picture study's report of a feature table.

    `rehearsed` has the codes of known rehearsals, because the table itself does not mark them.
    `declared` names columns to accept as features.
    """
    from labapp.analysis.pictures.picture_trials import split_participants
    from labapp.report.pictures.picture_report import of_people, table_quality

    people = split_participants(table, declared)
    published = of_people(people, (), name, progress)
    codes = [trials.participant for trials in people]
    ours = [code for code in codes if code in rehearsed and table.columns.isin(FEATURES).any()]
    quality = table_quality(people, [*warnings, *published.remarks])
    mark = f"Rehearsal: the sessions of {listed(ours)} are not from real participants."
    return Report(
        "Valence and arousal across sessions",
        f"{subtitle(codes, sum(len(trials.days) for trials in people))}, from {name}",
        _in_order(published, [], [quality], methods_of_table(published.methods)),
        mark if ours else "",
        _headline(published, []),
        list(warnings),
    )


def _in_order(
    published: Contribution, conditions: list[Section], common: list[Section], methods: Section
) -> list[Section]:
    """Order the sections. A published study's answer leads, unless the data cannot give one."""
    answer = [published.answer.section] if published.answer else []
    opening = [*answer, *conditions] if published.is_answered else [*conditions, *answer]
    return [*opening, *published.sections, *common, methods]


def _headline(published: Contribution, on_conditions: list[str]) -> list[str]:
    answer = published.answer.headline if published.answer else []
    return [*answer, *on_conditions] if published.is_answered else [*on_conditions, *answer]
