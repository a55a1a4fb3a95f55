"""`Protocol`: the model of a lab's own protocol, which the published kinds build on.

Stored sessions hold their protocol, so a new key needs a default, and no key may be renamed.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from labapp.roles import Role
from labapp.study.analysis_plan import AnalysisPlan
from labapp.study.folder import checked_name
from labapp.study.protocol.protocol_tables import Condition, Design, Quadrants
from labapp.study.scoring import Scoring
from labapp.study.screens import Keys, Texts
from labapp.study.steps import AnyStep
from labapp.study.steps.questionnaire import Questionnaire
from labapp.study.steps.sound import SoundStep
from labapp.study.steps.step import Step
from labapp.study.steps.step_data import StepFile
from labapp.study.steps.text import Text
from labapp.study.steps.value_types import Medium
from labapp.study.toml_model import StrictModel

MAX_STEPS = 100
MAX_CONDITIONS = 100
ManifestName = Annotated[str, AfterValidator(lambda name: checked_name(name, "manifest name"))]


class NamedStep(NamedTuple):
    """A step with its name. `place` is its index in its list, by which a plan refers to it."""

    place: int
    name: str
    step: Step


class Protocol(StrictModel):
    """A study's conditions, steps, texts, scoring and planned analysis."""

    kind: str | None = Field(
        default=None,
        description="A published study to build on: pictures, scenes or recall. Leave it out for "
        "a study of your own.",
    )
    title: str = Field(title="Title", description="The study's name in plain words.")
    roles: tuple[Role, ...] = Field(
        min_length=1, title="Signals", description="The signals that a session needs."
    )
    sessions: int = Field(
        default=1,
        ge=1,
        le=99,
        title="Sessions",
        description="How many sessions each participant has.",
    )
    days_between_sessions: int = Field(
        default=7,
        ge=0,
        le=366,
        title="Days between sessions",
        description="The planned interval, which says when the next session is due.",
    )
    manifest: ManifestName | None = Field(
        default=None,
        title="List of stimuli",
        description="The name of the list that the trials draw their stimuli from. Empty takes "
        "the protocol's name.",
    )
    exclude: tuple[str, ...] = Field(
        default=(),
        title="Never show",
        description="Ids of stimuli, or words in their descriptions. Nobody sees those that match.",
    )
    design: Design = Field(
        default=Design(),
        title="Order and breaks",
        description="How the trials are ordered, and how much practice and rest there is.",
    )
    conditions: dict[str, Condition] = Field(
        default={},
        max_length=MAX_CONDITIONS,
        title="Conditions",
        description="The kinds of trial that the study compares, under your own names.",
    )
    quadrants: Quadrants = Field(
        default=Quadrants(),
        title="Limits of the classes",
        description="Where the norms divide pictures into classes of valence and arousal.",
    )
    before: tuple[AnyStep, ...] = Field(
        default=(),
        max_length=MAX_STEPS,
        title="Before the trials",
        description="The steps between the consent page and the instructions.",
    )
    trial: tuple[AnyStep, ...] = Field(
        default=(),
        max_length=MAX_STEPS,
        title="Each trial",
        description="The steps of one trial, in order. One of them is its stimulus.",
    )
    after: tuple[AnyStep, ...] = Field(
        default=(),
        max_length=MAX_STEPS,
        title="After the trials",
        description="The steps between the last trial and the last page.",
    )
    scoring: Scoring = Field(
        default=Scoring(),
        title="Scoring",
        description="The windows, thresholds and transforms of the measures.",
    )
    analysis: AnalysisPlan = Field(
        default=AnalysisPlan(),
        title="Planned analysis",
        description="The tests, factors and exclusions that are fixed in advance.",
    )
    keys: Keys = Field(default=Keys(), title="Keys", description="The keys that steer a session.")
    texts: Texts = Field(
        default=Texts(),
        title="Texts",
        description="The pages and labels that the participant sees outside the steps.",
    )

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        from labapp.study.protocol.rules import check_protocol

        check_protocol(self)
        return self

    @property
    def every_condition(self) -> dict[str, Condition]:
        """The file's conditions and those that a published kind adds.

        Read this and the `_steps` properties. The fields hold only what the file lists.
        """
        return self.conditions

    @property
    def opening_steps(self) -> Sequence[Step]:
        """The steps between the consent and the instructions."""
        return self.before

    @property
    def settling_steps(self) -> Sequence[Step]:
        """The steps between the practice and the first trial."""
        return ()

    @property
    def trial_steps(self) -> Sequence[Step]:
        return self.trial

    @property
    def session_steps(self) -> list[NamedStep]:
        """The opening, settling and closing steps, in that order."""
        return _named(list(enumerate([*self.opening_steps, *self.settling_steps, *self.after])))

    @property
    def every_step(self) -> list[Step]:
        return [*self.opening_steps, *self.settling_steps, *self.trial_steps, *self.after]

    @property
    def step_files(self) -> list[StepFile]:
        """The files beside the protocol that its steps name, each listed once."""
        return list(dict.fromkeys(file for step in self.every_step for file in step.files()))

    @property
    def trial_count(self) -> int:
        return sum(condition.count for condition in self.every_condition.values())

    @property
    def medium(self) -> Medium | None:
        """The kind of stimulus that the manifest lists, or None if the trials draw on none."""
        return next((step.medium for step in self.trial_steps if step.medium), None)

    @property
    def has_neutral_clips(self) -> bool:
        return any(getattr(step, "neutral", False) for step in self.trial_steps)

    @property
    def has_sounds(self) -> bool:
        return any(step.sounds or isinstance(step, SoundStep) for step in self.every_step)

    @property
    def mark_keys(self) -> dict[str, str]:
        """The key for each of the experimenter's marks, such as a cough."""
        return self.keys.for_marks({key for step in self.every_step for key in step.answer_keys()})

    @property
    def trial_columns(self) -> dict[str, str]:
        """The columns that the steps add to the table of trials, each with its description."""
        columns: dict[str, str] = {}
        for condition in self.every_condition:
            stimuli = {self.stimulus_step(condition, n + 1) for n in range(self.sessions)}
            for named in self.steps_of(condition):
                if named not in stimuli or isinstance(named.step, SoundStep):
                    columns |= named.step.columns(named.name)
                for sound in named.step.sounds:
                    columns[f"{sound.name}_s"] = f"Start of the sound {sound.name}."
        return columns

    def steps_of(self, condition: str, session: int | None = None) -> list[NamedStep]:
        """Return the steps of one trial of `condition`, in one session or in any."""
        steps = enumerate(self.trial_steps)
        named = _named([(place, step) for place, step in steps if step.is_in_condition(condition)])
        return [n for n in named if session is None or n.step.is_in_session(session, self.sessions)]

    def stimulus_candidates(self, condition: str, session: int) -> list[NamedStep]:
        """Return the steps that could be a trial's stimulus. A valid protocol has exactly one.

        Steps that are marked or draw on the manifest come first, then steps with a file, then timed
        texts.
        """
        steps = self.steps_of(condition, session)
        return (
            [n for n in steps if n.step.medium or getattr(n.step, "onset", False)]
            or [n for n in steps if getattr(n.step, "file", None)]
            or [n for n in steps if isinstance(n.step, Text) and n.step.seconds]
        )

    def stimulus_step(self, condition: str, session: int) -> NamedStep:
        """Return the step whose start is the trial's onset."""
        return self.stimulus_candidates(condition, session)[0]


def _named(steps: Sequence[tuple[int, Step]]) -> list[NamedStep]:
    """Name each step. A repeated default name gets a number, as in rest and rest_2."""
    counts = Counter(step.name for _, step in steps if step.name)
    named = []
    for place, step in steps:
        name = step.name
        if name is None:
            name = step.DEFAULT_NAME
            if isinstance(step, Questionnaire):
                name = re.sub(r"\W+", "_", PurePath(step.file).stem)
            counts[name] += 1
            if name and counts[name] > 1:
                name = f"{name}_{counts[name]}"
        named.append(NamedStep(place, name, step))
    return named
