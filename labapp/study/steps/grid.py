"""The `grid` step."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from labapp.study.screens import Key, Label
from labapp.study.steps.displays import Cells
from labapp.study.steps.step import Asking, Cue
from labapp.study.steps.step_data import Answer, Question, StepEvent

GRID_CELLS = ("negative_high", "positive_high", "negative_low", "positive_low")
_WORDS = {
    "question": "How did it make you feel?",
    "negative": "Unpleasant",
    "positive": "Pleasant",
    "low": "Calm",
    "high": "Excited",
}


class Grid(Asking, title="Affect grid"):
    """Asks for a rating on a 2 × 2 grid: valence from left to right, arousal from bottom to top.

    The two classes are stored with the response time. Only a trial can have this step.
    """

    step: Literal["grid"] = "grid"
    name: Literal["rating"] = "rating"
    text: Label | None = Field(
        default=None,
        title="Question",
        description="Shown above the grid. Empty takes the usual question.",
    )
    labels: tuple[Label, Label, Label, Label] | None = Field(
        default=None,
        title="Labels",
        description="The words at the left, right, bottom and top. Empty takes the usual ones.",
    )
    keys: tuple[Key, Key, Key, Key] | None = Field(
        default=None,
        title="Keys",
        description="Top left, top right, bottom left and bottom right. Empty takes the usual 1 "
        "to 4.",
    )

    FITS_OUTSIDE_TRIALS = False

    def answer_keys(self) -> Sequence[str]:
        return self.keys or ()

    def questions(self, cue: Cue) -> list[Question]:
        around = cue.around
        text, *labels = (getattr(around.texts, key, word) for key, word in _WORDS.items())
        usual_keys = (
            getattr(around.keys, cell, str(number)) for number, cell in enumerate(GRID_CELLS, 1)
        )
        keys = self.keys or tuple(usual_keys)
        words = tuple(map(around.fill, self.labels or labels))
        cells = Cells("grid", around.fill(self.text or text), keys, keys, words)
        return [Question(cue.title, cells, cue.timeout_s)]

    def stored(self, cue: Cue, answers: Sequence[Answer | None]) -> list[StepEvent]:
        if (answer := answers[0]) is None:
            return [StepEvent("rating", {})]
        valence, arousal = GRID_CELLS[answer.choice].split("_")
        rating = {"valence_self": valence, "arousal_self": arousal}
        return [StepEvent("rating", rating | {"response_time_s": round(answer.after_s, 4)})]

    def columns(self, name: str) -> dict[str, str]:
        return {
            "valence_self": "positive or negative, as the participant rated it.",
            "arousal_self": "high or low, as the participant rated it.",
            "rating_s": "Time of the rating.",
        }

    @property
    def in_words(self) -> str:
        return "a rating on a 2 × 2 grid of valence and arousal"
