"""What the picture study adds to a report, from sessions or from a feature table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from labapp.analysis.chance import LimitedOrder
from labapp.analysis.pictures.describe import limits
from labapp.analysis.pictures.picture_accuracies import score_participants
from labapp.analysis.pictures.picture_trials import (
    CHANNELS,
    Trials,
    channel_of,
    split_participants,
)
from labapp.features.picture_dictionary import FEATURES
from labapp.features.session_measures import TARGETS
from labapp.progress import Progress, portion
from labapp.report.contribution import Contribution
from labapp.report.data_quality import QUALITY_TITLE
from labapp.report.page_parts import Block, Bullets, Heading, Section, Table, shown_table
from labapp.report.pictures.credit import credit_blocks
from labapp.report.pictures.further import further_section
from labapp.report.pictures.manipulation_checks import checks_section
from labapp.report.pictures.paper_tables import paper_section
from labapp.report.pictures.participant_scores import cached_scores
from labapp.report.pictures.picture_answer import own_answer
from labapp.report.pictures.picture_findings import PictureFindings
from labapp.report.pictures.picture_methods import methods_paragraphs
from labapp.report.session_overview import Sessions, feature_table, sessions_by_day
from labapp.wording import counted, listed


def of_sessions(sessions: Sessions, progress: Progress) -> Contribution:
    table = feature_table(sessions)
    can_classify = table.columns.isin(TARGETS).any() and table.columns.isin(FEATURES).any()
    people = split_participants(table) if can_classify else []
    return of_people([_with_limits(x, sessions) for x in people], sessions, "", progress)


def of_people(
    people: Sequence[Trials], sessions: Sessions, source: str, progress: Progress
) -> Contribution:
    """Analyse the trials, which come from `sessions` or else from the table named `source`."""
    folders = {session.record.participant: session.folder for session in reversed(sessions)}
    score = partial(cached_scores, folders=folders) if sessions else score_participants
    scores = score(people, progress=portion(progress, 0, 0.8))
    findings = PictureFindings(people, scores, _are_on_separate_days(sessions))
    progress("Drawing tables and figures", 0.8)
    sections = [checks_section(findings, sessions), paper_section(findings)]
    progress("Drawing tables and figures", 0.9)
    if findings.tested:
        sections.append(further_section(findings))
    elif untrained := list(credit_blocks(findings)):
        sections.insert(0, Section("A rule that needs no training", untrained))
    methods = methods_paragraphs(findings, sessions, source)
    return Contribution(own_answer(findings), sections, list(_limits(people)), methods=methods)


def _are_on_separate_days(sessions: Sessions) -> bool:
    """Whether all sessions are dated, and nobody had two on one date. A table has no dates."""
    are_dated = bool(sessions) and all(session.record.is_dated for session in sessions)
    return are_dated and max(sessions_by_day(sessions).values(), default=1) == 1


def _with_limits(trials: Trials, sessions: Sessions) -> Trials:
    """Add each session's limit on runs, so that permutations are orders it could have had."""
    limits = {}
    for record in (x.record for x in sessions if x.record.participant == trials.participant):
        design, planned = record.protocol.design, record.plan.trials
        is_complete = len(planned) == record.protocol.trial_count or design.block_size == 1
        if design.max_run and planned and is_complete and str(record.session) in trials.sessions:
            order = LimitedOrder([t.condition for t in planned], design.block_size, design.max_run)
            limits[trials.sessions.index(str(record.session))] = order
    return replace(trials, limits=limits)


def _limits(people: Sequence[Trials]) -> Iterator[str]:
    for trials in people:
        yield from limits(trials)
        measured = {channel_of(name) for name in trials.features.dropna(axis=1, how="all")}
        if measured != {None} and (absent := [x for x in CHANNELS[1:] if x not in measured]):
            yield (
                f"{trials.participant} lacks usable {listed(absent)}, so their “mixed” results use "
                "only the other channels."
            )


def table_quality(people: Sequence[Trials], remarks: Sequence[str]) -> Section:
    rows = []
    for trials in people:
        for session, day in zip(trials.sessions, trials.days, strict=True):
            missing = trials.features.iloc[day].isna()
            counts = [(labels[day] >= 0).sum() for labels in trials.labels.values()]
            usable = (~missing.all(axis=1)).sum()
            share_missing = missing.mean(axis=None)
            rows.append([trials.participant, session, len(missing), usable, share_missing, *counts])
    targets = list(people[0].labels)
    columns = ["participant", "session", "trials", "usable", "share_missing", *targets]
    table = pd.DataFrame(rows, columns=columns)
    headers = ["Participant", "Session", "Trials", "Usable", "Values missing"]
    cells = [[*row[:4], f"{row[4]:.1%}", *row[5:]] for row in rows]
    shown = shown_table(cells, [*headers, *(("Labelled trials", target) for target in targets)])
    blocks: list[Block] = [
        f"The table has {counted(people[0].features.shape[1], 'feature')}. The signals behind them "
        "could not be checked; a trial counts as usable if it has any feature.",
        Table("sessions", "Sessions", table, shown, key_columns=1),
    ]
    if remarks:
        blocks += [Heading("To bear in mind"), Bullets(remarks)]
    return Section(QUALITY_TITLE, blocks)
