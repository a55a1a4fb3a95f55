"""The `rest` step."""

from typing import Literal

from pydantic import Field

from labapp.study.screens import PageText
from labapp.study.steps.displays import Display, Symbol
from labapp.study.steps.mixins import Timed
from labapp.study.steps.step import ANSWER_S, Cue


class Rest(Timed, title="Rest"):
    """Records a resting baseline: a page announces it, and then a cross is shown.

    It belongs before or after the trials, and is measured as a period under its name.
    """

    step: Literal["rest"] = "rest"
    text: PageText | None = Field(
        default=None,
        title="Text before it",
        description="The page that announces the rest. Empty takes the protocol's text for a rest.",
    )

    DEFAULT_NAME = "rest"
    FITS_IN_TRIALS = False

    def usual_s(self, cue: Cue) -> float:
        return ANSWER_S + cue.timeout_s

    def display(self, cue: Cue) -> Display:
        return Symbol("cross")

    def events(self, name: str) -> list[str]:
        return [f"{name}_start", f"{name}_end"]

    @property
    def in_words(self) -> str:
        return "a resting baseline with a fixation cross"
