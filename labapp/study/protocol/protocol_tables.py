"""The tables of a protocol file, other than its steps, keys and texts."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from labapp.study.toml_model import KeyMistake, StrictModel

MAX_TRIALS = 2000


def _is_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 1 <= ends[0] <= ends[1] <= 9:
        raise ValueError("should be two numbers from 1 to 9, with the lowest first")
    return ends


NormRange = Annotated[tuple[float, float], AfterValidator(_is_range)]


class Norms(StrictModel):
    valence: NormRange | None = Field(default=None, title="Valence", description="From 1 to 9.")
    arousal: NormRange | None = Field(default=None, title="Arousal", description="From 1 to 9.")


class Condition(StrictModel, title="Condition"):
    count: int = Field(ge=1, le=MAX_TRIALS, title="Trials", description="In each session.")
    valence: Literal["positive", "negative"] | None = Field(
        default=None,
        title="Valence class",
        description="For the classifiers. It may be left empty.",
    )
    arousal: Literal["high", "low"] | None = Field(
        default=None,
        title="Arousal class",
        description="For the classifiers. It may be left empty.",
    )
    norms: Norms = Field(
        default=Norms(), title="Norms", description="For choosing pictures by their norms only."
    )

    @property
    def is_defined_by_norms(self) -> bool:
        return bool(self.norms.valence or self.norms.arousal or self.valence or self.arousal)


class Design(StrictModel):
    block_size: int = Field(
        default=1,
        ge=1,
        title="Block size",
        description="Trials in a row from one condition. 1 mixes them.",
    )
    max_run: int | None = Field(
        default=None,
        ge=1,
        title="Longest run",
        description="Of one condition. Empty sets no limit.",
    )
    practice_trials: int = Field(default=0, ge=0, le=20, title="Practice trials")
    break_every_trials: int = Field(
        default=0,
        ge=0,
        le=MAX_TRIALS,
        title="A break after every",
        description="Trials; 0 for no breaks.",
    )
    rotate_sets: bool = Field(
        default=True,
        title="Rotate the sets",
        description="Each participant starts with another set, so that no set goes with one week.",
    )
    repeat_stimuli: bool = Field(
        default=False,
        title="Stimuli may repeat",
        description="Within and across sessions. Each is then shown about equally often.",
    )


class Quadrants(StrictModel):
    """Limits on the 1 to 9 scale of the norms, for conditions that have a class and no range."""

    positive_above: float = Field(default=6.03, ge=1, le=9, title="Positive above")
    negative_below: float = Field(default=3.71, ge=1, le=9, title="Negative below")
    arousal_split: float = Field(default=5.47, ge=1, le=9, title="High arousal above")

    @model_validator(mode="after")
    def _do_not_overlap(self) -> Self:
        if self.negative_below > self.positive_above:
            raise KeyMistake(
                "negative_below", f"cannot be more than the other limit ({self.positive_above:g})"
            )
        return self
