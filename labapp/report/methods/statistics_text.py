"""Which tests of the conditions were made."""

import math
from collections.abc import Iterator

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.conditions.compare import Comparison
from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.condition_anova import MIXED_MODEL, REPEATED, factors_of
from labapp.report.conditions.condition_answer import (
    every_pair_tested,
    planned_name,
    why_not_compared,
)
from labapp.report.methods.recording_text import in_sentence
from labapp.wording import counted, listed, some_of

_MOST_LISTED = 12


def statistics(findings: ConditionFindings) -> Iterator[str]:
    """Yield the paragraphs on statistics, some of which may be empty."""
    if findings.comparisons:
        leading = next(iter(findings.comparisons.values()))
        differences = () if why_not_compared(findings) else _differences(leading)
        yield " ".join((*differences, *_variance(leading, findings)))
        yield " ".join(_families(findings))
        yield " ".join(_sessions(leading))


def _families(findings: ConditionFindings) -> Iterator[str]:
    pairs, planned = every_pair_tested(findings), findings.planned.tests
    if len(planned):
        tests = [
            f"{planned_name(row)}, for {in_sentence(findings.variable(row.measure).title)}"
            + (" (not made)" if math.isnan(row.p_value) else "")
            for row in planned.itertuples()
        ]
        named = f": {'; '.join(tests)}" if len(tests) <= _MOST_LISTED else ""
        yield (
            f"The {len(tests)} planned tests were corrected as one family by Holm's method{named}."
            if len(tests) > 1
            else f"One test was planned{named}."
        )
        if unmade := len(planned) - len(findings.planned.made):
            yield f"The data did not allow {counted(unmade, 'planned test')} [say why]."
            if unmade < len(planned):
                yield "Such a test counted in the correction as if its p were 1."
        yield "[Say when and where this plan was registered.]"
    if count := len(pairs) and int((~pairs["planned"]).sum()):
        yield (
            f"{'All other tests were' if len(planned) else 'No test was planned, so all were'} "
            f"exploratory. The {counted(count, 'unplanned difference')} of all measures and pairs "
            "were corrected together by Holm's method. Analyses of variance, and tests at "
            "a factor's single levels, were not corrected."
        )
    if len(pairs) or len(findings.planned.made):
        yield f"The t-tests were two-sided, α was {SIGNIFICANCE:g}, and intervals are uncorrected."


def _sessions(leading: Comparison) -> Iterator[str]:
    if len(leading.trends) and leading.trends["p_value"].notna().any():
        whose = "each participant's slope" if leading.observed.is_group else "the slope"
        yield f"Change across sessions was tested by {whose} over them, with Holm's correction."
    if len(reliable := leading.reliability) and reliable["split_half"].notna().any():
        retest = ", and test-retest reliability was ICC(3,1)" if reliable["icc"].count() else ""
        yield f"Split-half reliability was the Spearman–Brown odd-even correlation{retest}."


def _differences(comparison: Comparison) -> Iterator[str]:
    observed = comparison.observed
    if observed.is_group:
        yield (
            f"The participant was the unit of analysis. Each one's usable {observed.row}s were "
            "averaged by condition, and conditions were compared by paired t-tests, with 95% "
            "confidence intervals and Cohen's dz."
        )
    else:
        yield (
            "The tests describe this person alone. Conditions were compared by least squares, "
            "with 95% confidence intervals and Cohen's d."
        )
        units = observed.units
        unit = {"block": "block's mean", "run": "run of one condition"}.get(units.kind, units.kind)
        yield f"Each {unit} was one observation, and each {units.stratum} had its own intercept."


def _variance(comparison: Comparison, findings: ConditionFindings) -> Iterator[str]:
    observed, anova = comparison.observed, comparison.anova
    within, between = factors_of(observed)
    if observed.is_group and (between or findings.planned.made["field"].any()):
        yield "Groups' levels and differences were compared by Welch's t-test, with Cohen's d."
    if anova.empty:
        return
    factors = [
        f"{listed(f'{name} ({n} levels)' for name, n in sizes.items())} {where}"
        for sizes, where in ((within, "within participants"), (between, "between participants"))
        if sizes
    ]
    design = " and ".join(factors) if observed.is_group else listed(within)
    yield f"Each measure had an analysis of variance of {design} (type III tests; partial η²)."
    models = set(anova["model"])
    if REPEATED in models and within:
        which = "Where nobody lacked a cell, it was" if MIXED_MODEL in models else "It was"
        yield f"{which} one of repeated measures, with the Greenhouse–Geisser correction."
    if MIXED_MODEL in models:
        names = anova["measure"][anova["model"] == MIXED_MODEL].unique()
        names = sorted(names, key=lambda name: name not in findings.leading(comparison))
        more = " and for their levels of each within-participant factor" if len(within) > 1 else ""
        yield (
            f"For measures with empty cells ({some_of(names, 3)}), it was a linear mixed "
            "model of each participant's cell means (REML; Satterthwaite's degrees of freedom), "
            f"with random intercepts for participants{more}."
        )
        yield (
            "Its degrees of freedom were multiplied by the Greenhouse–Geisser ε, estimated from "
            "all participants who had each pair of cells."
        )
