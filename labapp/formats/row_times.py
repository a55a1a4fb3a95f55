"""When each row of a table of samples was taken: from its time column, or from a given rate."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.clock.fit import Stretch, fit_stretches
from labapp.formats.clock.rates import other_rates, usual_rate_hz
from labapp.formats.import_warnings import warn
from labapp.formats.recording import check_rate
from labapp.formats.signal_columns import Column, column_numbers, is_mostly_numbers
from labapp.formats.units import seconds_per

# Below this rate, a bare time column is as likely to be in milliseconds as in seconds.
LEAST_CREDIBLE_RATE_HZ = 10


def is_time_column(column: Column) -> bool:
    named = re.fullmatch(r"(t|times?|elapsed)([ _/]\w+)?|.*time[ _]?stamp.*", column.name, re.I)
    return column.number is None and bool(named or seconds_per(column.name))


def row_timing(
    path: Path,
    table: pd.DataFrame,
    columns: list[Column],
    time_column: int | None,
    rate_hz: float | None,
) -> tuple[tuple[Stretch, ...], float]:
    """Return the rows' times, counted from 0, and what the time column reads in the first row."""
    count = len(table)
    if time_column is None or count < 2:
        rate_hz = rate_hz or _rate_in_name(path)
        check_rate(path, rate_hz)
        return (Stretch(0, count, 0.0, rate_hz),), 0.0
    column, times = _times(path, table.iloc[:, time_column], columns[time_column])
    advances = np.diff(times, prepend=times[0]) >= 0
    if not advances.all() or times[-1] == times[0]:
        raise LabappError(
            f"Column {column.name} of {path.name} is empty or does not advance at data row "
            f"{advances.argmin() + 1}. Sort the rows by time, or split the file there."
        )
    unit_s = _time_unit_s(path, column, times, rate_hz)
    stretches = _stretches((times - times[0]) * unit_s, rate_hz)
    check_rate(path, stretches[0].rate_hz)
    if changes := other_rates(column.name, stretches, usual_rate_hz(stretches, 0)):
        change = changes[0]
        raise LabappError(
            f"Column {column.name} of {path.name} gives {change.rate_hz:.4g} Hz from "
            f"{change.start_s:.1f} s to {change.end_s:.1f} s, and otherwise "
            f"{change.usual_rate_hz:.4g} Hz. Delete those rows, or split the file there."
        )
    if rate_hz and abs(stretches[0].rate_hz / rate_hz - 1) > 0.01:
        raise LabappError(
            f"Column {column.name} of {path.name} gives {stretches[0].rate_hz:g} Hz, not "
            f"{rate_hz:g} Hz. Leave out {option('--rate')}, or remove the column."
        )
    return stretches, times[0] * unit_s


def _times(path: Path, cells: pd.Series, column: Column) -> tuple[Column, np.ndarray]:
    """Read a time column. Times of day, such as 14:05:00.004, become seconds from the first row."""
    if is_mostly_numbers(cells):
        return column, column_numbers(path, cells, column)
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


def _rate_in_name(path: Path) -> float:
    named = re.findall(r"(?<![\d.])(\d+(?:\.\d+)?) ?hz", path.name, re.I)
    if len(named) != 1:
        raise LabappError(
            f"{path.name} has no column of times in seconds, so its sampling rate is unknown. "
            f"Give the rate with {option('--rate', 'HZ')}."
        )
    warn(f"The rate, {named[0]} Hz, comes from the file's name. {option('--rate')} sets another.")
    return float(named[0])


def _time_unit_s(path: Path, column: Column, times: np.ndarray, rate_hz: float | None) -> float:
    """Return the length of the time column's unit, from its name or from the given rate."""
    last_word = re.split(r"[ _/]", column.name)[-1]
    if stated := seconds_per(column.unit) or seconds_per(last_word):
        return stated
    step = (times[-1] - times[0]) / (len(times) - 1)
    if rate_hz:
        return min((1.0, 1e-3, 1e-6, 1 / rate_hz), key=lambda s: abs(np.log(step * s * rate_hz)))
    if step * LEAST_CREDIBLE_RATE_HZ > 1.001:
        raise LabappError(
            f"Column {column.name} of {path.name} advances by {step:g}, which could be seconds or "
            f"milliseconds. Name it time_s or time_ms, or give the rate with "
            f"{option('--rate', 'HZ')}."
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
    return tuple(replace(s, start_s=s.start_s - fitted[0].start_s) for s in fitted)
