"""The three published studies. Each makes its conditions and steps from a few numbers."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from labapp.study import screens
from labapp.study.protocol.base_protocol import ManifestName, Protocol
from labapp.study.protocol.protocol_tables import MAX_TRIALS, Condition, Design
from labapp.study.steps import Blank, Clip, Figures, Fixation, Grid, Picture, Rest, Text
from labapp.study.steps.step import Step
from labapp.study.toml_model import KeyMistake, StrictModel

QUADRANTS = ("positive-high", "negative-low", "negative-high", "positive-low")
RECALL_CONDITIONS = ("negative-excited", "positive-excited", "calm")

Seconds = Annotated[float, Field(ge=0, le=3600)]
Duration = Annotated[float, Field(gt=0, le=3600)]
Kind = TypeVar("Kind", bound=Step)
_DESIGN, _KEYS, _TEXTS = (Protocol.model_fields[k].description for k in ("design", "keys", "texts"))
_MANIFEST = "The name of the list that the trials draw their stimuli from."
_TIMING = "How long each part of a trial lasts, in seconds."


def _step(kind: type[Kind], length_s: float | None = None, **settings: Any) -> Kind:
    """Make a step without validation, because an old session's numbers may break today's rules."""
    seconds = None if length_s is None else (length_s, length_s)
    settings.setdefault("seconds", seconds)
    return kind.model_construct(**settings)


class Timing(StrictModel):
    rest_s: Seconds = Field(
        title="Resting baseline", description="In seconds, after the practice. 0 leaves it out."
    )
    blank_s: Seconds = Field(title="Blank after each trial", description="In seconds.")
    blank_jitter_s: Seconds = Field(
        default=0,
        title="Jitter of the blank",
        description="In seconds. Each blank is drawn evenly from its length ± this.",
    )

    @model_validator(mode="after")
    def _jitter_fits(self) -> Self:
        if self.blank_jitter_s > self.blank_s:
            raise KeyMistake("blank_jitter_s", f"cannot be more than the blank ({self.blank_s:g})")
        return self


class _Published(Protocol):
    timing: Timing

    @property
    def settling_steps(self) -> Sequence[Step]:
        has_own = any(isinstance(step, Rest) for step in self.before)
        return [_step(Rest, self.timing.rest_s)] if self.timing.rest_s and not has_own else []

    @property
    def trial_steps(self) -> Sequence[Step]:
        blank_s, jitter_s = self.timing.blank_s, self.timing.blank_jitter_s
        gap = _step(Blank, seconds=(blank_s - jitter_s, blank_s + jitter_s))
        return self.trial or [*self._default_trial(), gap]

    def _default_trial(self) -> list[Step]:
        raise NotImplementedError


class PictureDesign(Design):
    pictures_per_quadrant: int = Field(
        ge=0,
        le=MAX_TRIALS // 4,
        title="Pictures per quadrant",
        description="In each session. 0 leaves only your own conditions.",
    )


class PictureTiming(Timing):
    picture_s: Duration = Field(
        title="Picture", description="How long each picture is shown, in seconds."
    )
    rating_timeout_s: Duration = Field(
        title="Time allowed for a rating",
        description="In seconds. After that, the rating is stored as missing.",
    )


class PictureProtocol(_Published):
    """The picture study: pictures from four quadrants, each rated on the affect grid."""

    kind: Literal["pictures"]
    manifest: ManifestName = Field(title="List of stimuli", description=_MANIFEST)
    design: PictureDesign = Field(title="Order and breaks", description=_DESIGN)
    timing: PictureTiming = Field(title="Times", description=_TIMING)
    keys: screens.PictureKeys = Field(
        default=screens.PictureKeys(), title="Keys", description=_KEYS
    )
    texts: screens.PictureTexts = Field(title="Texts", description=_TEXTS)

    @property
    def every_condition(self) -> dict[str, Condition]:
        count, quadrants = self.design.pictures_per_quadrant, {}
        for name in QUADRANTS if count else ():
            classes: Any = dict(zip(("valence", "arousal"), name.split("-"), strict=True))
            quadrants[name] = Condition.model_construct(count=count, **classes)
        return quadrants | self.conditions

    def _default_trial(self) -> list[Step]:
        return [_step(Picture, self.timing.picture_s), _step(Grid, self.timing.rating_timeout_s)]


class SceneDesign(Design):
    scenes_per_session: int = Field(
        ge=1,
        le=MAX_TRIALS,
        title="Scenes per session",
        description="They are drawn from those that the participant has not seen.",
    )


class SceneTiming(Timing):
    baseline_s: Duration = Field(
        title="Neutral clip", description="In seconds. It comes before each scene, as the baseline."
    )
    rating_timeout_s: Duration = Field(
        title="Time allowed for a rating", description="In seconds, for each of the two ratings."
    )


class SceneProtocol(_Published):
    """The film study: a neutral clip, a scene, and ratings on two rows of figures."""

    kind: Literal["scenes"]
    manifest: ManifestName = Field(title="List of stimuli", description=_MANIFEST)
    design: SceneDesign = Field(title="Order and breaks", description=_DESIGN)
    timing: SceneTiming = Field(title="Times", description=_TIMING)
    keys: screens.SceneKeys = Field(default=screens.SceneKeys(), title="Keys", description=_KEYS)
    texts: screens.SceneTexts = Field(title="Texts", description=_TEXTS)

    @property
    def every_condition(self) -> dict[str, Condition]:
        every_scene = Condition.model_construct(count=self.design.scenes_per_session)
        return self.conditions or {"": every_scene}

    def _default_trial(self) -> list[Step]:
        timing, texts = self.timing, self.texts
        return [
            _step(Clip, timing.baseline_s, neutral=True, title="neutral clip"),
            _step(Clip, practice_s=timing.baseline_s, title="scene"),
            _step(
                Figures,
                timing.rating_timeout_s,
                valence=(texts.valence_question, texts.negative, texts.positive),
                arousal=(texts.arousal_question, texts.low, texts.high),
                keys=self.keys.scale,
            ),
        ]


class RecallDesign(Design):
    trials_per_condition: int = Field(
        ge=1,
        le=MAX_TRIALS // 3,
        title="Trials per condition",
        description="In each session. There are three conditions.",
    )


class RecallTiming(Timing):
    cue_s: Duration = Field(
        title="Cue", description="How long the cue says what to recall, in seconds."
    )
    recall_s: Duration = Field(
        title="Recall", description="How long the participant relives the memory, in seconds."
    )


class RecallProtocol(_Published):
    """The recall study: a cue, a period of recall, and a rest that the participant ends."""

    kind: Literal["recall"]
    design: RecallDesign = Field(title="Order and breaks", description=_DESIGN)
    timing: RecallTiming = Field(title="Times", description=_TIMING)
    texts: screens.RecallTexts = Field(title="Texts", description=_TEXTS)

    @property
    def every_condition(self) -> dict[str, Condition]:
        condition = Condition.model_construct(count=self.design.trials_per_condition)
        return dict.fromkeys(RECALL_CONDITIONS, condition) | self.conditions

    @property
    def opening_steps(self) -> Sequence[Step]:
        return [
            *self.before,
            _step(Text, name="", text=self.texts.choose_positive, title="pleasant memory"),
            _step(Text, name="", text=self.texts.choose_negative, title="unpleasant memory"),
        ]

    def _default_trial(self) -> list[Step]:
        timing, texts = self.timing, self.texts
        cues = (
            (texts.cue_negative, (-1, 1)),
            (texts.cue_positive, (1, 1)),
            (texts.cue_calm, (0, 0)),
        )
        return [
            *(
                _step(Text, timing.cue_s, name="cue", text=text, face=face, conditions=(condition,))
                for condition, (text, face) in zip(RECALL_CONDITIONS, cues, strict=True)
            ),
            _step(Fixation, timing.recall_s, shape="circle", onset=True, title="recall"),
            _step(Text, name="", text=texts.trial_rest, title="self-paced rest"),
        ]


KINDS: dict[str, type[Protocol]] = {
    "pictures": PictureProtocol,
    "scenes": SceneProtocol,
    "recall": RecallProtocol,
}
