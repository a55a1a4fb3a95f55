"""The `questionnaire` step."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from labapp.study.plan import Item
from labapp.study.steps.scale import row_of_numbers
from labapp.study.steps.step import Asking, Cue
from labapp.study.steps.step_data import Answer, Question, StepEvent, StepFile
from labapp.study.steps.value_types import FileName


class Questionnaire(Asking, title="Questionnaire"):
    """Asks the items of a table, one screen each, before or after the trials.

    Each answer is stored as given. Each score is the sum of its items, with the reversed ones
    turned round, and is missing if one of its items is.
    """

    step: Literal["questionnaire"] = "questionnaire"
    file: FileName = Field(
        title="Table of items",
        description="A row for each item, with the columns item, text and points. It may also "
        "have low and high (the words at the ends), first (0 or 1), score and "
        "reversed.",
    )

    FITS_IN_TRIALS = False

    def files(self) -> Iterator[StepFile]:
        yield from super().files()
        yield StepFile("items", self.file)

    def questions(self, cue: Cue) -> list[Question]:
        items = cue.around.assets.items[self.file]
        return [
            Question(
                f"{cue.title}, item {number}",
                row_of_numbers(cue, item.text, item.values, (item.low, item.high)),
                cue.timeout_s,
            )
            for number, item in enumerate(items, 1)
        ]

    def stored(self, cue: Cue, answers: Sequence[Answer | None]) -> list[StepEvent]:
        """Store each answer at once, and the scores after the last."""
        items = cue.around.assets.items[self.file]
        item, answer = items[len(answers) - 1], answers[-1]
        given = {f"{cue.name}_{item.item}": item.values[answer.choice] if answer else None}
        events = [StepEvent(f"{cue.name}_item", given)]
        if len(answers) == len(items):
            sums = {f"{cue.name}_{score}": total for score, total in _sums(items, answers).items()}
            events.append(StepEvent(cue.name, sums))
        return events

    @property
    def in_words(self) -> str:
        return f"the questionnaire in {self.file} [name and cite it]"


def _sums(items: Sequence[Item], answers: Sequence[Answer | None]) -> dict[str, int | None]:
    """Add up each score's items. A score is None if one of its items was not answered."""
    sums: dict[str, int | None] = {}
    for item, answer in zip(items, answers, strict=True):
        values = item.values[::-1] if item.reversed else item.values
        for score in item.scores:
            total = sums.get(score, 0)
            sums[score] = None if answer is None or total is None else total + values[answer.choice]
    return sums
