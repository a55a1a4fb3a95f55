"""Wording the answer cards, each of which sets a result beside what it has to beat."""

import math
from collections.abc import Sequence

from labapp.analysis.chance import MORE_PERMUTATIONS, PERMUTATIONS, SIGNIFICANCE
from labapp.analysis.scores import Score
from labapp.report.number_text import NOTHING, decimal, p_equals, percent
from labapp.report.page_parts import AnswerCard

NOT_SHOWN = (
    "“Not above chance” means that these data do not show an effect. There may still be one."
)
OF_A_GROUP = (
    "The group's p-value applies to these participants, not to people in general. Its interval "
    "comes from how much they differ, so it is wide for a small group."
)


def accuracy_card(
    question: str, score: Score, corrected_p: float, remarks: Sequence[str]
) -> AnswerCard:
    measure = "balanced accuracy"
    ends = interval_text(decimal(100 * score.ci_low, 0), percent(score.ci_high))
    if score.participants > 1:
        measure = f"mean {measure} (across people, {ends})"
    elif not math.isnan(score.ci_low):
        measure += f" ({ends})"
    detail = " ".join((against(f"Chance {percent(score.chance)}", corrected_p), *remarks))
    if corrected_p < SIGNIFICANCE:
        return AnswerCard(question, percent(score.accuracy), "Above chance", detail, "yes", measure)
    return AnswerCard(question, percent(score.accuracy), "Not above chance", detail, "no", measure)


def against(reference: str, corrected_p: float) -> str:
    """Return a card's sentence on what its result had to beat, such as "Chance 50%"."""
    return f"{reference}; corrected {p_equals(corrected_p)}."


def untested(question: str, why_not: str) -> AnswerCard:
    return AnswerCard(question, NOTHING, "Not tested", why_not, "unknown")


def interval_text(low: str, high: str) -> str:
    return f"95%\u00a0interval {low}\u00a0to\u00a0{high}"


def smallest_p_sentence(tests: int) -> str:
    count = PERMUTATIONS + MORE_PERMUTATIONS
    return (
        f"With at most {count} permutations, the smallest possible corrected p is "
        f"{tests / (count + 1):g}."
    )


def sentence(answer: AnswerCard) -> str:
    """Return a card as one line of the headline."""
    figure = f" {answer.figure} {answer.measure}." if answer.measure else ""
    line = f"{answer.question}: {answer.verdict.lower()}.{figure} {answer.detail}"
    return line.replace("\u00a0", " ")
