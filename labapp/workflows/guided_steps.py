"""The requests of the guided check, and the form of its findings."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class GuidedStep:
    """One request to the participant. `role` is the channel that should respond, or "" for none."""

    name: str
    request: str
    duration_s: float
    role: str = ""


@dataclass(frozen=True)
class Finding:
    role: str
    passed: bool
    sentence: str


REST = GuidedStep("rest", "Relax your face and breathe normally.", 10)
_RELAX = GuidedStep("relax", "And relax.", 3)
_ACTIONS = (
    GuidedStep("frown", "Frown hard, and hold it.", 5, "cor"),
    GuidedStep("smile", "Smile broadly, and hold it.", 5, "zyg"),
    GuidedStep("brow raise", "Raise your eyebrows, and hold them.", 5, "frontalis"),
    GuidedStep("deep breath", "Take one deep breath in, and out.", 8, "rsp"),
)


def guided_steps(roles: Collection[str]) -> list[GuidedStep]:
    """Return the steps that check these roles, in order, or none if no role can be checked."""
    steps = [step for action in _ACTIONS if action.role in roles for step in (_RELAX, action)]
    return [REST, *steps[1:]] if steps else []
