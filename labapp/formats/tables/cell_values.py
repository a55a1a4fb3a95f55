"""What the cells of a table mean: numbers in either notation, text, or nothing."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

MISSING = frozenset({"", ".", "n/a", "N/A"})
# A participant may be called NA and a condition None, so these count only among numbers.
MISSING_NUMBER = frozenset({"", ".", "n/a", "na", "nan", "none", "null", "#n/a", "#null!", "-"})

_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.I | re.A)
_INTEGER = re.compile(r"[-+]?\d{1,18}", re.A)
_DECIMAL = {
    mark: re.compile(rf"[-+]?(?:\d*|\d{{1,3}}(?:[{group}]\d{{3}})+)[{mark}]\d+(?:[eE][-+]?\d+)?")
    for mark, group in (".,", ",.")
}
_GROUPED = {
    group: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?")
    for mark, group in (".,", ",.")
}
_GROUPING_SPACE = re.compile(r"(?<=\d)[\xa0\u202f’](?=\d{3})")
# Spreadsheets set to semicolons or tabs start a new cell there, even in a comma file.
_FORMULA = re.compile(r"(?:^|(?<=[;\t]))(?='* {0,99}[=+\-@\t\r])")
_ESCAPED = re.compile(r"(?:^|(?<=[;\t]))'(?='* {0,99}[=+\-@\t\r])")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark and perhaps with grouped thousands."""
    cell = cell if cell.isascii() else _in_ascii(cell)
    is_plain = bool(_NUMBER.fullmatch(cell.replace(",", ".")))
    return is_plain or any(grouped.fullmatch(cell) for grouped in _GROUPED.values())


def _in_ascii(number: str) -> str:
    return _GROUPING_SPACE.sub("", number).replace("−", "-")


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether each cell is missing, or a number in some notation."""
    return all(cell.lower() in MISSING_NUMBER or is_number(cell) for cell in set(cells))


def escape_formula(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would calculate."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)


def unescape_formula(text: str) -> str:
    return _ESCAPED.sub("", text) if "'" in text else text


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """Return the marks that some cell proves to be decimal marks: 1,5 does, and 1,500 does not."""
    return {
        mark for mark in ".," if any(mark in cell and _proves_decimal(cell, mark) for cell in cells)
    }


def text_column(cells: Sequence[str], table_marks: set[str]) -> pd.Series:
    """Return cells as text, restoring the ids that a spreadsheet took for numbers."""
    return _texts([_plain_id(cell, table_marks) for cell in cells])


def as_text(column: pd.Series) -> pd.Series:
    """Return a column as labels, in which the code 7.0 is "7"."""
    return column.map(
        lambda cell: f"{cell:.12g}" if isinstance(cell, float) else str(cell), na_action="ignore"
    ).astype("str")


def _texts(cells: Sequence[str]) -> pd.Series:
    return pd.Series([None if c in MISSING else unescape_formula(c) for c in cells], dtype="str")


def _plain_id(cell: str, table_marks: set[str]) -> str:
    """Restore an id: 1019.0 and 1,019 are 1019, and among decimal commas 2352,1 is 2352.1."""
    if not cell[:1].isdecimal() or cell.isdecimal():
        return cell
    plain = _plain_notation([cell], table_marks)
    is_id = plain and re.fullmatch(r"\d+(\.\d+)?", plain[0])
    return re.sub(r"\.0+$", "", plain[0]) if plain and is_id else cell


def typed_column(cells: Sequence[str], table_marks: set[str]) -> pd.Series:
    """Return the cells as integers, floats or booleans if they all are, and otherwise as text.

    `table_marks` are the decimal marks that the table is known to use.
    """
    joined = "".join(cells)
    if "," not in table_marks and "." in joined and re.fullmatch(r"[0-9.eE+-]*", joined):
        with suppress(ValueError):  # The usual column of floats, several times faster.
            return pd.Series([float(cell or "nan") for cell in cells])
    present = np.array([cell.lower() not in MISSING_NUMBER for cell in cells], dtype=bool)
    values = [cell for cell, there in zip(cells, present, strict=True) if there]
    if values and all(value.lower() in ("true", "false") for value in values):
        flags = pd.Series([cell.lower() == "true" for cell in cells])
        return flags if present.all() else flags.astype("boolean").where(present)
    plain = _plain_notation(values, table_marks)
    if plain is None or not all(map(_NUMBER.fullmatch, plain)):
        return _texts(cells)
    if values and present.all() and all(map(_INTEGER.fullmatch, plain)):
        return pd.Series(list(map(int, plain)), dtype="int64")
    numbers = np.full(len(cells), np.nan)
    numbers[present] = list(map(float, plain))
    return pd.Series(numbers)


def first_non_number(cells: Sequence[str]) -> int:
    """Return the position of the cell most to blame for a column not being numbers.

    A word is blamed before a number in a doubtful notation.
    """

    def blame(cell: str) -> int:
        if cell.lower() in MISSING_NUMBER:
            return 0
        if re.fullmatch(r"[-+]?[\d.,]+", cell) or _NUMBER.fullmatch(cell):
            return 1 + ("." in cell) + 2 * ("," in cell)
        return 5

    return max(range(len(cells)), key=lambda at: blame(cells[at]))


def _proves_decimal(cell: str, mark: str) -> bool:
    return bool(_DECIMAL[mark].fullmatch(cell)) and not _GROUPED[mark].fullmatch(cell)


def _plain_notation(values: list[str], table_marks: set[str]) -> list[str] | None:
    """Rewrite numbers with a decimal point and no grouping. Returns None if 1,234 is ambiguous."""
    if not all(map(str.isascii, values)):
        values = list(map(_in_ascii, values))
    has_comma = any("," in value for value in values)
    if not has_comma and "," not in table_marks:
        return values
    marks = decimal_marks(values) or table_marks
    if len(marks) != 1:
        return None if has_comma else values
    (mark,) = marks
    group = "," if mark == "." else "."
    if any(group in value and not _GROUPED[group].fullmatch(value) for value in values):
        return None
    return [value.replace(group, "").replace(mark, ".") for value in values]
