"""The `clip` step."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from labapp.study.plan import Assets
from labapp.study.steps.mixins import MayBeStimulus
from labapp.study.steps.step_data import StepFile
from labapp.study.steps.value_types import FileName, Medium, Span


class Clip(MayBeStimulus, title="Film clip"):
    """Plays the trial's film clip with its sound, or always the same file."""

    step: Literal["clip"] = "clip"
    file: FileName | None = Field(
        default=None,
        title="Always this file",
        description="A clip beside the protocol. Empty plays each trial's own clip.",
    )
    neutral: bool = Field(
        default=False,
        title="A neutral clip",
        description="Plays the list's neutral clips in turn, as the trial's baseline.",
    )
    seconds: Span | None = Field(
        default=None, title="At most", description="In seconds. Empty plays the whole clip."
    )
    practice_s: float | None = Field(
        default=None,
        gt=0,
        title="In practice, at most",
        description="In seconds. Shortens the clip in practice trials.",
    )

    DEFAULT_NAME = "clip"

    @property
    def medium(self) -> Medium | None:
        return None if self.file or self.neutral else "clip"

    def files(self) -> Iterator[StepFile]:
        yield from super().files()
        if self.file:
            yield StepFile("clip", self.file)

    def length_s(self, assets: Assets) -> float | None:
        return assets.durations_s.get(self.file or "")

    def events(self, name: str) -> list[str]:
        name = "baseline" if self.neutral else name
        return [f"{name}_onset", f"{name}_offset"]

    def columns(self, name: str) -> dict[str, str]:
        start, end = self.events(name)
        what = "the neutral clip" if self.neutral else f"the clip {name}"
        return {f"{start}_s": f"Start of {what}.", f"{end}_s": f"End of {what}."}

    @property
    def in_words(self) -> str:
        if self.neutral:
            return "a neutral clip"
        return f"the clip {self.file}" if self.file else "the film clip"

    def length_in_words(self, seconds: str) -> str:
        return f"at most {seconds}" if seconds else "to its end"
