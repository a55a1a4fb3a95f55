"""`[scoring]`: the windows, thresholds and transforms of the measures."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from labapp.study.steps.value_types import Listed, Span
from labapp.study.toml_model import KeyMistake, StrictModel

Transform = Literal["log", "sqrt", "range", "z"]
OF_EACH_VALUE: tuple[Transform, ...] = ("log", "sqrt")
WITHIN_A_PERSON: tuple[Transform, ...] = ("range", "z")
MAX_BLINK_S = 0.3
_TRANSFORMS = "Log or square root is applied first, then range correction or z-scoring."


def _has_a_length(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] == span[1]:
        raise ValueError("should be [start, end], with the end after the start")
    return span


def _ends_in_time_for_a_blink(span: tuple[float, float]) -> tuple[float, float]:
    if span[1] > MAX_BLINK_S:
        raise ValueError(f"should be in seconds, such as [0.021, 0.12], and end by {MAX_BLINK_S}")
    return span


def _in_order(chosen: tuple[Transform, ...]) -> tuple[Transform, ...]:
    for first, second in (OF_EACH_VALUE, WITHIN_A_PERSON):
        if first in chosen and second in chosen:
            raise ValueError(f"can have {first} or {second}, but not both")
    return tuple(name for name in (*OF_EACH_VALUE, *WITHIN_A_PERSON) if name in chosen)


Window = Annotated[Span, AfterValidator(_has_a_length)]
Transforms = Annotated[tuple[Transform, ...], Listed, AfterValidator(_in_order)]


class Scoring(StrictModel):
    """How the measures are scored. Windows are in seconds from the stimulus's onset."""

    baseline_s: float = Field(
        default=2.0,
        ge=0.1,
        le=60,
        title="Baseline",
        description="Seconds before each stimulus. Where trials have a neutral clip, that is the "
        "baseline.",
    )
    skin_window_s: Window = Field(
        default=(1.0, 4.0),
        title="Skin response window",
        description="When a response may start, in seconds after the stimulus's onset.",
    )
    skin_past_end_s: float | None = Field(
        default=None,
        ge=0,
        le=60,
        title="Close that window at the latest",
        description="Seconds after the stimulus's end, for stimuli of several lengths. Empty sets"
        " no limit.",
    )
    skin_threshold_us: float = Field(
        default=0.01,
        ge=0.005,
        le=10,
        title="Smallest skin response",
        description="In µS. A smaller rise does not count as a response.",
    )
    skin_transforms: Transforms = Field(
        default=(), title="Transforms of skin responses", description=_TRANSFORMS
    )
    emg_window_s: Window | None = Field(
        default=None,
        title="EMG window",
        description="In seconds after the onset. Empty takes the whole stimulus.",
    )
    emg_outlier_sd: float | None = Field(
        default=None,
        ge=1,
        le=20,
        title="EMG outliers beyond",
        description="Standard deviations from the session's mean level. The muscle is left out of"
        " such a trial. Empty keeps every trial.",
    )
    emg_transforms: Transforms = Field(
        default=(), title="Transforms of EMG", description=_TRANSFORMS
    )
    heart_window_s: Window | None = Field(
        default=None,
        title="Heart rate window",
        description="In seconds after the onset. Empty takes the whole stimulus.",
    )
    heart_deceleration_s: Window | None = Field(
        default=None,
        title="Heart deceleration window",
        description="In seconds after the onset. Empty takes 0 to 3, or the first half of a "
        "stimulus under 6 s.",
    )
    heart_acceleration_s: Window | None = Field(
        default=None,
        title="Heart acceleration window",
        description="In seconds after the onset. Empty takes 3 to 6, or the second half of a "
        "stimulus under 6 s.",
    )
    heart_transforms: Transforms = Field(
        default=(), title="Transforms of heart measures", description=_TRANSFORMS
    )
    startle_probes: Annotated[tuple[str, ...], Listed] = Field(
        default=(),
        title="Startle probes",
        description="Names of the sounds whose blinks are scored. Empty takes the white noises.",
    )
    blink_onset_s: Annotated[Window, AfterValidator(_ends_in_time_for_a_blink)] = Field(
        default=(0.021, 0.12),
        title="Blink onset window",
        description="When a blink may start, in seconds after the probe.",
    )
    blink_peak_s: float = Field(
        default=0.15,
        gt=0,
        le=MAX_BLINK_S,
        title="Blink peaks by",
        description="The latest time of a blink's peak, in seconds after the probe.",
    )
    blink_threshold_sd: float = Field(
        default=5.0,
        ge=1,
        le=100,
        title="Smallest blink",
        description="In standard deviations of the noise in the second before the probe.",
    )
    blink_transforms: Transforms = Field(
        default=(), title="Transforms of blinks", description=_TRANSFORMS
    )
    standardise_within: Literal["person", "session"] = Field(
        default="person",
        title="Standardise within each",
        description="Whether range correction, z and T-scores use all of a person's sessions, or "
        "each session alone.",
    )
    bin_s: float = Field(
        default=0.5,
        ge=0.02,
        le=600,
        title="Width of time bins",
        description="In seconds, for each trial's time course.",
    )
    bins_until_s: float | None = Field(
        default=None,
        gt=0,
        le=600,
        title="Time bins until",
        description="Seconds after the onset. Empty ends the bins with the stimulus.",
    )

    @model_validator(mode="after")
    def _blink_peaks_after_its_onset(self) -> Self:
        if self.blink_peak_s < self.blink_onset_s[1]:
            raise KeyMistake("blink_peak_s", "cannot be before the end of the blink's onset window")
        return self
