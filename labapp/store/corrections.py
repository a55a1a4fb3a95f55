"""Storing a reviewer's corrections in order, beside the raw data that they never change."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Final, Literal, Self

from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from labapp.errors import LabappError, restore_advice
from labapp.files import write_text
from labapp.roles import Role
from labapp.store.record import now

CORRECTIONS_FILE = "corrections.json"
UNDONE_FILE = "undone.json"  # keeps a merge from bringing undone corrections back
EVERY_ROLE: Final = "all"
_REQUIRED_FIELDS = {
    "add_beat": ("time_s",),
    "delete_beat": ("time_s",),
    "move_beat": ("time_s", "to_time_s"),
    "add_response": ("to_time_s", "end_s"),
    "move_response": ("time_s", "to_time_s", "end_s"),
    "delete_response": ("time_s",),
    "add_period": ("name", "time_s", "end_s"),
    "delete_period": ("name",),
    "reject": ("trial",),
    "restore": ("trial",),
}


class Correction(BaseModel, frozen=True, allow_inf_nan=False):
    """One change that a reviewer made to a session, with its reason.

    A beat is identified by its `time_s` in the session, a skin response by the `time_s` of its
    foot, and a trial by its number. A new or moved skin response runs from `to_time_s` to its peak
    at `end_s`. A period has a `name`, and runs from `time_s` to `end_s`.
    """

    action: Literal[
        "add_beat", "move_beat", "delete_beat",
        "add_response", "move_response", "delete_response",
        "add_period", "delete_period",
        "reject", "restore",
    ]  # fmt: skip
    role: Role | Literal["all"] = "ecg"
    reason: str
    trial: int | None = None
    time_s: float | None = None
    to_time_s: float | None = None
    end_s: float | None = None
    name: str | None = None
    made_at: datetime | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        required = _REQUIRED_FIELDS[self.action]
        if missing := [name for name in required if getattr(self, name) is None]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        return self


_AS_LIST = TypeAdapter(list[Correction])


@dataclass(frozen=True)
class CorrectionHistory:
    """A session's corrections: those in force, in the order to apply them, and those undone."""

    in_force: list[Correction]
    undone: list[Correction]


def read_corrections(folder: Path) -> list[Correction]:
    """Return the corrections in force, in order, with those in a sync program's conflict copies."""
    return joined_corrections([folder]).in_force


def joined_corrections(folders: Sequence[Path]) -> CorrectionHistory:
    """Join the corrections of several copies of a session. An undo in any copy holds for all."""
    undone = list(dict.fromkeys(chain(*_read_all(folders, UNDONE_FILE))))
    files = [[c for c in file if c not in undone] for file in _read_all(folders, CORRECTIONS_FILE)]
    in_force = list(dict.fromkeys(chain(*files)))
    in_force.sort(key=lambda c: c.made_at.timestamp() if c.made_at else 0)
    # If one file has them all, its order is the true one, whatever the computer's clock did.
    complete = (file for file in files if len(set(file)) == len(in_force))
    return CorrectionHistory(next(complete, in_force), undone)


def _read_all(folders: Sequence[Path], name: str) -> list[list[Correction]]:
    """Read the file `name` and its conflict copies, such as "corrections (1).json"."""
    pattern = name.replace(".", "[ .(-]*")
    return [read_list(path) for folder in folders for path in sorted(folder.glob(pattern))]


def read_list(path: Path) -> list[Correction]:
    try:
        return _AS_LIST.validate_json(path.read_bytes())
    except ValidationError:
        raise LabappError(f"{path} is damaged. {restore_advice()}") from None


def last_decisions(
    corrections: Sequence[Correction], roles: Sequence[str]
) -> dict[tuple[int | None, str], Correction]:
    """Return the `reject` or `restore` in force, by trial and by role or `EVERY_ROLE`.

    Restoring a whole trial lifts its flag and its rejection. Each channel is then judged as usual.
    """
    decisions: dict[tuple[int | None, str], Correction] = {}
    for correction in corrections:
        if correction.action == "reject" and correction.role == EVERY_ROLE:
            for key in ((correction.trial, role) for role in roles):
                if key not in decisions or decisions[key].action == "restore":
                    decisions[key] = correction
        elif correction.action == "restore" and correction.role == EVERY_ROLE:
            for key in ((correction.trial, role) for role in roles):
                if key in decisions and decisions[key].role == EVERY_ROLE:
                    del decisions[key]
        if correction.action in ("reject", "restore"):
            decisions[correction.trial, correction.role] = correction
    return decisions


def add_correction(folder: Path, correction: Correction) -> None:
    if not correction.reason.strip():
        raise LabappError("Give a reason for the correction. It is stored with the data.")
    dated = correction.model_copy(update={"made_at": now()})
    write_list(folder / CORRECTIONS_FILE, [*read_corrections(folder), dated])


def undo_correction(folder: Path) -> Correction | None:
    """Undo the last correction and return it, or return None if there is none."""
    history = joined_corrections([folder])
    if not history.in_force:
        return None
    *earlier, last = history.in_force
    write_list(folder / UNDONE_FILE, [*history.undone, last])
    write_list(folder / CORRECTIONS_FILE, earlier)
    return last


def write_list(path: Path, corrections: list[Correction]) -> None:
    write_text(path, _AS_LIST.dump_json(corrections, indent=1, exclude_none=True).decode())
