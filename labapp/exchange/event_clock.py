"""Placing the rows of an events table on a recording's clock."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange.marks import PHOTODIODE, SAME_EVENT_S, TRIGGER, listed_times
from labapp.exchange.matching import Match, match_events, nearest_mark
from labapp.formats.recording import Recording
from labapp.formats.tables.cell_values import as_text
from labapp.formats.tables.event_columns import has_own_clock
from labapp.wording import counted, some_of

CARRIED = "log "  # starts the name of a column that only travels with the trials
TOLERANCE_S = 0.06  # A presentation program's log is good to a frame or two.


@dataclass(frozen=True)
class Placed:
    """Rows on the recording's clock, the marks that timed them, and the share that met one."""

    rows: pd.DataFrame
    timed_by: str = ""
    share_marked: float = 0.0


def place_by_time(
    path: Path,
    trials: pd.DataFrame,
    onset_name: str,
    recording: Recording,
    marks: dict[str, pd.DataFrame],
    offset_s: float | None,
    warnings: list[str],
) -> Placed:
    """By the offset if it is known, or else by the marks that the rows' spacing fits."""
    onsets = trials.filter(["onset_s", "label", "stimulus"])
    trials = _merged(trials, (onsets.fillna("") != onsets.fillna("").shift()).any(axis=1).cumsum())
    if offset_s is not None:
        return Placed(_moved(trials, offset_s))
    logged_s, own_clock = trials["onset_s"].to_numpy(), has_own_clock(onset_name)
    source, match = _best_match(trials, marks)
    if match is None:
        if own_clock or _misses_the_pulses(logged_s, marks):
            raise LabappError(
                f"The times in column {onset_name} of {path.name} cannot be placed in "
                f"{recording.path.name}: "
                + (
                    f"they fit its {counted(max(map(len, marks.values())), 'mark')} in no one way."
                    if marks
                    else "it has no triggers or markers."
                )
                + " Check that the files belong together. If you know where the table's time 0 "
                "lies in the recording, give it, as in --offset 0."
            )
        return Placed(_moved(trials, _file_clock_shift(path, logged_s, recording)))
    marks_s, share = marks[source]["onset_s"].to_numpy(), len(match.logged) / len(trials)
    shifts_s = match.to_recording_s(logged_s) - logged_s
    near = np.abs(shifts_s).max() <= SAME_EVENT_S
    if not own_clock and not near and _share_near(logged_s, marks_s) >= 0.75:
        warnings.append(
            f"The onsets of {path.name} are kept as written, though more of them would meet "
            f"the recording's marks with --offset {np.median(shifts_s):.3f}."
        )
        return Placed(trials)
    _report_match(path, trials, marks[source], match, warnings)
    if not own_clock and near and np.ptp(shifts_s) < 0.02:
        return Placed(trials, "", share)
    shifts_s[match.logged] = marks_s[match.marks] - logged_s[match.logged]
    if not own_clock:
        warnings.append(
            f"The onsets of {path.name} are moved by {np.median(shifts_s):+.3f} s to meet the "
            "recording's marks. To keep them as written, set --offset to 0."
        )
    return Placed(_moved(trials, shifts_s), source, share)


def _moved(trials: pd.DataFrame, shift_s: np.ndarray | float) -> pd.DataFrame:
    times = trials.columns.intersection(["onset_s", "baseline_onset_s"])
    return trials.assign(**{column: trials[column] + shift_s for column in times})


def _merged(rows: pd.DataFrame, trial_of_row: pd.Series) -> pd.DataFrame:
    """An inner loop gives a trial several rows. Where they differ, a field has no one value,
    and any other column lists them."""
    if trial_of_row.is_unique:
        return rows
    groups = rows.groupby(trial_of_row)
    merged = groups.first().mask(groups.nunique() > 1)
    for name in rows.columns[rows.columns.str.startswith(CARRIED) & (groups.nunique() > 1).any()]:
        merged[name] = as_text(rows[name]).dropna().groupby(trial_of_row).agg("; ".join)
    return merged.fillna({"label": ""})


def _misses_the_pulses(logged_s: np.ndarray, marks: dict[str, pd.DataFrame]) -> bool:
    """Pulses that lie elsewhere than the onsets show that the table has a clock of its own."""
    pulses_s = [
        marks[each]["onset_s"].to_numpy() for each in (TRIGGER, PHOTODIODE) if each in marks
    ]
    return bool(pulses_s) and not (
        any(_share_near(logged_s, table["onset_s"].to_numpy()) >= 0.5 for table in marks.values())
        or any(_share_near(times_s, np.sort(logged_s)) >= 0.5 for times_s in pulses_s)
    )


def _share_near(times_s: np.ndarray, others_s: np.ndarray) -> float:
    nearest_s = others_s[nearest_mark(others_s, times_s)]
    return float(np.mean(np.abs(nearest_s - times_s) <= SAME_EVENT_S))


def _file_clock_shift(path: Path, logged_s: np.ndarray, recording: Recording) -> float:
    """Onsets count from the first sample, unless only the file's own stamps make sense of them."""
    start_s = recording.clock_start_s
    from_zero, on_clock = (
        np.mean((logged_s >= zero_s) & (logged_s < zero_s + recording.duration_s))
        for zero_s in (0.0, start_s)
    )
    if abs(start_s) > 0.05 and from_zero == on_clock > 0:
        raise LabappError(
            f"The clock of {recording.path.name} starts at {start_s:g} s. Say --offset 0 if the "
            f"onsets of {path.name} count from the first sample, or --offset {-start_s:.4f} if not."
        )
    return -start_s if on_clock > from_zero else 0.0


def _best_match(trials: pd.DataFrame, marks: dict[str, pd.DataFrame]) -> tuple[str, Match | None]:
    logged_s = trials["onset_s"].to_numpy()
    for source in sorted(marks, key=lambda source: (source != PHOTODIODE, source != TRIGGER)):
        marks_s = marks[source]["onset_s"].to_numpy()
        key = _shared_labels(trials, marks[source])
        codes = (
            None
            if key is None
            else (key.to_numpy(str), marks[source]["label"].str.casefold().to_numpy(str))
        )
        match = match_events(logged_s, marks_s, TOLERANCE_S, codes)
        count = len(match.logged) if match else 0
        # Evenly spaced trials fit one step on as well, unless every one of them has its mark.
        if match and count >= max(2, len(trials) / 2):
            whole = count == len(trials) > match.rival_count
            if whole or (match.stands_out and count >= 3):
                return source, match
    return "", None


def _shared_labels(trials: pd.DataFrame, marks: pd.DataFrame) -> pd.Series | None:
    """The column of the table that holds what the marks are labelled with."""
    labels = set(marks["label"].str.casefold())
    for field in trials.columns.intersection(["code", "stimulus", "condition"]):
        written = as_text(trials[field]).str.casefold()
        if written.isin(labels).mean() >= 0.75:
            return written.fillna("")
    return None


def _report_match(
    path: Path, trials: pd.DataFrame, marks: pd.DataFrame, match: Match, warnings: list[str]
) -> None:
    missed_s = np.delete(match.to_recording_s(trials["onset_s"].to_numpy()), match.logged)
    if len(missed_s):
        warnings.append(
            f"{len(missed_s)} rows of {path.name} have no mark in the recording, and are placed "
            f"by the fitted clock at {listed_times(missed_s)}."
        )
    if len(strays_s := np.delete(marks["onset_s"].to_numpy(), match.marks)):
        warnings.append(
            f"Stray or doubled marks fit no row of {path.name}: {listed_times(strays_s)}."
        )


def place_by_label(
    path: Path, trials: pd.DataFrame, marks: dict[str, pd.DataFrame], warnings: list[str]
) -> Placed:
    """A table without times needs its own code for each trial, or the marks' very sequence."""
    for source, table in marks.items():
        if (key := _shared_labels(trials, table)) is None:
            continue
        labels = table["label"].str.casefold()
        own = table[labels.isin(key)].assign(label=labels)
        runs = (key != key.shift()).cumsum()
        rows_each = len(key) // len(own)
        if own["label"].is_unique and runs.max() == key.nunique() > (len(key) > 1):
            trial_of_row, onsets_s = runs, key.map(own.set_index("label")["onset_s"])
        elif key.nunique() > 1 and key.tolist() == own["label"].repeat(rows_each).tolist():
            trial_of_row = pd.Series(np.arange(len(key)) // rows_each, key.index)
            onsets_s = own["onset_s"].repeat(rows_each).set_axis(key.index)
        elif key.nunique() > 1 and key.groupby(runs).first().tolist() == own["label"].tolist():
            trial_of_row, onsets_s = runs, own["onset_s"].iloc[runs - 1].set_axis(key.index)
        else:
            continue
        if onsets_s.isna().any():
            lost = some_of(key[onsets_s.isna()].unique(), 8)
            warnings.append(f"Rows of {path.name} without a mark are left out: {lost}.")
        if len(own) < len(table):
            strays_s = table["onset_s"].drop(own.index)
            warnings.append(f"Stray marks fit no row of {path.name}: {listed_times(strays_s)}.")
        rows = _merged(trials.assign(onset_s=onsets_s), trial_of_row)
        return Placed(rows.dropna(subset="onset_s"), source, rows["onset_s"].notna().mean())
    raise LabappError(
        f"The {len(trials)} rows of {path.name} have no onsets, and their codes are not those "
        "of the recording's marks, one for one. Rows are never paired with marks by position "
        "alone: add a column of onsets, or name it, as in --column onset=NAME."
    )
