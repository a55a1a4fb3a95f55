"""Placing the rows of an events table on a recording's clock."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.marks import PHOTODIODE, SAME_EVENT_S, TRIGGER, listed_times
from labapp.exchange.matching import Match, match_events, nearest_mark
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Recording
from labapp.formats.tables.cell_values import as_text
from labapp.formats.tables.event_columns import has_own_clock
from labapp.wording import counted, some_of

CARRIED = "log "  # starts the name of a table's column that is kept, but not interpreted
TOLERANCE_S = 0.06  # A presentation program's log is good to a frame or two.
_NEGLIGIBLE_DRIFT_S = 0.02


@dataclass(frozen=True)
class PlacedRows:
    """A table's rows on the recording's clock.

    `timed_by` names the marks that timed them, and `share_marked` is the share that met a mark.
    """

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
) -> PlacedRows:
    """Place rows by `offset_s` if it is known, or else by the marks that their spacing fits."""
    onsets = trials.filter(["onset_s", "label", "stimulus"])
    trials = _merged(trials, (onsets.fillna("") != onsets.fillna("").shift()).any(axis=1).cumsum())
    if offset_s is not None:
        return PlacedRows(_moved(trials, offset_s))
    logged_s, own_clock = trials["onset_s"].to_numpy(), has_own_clock(onset_name)
    source, match = _best_match(trials, marks)
    if match is None:
        if own_clock or _misses_the_pulses(logged_s, marks):
            cause = "it has no triggers or markers"
            if marks:
                mark_count = counted(max(map(len, marks.values())), "mark")
                cause = f"they do not fit its {mark_count} in exactly one way"
            raise LabappError(
                f"The times in column {onset_name} of {path.name} cannot be placed in "
                f"{recording.path.name}: {cause}. Check that the files belong together. If you "
                "know where the table's time 0 lies in the recording, give it with "
                f"{option('--offset', 'SECONDS')}."
            )
        return PlacedRows(_moved(trials, _file_clock_shift(path, logged_s, recording)))
    marks_s, share = marks[source]["onset_s"].to_numpy(), len(match.logged) / len(trials)
    shifts_s = match.to_recording_s(logged_s) - logged_s
    near = np.abs(shifts_s).max() <= SAME_EVENT_S
    if not own_clock and not near and _share_near(logged_s, marks_s) >= 0.75:
        warn(
            f"The onsets of {path.name} are kept as written, though more of them would meet "
            f"the recording's marks if {option('--offset')} were {np.median(shifts_s):.3f}."
        )
        return PlacedRows(trials)
    _warn_of_unmatched(path, trials, marks[source], match)
    if not own_clock and near and np.ptp(shifts_s) < _NEGLIGIBLE_DRIFT_S:
        return PlacedRows(trials, "", share)
    shifts_s[match.logged] = marks_s[match.marks] - logged_s[match.logged]
    if not own_clock:
        warn(
            f"The onsets of {path.name} are moved by {np.median(shifts_s):+.3f} s to meet the "
            f"recording's marks. To keep them as written, set {option('--offset')} to 0."
        )
    return PlacedRows(_moved(trials, shifts_s), source, share)


def _moved(trials: pd.DataFrame, shift_s: np.ndarray | float) -> pd.DataFrame:
    times = trials.columns.intersection(["onset_s", "baseline_onset_s"])
    return trials.assign(**{column: trials[column] + shift_s for column in times})


def _merged(rows: pd.DataFrame, trial_of_row: pd.Series) -> pd.DataFrame:
    """Merge the rows that an inner loop writes for one trial.

    Where those rows differ, a field such as the condition is left empty, and a carried column lists
    all the values.
    """
    if trial_of_row.is_unique:
        return rows
    groups = rows.groupby(trial_of_row)
    merged = groups.first().mask(groups.nunique() > 1)
    for name in rows.columns[rows.columns.str.startswith(CARRIED) & (groups.nunique() > 1).any()]:
        merged[name] = as_text(rows[name]).dropna().groupby(trial_of_row).agg("; ".join)
    return merged.fillna({"label": ""})


def _misses_the_pulses(logged_s: np.ndarray, marks: dict[str, pd.DataFrame]) -> bool:
    """Whether the pulses lie elsewhere than the onsets, so that the table has its own clock."""
    marks_s = {source: table["onset_s"].to_numpy() for source, table in marks.items()}
    pulses_s = [marks_s[source] for source in (TRIGGER, PHOTODIODE) if source in marks]
    shares = [_share_near(logged_s, times_s) for times_s in marks_s.values()]
    shares += [_share_near(times_s, np.sort(logged_s)) for times_s in pulses_s]
    return bool(pulses_s) and max(shares) < 0.5


def _share_near(times_s: np.ndarray, others_s: np.ndarray) -> float:
    """Return the share of `times_s` that lie within `SAME_EVENT_S` of one of `others_s`."""
    nearest_s = others_s[nearest_mark(others_s, times_s)]
    return float(np.mean(np.abs(nearest_s - times_s) <= SAME_EVENT_S))


def _file_clock_shift(path: Path, logged_s: np.ndarray, recording: Recording) -> float:
    """Return the shift that puts onsets on the time line when no marks place them.

    Onsets count from the first sample, unless more of them fit the file's own time stamps.
    """
    start_s = recording.clock_start_s
    from_zero, on_clock = (
        np.mean((logged_s >= zero_s) & (logged_s < zero_s + recording.duration_s))
        for zero_s in (0.0, start_s)
    )
    if abs(start_s) > 0.05 and from_zero == on_clock > 0:
        raise LabappError(
            f"The clock of {recording.path.name} starts at {start_s:g} s. Set "
            f"{option('--offset')} to 0 if the onsets of {path.name} count from the first sample, "
            f"or to {-start_s:.4f} if they are on that clock."
        )
    return -start_s if on_clock > from_zero else 0.0


def _best_match(trials: pd.DataFrame, marks: dict[str, pd.DataFrame]) -> tuple[str, Match | None]:
    """Return the most exact source of marks that the rows clearly fit, and that fit."""
    logged_s = trials["onset_s"].to_numpy()
    for source in sorted(marks, key=lambda source: (source != PHOTODIODE, source != TRIGGER)):
        marks_s = marks[source]["onset_s"].to_numpy()
        key, labels = _shared_labels(trials, marks[source]), marks[source]["label"].str.casefold()
        codes = None if key is None else (key.to_numpy(str), labels.to_numpy(str))
        match = match_events(logged_s, marks_s, TOLERANCE_S, codes)
        count = len(match.logged) if match else 0
        # Evenly spaced trials also fit when shifted by one, unless every trial has its mark.
        if match and count >= max(2, len(trials) / 2):
            all_marked = count == len(trials) > match.rival_count
            if all_marked or (match.stands_out and count >= 3):
                return source, match
    return "", None


def _shared_labels(trials: pd.DataFrame, marks: pd.DataFrame) -> pd.Series | None:
    """Return the table's column that holds the same labels as the marks, if there is one."""
    labels = set(marks["label"].str.casefold())
    for field in trials.columns.intersection(["code", "stimulus", "condition"]):
        written = as_text(trials[field]).str.casefold()
        if written.isin(labels).mean() >= 0.75:
            return written.fillna("")
    return None


def _warn_of_unmatched(path: Path, trials: pd.DataFrame, marks: pd.DataFrame, match: Match) -> None:
    missed_s = np.delete(match.to_recording_s(trials["onset_s"].to_numpy()), match.logged)
    if len(missed_s):
        warn(
            f"{len(missed_s)} rows of {path.name} have no mark in the recording, and are placed "
            f"by the fitted clock at {listed_times(missed_s)}."
        )
    if len(strays_s := np.delete(marks["onset_s"].to_numpy(), match.marks)):
        warn(f"Stray or doubled marks fit no row of {path.name}: {listed_times(strays_s)}.")


def place_by_label(path: Path, trials: pd.DataFrame, marks: dict[str, pd.DataFrame]) -> PlacedRows:
    """Place rows that have no times by their codes.

    Each trial needs a code of its own, or the rows must have exactly the marks' sequence of codes.
    """
    for source, table in marks.items():
        if (key := _shared_labels(trials, table)) is None:
            continue
        labels = table["label"].str.casefold()
        listed = table[labels.isin(key)].assign(label=labels)
        runs = (key != key.shift()).cumsum()
        rows_each = len(key) // len(listed)
        is_telling = key.nunique() > 1 or len(key) == 1  # One code on many rows places none.
        if listed["label"].is_unique and runs.max() == key.nunique() and is_telling:
            trial_of_row, onsets_s = runs, key.map(listed.set_index("label")["onset_s"])
        elif key.nunique() > 1 and key.tolist() == listed["label"].repeat(rows_each).tolist():
            trial_of_row = pd.Series(np.arange(len(key)) // rows_each, key.index)
            onsets_s = listed["onset_s"].repeat(rows_each).set_axis(key.index)
        elif key.nunique() > 1 and key.groupby(runs).first().tolist() == listed["label"].tolist():
            trial_of_row, onsets_s = runs, listed["onset_s"].iloc[runs - 1].set_axis(key.index)
        else:
            continue
        if onsets_s.isna().any():
            lost = some_of(key[onsets_s.isna()].unique(), 8)
            warn(f"Rows of {path.name} without a mark are left out: {lost}.")
        if len(listed) < len(table):
            strays_s = table["onset_s"].drop(listed.index)
            warn(f"Stray marks fit no row of {path.name}: {listed_times(strays_s)}.")
        rows = _merged(trials.assign(onset_s=onsets_s), trial_of_row)
        return PlacedRows(rows.dropna(subset="onset_s"), source, rows["onset_s"].notna().mean())
    raise LabappError(
        f"The {len(trials)} rows of {path.name} have no onsets, and their codes are not those "
        "of the recording's marks, one for one. Rows are never paired with marks by position "
        f"alone. Add a column of onsets, or name it with {option('--column', 'onset=NAME')}."
    )
