"""A lab's own protocol, which the published kinds build on.

Stored sessions hold their protocol, so a new key needs a default, and none may be renamed.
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
from labapp.study.steps.step import Medium, Step
from labapp.study.steps.text import Text
from labapp.study.toml_model import StrictModel

MAX_STEPS = 100
MAX_CONDITIONS = 100
ManifestName = Annotated[str, AfterValidator(lambda name: checked_name(name, "manifest name"))]


class NamedStep(NamedTuple):
    """`place` is its index in the list of its steps, by which a plan knows it."""

    place: int
    name: str
    step: Step


class Protocol(StrictModel):
    """`conditions`, `before`, `trial` and `after` are as the file has them.

    The properties have what a kind adds. Everything outside this package reads those.
    """

    kind: str | None = None
    title: str = Field(title="Title", description="The study's name in plain words.")
    roles: tuple[Role, ...] = Field(
        min_length=1, title="Signals", description="Those that a session needs."
    )
    sessions: int = Field(default=1, ge=1, le=99, title="Sessions")
    days_between_sessions: int = Field(default=7, ge=0, le=366, title="Days between sessions")
    manifest: ManifestName | None = Field(
        default=None, title="List of stimuli", description="Its name. By default, the protocol's."
    )
    exclude: tuple[str, ...] = Field(
        default=(), title="Never show", description="Words or ids of stimuli that nobody sees."
    )
    design: Design = Field(default=Design(), title="Order and breaks")
    conditions: dict[str, Condition] = Field(
        default={}, max_length=MAX_CONDITIONS, title="Conditions"
    )
    quadrants: Quadrants = Field(default=Quadrants(), title="Limits of the classes")
    before: tuple[AnyStep, ...] = Field(default=(), max_length=MAX_STEPS, title="Before the trials")
    trial: tuple[AnyStep, ...] = Field(default=(), max_length=MAX_STEPS, title="Each trial")
    after: tuple[AnyStep, ...] = Field(default=(), max_length=MAX_STEPS, title="After the trials")
    scoring: Scoring = Field(default=Scoring(), title="Scoring")
    analysis: AnalysisPlan = Field(default=AnalysisPlan(), title="Planned analysis")
    keys: Keys = Field(default=Keys(), title="Keys")
    texts: Texts = Field(default=Texts(), title="Texts")

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        from labapp.study.protocol.rules import check_protocol

        check_protocol(self)
        return self

    @property
    def every_condition(self) -> dict[str, Condition]:
        return self.conditions

    @property
    def opening_steps(self) -> Sequence[Step]:
        """Between the consent and the instructions."""
        return self.before

    @property
    def settling_steps(self) -> Sequence[Step]:
        """Between the practice and the first trial."""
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
    def trial_count(self) -> int:
        return sum(condition.count for condition in self.every_condition.values())

    @property
    def medium(self) -> Medium | None:
        """What its manifest lists; None if it needs none."""
        return next((step.medium for step in self.trial_steps if step.medium), None)

    @property
    def has_neutral_clips(self) -> bool:
        return any(getattr(step, "neutral", False) for step in self.trial_steps)

    @property
    def has_sounds(self) -> bool:
        return any(step.sounds or isinstance(step, SoundStep) for step in self.every_step)

    @property
    def mark_keys(self) -> dict[str, str]:
        return self.keys.for_marks({key for step in self.every_step for key in step.answer_keys()})

    @property
    def trial_columns(self) -> dict[str, str]:
        """What its steps add to the table of trials, each with its description."""
        columns: dict[str, str] = {}
        for condition in self.every_condition:
            stimuli = {self.stimulus_step(condition, n + 1) for n in range(self.sessions)}
            for each in self.steps_of(condition):
                if each not in stimuli or isinstance(each.step, SoundStep):
                    columns |= each.step.columns(each.name)
                columns |= {
                    f"{s.name}_s": f"Start of the sound {s.name}." for s in each.step.sounds
                }
        return columns

    def steps_of(self, condition: str, session: int | None = None) -> list[NamedStep]:
        """Those of one trial, in one session or in any."""
        steps = enumerate(self.trial_steps)
        named = _named([(place, step) for place, step in steps if step.is_in_condition(condition)])
        return [n for n in named if session is None or n.step.is_in_session(session, self.sessions)]

    def stimulus_candidates(self, condition: str, session: int) -> list[NamedStep]:
        """Steps that are marked or draw on the manifest; else files; else timed texts."""
        steps = self.steps_of(condition, session)
        return (
            [n for n in steps if n.step.medium or getattr(n.step, "onset", False)]
            or [n for n in steps if getattr(n.step, "file", None)]
            or [n for n in steps if isinstance(n.step, Text) and n.step.seconds]
        )

    def stimulus_step(self, condition: str, session: int) -> NamedStep:
        """The step whose start is the trial's onset."""
        return self.stimulus_candidates(condition, session)[0]


def _named(steps: Sequence[tuple[int, Step]]) -> list[NamedStep]:
    """A second step with the same default name gets a number, as in rest and rest_2."""
    counts = Counter(step.name for _, step in steps if step.name)
    named = []
    for place, step in steps:
        name = step.name
        if name is None:
            name = step.DEFAULT_NAME
            if isinstance(step, Questionnaire):
                name = re.sub(r"\W+", "_", PurePath(step.file).stem)
            counts[name] += 1
            name += f"_{counts[name]}" if name and counts[name] > 1 else ""
        named.append(NamedStep(place, name, step))
    return named
