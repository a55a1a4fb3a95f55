"""The `figures` step."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from labapp.study.screens import SCALE_POINTS, Key, Label
from labapp.study.steps.displays import Axis, Cells
from labapp.study.steps.step import Asking, Cue
from labapp.study.steps.step_data import Answer, Question, StepEvent

_AXES: tuple[Axis, Axis] = ("valence", "arousal")


class Figures(Asking, title="Nine figures"):
    """Asks for valence and then arousal, each on a row of nine drawn figures.

    Each rating is stored from 0 to 1. Only a trial can have this step.
    """

    step: Literal["figures"] = "figures"
    name: Literal["rating"] = "rating"
    valence: tuple[Label, Label, Label] = Field(
        default=("How pleasant was it?", "Unpleasant", "Pleasant"),
        title="Valence",
        description="The question, then the words at the left and right ends.",
    )
    arousal: tuple[Label, Label, Label] = Field(
        default=("How stirring was it?", "Calm", "Excited"),
        title="Arousal",
        description="The question, then the words at the left and right ends.",
    )
    keys: tuple[Key, ...] = Field(
        default=tuple("123456789"),
        min_length=SCALE_POINTS,
        max_length=SCALE_POINTS,
        title="Keys",
        description="One key for each figure, from left to right.",
    )

    FITS_OUTSIDE_TRIALS = False

    def answer_keys(self) -> Sequence[str]:
        return self.keys

    def questions(self, cue: Cue) -> list[Question]:
        questions = []
        for axis in _AXES:
            text, *ends = map(cue.around.fill, getattr(self, axis))
            cells = Cells("row", text, self.keys, self.keys, tuple(ends), faces=axis)
            questions.append(Question(f"{axis} rating", cells, cue.timeout_s, axis))
        return questions

    def stored(self, cue: Cue, answers: Sequence[Answer | None]) -> list[StepEvent]:
        if len(answers) < len(_AXES):
            return []
        given = {axis: answer for axis, answer in zip(_AXES, answers, strict=True) if answer}
        rating = {
            f"{axis}_rating": answer.choice / (SCALE_POINTS - 1) for axis, answer in given.items()
        }
        if len(given) == len(_AXES):
            rating["response_time_s"] = round(sum(a.after_s for a in given.values()), 4)
        return [StepEvent("rating", rating)]

    def columns(self, name: str) -> dict[str, str]:
        return {
            "valence_rating": "From 0 (unpleasant) to 1 (pleasant), as rated.",
            "arousal_rating": "From 0 (calm) to 1 (excited), as rated.",
            "rating_s": "Time of the rating.",
        }

    @property
    def in_words(self) -> str:
        return "ratings of valence and then arousal, each on a row of nine drawn figures"
