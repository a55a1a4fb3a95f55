"""The `text` step."""

from typing import Annotated, Literal

from pydantic import Field

from labapp.study.screens import PageText
from labapp.study.steps.displays import Display, Face, Page
from labapp.study.steps.mixins import MayBeStimulus
from labapp.study.steps.step import Cue
from labapp.study.steps.value_types import Span

_LONGEST_QUOTED = 80


class Text(MayBeStimulus, title="Text"):
    """Shows a page of text, for a set time or until the participant goes on."""

    step: Literal["text"] = "text"
    text: PageText = Field(
        title="Text",
        description="It can name a length or a key, as in {picture_s} and {keys.stop}.",
    )
    seconds: Span | None = Field(
        default=None, title="Seconds", description="Empty waits until the participant goes on."
    )
    face: (
        tuple[Annotated[float, Field(ge=-1, le=1)], Annotated[float, Field(ge=0, le=1)]] | None
    ) = Field(
        default=None,
        title="Face above it",
        description="Draws a face with this valence, from -1 to 1, and arousal, from 0 to 1.",
    )

    DEFAULT_NAME = "text"

    def display(self, cue: Cue) -> Display:
        fill = cue.around.fill
        if self.face:
            return Face(fill(self.text), *self.face)
        return Page(fill(self.text), "" if self.seconds else fill(cue.around.texts.proceed))

    @property
    def in_words(self) -> str:
        is_quotable = len(self.text) <= _LONGEST_QUOTED and not {"{", "\n"} & set(self.text)
        text = f"the text “{self.text}”" if is_quotable else "a page of text"
        return f"a drawn face above {text}" if self.face else text

    def length_in_words(self, seconds: str) -> str:
        return seconds or "self-paced"
