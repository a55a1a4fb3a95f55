"""Reading signals from text: AcqKnowledge's export, or any block of numbers in columns."""

import csv
import io
import re
from itertools import chain
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError
from labapp.files import decode
from labapp.formats.recording import MAX_CHANNELS, Recording, check_count
from labapp.formats.signal_columns import Column, labelled_column
from labapp.formats.signal_table import recording_from_table
from labapp.formats.tables import table_layout
from labapp.formats.tables.cell_values import MISSING_NUMBER, decimal_marks, is_number
from labapp.formats.tables.read_table import read_table, read_unzipped
from labapp.formats.text_block import TextHeader, cells_of, find_header, without_footer
from labapp.formats.units import seconds_per

HEAD_CHARACTERS = 2**20
MAX_TEXT_BYTES = 4 * 2**30
_INTERVAL = re.compile(r"(\d*[.,]?\d+(?:e[-+]?\d+)?) *(\w+)/sample", re.I)


def read_signal_text(path: Path, rate_hz: float | None) -> Recording:
    text = decode(read_unzipped(path, MAX_TEXT_BYTES))
    head = text[:HEAD_CHARACTERS]
    if "\0" in head or not head.strip():
        raise _unknown_format(path)
    whole_lines = io.StringIO(head, newline="").readlines()
    lines = [line.rstrip("\r\n") for line in whole_lines]
    try:
        header = _export_header(path, lines) or find_header(path, lines)
        if header is None:
            raise _unknown_format(path)
        check_count(path, "channels", len(header.columns))
        text = text[sum(map(len, whole_lines[: header.data_line])) :]
        text = without_footer(text, header)
        table = _read_numbers(text, header, lines)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise LabappError(
            f"The rows of {path.name} are uneven ({cause}). If it holds several blocks of "
            "samples, export each as its own file."
        ) from error
    has_remarks = table.shape[1] > len(header.columns)
    columns = [*header.columns, Column("", "")] if has_remarks else header.columns
    if _may_be_cut(table, header) and not text.endswith(("\r", "\n")):
        table = table.iloc[:-1]
    rate_hz = header.rate_hz or rate_hz
    return recording_from_table(path, table, columns, rate_hz, header.sample_counts)


def read_signal_workbook(path: Path, rate_hz: float | None) -> Recording:
    table = read_table(path)
    return recording_from_table(path, table, list(map(labelled_column, table.columns)), rate_hz)


def _export_header(path: Path, lines: list[str]) -> TextHeader | None:
    """Read the header of AcqKnowledge's text export, or return None for any other file.

    It holds the interval, a channel count, a label line and a unit line for each channel, a row
    such as CH1,CH2, and perhaps a row of sample counts.
    """
    plain = [line.rstrip("\t,; ").strip('" ') for line in lines[: 2 * MAX_CHANNELS + 40]]
    interval = next(filter(None, map(_INTERVAL.fullmatch, plain[:20])), None)
    if interval is None:
        return None
    counts = [
        at for at, line in enumerate(plain[:20]) if re.fullmatch(r"\d+ channels?", line, re.I)
    ]
    step_s = float(interval[1].replace(",", ".")) * (seconds_per(interval[2]) or 0)
    count = int(plain[counts[0]].split()[0]) if counts else 0
    numbered = (
        at
        for at, line in enumerate(plain)
        if at > 2 * count and len(re.findall(r"\bCH\d+\b", line, re.I)) == count
        if not re.sub(r"^\w+[\t,;]|CH\d+|[\t,;\" ]", "", line, flags=re.I)
    )
    at = next(numbered, None) if count and step_s else None
    described = plain[counts[0] + 1 : at] if at else []
    if len(described) > 2 * count:
        described = list(filter(None, described))
    if at is None or len(described) != 2 * count:
        raise LabappError(
            f"The header of {path.name} does not give a label and a unit for each channel, as "
            "AcqKnowledge's text export does. Export it again with its header."
        )
    separator = next((mark for mark in table_layout.SEPARATORS if mark in lines[at]), "\t")
    cells = list(filter(None, cells_of(lines[at], separator)))
    columns = [Column(name, "") for name in cells[:-count]] + [
        Column(label, unit, int(re.sub(r"\D", "", cell) or 0))
        for label, unit, cell in zip(described[::2], described[1::2], cells[-count:], strict=False)
    ]
    filled = (row for row in range(at + 1, len(lines)) if cells_of(lines[row], separator))
    at = next(filled, at + 1)
    stated = list(filter(None, cells_of("".join(lines[at : at + 1]), separator)))[-count:]
    if all(re.fullmatch(r"[1-9]\d{0,12}( samples)?", cell) for cell in stated):
        lengths = [int(cell.split()[0]) for cell in stated]
        return TextHeader(columns, at + 1, separator, 1 / step_s, lengths)
    return TextHeader(columns, at, separator, 1 / step_s)


def _read_numbers(text: str, header: TextHeader, lines: list[str]) -> pd.DataFrame:
    """Read the block of samples. If some rows end in a remark, the table has one more column."""
    rows = [cells_of(line, header.separator) for line in lines[header.data_line :][:500]]
    width = len(header.columns)
    cells = list(chain.from_iterable(rows))
    marks = decimal_marks(cells) or {"," if any("," in c and is_number(c) for c in cells) else "."}
    spellings = {form for word in MISSING_NUMBER for form in (word, word.upper(), word.title())}
    parts = []
    for part in pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if header.separator == " " else header.separator,
        names=range(max([width + 1, *map(len, rows)])),
        decimal="," if marks == {","} else ".",
        na_values=spellings,
        skipinitialspace=True,
        low_memory=False,
        chunksize=2_000_000 // width,
    ):
        extras = (cell for _, extra in part.iloc[:, width:].items() for cell in extra.dropna())
        if not isinstance(part.index, pd.RangeIndex) or any(map(is_number, map(str, extras))):
            raise pd.errors.ParserError("a row has more numbers than the first ones")
        parts.append(part.iloc[:, : width + 1])
    table = pd.concat(parts)
    return table.iloc[:, :width] if table[width].isna().all() else table


def _may_be_cut(table: pd.DataFrame, header: TextHeader) -> bool:
    """Whether the file seems cut off, so that its last row may stop in the middle of a number."""
    ends_empty = table.iloc[-1:, -1].isna().any() and table.iloc[-3:-1, -1].notna().all()
    return ends_empty or 0 < len(table) < max(header.sample_counts, default=0)


def _unknown_format(path: Path) -> LabappError:
    return LabappError(
        f"{path.name} has no rows of numbers, and is not a recording of another kind that labapp "
        "reads: AcqKnowledge (.acq, .mat), XDF, EDF, BDF, BrainVision or .npz. Export it as text, "
        "or as one of these, from the program that made it."
    )
