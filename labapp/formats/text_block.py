"""Finding the block of samples in a text file, between any header and any footer."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from labapp.errors import LabappError
from labapp.formats.signal_columns import Column, labelled_column
from labapp.formats.tables import table_layout
from labapp.formats.tables.cell_values import MISSING_NUMBER, is_number
from labapp.formats.tables.table_layout import Row
from labapp.formats.units import is_unit, seconds_per

MAX_HEADER_LINES = 2000
MAX_FOOTER_CHARACTERS = 50_000
_CAPTION = re.compile(r"#|[^\W\d][^:=]*[:=]")
_TIME_OF_DAY = re.compile(r"[\d\-/. T]*\d:\d\d:\d\d")
_RUN_OF_SAMPLES = 20  # No header has this many consecutive rows of numbers.


@dataclass(frozen=True)
class TextHeader:
    """What a text file's header says.

    Only AcqKnowledge's export states a rate and sample counts.
    """

    columns: list[Column]
    data_line: int
    separator: str
    rate_hz: float | None = None
    sample_counts: list[int] = field(default_factory=list)
    words_may_lead: bool = False  # The first column holds labels or markers.


def cells_of(line: str, separator: str) -> Row:
    return next(table_layout.split_rows(line.strip() if separator == " " else line, separator), [])


def find_header(path: Path, lines: list[str]) -> TextHeader | None:
    """Find the longest run of numeric rows and the names above it.

    Returns None if there is none.
    """
    lines = lines[:MAX_HEADER_LINES]
    separator = _separator(lines)
    rows = {at: row for at, line in enumerate(lines) if (row := cells_of(line, separator))}
    firsts = [row[0] for row in rows.values() if _is_sample(row, words_may_lead=True)]
    words_may_lead = 2 * sum(map(_is_value, firsts)) < len(firsts)
    samples = {at for at, row in rows.items() if _is_sample(row, words_may_lead)}
    runs: list[list[int]] = [[]]
    for at in rows:
        if at in samples:
            runs[-1].append(at)
        elif len(runs[-1]) < _RUN_OF_SAMPLES:
            runs.append([])
        else:
            break
    if not (run := max(runs, key=len)):
        return None
    width = sorted(_width(rows[at]) for at in run)[len(run) // 2]
    if _is_damaged_sample(rows.get(run[0] - 1, []), width):
        run.insert(0, run[0] - 1)
        samples.add(run[0])
    above = {at: row for at, row in rows.items() if at < run[0] and at not in samples}
    names_line, names, units = _names_and_units(above, width)
    if not names and above and separator == ",":
        _refuse_decimal_commas(path, rows[max(above)], [rows[at] for at in run])
    # The block starts right under the names, so that a bad cell in its first rows is reported.
    start = min(at for at in samples if at > names_line) if names else run[0]
    count = max(len(names), *(_width(rows[at]) for at in run))
    names, units = [*names, *[""] * count][:count], [*units, *[""] * count]
    columns = list(map(labelled_column, names, units))
    return TextHeader(columns, start, separator, words_may_lead=words_may_lead)


def without_footer(text: str, header: TextHeader) -> str:
    """Return the text up to the end of its last row of samples."""
    end = len(text)
    for line in reversed(text[-MAX_FOOTER_CHARACTERS:].splitlines(keepends=True)):
        row = cells_of(line.rstrip("\r\n"), header.separator)
        if row and _is_sample(row, header.words_may_lead):
            return text[:end]
        end -= len(line)
    return text


def _separator(lines: list[str]) -> str:
    """Return the separator of most numeric rows.

    The comma is tried late: it may be a decimal mark.
    """
    numbered = [line.strip(" ") for line in lines if re.match(r"[\s\",;|]*[-+.]?\d", line)] or lines
    spaced = [line for line in numbered if " " in line and all(map(is_number, line.split()))]
    counts = {mark: sum(mark in line for line in numbered) for mark in "\t;|,"} | {" ": len(spaced)}
    used = [mark for mark, count in counts.items() if 2 * count > len(numbered)]
    return used[0] if used else table_layout.find_separator("\n".join(lines))


def _is_sample(row: Row, words_may_lead: bool) -> bool:
    """Whether a row holds samples. A row that starts with a caption, such as `Rate:`, does not."""
    filled = [cell for cell in row if cell.lower() not in MISSING_NUMBER]
    if words_may_lead and not _CAPTION.match(row[0]):
        return not filled or any(map(_is_value, filled))
    return not filled or _is_value(filled[0])


def _is_damaged_sample(row: Row, width: int) -> bool:
    """Whether a row is samples with a bad first cell, such as #DIV/0!, and so is not a header."""
    has_fractions = all(is_number(cell) and not cell.isdecimal() for cell in row[1:width])
    return len(row) >= width > 1 and has_fractions and not row[0].endswith((":", "="))


def _is_value(cell: str) -> bool:
    return is_number(cell) or _TIME_OF_DAY.match(cell) is not None


def _width(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def _names_and_units(above: dict[int, Row], width: int) -> tuple[int, Row, Row]:
    """Find the nearest row above the samples that names each column, and a row of units near it.

    Returns the line number of the names (-1 if there are none), the names and the units.
    """
    units: Row = []
    for at, row in reversed(above.items()):
        caption = row[0] if width > 1 and row[0].endswith((":", "=")) else ""
        row = ["" if caption else row[0].lstrip("#% "), *row[1:]]
        bare = [cell.strip("()[]-") for cell in row]
        filled = list(filter(None, bare))
        if names := _listed_names(",".join(row), width):
            return at, names, units
        unit_count = sum(is_unit(cell) or bool(seconds_per(cell)) for cell in filled)
        if 2 * unit_count >= len(filled) > 0 and at > min(above):
            units = units or bare
        elif (
            _width(row) >= width
            and not all(cell[0].isdigit() for cell in filled)  # rates or ranges
            # The same word in every column is a type or a unit, unless it is the file's first row.
            and not (width > 1 and len(set(filled)) == 1 < len(filled) and at > min(above))
            and (not caption or re.search("title|name|label", caption, re.I))
        ):
            return at, row[: _width(row)], units
    return -1, [], units


def _listed_names(line: str, width: int) -> Row:
    """Read the column names from a header in JSON, each with its sensor if that is listed."""
    pairs = re.findall(r'(\w+)": *\[("[^\[\]]+")\]', line)
    lists = {key: re.findall(r'"([^"]*)"', names) for key, names in pairs}
    sensors = dict(zip(lists.get("label", ()), lists.get("sensor", ()), strict=False))
    names = next((listed for listed in lists.values() if len(listed) == width), [])
    return [f"{name} {sensors.get(name, '')}".strip() for name in names]


def _refuse_decimal_commas(path: Path, names: Row, rows: list[Row]) -> None:
    is_split = not any("." in cell for row in rows for cell in row)
    if is_split and len(names) < max(map(_width, rows)) <= 2 * len(names):
        raise LabappError(
            f"The rows of {path.name} have more cells than its header has names. With decimal "
            "commas, separate the columns by tabs or semicolons."
        )
