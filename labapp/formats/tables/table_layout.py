"""Finding a table in a file as people save it: its separator and its header row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from math import isclose

from labapp.formats.tables.cell_values import typed_column

Row = list[str]

SEPARATORS = ("\t", ";", ",", "|")
HEAD_ROWS = 200
_EPRIME_VALUE = re.compile(r"^([\w.\[\]]+): *(.*)", re.M)


def name_key(name: str) -> str:
    """Return a column name without letter case, spaces and punctuation, for comparing names."""
    return re.sub(r"[\s_.\-]+", "", name).casefold()


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty, with their cells trimmed."""
    lines = io.StringIO(text, newline="")
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        row = [cell.strip() for cell in cells]
        if any(row):
            yield row


def find_separator(text: str, expected: Collection[str] = ()) -> str:
    """Return the separator that reveals most expected names, or else makes the most even rows."""
    keys = {name_key(name) for name in expected}

    def fit(separator: str) -> tuple[int, int]:
        try:
            rows = list(islice(split_rows(text[:1_000_000], separator), HEAD_ROWS))
        except csv.Error:
            return -1, 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        name_count = max((_known_count(row, keys) for row in rows), default=0)
        return name_count, max(widths.values(), default=0)

    return max(SEPARATORS, key=fit)


def find_header(rows: list[Row], expected: Collection[str] = ()) -> int:
    """Return the index of the row with most expected names, or else of the first full row."""
    keys = {name_key(name) for name in expected}
    head = rows[:HEAD_ROWS]
    # The first cell does not count: pandas, R and OASIS leave it empty in the header.
    filled = [sum(map(bool, row[1:])) for row in head]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    return max(range(len(head)), key=lambda at: (_known_count(head[at], keys), filled[at] >= usual))


def data_rows(header: Row, rows: list[Row]) -> list[Row]:
    """Return the rows without repeats of the header, rows of dashes, and a total at the foot."""
    rows = [row for row in rows if row != header and any(cell.strip("-`") for cell in row)]
    return rows[:-1] if len(rows) > 2 and _is_total(rows) else rows


def _is_total(rows: list[Row]) -> bool:
    """Whether the last row is a total. Its numbers must add up, as a picture may be called Sum."""
    (_, caption), *others = [(at, cell) for at, cell in enumerate(rows[-1]) if cell]
    if name_key(caption) not in ("total", "totals", "grandtotal", "sum"):
        return False
    for at, _ in others:
        values = typed_column(["".join(row[at : at + 1]) for row in rows], set())
        if values.dtype.kind not in "if" or not isclose(
            values.iloc[:-1].sum(), values.iloc[-1], rel_tol=1e-4, abs_tol=0.006
        ):
            return False
    return True


def eprime_rows(text: str) -> list[Row]:
    """Turn E-Prime's own log into a table, with a row for each innermost frame.

    In the log, a frame comes after the frames inside it, and they inherit its values.
    """
    text = "\n".join(line.strip() for line in text.splitlines())
    header, *frames = re.split(r"^Level: (?=\d{1,3}$)", text, flags=re.M)
    parents: dict[int, dict[str, str]] = {}
    records: list[dict[str, str]] = []
    outer_level = 0
    for frame in reversed(frames):
        level = int(frame.split()[0])
        parents = {at: values for at, values in parents.items() if at < level}
        record = {key: value for values in parents.values() for key, value in values.items()}
        parents[level] = dict(_EPRIME_VALUE.findall(frame))
        if level > outer_level and records:
            records.pop()  # The outer frame only holds other frames, and is no trial.
        records.append(record | parents[level])
        outer_level = level
    header_values = dict(_EPRIME_VALUE.findall(header))
    subject = {key: header_values[key] for key in ("Subject", "Session") if key in header_values}
    records = [subject | record for record in reversed(records)]
    names = list(dict.fromkeys(key for record in (subject, *records) for key in record))
    return [names, *([record.get(key, "") for key in names] for record in records)]


def without_rtf(text: str) -> str:
    """Strip RTF markup, if there is any. The IAPS norms are RTF under a .txt name."""
    head = [line.rstrip() for line in text[:20_000].splitlines() if line.strip()]
    if 2 * sum(line.endswith("\\") for line in head) <= len(head) and text[:5] != "{\\rtf":
        return text
    lines = re.sub(r"\\[a-z]+-?\d* ?", "", text).splitlines()
    return "\n".join(line.rstrip("\\} ") for line in lines)


def _known_count(row: Row, keys: set[str]) -> int:
    return len(keys.intersection(map(name_key, row))) if keys else 0
