"""The base classes of all steps, and `Cue`: one step at its place in a planned session."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from labapp.study.plan import Assets, PlannedSound, PlannedTrial
from labapp.study.screens import Keys, Label, Texts
from labapp.study.steps.displays import Display
from labapp.study.steps.step_data import Answer, Question, StepEvent, StepFile
from labapp.study.steps.value_types import MAX_STEP_S, FileName, Listed, Medium, Name, Span
from labapp.study.toml_model import KeyMistake, StrictModel

WHITE_NOISE = "white-noise"
NOISE_S = 0.05  # the length of white noise, unless the protocol gives one
ANSWER_S = 3.0  # the usual time for a rating, or for a glance at a page


def _as_session(typed: Any) -> Any:
    if str(typed).lower() == "last":
        return "last"
    if not str(typed).isdecimal() or int(typed) < 1:
        raise ValueError('should be a session\'s number, or "last"')
    return int(typed)


class Limited(StrictModel):
    """A step or sound that can be limited to some sessions or conditions."""

    sessions: Annotated[
        tuple[Annotated[int | Literal["last"], BeforeValidator(_as_session)], ...], Listed
    ] = Field(
        default=(),
        title="Only in sessions",
        description="Session numbers, or “last”. Empty means every session.",
    )
    conditions: Annotated[tuple[str, ...], Listed] = Field(
        default=(),
        title="Only in conditions",
        description="Names of conditions. Empty means every condition.",
    )

    def is_in_session(self, session: int, session_count: int) -> bool:
        numbers = [session_count if number == "last" else number for number in self.sessions]
        return not numbers or session in numbers

    def is_in_condition(self, condition: str) -> bool:
        return not self.conditions or condition in self.conditions


class Audible(StrictModel):
    """The settings that every sound has."""

    volume: float = Field(
        default=1.0,
        gt=0,
        le=1,
        title="Volume",
        description="From 0 to 1. Set the level at the headphones with a meter.",
    )
    code: int | None = Field(
        default=None,
        ge=1,
        le=255,
        title="Trigger code",
        description="Sent as the sound starts. Empty takes a free code, from 255 downwards.",
    )


class Sound(Limited, Audible, title="Sound"):
    """A sound that is played during a step, such as a startle probe."""

    name: Name = Field(
        min_length=1,
        title="Name",
        description="Names the sound's event, and the column of its start time.",
    )
    file: FileName = Field(
        default=WHITE_NOISE,
        title="Sound file",
        description="A file beside the protocol, or white-noise for a burst of noise.",
    )
    at_s: Span = Field(
        default=(0, 0),
        title="Starts after",
        description="Seconds from the step's start: one number, or a range to draw from.",
    )
    share: float = Field(
        default=1.0,
        gt=0,
        le=1,
        title="Share of trials",
        description="The share of each condition's trials that have the sound, from 0 to 1.",
    )
    seconds: float | None = Field(
        default=None,
        gt=0,
        le=MAX_STEP_S,
        title="Length",
        description="In seconds. Empty plays the whole file, or white noise for 0.05 s.",
    )


class Step(Limited):
    """The base class of every step. Its methods are the defaults that a step may override.

    `seconds` is None for a step that lasts until something ends it.
    """

    step: str
    name: Name | None = Field(
        default=None,
        title="Name",
        description="Names the step's event and columns. Empty takes a default name.",
    )
    title: Label | None = Field(
        default=None,
        title="Shown in the console as",
        description="A caption for the experimenter. The participant does not see it.",
    )
    seconds: Span | None = Field(
        default=None,
        title="Seconds",
        description="One number, or a range from which each length is drawn evenly.",
    )
    sounds: tuple[Sound, ...] = Field(
        default=(),
        max_length=20,
        title="Sounds during it",
        description="Sounds to play while the step lasts, such as startle probes.",
    )

    DEFAULT_NAME: ClassVar[str] = ""
    FITS_IN_TRIALS: ClassVar[bool] = True
    FITS_OUTSIDE_TRIALS: ClassVar[bool] = True

    @model_validator(mode="after")
    def _sounds_start_in_time(self) -> Self:
        for index, sound in enumerate(self.sounds):
            if self.seconds and sound.at_s[1] >= self.seconds[0]:
                raise KeyMistake(
                    ("sounds", index, "at_s"),
                    f"must be before the step's end ({self.seconds[0]:g} s)",
                )
        return self

    @classmethod
    def model_for(cls, values: dict[str, Any]) -> type["Step"]:
        """Return the class of a stored step."""
        from labapp.study.steps import STEPS

        if values.get("step") not in STEPS:
            raise ValueError("is of no known step")
        return STEPS[values["step"]]

    @property
    def medium(self) -> Medium | None:
        """The kind of stimulus that the step takes from the manifest, if it takes one."""
        return None

    def files(self) -> Iterator[StepFile]:
        """Yield each file beside the protocol that the step needs."""
        for sound in self.sounds:
            if sound.file != WHITE_NOISE:
                yield StepFile("sound", sound.file)

    @property
    def in_words(self) -> str:
        """The step as a methods text describes it."""
        raise NotImplementedError

    def length_in_words(self, seconds: str) -> str:
        """Describe the step's length. `seconds` is the protocol's, as text, or else empty."""
        return seconds or "to its end"

    def length_s(self, assets: Assets) -> float | None:
        """Return the step's length for when the protocol gives none."""
        return None

    def usual_s(self, cue: "Cue") -> float:
        """Estimate how long the step takes."""
        return ANSWER_S if cue.seconds is None else cue.seconds

    def display(self, cue: "Cue") -> Display:
        """Return what the step shows first."""
        return None

    def answer_keys(self) -> Sequence[str]:
        return ()

    def events(self, name: str) -> list[str]:
        """Return the names of the step's events, in order. A stimulus stores others instead."""
        return [name] if name else []

    def columns(self, name: str) -> dict[str, str]:
        """Return the step's columns in the table of trials, each with its description."""
        return {f"{name}_s": f"Start of the {self.step} step {name}."} if name else {}


class Asking(Step):
    """A step that asks questions, one screen each."""

    seconds: Span | None = Field(
        default=None,
        title="Time allowed",
        description="In seconds, for each question. Empty waits for the answer.",
    )

    def length_in_words(self, seconds: str) -> str:
        return f"answered within {seconds}" if seconds else "no time limit"

    def questions(self, cue: "Cue") -> list[Question]:
        raise NotImplementedError

    def stored(self, cue: "Cue", answers: Sequence[Answer | None]) -> list[StepEvent]:
        """Return the events to store after the latest of `answers`. None is a time-out."""
        raise NotImplementedError

    def display(self, cue: "Cue") -> Display:
        return self.questions(cue)[0].cells

    def usual_s(self, cue: "Cue") -> float:
        return sum(min(ANSWER_S, question.timeout_s) for question in self.questions(cue))


@dataclass(frozen=True)
class Surroundings:
    """What a session's steps can read. `fill` replaces the placeholders in a text."""

    texts: Texts
    keys: Keys
    fill: Callable[[str], str]
    folder: Path
    assets: Assets
    uses_stand_ins: bool


@dataclass(frozen=True)
class Cue:
    """A step with its name, its drawn length and its drawn sounds.

    `trial` is None for a step before or after the trials.
    """

    step: Step
    name: str
    seconds: float | None
    sounds: tuple[PlannedSound, ...]
    around: Surroundings
    trial: PlannedTrial | None = None
    is_stimulus: bool = False
    is_practice: bool = False

    @property
    def title(self) -> str:
        return self.step.title or (self.name or self.step.step).replace("_", " ")

    @property
    def timeout_s(self) -> float:
        return math.inf if self.seconds is None else self.seconds

    @property
    def usual_s(self) -> float:
        return self.step.usual_s(self)

    @property
    def records(self) -> bool:
        """Whether the cue stores data. A trial is finished when its last such cue is."""
        return self.is_stimulus or bool(self.sounds) or isinstance(self.step, Asking)

    @property
    def events(self) -> list[str]:
        step_events = ["onset", "offset"] if self.is_stimulus else self.step.events(self.name)
        return [*step_events, *(sound.name for sound in self.sounds)]

    def path(self, file: str) -> str:
        return str(self.around.folder / file)
