"""How much of an accuracy comes from the measures, and how much from the classifier."""

from collections.abc import Iterator

import numpy as np

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.scores import ADAPTIVE, RULE, STATIC_STANDARD, Score, score_table
from labapp.report.number_text import NOTHING, decimal, percent, star
from labapp.report.page_parts import Block, Heading, Table, shown_table
from labapp.report.pictures.picture_findings import (
    STAR_NOTE,
    TARGET_TITLES,
    TESTED_COLUMNS,
    PictureFindings,
)

_HEADERS = {
    "D-CV": ("Toolbox features", "D-CV"),
    STATIC_STANDARD: ("Standard measures", STATIC_STANDARD),
    ADAPTIVE: ("Standard measures", ADAPTIVE),
    RULE: ("Standard measures", RULE),
}


def credit_blocks(findings: PictureFindings) -> Iterator[Block]:
    """Yield the comparison, unless all strategies use the same features, as in a foreign table."""
    strategies = [x for x in _HEADERS if findings.of_targets(x)]
    if not {RULE, STATIC_STANDARD} & set(strategies):
        return
    if shares := shares_sentence(findings):
        yield Heading("The measures or the classifier?")
        yield (
            "D-CV, the paper's static support vector machine, uses the paper's toolbox features, "
            "while day-adaptive uses labapp's standard measures. D-CV-standard is the same machine "
            f"on those standard measures. {shares} These differences are not tested."
        )
    if RULE in strategies:
        text = (
            "Known-directions is a rule that needs no training. It calls a trial positive if the "
            "zygomaticus ranks higher in its session than the corrugator, and arousing if its skin "
            "response is in the session's upper half."
        )
        if ADAPTIVE in strategies:
            text += " Day-adaptive starts from this rule, and adjusts it to the training sessions."
        yield text
    rows = [
        [TARGET_TITLES[target], *(_cell(findings.of(target, x)) for x in strategies)]
        for target in findings.targets
    ]
    yield Table(
        "credit",
        findings.caption("Without any label from the test session"),
        score_table(findings.mixed(strategies), TESTED_COLUMNS),
        shown_table(rows, ["Target", *map(_HEADERS.__getitem__, strategies)]),
        f"Accuracy in %, with its 95% interval. {STAR_NOTE}",
    )


def shares_sentence(findings: PictureFindings) -> str:
    """Split day-adaptive's lead over D-CV into the measures' part and the classifier's.

    Only people and targets with all three scores count, so that the parts add up.
    """
    steps = ("D-CV", STATIC_STANDARD, ADAPTIVE)
    cases = (
        [score.accuracy for x in steps if (score := findings.of(target, x, who=trials.participant))]
        for trials in findings.people
        for target in findings.tested
    )
    if not (complete := [case for case in cases if len(case) == len(steps)]):
        return ""
    static, _, adaptive = means = np.mean(complete, axis=0)
    by_measures, by_classifier = (decimal(points, 1) for points in 100 * np.diff(means))
    return (
        f"On average, the paper's static classifier scores {percent(static, 1)} and day-adaptive "
        f"{percent(adaptive, 1)}: the measures account for {by_measures} points "
        f"of the difference, and the classifier for {by_classifier}."
    )


def _cell(score: Score | None) -> str:
    if score is None:
        return NOTHING
    low, high = (decimal(100 * end, 0) for end in (score.ci_low, score.ci_high))
    ends = "" if np.isnan(score.ci_low) else f" [{low}–{high}]"
    return f"{100 * score.accuracy:.1f}{star(score.p_value < SIGNIFICANCE)}{ends}"
