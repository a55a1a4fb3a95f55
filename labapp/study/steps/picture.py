"""The `picture` step."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from labapp.study.steps.displays import Display, PictureFile
from labapp.study.steps.mixins import MayBeStimulus, Timed
from labapp.study.steps.step import Cue
from labapp.study.steps.step_data import StepFile
from labapp.study.steps.value_types import FileName, Medium


class Picture(Timed, MayBeStimulus, title="Picture"):
    """Shows the trial's picture, or always the same file, as large as fits without distortion."""

    step: Literal["picture"] = "picture"
    file: FileName | None = Field(
        default=None,
        title="Always this file",
        description="A picture beside the protocol. Empty shows each trial's own picture.",
    )

    DEFAULT_NAME = "picture"

    @property
    def medium(self) -> Medium | None:
        return None if self.file else "picture"

    def files(self) -> Iterator[StepFile]:
        yield from super().files()
        if self.file:
            yield StepFile("picture", self.file)

    def display(self, cue: Cue) -> Display:
        if self.file or cue.trial is None:
            return PictureFile(cue.path(self.file or ""))
        return PictureFile(cue.trial.file, cue.trial.stimulus if cue.around.uses_stand_ins else "")

    @property
    def in_words(self) -> str:
        return f"the picture {self.file}" if self.file else "the picture"
