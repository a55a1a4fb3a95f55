"""Reading a questionnaire's table of items."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from labapp.errors import LabappError
from labapp.study.plan import Item
from labapp.study.steps.scale import MAX_POINTS

MAX_ITEMS = 1000
_MAX_NAME, _MAX_TEXT = 40, 3000  # characters
_REQUIRED = ("item", "text", "points")
_OPTIONAL = ("first", "low", "high", "score", "reversed")
_YES, _NO = {"yes", "y", "true", "x"}, {"no", "n", "false", ""}


def read_items(path: Path) -> tuple[Item, ...]:
    """Read a table with a row for each item. Columns of the lab's own are ignored.

    A `score` cell may name several scores, with spaces between them.
    """
    from labapp.formats.tables.read_table import read_table

    table = read_table(path, text=_REQUIRED + _OPTIONAL).astype(object).fillna("")
    if missing := [column for column in _REQUIRED if column not in table]:
        raise LabappError(f"{path} has no column named {missing[0]}. Add it.")
    if not 0 < len(table) <= MAX_ITEMS:
        raise LabappError(f"{path} should have 1 to {MAX_ITEMS} items.")
    rows = [{c: str(cell).strip() for c, cell in row.items()} for row in table.to_dict("records")]
    _refuse_misnamed_columns(rows, path)
    items = tuple(_item(dict.fromkeys(_OPTIONAL, "") | row, path) for row in rows)
    scores = {score for item in items for score in item.scores}
    names = [name.casefold() for name in (*(item.item for item in items), *scores)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise LabappError(f"In {path}, two items or scores are named {twice[0]}. Rename one.")
    return items


def _refuse_misnamed_columns(rows: list[dict[str, str]], path: Path) -> None:
    """Refuse a column that looks like an absent one of ours: ignoring it could spoil a score."""
    absent = [name for name in _OPTIONAL if name not in rows[0]]
    for column in rows[0]:
        cells = {row[column] for row in rows}
        if column in _REQUIRED + _OPTIONAL or cells == {""}:
            continue
        header = column.lower()
        alike = difflib.get_close_matches(header, absent, cutoff=0.75)
        alike += [name for name in absent if re.search(rf"(\b|_){name[:6]}", header)]
        # Whatever its name, a column that ticks some items may be the list of reversed ones.
        ticks = {True if cell.lower() == "r" else _yes_or_no(cell) for cell in cells}
        if ticks == {True, False} and "reversed" in absent and "score" not in absent:
            alike.append("reversed")
        if alike:
            raise LabappError(
                f"{path} has a column {column}, which looks like the column {alike[0]}. If it is, "
                f"rename it. If it is not, add an empty column named {alike[0]}."
            )


def _item(cells: Mapping[str, str], path: Path) -> Item:
    def wrong(column: str, wanted: str) -> LabappError:
        return LabappError(
            f"In {path}, the row of {cells['item'] or cells['text']!r:.50} has "
            f"{cells[column]!r:.50} for {column}. It should be {wanted}."
        )

    name = unicodedata.normalize("NFC", cells["item"])
    if _names_in(name) != (name,) or len(name) > _MAX_NAME:
        raise wrong("item", "a short name without spaces")
    if not 0 < len(cells["text"]) <= _MAX_TEXT:
        raise wrong("text", "the question")
    if (points := _whole_number(cells["points"])) is None or not 2 <= points <= MAX_POINTS:
        raise wrong("points", f"from 2 to {MAX_POINTS}")
    if (first := _whole_number(cells["first"] or "1")) not in (0, 1):
        raise wrong("first", "0 or 1")
    if (is_reversed := _yes_or_no(cells["reversed"])) is None:
        raise wrong("reversed", "yes or no")
    return Item(
        item=name,
        text=cells["text"],
        points=points,
        first=first,
        low=cells["low"],
        high=cells["high"],
        scores=_names_in(cells["score"]),
        reversed=is_reversed,
    )


def _names_in(cell: str) -> tuple[str, ...]:
    """Split a cell into distinct names, each in Unicode's composed spelling.

    Combining marks, such as Hindi's vowel signs, belong to a name, though `\\w` leaves them out.
    """
    text = unicodedata.normalize("NFC", cell)
    marks = "".join(char for char in set(text) if unicodedata.category(char).startswith("M"))
    return tuple(dict.fromkeys(re.findall(rf"[\w.{marks}-]+", text)))


def _whole_number(cell: str) -> int | None:
    """Read 5 as a spreadsheet may write it, such as 5,0 or 5E+00. None for anything else."""
    with suppress(ValueError):
        if (number := float(cell.replace(",", "."))).is_integer():
            return int(number)
    return None


def _yes_or_no(cell: str) -> bool | None:
    """Read a word for yes or no, or 1 or 0. None for anything else."""
    if cell.lower() in _YES | _NO:
        return cell.lower() in _YES
    number = _whole_number(cell)
    return bool(number) if number in (0, 1) else None
