"""The `sound` step."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from labapp.study.plan import Assets
from labapp.study.steps.mixins import MayBeStimulus
from labapp.study.steps.step import NOISE_S, WHITE_NOISE, Audible
from labapp.study.steps.step_data import StepFile
from labapp.study.steps.value_types import FileName, Medium, Span


class SoundStep(MayBeStimulus, Audible, title="Sound"):
    """Plays the trial's sound, a file or white noise, while the screen is empty."""

    step: Literal["sound"] = "sound"
    file: FileName | None = Field(
        default=None,
        title="Sound file",
        description="A file beside the protocol, or white-noise. Empty plays each trial's own "
        "sound.",
    )
    seconds: Span | None = Field(
        default=None,
        title="Seconds",
        description="Empty plays the whole file, or white noise for 0.05 s.",
    )

    DEFAULT_NAME = "sound"

    @property
    def medium(self) -> Medium | None:
        return None if self.file else "sound"

    def files(self) -> Iterator[StepFile]:
        yield from super().files()
        if self.file and self.file != WHITE_NOISE:
            yield StepFile("sound", self.file)

    def length_s(self, assets: Assets) -> float | None:
        return assets.durations_s.get(self.file or "", NOISE_S)

    def events(self, name: str) -> list[str]:
        return []  # The step is planned as a `PlannedSound`, which stores its own event.

    def columns(self, name: str) -> dict[str, str]:
        return {f"{name}_s": f"Start of the sound {name}."}

    @property
    def in_words(self) -> str:
        if self.file == WHITE_NOISE:
            return "white noise [its level in dB]"
        return f"the sound {self.file or ''}".strip() + " [its level in dB]"

    def length_in_words(self, seconds: str) -> str:
        return seconds or (f"{NOISE_S:g} s" if self.file == WHITE_NOISE else "to its end")
