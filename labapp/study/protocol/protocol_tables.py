"""The models of a protocol's conditions, `[design]` and `[quadrants]`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from labapp.study.toml_model import KeyMistake, StrictModel

MAX_TRIALS = 2000


def _is_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 1 <= ends[0] <= ends[1] <= 9:
        raise ValueError("should be two numbers from 1 to 9, with the lowest first")
    return ends


NormRange = Annotated[tuple[float, float], AfterValidator(_is_range)]
Norm = Annotated[float, Field(ge=1, le=9)]
_RANGE = "The lowest and the highest mean rating, from 1 to 9."
_MEAN_VALENCE = "A mean valence, on the norms' scale from 1 to 9."


class Norms(StrictModel):
    """The ranges of normative ratings in which a condition's pictures must lie."""

    valence: NormRange | None = Field(default=None, title="Valence", description=_RANGE)
    arousal: NormRange | None = Field(default=None, title="Arousal", description=_RANGE)


class Condition(StrictModel, title="Condition"):
    """One kind of trial, and how often it comes in a session."""

    count: int = Field(
        ge=1,
        le=MAX_TRIALS,
        title="Trials",
        description="How many trials of this condition each session has.",
    )
    valence: Literal["positive", "negative"] | None = Field(
        default=None,
        title="Valence class",
        description="The condition's class for the classifiers. It may be left empty.",
    )
    arousal: Literal["high", "low"] | None = Field(
        default=None,
        title="Arousal class",
        description="The condition's class for the classifiers. It may be left empty.",
    )
    norms: Norms = Field(
        default=Norms(),
        title="Norms",
        description="Used only when pictures are chosen by their normative ratings.",
    )

    @property
    def is_defined_by_norms(self) -> bool:
        return bool(self.norms.valence or self.norms.arousal or self.valence or self.arousal)


class Design(StrictModel):
    """The order of the trials, the practice and the breaks."""

    block_size: int = Field(
        default=1,
        ge=1,
        title="Block size",
        description="Trials in a row from one condition. Blocks come in random order, so 1 mixes "
        "the trials.",
    )
    max_run: int | None = Field(
        default=None,
        ge=1,
        title="Longest run",
        description="The most trials in a row from one condition. Empty sets no limit.",
    )
    practice_trials: int = Field(
        default=0,
        ge=0,
        le=20,
        title="Practice trials",
        description="They follow the instructions, and are never analysed.",
    )
    break_every_trials: int = Field(
        default=0,
        ge=0,
        le=MAX_TRIALS,
        title="A break after every",
        description="This many trials. 0 gives no breaks.",
    )
    rotate_sets: bool = Field(
        default=True,
        title="Rotate the sets",
        description="Participants start with different sets of stimuli, so that no set is tied to"
        " one session.",
    )
    repeat_stimuli: bool = Field(
        default=False,
        title="Stimuli may repeat",
        description="Within and across sessions. Each stimulus is then shown about equally often.",
    )


class Quadrants(StrictModel):
    """Limits on the 1 to 9 scale of the norms, for conditions that have a class and no range."""

    positive_above: Norm = Field(default=6.03, title="Positive above", description=_MEAN_VALENCE)
    negative_below: Norm = Field(default=3.71, title="Negative below", description=_MEAN_VALENCE)
    arousal_split: Norm = Field(
        default=5.47,
        title="High arousal above",
        description="A mean arousal, from 1 to 9. Below it, arousal is low.",
    )

    @model_validator(mode="after")
    def _do_not_overlap(self) -> Self:
        if self.negative_below > self.positive_above:
            raise KeyMistake(
                "negative_below", f"cannot be more than the other limit ({self.positive_above:g})"
            )
        return self
