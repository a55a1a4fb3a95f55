"""A study's list of stimulus files, with their conditions, norms and checksums."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from labapp.errors import LabappError
from labapp.study.plan import Cell
from labapp.study.protocol import QUADRANTS
from labapp.wording import folded

SPARE, PRACTICE, ANY, SCENE, NEUTRAL = "spare", "practice", "any", "scene", "neutral"
_NAMED_SETS = (SPARE, PRACTICE, ANY, SCENE, NEUTRAL)
_TEXT = ("stimulus", "file", "set", "description", "condition", "quadrant", "checksum")
_NUMBERS = ("valence", "arousal", "duration_s")


@dataclass(frozen=True)
class Stimulus:
    """One row of a manifest. A stand-in has no `file`.

    `set` is a session's number, or one of the named sets. Stimuli in `any` and `scene` can be drawn
    in any session, a `spare` replaces an excluded stimulus, and a `neutral` clip is a baseline.
    `columns` has the other columns of the lab's table.
    """

    stimulus: str
    set: str
    file: str = ""
    description: str = ""
    valence: float = math.nan
    arousal: float = math.nan
    condition: str = ""
    duration_s: float = math.nan
    checksum: str = ""
    columns: dict[str, Cell] = field(default_factory=dict)


def write_manifest(path: Path, stimuli: Sequence[Stimulus]) -> None:
    """Write a manifest. Files inside the study get relative paths, so that it can be moved."""
    import pandas as pd  # The console imports this module, and must start without pandas.

    from labapp.formats.tables.write_table import write_csv

    rows = [asdict(item) | {"columns": ""} | item.columns for item in stimuli]
    table = pd.DataFrame(rows, dtype=object).replace("", None).dropna(axis=1, how="all")
    root = path.resolve().parents[1]
    files = [Path(file).resolve() for file in table["file"]]
    table["file"] = [
        (f.relative_to(root) if f.is_relative_to(root) else f).as_posix() for f in files
    ]
    if {item.condition for item in stimuli} <= {*QUADRANTS, ""}:
        table = table.rename(columns={"condition": "quadrant"})
    write_csv(table, path)


def read_manifest(path: Path, conditions: Collection[str] = QUADRANTS) -> list[Stimulus]:
    return read_stimulus_table(path, path.resolve().parents[1], conditions)


def read_stimulus_table(path: Path, folder: Path, conditions: Collection[str]) -> list[Stimulus]:
    """Read a table of stimuli. Only the column `file` is required, and is relative to `folder`.

    A row's condition gets the spelling that it has in `conditions`.
    """
    from labapp.formats.tables.read_table import read_table

    table = read_table(path, expected=_NUMBERS, text=_TEXT)
    if "file" not in table:
        raise LabappError(f"{path} has no column named file. Add one, with each stimulus's file.")
    spelt = {folded(name): name for name in conditions}
    rows = table.astype(object).fillna("").to_dict("records")
    stimuli, names = [_stimulus(row, path, folder, spelt) for row in rows], set()
    for item in stimuli:
        if item.stimulus in names:
            raise LabappError(f"{path} lists {item.stimulus} twice. Remove one of the rows.")
        names.add(item.stimulus)
    return stimuli


_AS_STIMULUS = TypeAdapter(Stimulus)


def _stimulus(row: dict[str, Any], path: Path, folder: Path, spelt: dict[str, str]) -> Stimulus:
    row = {column: cell for column, cell in row.items() if cell != ""}
    cells: dict[str, Any] = {c: str(row.pop(c)).strip() for c in (*_TEXT, *_NUMBERS) if c in row}
    if not cells.get("file"):
        raise LabappError(
            f"In {path}, the row of {cells.get('stimulus')} needs a file. Fill it in."
        )
    file = Path(cells["file"].replace("\\", "/"))
    condition = cells.get("condition") or cells.get("quadrant", "")
    is_for_practice = condition.lower() == PRACTICE
    cells |= {
        "stimulus": cells.get("stimulus") or file.stem,
        "file": str(folder / file),
        "set": PRACTICE if is_for_practice else cells.get("set", ANY).lower(),
        "condition": "" if is_for_practice else spelt.get(folded(condition), condition),
        "checksum": cells.get("checksum", "").lower(),
        "columns": {name: str(c) if isinstance(c, bool) else c for name, c in row.items()},
    }
    if not cells["set"].isdecimal() and cells["set"] not in _NAMED_SETS:
        raise LabappError(
            f"In {path}, the set of {cells['stimulus']} is {cells['set'][:40]!r}. Write a "
            f"session's number, or one of: {', '.join(_NAMED_SETS)}."
        )
    try:
        return _AS_STIMULUS.validate_python(cells)
    except ValidationError as error:
        column = error.errors()[0]["loc"][0]
        raise LabappError(
            f"In {path}, the {column} of {cells['stimulus']} is not a number. Correct it."
        ) from None
