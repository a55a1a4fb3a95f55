"""The sections on conditions, in their order. What the data cannot give takes one line."""

from collections.abc import Iterator, Sequence

from labapp.analysis.conditions.across_sessions import MIN_PEOPLE
from labapp.analysis.conditions.condition_analysis import ConditionFindings, Source
from labapp.analysis.conditions.condition_courses import mean_courses
from labapp.analysis.conditions.observations import PERSON, SESSION, Observations
from labapp.analysis.conditions.trial_table import LEFT_OUT, Measured
from labapp.report.conditions import condition_answer, condition_figures, tables, weeks
from labapp.report.page_parts import (
    AnswerCard,
    Answers,
    Block,
    Bullets,
    Heading,
    Note,
    Section,
    Table,
)
from labapp.wording import counted, listed

TITLE = "Do the conditions differ?"
_FEW_SESSIONS = 6
_WHOLE_TITLES: dict[Source, str] = {
    "block": "Whole blocks, by condition",
    "film": "Whole films, by condition",
    "period": "Named periods, against each other",
}


def opening_section(findings: ConditionFindings, sessions: Measured) -> Section:
    """The three tables that every analysis writes are here, whatever the data give."""
    blocks: list[Block] = [
        Table("trials", "", findings.trials.table),
        Table("condition_means", "", tables.wide_means(findings)),
    ]
    trials = findings.comparisons.get("trial")
    if trials is None or trials.pairs.empty:
        blocks.append(Table("contrasts", "", tables.contrasts(findings, ())))
    if why_not := condition_answer.why_not_compared(findings):
        blocks.append(why_not)
    else:
        blocks += [
            Note(condition_answer.summary(findings)),
            *map(Note, condition_answer.cautions(findings)),
        ]
        cards = condition_answer.cards(findings)
        blocks += filter(None, (Answers(cards), _how_to_read(findings, cards)))
    blocks.append(Bullets(condition_answer.warnings_of(findings)))
    if len(findings.planned.tests):
        blocks.append(tables.planned_table(findings))
    if trials and (not why_not or trials.observed.between):
        observed = trials.observed
        in_name = tables.Sheets(findings, trials).in_name
        for factor in (None, *_other_factors(observed)):
            name = f"conditions_by_{in_name(factor)}" if factor else "conditions"
            blocks += _means_figure(findings, "trial", name, factor)
        if observed.within:
            blocks.append(Table("cell_means", "", tables.wide_means(findings, observed.within)))
        if len(courses := mean_courses(sessions, observed)):
            blocks.append(Table("condition_courses", "", courses))
            if len(observed.conditions) <= len(condition_figures.COLOURS):
                blocks.append(condition_figures.course_figure(courses, observed))
    return Section(TITLE, blocks)


def _how_to_read(findings: ConditionFindings, cards: Sequence[AnswerCard]) -> str:
    table = findings.trials.table
    reasons = table[LEFT_OUT][table[LEFT_OUT] != ""].value_counts(sort=False)
    parts = []
    if len(reasons):
        parts.append(
            f"{len(table) - reasons.sum():,} of {counted(len(table), 'trial')} are used. Left out: "
            f"{listed(f'{count:,} ({why})' for why, count in reasons.items())}."
        )
    if findings.planned.tests.empty:
        parts.append(
            "The protocol plans no test, so all of these are exploratory, and are corrected for "
            "every measure and pair. Primary measures, named beforehand under [analysis], would "
            "be corrected only for each other."
        )
    if not next(iter(findings.comparisons.values())).observed.is_group:
        parts.append("The tests speak of this person, not of people in general.")
    if any(card.tone == "no" for card in cards):
        parts.append("“No difference shown” does not mean that there is none: see the interval.")
    return " ".join(parts)


def _other_factors(observed: Observations) -> list[str]:
    return [name for name in (*observed.between, *observed.within) if name != SESSION]


def _means_figure(
    findings: ConditionFindings, kind: Source, name: str, factor: str | None
) -> Iterator[Block]:
    comparison = findings.comparisons[kind]
    observed, leading = comparison.observed, findings.leading(comparison)
    shown = [x for x in leading if x in findings.primary] or leading
    if factor:
        known = observed.table[observed.table[factor].notna()]
        shown = [x for x in shown if known[x].notna().any()]
    most = len(condition_figures.COLOURS) * (1 if factor else 2)
    can_draw = observed.is_group or factor is None or factor in observed.units.labels
    if shown and can_draw and len(observed.conditions) <= most:
        variables = [findings.variables[x] for x in shown]
        yield condition_figures.means_figure(name, observed, variables, factor, kind)


def further_sections(findings: ConditionFindings) -> Iterator[Section]:
    if (trials := findings.comparisons.get("trial")) is None:
        return
    sheets, observed = tables.Sheets(findings, trials), trials.observed
    blocks: list[Block] = [sheets.means()]
    if len(trials.pairs):
        blocks.append(sheets.pairs(tables.contrasts(findings, ("trial", "block", "film"))))
    blocks += sheets.anova()
    for factor in _other_factors(observed):
        blocks += sheets.by_factor(factor)
    yield Section("Means, differences and tests", blocks)
    blocks = list(weeks.reliability(sheets))
    if len(observed.levels(PERSON)) < MIN_PEOPLE:
        blocks = [weeks.NO_RELIABILITY]
    if len(observed.levels(SESSION)) > 1:
        yield Section("Across sessions", [*_across_sessions(findings, sheets), *blocks])
    elif blocks and len(observed.levels(PERSON)) >= MIN_PEOPLE:
        yield Section("Reliability", blocks)


def _across_sessions(findings: ConditionFindings, sheets: tables.Sheets) -> Iterator[Block]:
    observed = sheets.observed
    by_session = observed.table.groupby(SESSION, observed=True)
    if twins := [x for x in _other_factors(observed) if by_session[x].nunique().eq(1).all()]:
        yield f"Each session has one {twins[0]}, so a change across sessions is its effect too."
    else:
        yield from _means_figure(findings, "trial", "conditions_by_session", SESSION)
    yield from weeks.trends(sheets)
    for table in sheets.by_factor(SESSION):
        yield table.folded() if twins or len(observed.conditions) > 2 else table


def period_blocks(findings: ConditionFindings, of_sessions: Sequence[Table]) -> Iterator[Block]:
    """`of_sessions` are the tables with each session's own values."""
    has_trials = "trial" in findings.comparisons
    yield from (x.folded() if len(findings.trials.days) > _FEW_SESSIONS else x for x in of_sessions)
    for kind, title in _WHOLE_TITLES.items():
        if (comparison := findings.comparisons.get(kind)) is None:
            continue
        observed = comparison.observed
        if len(observed.table) == 1:
            continue
        sheets = tables.Sheets(findings, comparison, f"{kind}_")
        yield Heading(
            title if len(observed.conditions) > 1 else observed.conditions[0].capitalize()
        )
        if (len(observed.conditions) > 1 and kind == "period") or not has_trials:
            yield from _means_figure(findings, kind, f"{kind}s", None)
        yield sheets.means()
        blocks: list[Block] = [sheets.pairs(comparison.pairs)] if len(comparison.pairs) else []
        blocks += sheets.anova() if len(comparison.anova) else ()
        for factor in dict.fromkeys([*_other_factors(observed), SESSION]):
            blocks += sheets.by_factor(factor)
        blocks += [*weeks.trends(sheets), *weeks.reliability(sheets)]
        is_leading = not has_trials or any(x in findings.primary for x in observed.measures)
        yield from (x if is_leading or not isinstance(x, Table) else x.folded() for x in blocks)
