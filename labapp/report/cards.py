"""The answer card: a result beside what it has to beat, worded alike in every study."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from labapp.analysis.chance import MORE_PERMUTATIONS, PERMUTATIONS, SIGNIFICANCE
from labapp.analysis.scores import Score
from labapp.report.number_text import NOTHING, decimal, p_text
from labapp.report.page_parts import AnswerCard

NOT_SHOWN = (
    "“Not above chance” means that these data do not show an effect. There may still be one."
)
OF_A_GROUP = (
    "The group's p-value applies to these participants, not to people in general. Its interval "
    "comes from how much they differ, so it is wide for a small group."
)


@dataclass(frozen=True)
class CardScale:
    """How a card words its result: the measure, what it must beat, and the two verdicts."""

    measure: str
    number: Callable[[float], str]
    reference: str
    won: str
    lost: str
    unit: str = ""

    def text(self, value: float) -> str:
        return NOTHING if math.isnan(value) else self.number(value) + self.unit


ACCURACY = CardScale(
    "balanced accuracy",
    lambda share: decimal(100 * share, 0),
    "Chance",
    "Above chance",
    "Not above chance",
    "%",
)
DISTANCE = CardScale(
    "mean distance from the rating",
    partial(decimal, digits=3),
    "Baseline",
    "Better than the baseline",
    "No better than the baseline",
)


@dataclass(frozen=True)
class CardResult:
    value: float
    reference: float
    corrected_p: float
    has_won: bool
    interval: tuple[float, float] = (math.nan, math.nan)


def card(
    question: str, scale: CardScale, result: CardResult, remarks: Sequence[str] = ()
) -> AnswerCard:
    measure = scale.measure
    if not math.isnan(result.interval[0]):
        measure += f" ({interval_text(scale, *result.interval)})"
    detail = (
        f"{scale.reference} {scale.text(result.reference)}; "
        f"corrected p\u00a0=\u00a0{p_text(result.corrected_p)}."
    )
    return AnswerCard(
        question,
        scale.text(result.value),
        scale.won if result.has_won else scale.lost,
        " ".join((detail, *filter(None, remarks))),
        "yes" if result.has_won else "no",
        measure,
    )


def accuracy_card(
    question: str, score: Score, corrected_p: float, remarks: Sequence[str] = ()
) -> AnswerCard:
    has_won, interval = corrected_p < SIGNIFICANCE, (score.ci_low, score.ci_high)
    result = CardResult(score.accuracy, score.chance, corrected_p, has_won, interval)
    answer = card(question, ACCURACY, result, remarks)
    if score.participants == 1:
        return answer
    measure = f"mean {ACCURACY.measure} (across people, {interval_text(ACCURACY, *interval)})"
    return replace(answer, measure=measure)


def untested(question: str, why_not: str) -> AnswerCard:
    return AnswerCard(question, NOTHING, "Not tested", why_not, "unknown")


def interval_text(scale: CardScale, low: float, high: float) -> str:
    return f"95%\u00a0interval {scale.number(low)}\u00a0to\u00a0{scale.text(high)}"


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
