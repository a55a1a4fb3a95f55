"""Turning a table with a row for each sample into channels and markers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.channel_roles import DIGITAL_NUMBERS, guess_role
from labapp.formats.clock.fit import Stretch
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Marker, RecordedChannel, Recording, check_count
from labapp.formats.row_times import is_time_column, row_timing
from labapp.formats.signal_columns import Column, column_numbers, is_mostly_numbers
from labapp.formats.tables.cell_values import as_text

MAX_NUMERIC_HEADER_ROWS = 3
_LEAST_UNIX_TIME_S = 1e9  # September 2001


def recording_from_table(
    path: Path,
    table: pd.DataFrame,
    columns: list[Column],
    rate_hz: float | None,
    stated_counts: Sequence[int] = (),
) -> Recording:
    """Make a recording of a table that has a row for each sample.

    `stated_counts` are the channels' lengths, if the header of an AcqKnowledge export gives them.
    """
    is_export = any(column.number is not None for column in columns)
    # A single column without a name is recognised by the file's name, such as EDA.csv.
    content_type = path.stem if columns == [Column("", "")] else ""
    columns = [replace(c, name=c.name or f"column_{n}") for n, c in enumerate(columns, 1)]
    time_column = next((at for at, column in enumerate(columns) if is_time_column(column)), None)
    table = _without_empty_rows(path, table, time_column)
    table = table.iloc[_header_row_count(path, table, time_column, rate_hz) :]
    # An export's times are rounded, so its rate is taken from its header.
    timed_by = None if is_export else time_column
    timing, clock_start_s = row_timing(path, table, columns, timed_by, rate_hz)
    row_clock = RecordedChannel(
        "", "", timing[0].rate_hz, np.empty(0), content_type=content_type, timing=timing
    )
    channels, markers, may_be_packed = [], [], len(set(stated_counts)) > 1
    for at, column in enumerate(columns):
        cells = table.iloc[:, at]
        if at == time_column or (cells.isna().all() and not is_export):
            continue
        if pd.api.types.is_numeric_dtype(cells) or is_mostly_numbers(cells):
            channel = replace(row_clock, **vars(column), raw=column_numbers(path, cells, column))
            if _is_sparse_codes(channel):
                markers += _markers(path, as_text(cells), column, row_clock)
            else:
                channels.append(_at_own_rate(_with_line_number(channel), may_be_packed))
        elif cells.nunique(dropna=False) > 1:  # The same word in every row marks nothing.
            markers += _markers(path, cells, column, row_clock)
    if stated_counts and max(stated_counts) != len(table):
        warn(
            f"The header says {max(stated_counts):,} samples, but the file has {len(table):,}. "
            "It may be an excerpt, or cut off."
        )
    markers.sort(key=lambda marker: marker.time_s)
    kind = "AcqKnowledge text export" if is_export else "Table"
    return Recording(path, kind, tuple(channels), tuple(markers), clock_start_s=clock_start_s)


def _without_empty_rows(path: Path, table: pd.DataFrame, time_column: int | None) -> pd.DataFrame:
    """Drop empty rows. Without a time column, those in the middle stay, as missing samples."""
    filled = table.notna().any(axis=1).to_numpy()
    if not filled.any():
        raise LabappError(f"{path.name} has no samples. Check that it is the right file.")
    if time_column is not None and not filled.all():
        return table[filled]
    return table.iloc[filled.argmax() : len(filled) - filled[::-1].argmax()]


def _header_row_count(
    path: Path, table: pd.DataFrame, time_column: int | None, rate_hz: float | None
) -> int:
    """Count the first rows of numbers that are not samples, but a start time, a count or rates."""
    if time_column is not None:
        count = int(table.iloc[:, time_column].notna().argmax())
        return 0 if (table.iloc[:count].select_dtypes("number") % 1).any(axis=None) else count
    values = table.select_dtypes("number").iloc[:5000].dropna(axis=1, how="all").to_numpy(float)
    if len(values) < 4 * MAX_NUMERIC_HEADER_ROWS or not values.size:
        return 0
    rest = np.nan_to_num(values[MAX_NUMERIC_HEADER_ROWS:])
    largest, are_counts = np.abs(rest).max(axis=0), not (rest % 1).any()
    count = 0
    for row in values[:MAX_NUMERIC_HEADER_ROWS]:
        is_rate = (row == rate_hz).all() and (count or not are_counts)
        if not (is_rate or ((row / 20 > largest) & (largest > 0) & (row >= 10)).all()):
            break
        count += 1
    if count == 1 and values[0, 0] > _LEAST_UNIX_TIME_S:
        raise LabappError(
            f"{path.name} starts with a time stamp, so its header is made of numbers. If the next, "
            f"{values[1, 0]:g}, is the sampling rate, confirm it with "
            f"{option('--rate', f'{values[1, 0]:g}')}. If not, delete that header."
        )
    return count


def _is_sparse_codes(channel: RecordedChannel) -> bool:
    """Whether this is a column of marker codes that is empty wherever nothing happened."""
    if guess_role(channel) != "trigger":
        return False
    empty = np.isnan(channel.raw)
    return bool(empty.mean() > 0.5 and channel.raw[~empty].all())


def _with_line_number(channel: RecordedChannel) -> RecordedChannel:
    """Number a column called D0 to D15 as the BIOPAC digital line of that name."""
    line = re.fullmatch(r"D(\d|1[0-5])", channel.name, re.I)
    if line and channel.number is None and np.isin(channel.raw, (0, 1, 5)).all():
        return replace(channel, number=DIGITAL_NUMBERS[int(line[1])])
    return channel


def _at_own_rate(channel: RecordedChannel, may_be_packed: bool) -> RecordedChannel:
    """Give a slower channel its own rate.

    Such a channel fills only every nth row. If `may_be_packed`, it may fill only the first rows.
    """
    count = len(channel.raw)
    if len(channel.timing) > 1 or not np.isnan(channel.raw).any():
        return channel
    rows = np.flatnonzero(~np.isnan(channel.raw))
    steps = np.unique(np.diff(rows))
    if len(steps) != 1 or len(rows) < 3:
        return channel if len(rows) else replace(channel, raw=channel.raw[:0], timing=())
    divider = round(count / len(rows)) if steps[0] == 1 and may_be_packed else int(steps[0])
    if divider < 2 or abs(len(rows) * divider - count) > 2 * divider:
        return channel
    rate_hz = channel.rate_hz / divider
    timing = (Stretch(0, len(rows), rows[0] / channel.rate_hz, rate_hz),)
    return replace(channel, rate_hz=rate_hz, raw=channel.raw[rows], timing=timing)


def _markers(
    path: Path, cells: pd.Series, column: Column, row_clock: RecordedChannel
) -> list[Marker]:
    """Make a marker of each row in which a column of text changes to a new word."""
    rows = np.flatnonzero(cells.notna() & (cells != cells.shift()))
    check_count(path, "markers", len(rows), f" in column {column.name}")
    pairs = zip(row_clock.times_s(rows).tolist(), cells.iloc[rows], strict=True)
    return [Marker(time_s, str(label).strip(), column.name) for time_s, label in pairs]
