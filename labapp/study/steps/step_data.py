"""The small records that a step's methods take and return."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from labapp.study.steps.displays import Axis, Cells
from labapp.study.steps.value_types import Medium


class Answer(NamedTuple):
    """The index of the chosen cell, and the time since the question appeared."""

    choice: int
    after_s: float


@dataclass(frozen=True)
class Question:
    """One screen that waits for an answer.

    The console shows `title`. `axis` tells a simulated participant what is being rated.
    """

    title: str
    cells: Cells
    timeout_s: float = math.inf
    axis: Axis | None = None


class StepEvent(NamedTuple):
    """An event that a step stores."""

    name: str
    fields: dict[str, Any]


class StepFile(NamedTuple):
    """A file beside the protocol that a step needs. `items` is a questionnaire's table."""

    kind: Medium | Literal["items"]
    name: str
