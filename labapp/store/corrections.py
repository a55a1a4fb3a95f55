"""A reviewer's corrections, kept in order beside the raw data."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Final, Literal, Self

from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from labapp.errors import LabappError, restore_advice
from labapp.files import write_text
from labapp.roles import Role
from labapp.store.record import now

CORRECTIONS_FILE = "corrections.json"
UNDONE_FILE = "undone.json"  # Without it, another copy of the study would bring them back.
EVERY_ROLE: Final = "all"
_NEEDS = {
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
    """Beats are named by their time in the session, and trials by their number.

    A skin response is named by its foot. A new or moved one runs from `to_time_s` to its peak at
    `end_s`. A period has a `name`, and runs from `time_s` to `end_s`.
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
        if missing := [name for name in _NEEDS[self.action] if getattr(self, name) is None]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        return self


_AS_LIST = TypeAdapter(list[Correction])


def read_corrections(folder: Path) -> list[Correction]:
    """Those that hold, in order. A sync program's conflict copies of the files count too."""
    return joined_corrections([folder])[0]


def joined_corrections(folders: Sequence[Path]) -> tuple[list[Correction], list[Correction]]:
    """The corrections that hold, and those that were undone, in any of a session's copies."""
    undone = list(dict.fromkeys(c for own in _read_all(folders, UNDONE_FILE) for c in own))
    lists = [[c for c in own if c not in undone] for own in _read_all(folders, CORRECTIONS_FILE)]
    every = list(dict.fromkeys(correction for own in lists for correction in own))
    # One file's order is the true one, whatever the computer's clock did meanwhile.
    whole = next((own for own in lists if len(set(own)) == len(every)), None)
    return whole or sorted(every, key=lambda c: c.made_at.timestamp() if c.made_at else 0), undone


def _read_all(folders: Sequence[Path], name: str) -> list[list[Correction]]:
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
    """The `reject` or `restore` that holds for each trial and role, and for `EVERY_ROLE`.

    Restoring a whole trial lifts its flag and its rejection. Each channel is then judged as usual.
    """
    decisions: dict[tuple[int | None, str], Correction] = {}
    for each in corrections:
        if each.action == "reject" and each.role == EVERY_ROLE:
            for key in ((each.trial, role) for role in roles):
                if key not in decisions or decisions[key].action == "restore":
                    decisions[key] = each
        elif each.action == "restore" and each.role == EVERY_ROLE:
            for key in ((each.trial, role) for role in roles):
                if key in decisions and decisions[key].role == EVERY_ROLE:
                    del decisions[key]
        if each.action in ("reject", "restore"):
            decisions[each.trial, each.role] = each
    return decisions


def add_correction(folder: Path, correction: Correction) -> None:
    if not correction.reason.strip():
        raise LabappError("Give a reason for the correction. It is stored with the data.")
    dated = correction.model_copy(update={"made_at": now()})
    write_list(folder / CORRECTIONS_FILE, [*read_corrections(folder), dated])


def undo_correction(folder: Path) -> Correction | None:
    """Take back the last correction, if there is one."""
    corrections, undone = joined_corrections([folder])
    if not corrections:
        return None
    write_list(folder / UNDONE_FILE, [*undone, corrections[-1]])
    write_list(folder / CORRECTIONS_FILE, corrections[:-1])
    return corrections[-1]


def write_list(path: Path, corrections: list[Correction]) -> None:
    write_text(path, _AS_LIST.dump_json(corrections, indent=1, exclude_none=True).decode())
