"""Wording whether the conditions differ: a card for each leading test, cautions and headline."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.compare import MAX_COMPARED
from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.factors import varies_within
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.analysis.conditions.trial_table import LEFT_OUT, NO_CONDITION
from labapp.report.cards import sentence, untested
from labapp.report.number_text import decimal, degrees, interval, p_equals, percent, signed
from labapp.report.page_parts import AnswerCard
from labapp.wording import counted, listed, some_of

MAX_CARDS = 9
MOST_NAMED = 4
_MAX_CAUTIONS = 3


def every_pair_tested(findings: ConditionFindings) -> pd.DataFrame:
    tables = [x.pairs for x in findings.comparisons.values() if len(x.pairs)]
    pairs = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["p_value"])
    return pairs[pairs["p_value"].notna()]


def differing_measures(pairs: pd.DataFrame) -> list[str]:
    """Return the measures in which some pair differs after correction, the clearest first."""
    differing = pairs[pairs["p_corrected"] < SIGNIFICANCE]
    return list(differing.sort_values("p_value")["measure"].unique())


def why_not_compared(findings: ConditionFindings) -> str:
    """Return a sentence on why no difference could be tested, or "" if one could."""
    if len(every_pair_tested(findings)) or len(findings.planned.made):
        return ""
    trials = findings.comparisons["trial"].observed if "trial" in findings.comparisons else None
    if findings.trials.table.empty:
        why = "these sessions have no trials"
    elif findings.trials.used.empty:
        why = "no trial was shown to its end"
    elif trials is None:
        why = "the trials have no measure and no answer"
    elif (count := len(trials.conditions)) == 1:
        why = "all the trials have the same condition"
    elif count > MAX_COMPARED:
        why = f"there are {count} conditions, and with over {MAX_COMPARED} a pair must be planned"
    elif not varies_within(trials.table, CONDITION):
        why = (
            "no participant has trials of two conditions. To compare groups of people, record each "
            "person's group in a participant field"
        )
    elif not trials.is_group and not varies_within(trials.table, CONDITION, [SESSION]):
        why = "each session had only one condition, so conditions and sessions cannot be told apart"
    else:
        why = "too few people or trials have usable values in two conditions"
    return f"No conditions are compared: {why}."


def cards(findings: ConditionFindings) -> list[AnswerCard]:
    """Return a card for each planned test, or else for each main measure's clearest pair."""
    if len(planned := findings.planned.tests):
        return [_card(findings, row, "") for row in planned.head(MAX_CARDS).itertuples()]
    made = []
    for comparison in (x for x in findings.comparisons.values() if len(x.pairs)):
        for name in findings.leading(comparison):
            pairs = comparison.pairs[comparison.pairs["measure"] == name].dropna(subset="p_value")
            remark = f": the clearest of {len(pairs)} pairs" if len(pairs) > 1 else ""
            remark = f" Exploratory{remark}."
            made += [_card(findings, x, remark) for x in pairs.nsmallest(1, "p_value").itertuples()]
        if made:
            break
    return made[:MAX_CARDS]


def _card(findings: ConditionFindings, row: Any, remark: str) -> AnswerCard:
    variable = findings.variable(row.measure)
    question, is_of_groups = f"{variable.title}, {planned_name(row)}", getattr(row, "field", "")
    if math.isnan(row.p_value):
        few = "Too few usable values, or values that do not vary."
        return untested(question, few if row.n else "These data have no values for this test.")
    comparison = findings.comparison_of(row.measure)
    digits, is_group = comparison.digits[row.measure], comparison.observed.is_group
    who = counted(row.n, "participant" if is_group else comparison.observed.units.kind)
    detail = (
        f"t({degrees(row.df)})\u00a0=\u00a0{decimal(row.t)}, "
        f"corrected {p_equals(row.p_corrected)}, "
        f"{'dz' if is_group and not is_of_groups else 'd'}\u00a0=\u00a0{decimal(row.effect_size)}; "
        f"{who}.{remark}"
    )
    figure = signed(row.difference, digits)
    unit = "points" if variable.is_scale else variable.unit
    measure = f"{unit} (95% interval {interval(row.ci_low, row.ci_high, digits)})".strip()
    whose = "" if is_group else " for this person"
    if row.p_corrected >= SIGNIFICANCE:
        once = " after correction" if row.p_value < SIGNIFICANCE else ""
        verdict = f"No difference shown{whose}{once}"
        return AnswerCard(question, figure, verdict, detail, "no", measure)
    sides = findings.contrast_of(row.condition_a, row.condition_b)
    if not is_of_groups and any(
        all(confound.earlier in side or confound.later in side for side in sides)
        for confound in comparison.confounds
    ):
        verdict = f"Differs{whose}, but time could explain it"
        return AnswerCard(question, figure, verdict, detail, "unknown", measure)
    verdict = "The groups differ" if is_of_groups else f"The conditions differ{whose}"
    return AnswerCard(question, figure, verdict, detail, "yes", measure)


def pair_name(row: Any) -> str:
    """Name the contrast of a row with `condition_a` and `condition_b`."""
    return f"{row.condition_a} minus {row.condition_b}" if row.condition_b else "mean level"


def planned_name(row: Any) -> str:
    name = pair_name(row)
    if getattr(row, "only", ""):
        name += f", where {row.only}"
    if getattr(row, "field", ""):
        groups = f"{row.group_a} minus {row.group_b}" if row.group_a else "between its groups"
        name += f" ({row.field}: {groups})"
    return name


def summary(findings: ConditionFindings) -> str:
    """Return the answer in a sentence or two."""
    people = next(iter(findings.comparisons.values())).observed.levels(PERSON)
    who = f"In {len(people):,} participants" if len(people) > 1 else "For this person"
    if len(people) == 1 < findings.trials.days[PERSON].nunique():
        who += f", {people[0]}"
    planned, pairs = findings.planned.tests, every_pair_tested(findings)
    if len(findings.planned.made):
        return f"{who}, {_planned_result(planned)}"
    if len(planned):
        who = f"No planned test could be made. {who}"
    differing = differing_measures(pairs)
    tests = f"after correcting for {counted(len(pairs), 'exploratory test')}"
    if not differing:
        return f"{who}, the data do not show a difference between conditions, {tests}."
    leading = sorted(differing, key=lambda name: not findings.variables[name].is_main)
    doubt = " Time could explain that." if any(cautions(findings)) else ""
    return (
        f"{who}, the conditions differ in {counted(len(differing), 'measure')}, {tests}: "
        f"{some_of(leading, MOST_NAMED)}.{doubt}"
    )


def _planned_result(planned: pd.DataFrame) -> str:
    count, total = (planned["p_corrected"] < SIGNIFICANCE).sum(), len(planned)
    if total == 1:
        return f"the planned test {'shows' if count else 'does not show'} a difference."
    which = f"{count or 'none'} of the {total} planned tests"
    if total == 2 and count != 1:
        which = "both planned tests" if count else "neither planned test"
    result = f"{which} {'show' if count > 1 else 'shows'} a difference, corrected as one family."
    if unmade := planned["p_value"].isna().sum():
        result += f" The family includes {counted(unmade, 'test')} that could not be made."
    return result


def headline(findings: ConditionFindings, is_brief: bool) -> list[str]:
    """Return the answer in sentences. With `is_brief`, exploratory cards are left out."""
    if why_not := why_not_compared(findings):
        return [] if is_brief else [why_not]
    is_planned = len(findings.planned.tests) > 0
    shown = [x for x in cards(findings) if is_planned or (x.tone != "no" and not is_brief)]
    return [summary(findings), *map(sentence, shown), *cautions(findings)]


def warnings_of(findings: ConditionFindings) -> list[str]:
    """Return sentences on choices that had no effect, and on data left out automatically."""
    idle = [rule for rule, count in findings.trials.picked.items() if not count]
    unused = [f"The rule {rule} picks no trial that is still in use." for rule in idle]
    if count := (findings.trials.table[LEFT_OUT] == NO_CONDITION).sum():
        unused.append(f"The tests leave out {counted(count, 'trial')} without a condition.")
    return [*findings.planned.lacking, *unused, *findings.factors.remarks]


def cautions(findings: ConditionFindings) -> Iterator[str]:
    """Yield a caution on conditions that differ in when they came, within and across sessions."""
    trials = findings.comparisons.get("trial")
    by_share = sorted(trials.confounds if trials else (), key=lambda confound: -confound.share)
    for is_across in (False, True):
        confounds = [confound for confound in by_share if confound.is_across_sessions == is_across]
        span = "the sessions" if is_across else "a session"
        orders = [
            f"{later} came later than {earlier} by {percent(share)} of {span}"
            for earlier, later, share, _ in confounds[:_MAX_CAUTIONS]
        ]
        if len(confounds) > _MAX_CAUTIONS:
            orders.append(f"so on for {counted(len(confounds) - _MAX_CAUTIONS, 'more pair')}")
        cause = "Any change between sessions" if is_across else "Drift, habituation or fatigue"
        if confounds:
            yield (
                f"Caution: condition is confounded with time. On average, {listed(orders)}. "
                f"{cause} could explain a difference between them, whatever its p-value."
            )
