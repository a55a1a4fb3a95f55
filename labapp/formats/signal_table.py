"""From a table with a row for each sample to channels, their rates and markers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.formats.channel_roles import DIGITAL_NUMBERS, guess_role
from labapp.formats.clock.fit import Stretch, fit_stretches
from labapp.formats.clock.rates import other_rates, usual_rate_hz
from labapp.formats.recording import (
    MAX_MARKERS,
    Marker,
    RecordedChannel,
    Recording,
    check_count,
    check_rate,
)
from labapp.formats.tables.cell_values import as_text, is_number, typed_column
from labapp.formats.units import is_unit, seconds_per

# Below this rate, a bare time column is as likely to be in milliseconds as in seconds.
LEAST_CREDIBLE_RATE_HZ = 10
MAX_NUMERIC_HEADER_ROWS = 3


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    number: int | None = None


def labelled_column(header: str, unit: str = "") -> Column:
    """Split a header such as "ECG (mV)" or "eda_uS" into its name and its unit."""
    header = unicodedata.normalize("NFKC", header)
    found = re.fullmatch(r"(.+?) *[(\[]([^()\[\]]+)[)\]]", header)
    if found and (is_unit(found[2]) or seconds_per(found[2])):
        return Column(found[1], found[2])
    suffix = re.search(r"[_ /]([muµμ][vs]|s|sec|V|volts)$", header, re.I)
    return Column(header, unit or (suffix[1] if suffix else ""))


def recording_from_table(
    path: Path,
    table: pd.DataFrame,
    columns: list[Column],
    rate_hz: float | None,
    stated_counts: Sequence[int] = (),
) -> Recording:
    """`stated_counts` are the channels' lengths according to an AcqKnowledge header."""
    warnings: list[str] = []
    exported = any(column.number is not None for column in columns)
    # A lone column without a name goes by the file's: EDA.csv.
    content_type = path.stem if columns == [Column("", "")] else ""
    columns = [replace(c, name=c.name or f"column_{n}") for n, c in enumerate(columns, 1)]
    clock = next((at for at, column in enumerate(columns) if _is_time(column)), None)
    table = _without_empty_rows(path, table, clock)
    table = table.iloc[_header_row_count(path, table, clock, rate_hz) :]
    timed_by = None if exported else clock  # An export's times are rounded; its header is not.
    timing, clock_start_s = _timing(path, table, columns, timed_by, rate_hz, warnings)
    row_clock = RecordedChannel(
        "", "", timing[0].rate_hz, np.empty(0), content_type=content_type, timing=timing
    )
    channels, markers = [], []
    for at, column in enumerate(columns):
        cells = table.iloc[:, at]
        if at == clock or (cells.isna().all() and not exported):
            continue
        if pd.api.types.is_numeric_dtype(cells) or _is_mostly_numbers(cells):
            channel = replace(row_clock, **vars(column), raw=_numbers(path, cells, column))
            if _is_sparse_codes(channel):
                markers += _markers(path, as_text(cells), column, row_clock)
            else:
                channels.append(_at_own_rate(_numbered(channel), len(set(stated_counts)) > 1))
        elif (
            cells.nunique(dropna=False) > 1
        ):  # One word in every row, such as a name, marks nothing.
            markers += _markers(path, cells, column, row_clock)
    if stated_counts and max(stated_counts) != len(table):
        warnings.append(
            f"The header says {max(stated_counts):,} samples, but the file has {len(table):,}. "
            "It may be an excerpt, or cut off."
        )
    return Recording(
        path,
        "AcqKnowledge text export" if exported else "Table",
        tuple(channels),
        tuple(sorted(markers, key=lambda marker: marker.time_s)),
        tuple(warnings),
        clock_start_s=clock_start_s,
    )


def _is_time(column: Column) -> bool:
    named = re.fullmatch(r"(t|times?|elapsed)([ _/]\w+)?|.*time[ _]?stamp.*", column.name, re.I)
    return column.number is None and bool(named or seconds_per(column.name))


def _without_empty_rows(path: Path, table: pd.DataFrame, clock: int | None) -> pd.DataFrame:
    """Without a time column, a row of empty cells in the middle is a missing sample."""
    filled = table.notna().any(axis=1).to_numpy()
    if not filled.any():
        raise LabappError(f"{path.name} has no samples. Check that it is the right file.")
    if clock is not None and not filled.all():
        return table[filled]
    return table.iloc[filled.argmax() : len(filled) - filled[::-1].argmax()]


def _header_row_count(
    path: Path, table: pd.DataFrame, clock: int | None, rate_hz: float | None
) -> int:
    """A header may end in numbers: a start time, a count, or each channel's rate."""
    if clock is not None:
        count = int(table.iloc[:, clock].notna().argmax())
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
    if count == 1 and values[0, 0] > 1e9:
        raise LabappError(
            f"{path.name} starts with a time stamp, so its header is made of numbers. If the next, "
            f"{values[1, 0]:g}, is its rate, say --rate {values[1, 0]:g}. If not, delete that "
            "header."
        )
    return count


def _timing(
    path: Path,
    table: pd.DataFrame,
    columns: list[Column],
    clock: int | None,
    rate_hz: float | None,
    warnings: list[str],
) -> tuple[tuple[Stretch, ...], float]:
    """The rows' times from 0, and what the time column reads at the first."""
    count = len(table)
    if clock is None or count < 2:
        rate_hz = rate_hz or _rate_in_name(path, warnings)
        check_rate(path, rate_hz)
        return (Stretch(0, count, 0.0, rate_hz),), 0.0
    column, times = _times(path, table.iloc[:, clock], columns[clock])
    advances = np.diff(times, prepend=times[0]) >= 0
    if not advances.all() or times[-1] == times[0]:
        raise LabappError(
            f"Column {column.name} of {path.name} is empty or does not advance at data row "
            f"{advances.argmin() + 1}. Sort the rows by time, or split the file there."
        )
    unit_s = _time_unit_s(path, column, times, rate_hz)
    stretches = _stretches((times - times[0]) * unit_s, rate_hz)
    check_rate(path, stretches[0].rate_hz)
    if others := other_rates(column.name, stretches, usual_rate_hz(stretches, 0)):
        other = others[0]
        raise LabappError(
            f"Column {column.name} of {path.name} gives {other.rate_hz:.4g} Hz from "
            f"{other.start_s:.1f} s to {other.end_s:.1f} s, and otherwise "
            f"{other.usual_rate_hz:.4g} Hz. Delete those rows, or split the file there."
        )
    if rate_hz and abs(stretches[0].rate_hz / rate_hz - 1) > 0.01:
        raise LabappError(
            f"Column {column.name} of {path.name} gives {stretches[0].rate_hz:g} Hz, not "
            f"{rate_hz:g} Hz. Leave out --rate, or remove the column."
        )
    return stretches, times[0] * unit_s


def _times(path: Path, cells: pd.Series, column: Column) -> tuple[Column, np.ndarray]:
    """Numbers as they are; 2024-03-01 14:05:00.004 or 14:05:00.004 as seconds from the first."""
    if _is_mostly_numbers(cells):
        return column, _numbers(path, cells, column)
    # The date is not read, so its spelling does not matter. Unwrapping gets past midnight.
    of_day = cells.astype(str).str.extract(r"(\d\d?:\d\d:\d\d(?:[.,]\d+)?)", expand=False)
    seconds = pd.to_timedelta(of_day.str.replace(",", "."), errors="coerce").dt.total_seconds()
    if seconds.isna().any():
        at = seconds.isna().argmax()
        raise LabappError(
            f"Column {column.name} of {path.name} has {str(cells.iloc[at])[:40]!r} in data row "
            f"{at + 1}. Write times like 12.004 or 14:05:12.004, or remove the column."
        )
    since_s = np.unwrap(seconds.to_numpy(), period=24 * 3600) - seconds.iloc[0]
    return replace(column, unit="s"), since_s


def _rate_in_name(path: Path, warnings: list[str]) -> float:
    named = re.findall(r"(?<![\d.])(\d+(?:\.\d+)?) ?hz", path.name, re.I)
    if len(named) != 1:
        raise LabappError(
            f"{path.name} has no column of times in seconds, so its sampling rate is unknown. "
            "Give it, as in --rate 1000."
        )
    warnings.append(f"The rate, {named[0]} Hz, comes from the file's name. --rate sets another.")
    return float(named[0])


def _time_unit_s(path: Path, column: Column, times: np.ndarray, rate_hz: float | None) -> float:
    last_word = re.split(r"[ _/]", column.name)[-1]
    if stated := seconds_per(column.unit) or seconds_per(last_word):
        return stated
    step = (times[-1] - times[0]) / (len(times) - 1)
    if rate_hz:
        return min((1.0, 1e-3, 1e-6, 1 / rate_hz), key=lambda s: abs(np.log(step * s * rate_hz)))
    if step * LEAST_CREDIBLE_RATE_HZ > 1.001:
        raise LabappError(
            f"Column {column.name} of {path.name} advances by {step:g}, which could be seconds or "
            "milliseconds. Name it time_s or time_ms, or give the rate, as in --rate 1000."
        )
    return 1.0


def _stretches(times_s: np.ndarray, rate_hz: float | None) -> tuple[Stretch, ...]:
    count = len(times_s)
    indices = np.arange(count)
    mean_hz = (count - 1) / times_s[-1]
    scatter_s = np.abs(times_s - indices / mean_hz).max()
    steps_s = np.diff(times_s)
    if steps_s.max() < 1.75 * max(1 / mean_hz, steps_s[steps_s > 0].min()) > 2 * scatter_s:
        # Evenly spaced but for rounding: take the plainest rate that the rounding allows.
        rounded = (rate_hz or 0.0, *(round(mean_hz, decimals) for decimals in range(7)), mean_hz)
        slack = 2 * scatter_s / times_s[-1] + 1e-12
        return (Stretch(0, count, 0.0, next(r for r in rounded if abs(r / mean_hz - 1) <= slack)),)
    fitted = fit_stretches(indices, times_s, count, rate_hz or 0.0)
    return tuple(replace(each, start_s=each.start_s - fitted[0].start_s) for each in fitted)


def _is_mostly_numbers(cells: pd.Series) -> bool:
    some = cells.iloc[:5000].dropna().astype(str)
    return 2 * sum(map(is_number, some)) > len(some)


def _numbers(path: Path, cells: pd.Series, column: Column) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(cells):  # such as 1,500.25, which pandas leaves as text
        cells = typed_column(cells.fillna("").astype(str).str.strip().tolist(), set())
    if not pd.api.types.is_numeric_dtype(cells):
        wrong = (at for at, cell in enumerate(cells) if pd.notna(cell) and not is_number(str(cell)))
        at = next(wrong, None)
        has = f"{str(cells.iloc[at])[:40]!r} in data row {at + 1}" if at is not None else None
        raise LabappError(
            f"Column {column.name} of {path.name} has {has or 'both decimal points and commas'} "
            "among its numbers. Correct it, or empty the cell to mark the sample as missing. If "
            "another block of samples starts there, export each as its own file."
        )
    values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _is_sparse_codes(channel: RecordedChannel) -> bool:
    """A column of markers that is empty wherever nothing happened."""
    if guess_role(channel) != "trigger":
        return False
    empty = np.isnan(channel.raw)
    return bool(empty.mean() > 0.5 and channel.raw[~empty].all())


def _numbered(channel: RecordedChannel) -> RecordedChannel:
    """BIOPAC's digital lines, under the names that its front panel gives them."""
    line = re.fullmatch(r"D(\d|1[0-5])", channel.name, re.I)
    if line and channel.number is None and np.isin(channel.raw, (0, 1, 5)).all():
        return replace(channel, number=DIGITAL_NUMBERS[int(line[1])])
    return channel


def _at_own_rate(channel: RecordedChannel, may_be_packed: bool) -> RecordedChannel:
    """A slower channel fills only every nth row, or in an export perhaps only the first rows."""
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
    """A column of text marks each row where it turns to a new word."""
    rows = np.flatnonzero(cells.notna() & (cells != cells.shift()))
    check_count(path, f"markers in column {column.name}", len(rows), MAX_MARKERS)
    pairs = zip(row_clock.times_s(rows).tolist(), cells.iloc[rows], strict=True)
    return [Marker(time_s, str(label).strip(), column.name) for time_s, label in pairs]
