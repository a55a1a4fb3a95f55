"""The `choice` step."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from labapp.study.screens import Key, Label, PageText
from labapp.study.steps.displays import Cells
from labapp.study.steps.scale import answer_columns
from labapp.study.steps.step import Asking, Cue
from labapp.study.steps.step_data import Answer, Question, StepEvent
from labapp.study.steps.value_types import Name
from labapp.study.toml_model import KeyMistake
from labapp.wording import listed


class Choice(Asking, title="Choice by key"):
    """Asks the participant to choose one answer, by key or mouse.

    The chosen answer is stored with its response time. With no answers listed, the key is stored.
    """

    step: Literal["choice"] = "choice"
    name: Name = Field(
        min_length=1, title="Name", description="Names the column that holds the answer."
    )
    text: PageText | None = Field(
        default=None, title="Question", description="Shown above the answers. It may be left empty."
    )
    labels: tuple[Label, ...] = Field(
        default=(),
        max_length=9,
        title="Answers",
        description="Up to nine answers, from left to right.",
    )
    keys: tuple[Key, ...] = Field(
        default=(),
        max_length=9,
        title="Keys",
        description="One key for each answer. Empty takes 1, 2 and so on.",
    )

    @model_validator(mode="after")
    def _has_answers(self) -> Self:
        if not (self.labels or self.keys):
            raise KeyMistake("labels", "is missing; list the answers, or their keys")
        if self.labels and self.keys and len(self.labels) != len(self.keys):
            raise KeyMistake("keys", f"should be {len(self.labels)}, one for each answer")
        if len(set(self.labels)) < len(self.labels):
            raise KeyMistake("labels", "should differ from each other")
        return self

    def answer_keys(self) -> tuple[str, ...]:
        return self.keys or tuple(str(number + 1) for number in range(len(self.labels)))

    def questions(self, cue: Cue) -> list[Question]:
        fill, keys = cue.around.fill, self.answer_keys()
        cells = Cells("choice", fill(self.text or ""), keys, keys, tuple(map(fill, self.labels)))
        return [Question(cue.title, cells, cue.timeout_s)]

    def stored(self, cue: Cue, answers: Sequence[Answer | None]) -> list[StepEvent]:
        if (answer := answers[0]) is None:
            return [StepEvent(cue.name, {})]
        chosen = (self.labels or self.keys)[answer.choice]
        fields = {cue.name: chosen, f"{cue.name}_rt_s": round(answer.after_s, 4)}
        return [StepEvent(cue.name, fields)]

    def columns(self, name: str) -> dict[str, str]:
        answers = ", ".join(self.labels or self.keys)
        return answer_columns(name, f"“{self.text or name}”: {answers}.")

    @property
    def in_words(self) -> str:
        question = f" on “{self.text}”" if self.text else ""
        answers = listed(f"“{answer}”" for answer in self.labels or self.keys)
        return f"a choice between {answers}{question}"
