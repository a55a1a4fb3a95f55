"""The sections on conditions. A test that the data do not allow is replaced by one sentence."""

from collections.abc import Iterator, Sequence

from labapp.analysis.conditions.across_sessions import MIN_PEOPLE
from labapp.analysis.conditions.condition_analysis import ConditionFindings, Source
from labapp.analysis.conditions.condition_courses import mean_courses
from labapp.analysis.conditions.observations import PERSON, SESSION, Observations
from labapp.analysis.conditions.trial_table import LEFT_OUT, Measured
from labapp.report.conditions import condition_answer, condition_figures, tables, trend_tables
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
    """Build the answer. It always includes the CSVs of trials, condition means and contrasts."""
    blocks: list[Block] = [
        Table("trials", "", findings.trials.safe_to_average),
        Table("condition_means", "", tables.wide_means(findings)),
    ]
    if len(left_out := findings.trials.left_out):
        blocks.append(Table("trials_left_out", "", left_out))
    trials = findings.comparisons.get("trial")
    if trials is None or trials.pairs.empty:
        blocks.append(Table("contrasts", "", tables.contrasts(findings, ())))
    if why_not := condition_answer.why_not_compared(findings):
        blocks.append(why_not)
    else:
        notes = condition_answer.summary(findings), *condition_answer.cautions(findings)
        cards = condition_answer.cards(findings)
        blocks += filter(None, (*map(Note, notes), Answers(cards), _how_to_read(findings, cards)))
    blocks.append(Bullets(condition_answer.warnings_of(findings)))
    if len(findings.planned.tests):
        blocks.append(tables.planned_table(findings))
    if trials and (not why_not or trials.observed.between):
        observed = trials.observed
        file_name_of = tables.ComparisonTables(findings, trials).file_name_of
        for factor in (None, *_other_factors(observed)):
            name = f"conditions_by_{file_name_of(factor)}" if factor else "conditions"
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
    reasons = findings.trials.left_out[LEFT_OUT].value_counts(sort=False)
    parts = []
    if len(reasons):
        parts.append(
            f"{len(table) - reasons.sum():,} of {counted(len(table), 'trial')} are used. Left out: "
            f"{listed(f'{count:,} ({why})' for why, count in reasons.items())}. "
            "Their measures are empty in trials.csv, and are kept in trials_left_out.csv."
        )
    if findings.planned.tests.empty:
        parts.append(
            "The protocol plans no test, so all of these are exploratory, and are corrected for "
            "every measure and pair. For more sensitive tests, name a few primary measures under "
            "[analysis] before you collect the data."
        )
    if not next(iter(findings.comparisons.values())).observed.is_group:
        parts.append("The tests apply to this person, not to people in general.")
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
        yield condition_figures.means_figure(name, observed, variables, factor)


def further_sections(findings: ConditionFindings) -> Iterator[Section]:
    if (trials := findings.comparisons.get("trial")) is None:
        return
    maker, observed = tables.ComparisonTables(findings, trials), trials.observed
    blocks: list[Block] = [maker.means()]
    if len(trials.pairs):
        blocks.append(maker.pairs(tables.contrasts(findings, ("trial", "block", "film"))))
    blocks += maker.anova()
    for factor in _other_factors(observed):
        blocks += maker.by_factor(factor)
    yield Section("Means, differences and tests", blocks)
    has_enough = len(observed.levels(PERSON)) >= MIN_PEOPLE
    blocks = list(trend_tables.reliability(maker)) if has_enough else [trend_tables.NO_RELIABILITY]
    if len(observed.levels(SESSION)) > 1:
        yield Section("Across sessions", [*_across_sessions(findings, maker), *blocks])
    elif blocks and has_enough:
        yield Section("Reliability", blocks)


def _across_sessions(
    findings: ConditionFindings, maker: tables.ComparisonTables
) -> Iterator[Block]:
    observed = maker.observed
    by_session = observed.table.groupby(SESSION, observed=True)
    if twins := [x for x in _other_factors(observed) if by_session[x].nunique().eq(1).all()]:
        yield (
            f"Each session has one {twins[0]}, so its effect and that of the session cannot be "
            "told apart."
        )
    else:
        yield from _means_figure(findings, "trial", "conditions_by_session", SESSION)
    yield from trend_tables.trends(maker)
    for table in maker.by_factor(SESSION):
        yield table.folded() if twins or len(observed.conditions) > 2 else table


def period_blocks(findings: ConditionFindings, of_sessions: Sequence[Table]) -> Iterator[Block]:
    """Yield the comparisons of blocks, films and named periods, after the tables `of_sessions`."""
    has_trials = "trial" in findings.comparisons
    yield from (x.folded() if len(findings.trials.days) > _FEW_SESSIONS else x for x in of_sessions)
    for kind, title in _WHOLE_TITLES.items():
        comparison = findings.comparisons.get(kind)
        if comparison is None or len(comparison.observed.table) == 1:
            continue
        maker, observed = tables.ComparisonTables(findings, comparison), comparison.observed
        has_several = len(observed.conditions) > 1
        yield Heading(title if has_several else observed.conditions[0].capitalize())
        if (has_several and kind == "period") or not has_trials:
            yield from _means_figure(findings, kind, f"{kind}s", None)
        yield maker.means()
        blocks: list[Block] = [maker.pairs(comparison.pairs)] if len(comparison.pairs) else []
        blocks += maker.anova() if len(comparison.anova) else ()
        for factor in dict.fromkeys([*_other_factors(observed), SESSION]):
            blocks += maker.by_factor(factor)
        blocks += [*trend_tables.trends(maker), *trend_tables.reliability(maker)]
        is_leading = not has_trials or any(x in findings.primary for x in observed.measures)
        yield from (x if is_leading or not isinstance(x, Table) else x.folded() for x in blocks)
