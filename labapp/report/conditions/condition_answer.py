"""The answer itself: a card for each leading test, the cautions, and the headline."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.compare import MAX_COMPARED, Comparison
from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.factors import varies_within
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.analysis.conditions.trial_table import LEFT_OUT, NO_CONDITION
from labapp.report.cards import sentence, untested
from labapp.report.conditions.numbers import (
    degrees,
    interval,
    p_equals,
    pair_name,
    signed,
)
from labapp.report.number_text import decimal, percent
from labapp.report.page_parts import AnswerCard
from labapp.wording import counted, listed, some_of

MAX_CARDS = 9
MOST_NAMED = 4
_MAX_CAUTIONS = 3


def every_pair_tested(findings: ConditionFindings) -> pd.DataFrame:
    tables = [each.pairs for each in findings.comparisons.values() if len(each.pairs)]
    pairs = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["p_value"])
    return pairs[pairs["p_value"].notna()]


def why_not_compared(findings: ConditionFindings) -> str:
    """Empty where some difference could be tested."""
    if len(every_pair_tested(findings)) or findings.planned.tests["p_value"].notna().any():
        return ""
    trials = findings.comparisons.get("trial")
    conditions = trials.observed.conditions if trials else []
    if findings.trials.table.empty:
        why = "these sessions have no trials"
    elif findings.trials.used.empty:
        why = "no trial was shown to its end"
    elif trials is None:
        why = "the trials have no measure and no answer"
    elif len(conditions) == 1:
        why = "the trials have only one"
    elif len(conditions) > MAX_COMPARED:
        why = f"there are {len(conditions)}, and beyond {MAX_COMPARED} only planned pairs are"
    elif not varies_within(trials.observed.table, CONDITION):
        why = "nobody has trials of two. To compare groups of people, give each a participant field"
    elif not trials.observed.is_group and not varies_within(
        trials.observed.table, CONDITION, [SESSION]
    ):
        why = "this person had each on another day, so they cannot be told from the days"
    else:
        why = "too few people or trials have usable values in two of them"
    return f"No conditions are compared: {why}."


def cards(findings: ConditionFindings) -> list[AnswerCard]:
    """The planned tests. With no plan, the clearest difference in each main measure."""
    if len(planned := findings.planned.tests):
        return [_card(findings, row, "") for row in planned.head(MAX_CARDS).itertuples()]
    made = []
    for comparison in (x for x in findings.comparisons.values() if len(x.pairs)):
        for name in findings.leading(comparison):
            own = comparison.pairs[comparison.pairs["measure"] == name].dropna(subset="p_value")
            remark = f": the clearest of {len(own)} pairs" if len(own) > 1 else ""
            remark = f" Exploratory{remark}."
            made += [_card(findings, x, remark) for x in own.nsmallest(1, "p_value").itertuples()]
        if made:
            break
    return made[:MAX_CARDS]


def _card(findings: ConditionFindings, row: Any, remark: str) -> AnswerCard:
    variable, comparison = findings.variables[row.measure], findings.comparison_of(row.measure)
    question, is_of_groups = f"{variable.title}, {planned_name(row)}", getattr(row, "field", "")
    if math.isnan(row.p_value):
        return untested(question, "Too few usable values, or values that do not vary.")
    digits, is_group = comparison.digits[row.measure], comparison.observed.is_group
    who = counted(row.n, "participant" if is_group else comparison.observed.units.kind.split()[0])
    detail = (
        f"t({degrees(row.df)})\u00a0=\u00a0{decimal(row.t)}, "
        f"corrected {p_equals(row.p_corrected)}, "
        f"{'dz' if is_group and not is_of_groups else 'd'}\u00a0=\u00a0{decimal(row.effect_size)}; "
        f"{who}.{remark}"
    )
    figure = signed(row.difference, digits)
    unit = "points" if variable.unit[:1].isdigit() else variable.unit
    measure = f"{unit} (95% interval {interval(row.ci_low, row.ci_high, digits)})".strip()
    whose = "" if is_group else " for this person"
    if row.p_corrected >= SIGNIFICANCE:
        once = ", once corrected" if row.p_value < SIGNIFICANCE else ""
        return AnswerCard(
            question, figure, f"No difference shown{whose}{once}", detail, "no", measure
        )
    sides = {*row.condition_a.split(" & ")}, {*row.condition_b.split(" & ")}
    if not is_of_groups and any(
        all({x.earlier, x.later} & side for side in sides) for x in comparison.confounds
    ):
        verdict = f"Differs{whose}, but time could explain it"
        return AnswerCard(question, figure, verdict, detail, "unknown", measure)
    verdict = "The groups differ" if is_of_groups else f"The conditions differ{whose}"
    return AnswerCard(question, figure, verdict, detail, "yes", measure)


def planned_name(row: Any) -> str:
    name = pair_name(row)
    if getattr(row, "only", ""):
        name += f", where {row.only}"
    if getattr(row, "field", ""):
        name += f" ({row.field}: {row.group_a} less {row.group_b})"
    return name


def summary(findings: ConditionFindings) -> str:
    people = next(iter(findings.comparisons.values())).observed.levels(PERSON)
    who = f"In {len(people):,} participants" if len(people) > 1 else "For this person"
    if len(people) == 1 < findings.trials.days[PERSON].nunique():
        who += f", {people[0]}"
    planned, pairs = findings.planned.tests.dropna(subset="p_value"), every_pair_tested(findings)
    if len(planned):
        found = (planned["p_corrected"] < SIGNIFICANCE).sum()
        if len(planned) == 1:
            return f"{who}, the planned test {'shows' if found else 'does not show'} a difference."
        return (
            f"{who}, {found or 'none'} of the {len(planned)} planned tests "
            f"{'show' if found > 1 else 'shows'} a difference, corrected as one family."
        )
    found = pairs[pairs["p_corrected"] < SIGNIFICANCE].sort_values("p_value")["measure"].unique()
    tests = f"after correcting for {counted(len(pairs), 'exploratory test')}"
    if not len(found):
        return f"{who}, the data do not show a difference between conditions, {tests}."
    leading = sorted(found, key=lambda name: not findings.variables[name].is_main)
    doubt = " Time could explain that." if any(cautions(findings)) else ""
    return (
        f"{who}, the conditions differ in {counted(len(found), 'measure')}, {tests}: "
        f"{some_of(leading, MOST_NAMED)}.{doubt}"
    )


def headline(findings: ConditionFindings, is_brief: bool) -> list[str]:
    """`is_brief` where a published study's answer comes first."""
    if why_not := why_not_compared(findings):
        return [] if is_brief else [why_not]
    is_planned = len(findings.planned.tests) > 0
    told = [x for x in cards(findings) if is_planned or (x.tone != "no" and not is_brief)]
    return [summary(findings), *map(sentence, told), *cautions(findings)]


def warnings_of(findings: ConditionFindings) -> list[str]:
    """What was asked for and did nothing, and what was left out unasked."""
    idle = [rule for rule, count in findings.trials.picked.items() if not count]
    unused = [f"The rule {rule} leaves out no further trial." for rule in idle]
    if count := (findings.trials.table[LEFT_OUT] == NO_CONDITION).sum():
        unused.append(f"No test of conditions has the {counted(count, 'trial')} without one.")
    return [*findings.planned.lacking, *unused, *findings.factors.remarks]


def cautions(findings: ConditionFindings) -> Iterator[str]:
    if trials := findings.comparisons.get("trial"):
        yield from _confounds(trials)


def _confounds(comparison: Comparison) -> Iterator[str]:
    for is_across in (False, True):
        own = [each for each in comparison.confounds if each.is_across_sessions == is_across]
        own.sort(key=lambda each: -each.share)
        of = "the sessions" if is_across else "a session"
        told = [
            f"{each.later} came later than {each.earlier} by {percent(each.share)} of {of}"
            for each in own[:_MAX_CAUTIONS]
        ]
        if len(own) > _MAX_CAUTIONS:
            told.append(f"so on for {counted(len(own) - _MAX_CAUTIONS, 'more pair')}")
        cause = "Whatever changes from day to day" if is_across else "Drift, habituation or fatigue"
        if own:
            yield (
                f"Caution: condition is confounded with time. On average, {listed(told)}. "
                f"{cause} could explain a difference between them, whatever its p-value."
            )
