"""The `fixation` step."""

from typing import Literal

from pydantic import Field

from labapp.study.steps.displays import Display, Symbol
from labapp.study.steps.mixins import MayBeStimulus, Timed
from labapp.study.steps.step import Cue


class Fixation(Timed, MayBeStimulus, title="Fixation mark"):
    """Shows a small cross or circle for the participant to look at."""

    step: Literal["fixation"] = "fixation"
    shape: Literal["cross", "circle"] = Field(default="cross", title="Shape")

    DEFAULT_NAME = "fixation"

    def display(self, cue: Cue) -> Display:
        return Symbol(self.shape)

    @property
    def in_words(self) -> str:
        return f"a fixation {self.shape}"
