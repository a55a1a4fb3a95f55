"""Settings and checks that several kinds of step share."""

from typing import Self

from pydantic import Field, model_validator

from labapp.study.steps.step import Step
from labapp.study.toml_model import KeyMistake


class MayBeStimulus(Step):
    """A step that can be marked as the trial's stimulus."""

    onset: bool = Field(
        default=False,
        title="This is the trial's stimulus",
        description="Its start is then the trial's onset. Needed only if the trial shows nothing "
        "from the list of stimuli.",
    )


class Timed(Step):
    """A step that must be given a length."""

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.seconds is None:
            raise KeyMistake("seconds", "is missing")
        if self.seconds[0] == 0 and self.step != "blank":
            raise KeyMistake("seconds", "should be greater than 0")
        return self
