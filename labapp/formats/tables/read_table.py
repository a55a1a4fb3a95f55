"""Reading a table from delimited text or a workbook, as people really save them."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Collection
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError
from labapp.files import decode
from labapp.formats.tables import table_layout
from labapp.formats.tables.cell_values import (
    are_numbers,
    decimal_marks,
    first_non_number,
    text_column,
    typed_column,
    unescape_formula,
)
from labapp.formats.tables.table_layout import Row, name_key

MAX_TABLE_BYTES = 200 * 2**20
MAX_TABLE_CELLS = 20_000_000
MAX_TABLE_COLUMNS = 20_000
MAX_GZIP_RATIO = 50  # No real table compresses better than this.


def read_table(
    path: Path, expected: Collection[str] = (), text: Collection[str] = ()
) -> pd.DataFrame:
    """Read delimited text (perhaps gzipped) or an xlsx workbook.

    `expected` names columns that may be there; none is required. They show which row is the
    header, and a header that differs only in letter case, spaces or punctuation gets the spelling
    given here. Columns in `text` are expected too, and stay text (007, 2352.1). Any other column
    is integers, floats or booleans if all its cells are, and text if not: see `numeric_column`.
    An empty header cell is named `column_1` and so on. Of a workbook, the first sheet with the
    most expected names is read.
    """
    path = Path(path)
    known = [*expected, *text]
    rows, separator = _read_rows(path, known)
    if not any(rows):
        raise LabappError(f"{path.name} is empty. Check that it is the right file.")
    start = table_layout.find_header(rows, known)
    header = rows[start]
    body = table_layout.data_rows(header, rows[start + 1 :])
    columns = _split_columns(path, header, body)
    names = _column_names(path, header, known)
    # Only columns of numbers show how numbers are written: a comma in a remark proves nothing.
    numbers = [cell for cells in columns if are_numbers(cells[:2000]) for cell in cells[:2000]]
    marks = decimal_marks(numbers)
    if not marks and separator == ";" and any("," in cell for cell in numbers):
        marks = {","}
    table = {
        name: (text_column if name in text else typed_column)(cells, marks)
        for name, written, cells in zip(names, header, columns, strict=True)
        if written or any(cells)
    }
    return pd.DataFrame(table)


def numeric_column(table: pd.DataFrame, name: str, path: Path) -> pd.Series:
    """Return a column of `read_table(path)` as floats, or raise an error naming the bad cell."""
    column = table[name]
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = column.fillna("").astype(str).tolist()
    typed = typed_column(cells, set())
    if pd.api.types.is_numeric_dtype(typed):
        return typed.astype(float).set_axis(column.index)
    at = first_non_number(cells)
    raise LabappError(
        f"Column {name} of {Path(path).name} has {cells[at][:40]!r} in data row {at + 1}, which is "
        "not clearly a number. Write numbers like 1234.5, or leave the cell empty."
    )


def read_unzipped(path: Path, max_bytes: int) -> bytes:
    """Return a file's content, unpacked if it is gzipped."""
    if not path.is_file():
        raise LabappError(f"There is no file {path}. Check the name and the folder.")
    size = path.stat().st_size
    data = path.read_bytes() if size <= max_bytes else b""
    if data.startswith(b"\x1f\x8b"):
        max_bytes = min(max_bytes, MAX_TABLE_BYTES + MAX_GZIP_RATIO * size)
        try:
            data = gzip.open(io.BytesIO(data)).read(max_bytes + 1)  # noqa: SIM115
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise _damaged(path, error) from error
    if max(size, len(data)) > max_bytes:
        raise LabappError(
            f"{path.name} is too large: the limit is {max_bytes // 2**20:,} MB. Check the file."
        )
    return data


def _read_rows(path: Path, known: list[str]) -> tuple[list[Row], str]:
    data = read_unzipped(path, MAX_TABLE_BYTES)
    if data.startswith(b"PK\x03\x04"):
        return _read_workbook(path, data, known), ""
    if path.suffix.lower().startswith(".edat"):
        raise LabappError(
            f"Only E-Prime opens {path.name}. Name the .txt file that E-Prime wrote beside it, or "
            "export it from E-DataAid with File ▸ Export, for Excel."
        )
    content = decode(data)
    if "\0" in content:
        raise LabappError(f"{path.name} is not a table. Save it as CSV or xlsx.")
    if content.startswith("*** Header Start ***"):
        return table_layout.eprime_rows(content), ""
    content = table_layout.without_rtf(content)
    separator = table_layout.find_separator(content, known)
    if content.count(separator) + content.count("\n") > MAX_TABLE_CELLS:
        raise _too_large(path)
    try:
        *rows, last = table_layout.split_rows(content + "\nend", separator)
    except csv.Error as error:
        raise _damaged(path, error) from error
    if last != ["end"]:
        raise _damaged(path, "a quotation mark is never closed")
    return rows, separator


def _read_workbook(path: Path, data: bytes, known: list[str]) -> list[Row]:
    import openpyxl

    keys = set(map(name_key, known))

    def names_found(rows: list[Row]) -> tuple[int, bool]:
        cells = chain.from_iterable(rows[: table_layout.HEAD_ROWS])
        return len(keys.intersection(map(name_key, cells))), bool(rows)

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_TABLE_BYTES:
            raise _too_large(path)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets, room = [], MAX_TABLE_CELLS
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            rows = []
            for values in islice(sheet.values, 2**20):
                if (room := room - len(values)) < 0:
                    raise _too_large(path)
                rows.append([_cell_text(value) for value in values])
            sheets.append([row for row in rows if any(row)])
        return max(sheets, key=names_found)
    except LabappError:
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise
        raise LabappError(f"{path.name} is not a readable workbook. Save it as CSV.") from error


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value).strip()


def _split_columns(path: Path, header: Row, body: list[Row]) -> list[tuple[str, ...]]:
    width = len(header)
    if width > MAX_TABLE_COLUMNS or width * len(body) > MAX_TABLE_CELLS:
        raise _too_large(path)
    for number, row in enumerate(body, start=1):
        if any(row[width:]):
            raise LabappError(
                f"Data row {number} of {path.name} has {len(row)} cells, but the header has "
                f"{width}. Put quotes around cells that hold the separator, such as decimal commas."
            )
    padded = (row[:width] + [""] * (width - len(row)) for row in body)
    return list(zip(*padded, strict=True)) or [()] * width


def _column_names(path: Path, header: Row, known: list[str]) -> list[str]:
    spellings = {name_key(name): name for name in reversed(known)}
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = unescape_formula(cell) or f"column_{position}"
        if name not in known:
            name = spellings.get(name_key(name), name)
        if name in names and name in known:
            raise LabappError(f"{path.name} has two columns named {name}. Rename or remove one.")
        names[f"{name} (column {position})" if name in names else name] = None
    return list(names)


def _damaged(path: Path, cause: object) -> LabappError:
    return LabappError(f"{path.name} is damaged ({cause}). Save or copy it again.")


def _too_large(path: Path) -> LabappError:
    return LabappError(
        f"{path.name} is too large for a table: the limits are {MAX_TABLE_BYTES // 2**20} MB, "
        f"{MAX_TABLE_CELLS:,} cells and {MAX_TABLE_COLUMNS:,} columns. Is it the right file?"
    )
