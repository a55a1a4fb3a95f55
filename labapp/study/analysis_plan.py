"""`[analysis]`: the tests that a study plans, and the choices made for one report."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from labapp.errors import LabappError, OptionError
from labapp.study.steps.value_types import Listed
from labapp.study.toml_model import KeyMistake, StrictModel

NONE = "none"
"""Written in place of a list of factors to ask for none. An empty list takes the default."""
MAX_FACTORS = 2
_RULES = "Each rule is a column, then =, !=, < or >, then a value, such as shock=1."


class Rule(NamedTuple):
    """A test of one column that picks trials. An empty `value` stands for an empty cell."""

    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Rule":
        match = re.fullmatch(r"\s*([^=!<>]*[^=!<>\s])\s*(==?|!=|<=?|>=?)\s*(.*?)\s*", text)
        if not match:
            raise ValueError("should be a column, then =, !=, < or >, then a value, as in shock=1")
        rule = cls(match[1], match[2].replace("==", "="), match[3])
        if rule.sign[0] in "<>" and math.isnan(rule.number):
            raise ValueError(f"should have a number such as 2.5 after {rule.sign}")
        return rule

    @property
    def number(self) -> float:
        try:
            return float(self.value)
        except ValueError:
            return math.nan

    def __str__(self) -> str:
        return "".join(self)


Names = Annotated[tuple[str, ...], Listed]
Rules = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: str(Rule.parse(text)))], ...], Listed
]


class PlannedContrast(StrictModel, title="Contrast"):
    """A planned test of the difference between two conditions, or two sets of them."""

    a: Names = Field(
        min_length=1,
        title="Conditions",
        description="The first side of the difference: one condition, or several to average.",
    )
    b: Names = Field(
        min_length=1,
        title="Less these conditions",
        description="The side that is subtracted: one condition, or several to average.",
    )
    measures: Names = Field(
        default=(), title="On these measures", description="Empty takes the primary measures."
    )
    only: Rules = Field(default=(), title="Only in trials where", description=_RULES)
    groups: str | None = Field(
        default=None,
        title="Compare between",
        description="A participant field. The test is then whether the difference varies between "
        "its groups.",
    )

    @model_validator(mode="after")
    def _has_no_condition_twice(self) -> Self:
        names = [name.casefold() for name in (*self.a, *self.b)]
        if len(set(names)) < len(names):
            raise KeyMistake("b", "should not repeat a condition of this contrast")
        return self


class AnalysisPlan(StrictModel):
    """The measures, contrasts, factors and exclusions that are fixed before the data come.

    Names are checked only at analysis, because an import brings names of its own.
    """

    primary: Names = Field(
        default=(),
        max_length=100,
        title="Primary measures",
        description="Named as a report lists them under Methods, such as SC-response-magnitude.",
    )
    contrasts: tuple[PlannedContrast, ...] = Field(
        default=(),
        max_length=100,
        title="Planned contrasts",
        description="With none, every pair of conditions is planned for the primary measures.",
    )
    within: Names = Field(
        default=(),
        max_length=MAX_FACTORS,
        title="Factors within a person",
        description="Up to two columns of the trials, or the word none. Empty takes the session.",
    )
    between: Names = Field(
        default=(),
        max_length=MAX_FACTORS,
        title="Factors between people",
        description="Up to two participant fields, or the word none. Empty takes the field that "
        "makes groups, if there is one.",
    )
    leave_out: Rules = Field(default=(), title="Leave out trials where", description=_RULES)
    leave_out_after: Rules = Field(
        default=(), title="And trials after one where", description=_RULES
    )


@dataclass(frozen=True)
class Choices:
    """The options of one report. Factors replace the protocol's, and rules are added to them."""

    within: Sequence[str] = ()
    between: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    leave_out_after: Sequence[str] = ()

    def laid_over(self, plan: AnalysisPlan) -> AnalysisPlan:
        """Return the protocol's plan with these choices applied."""
        changed = {}
        for key in ("within", "between"):
            if len(names := _as_tuple(getattr(self, key))) > MAX_FACTORS:
                problem = f"There can be {MAX_FACTORS} factors {key} people at most."
                raise OptionError(problem, key, f"Give --{key} less often.")
            changed[key] = names or getattr(plan, key)
        for key in ("leave_out", "leave_out_after"):
            rules = map(_checked_rule, _as_tuple(getattr(self, key)))
            changed[key] = tuple(dict.fromkeys([*getattr(plan, key), *rules]))
        return plan.model_copy(update=changed)


def _as_tuple(typed: Sequence[str]) -> tuple[str, ...]:
    return (typed,) if isinstance(typed, str) else tuple(typed)


def _checked_rule(text: str) -> str:
    try:
        return str(Rule.parse(text))
    except ValueError as error:
        raise LabappError(f"The rule “{text:.80}” {error}.") from None


@dataclass(frozen=True)
class Options:
    """The factors and columns that a study's sessions offer. `plan` has the default factors."""

    plan: AnalysisPlan
    within: list[str]
    between: list[str]
    columns: dict[str, list[str]]
    """The columns of the trials, each with its values if it has only a few."""


@dataclass(frozen=True)
class Request:
    """What one report follows: the protocol's plan, that plan with the choices, and the fields.

    `fields` has each participant's fields, by their code.
    """

    of_protocol: AnalysisPlan
    plan: AnalysisPlan
    fields: Mapping[str, Mapping[str, object]]
