"""Reading trials from an events table, such as PsychoPy, E-Prime or a person writes."""

import re
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.event_clock import CARRIED, PlacedRows, place_by_label, place_by_time
from labapp.exchange.marks import chosen_sources
from labapp.exchange.options import ImportOptions
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Recording
from labapp.formats.tables import event_columns
from labapp.formats.tables.cell_values import as_text
from labapp.formats.tables.event_columns import ColumnSource
from labapp.formats.tables.read_table import numeric_column, read_table
from labapp.store.record import SessionRecord
from labapp.wording import some_of

MAX_CARRIED_COLUMNS = 1000
_LONGEST_S = {"duration": 1000, "response_time": 100}
_LEAST_SPACING_S = 0.25


def read_log(path: Path) -> pd.DataFrame:
    return read_table(path, event_columns.HEADER_NAMES, text=event_columns.TEXT_NAMES)


def read_events(
    path: Path,
    recording: Recording,
    marks: dict[str, pd.DataFrame],
    record: SessionRecord,
    options: ImportOptions,
) -> PlacedRows:
    """Return a row for each trial of the `record`'s session, on the recording's clock."""
    table = read_log(path)
    sources = event_columns.find_columns(path, list(table.columns), options.columns)
    onset = sources.get("onset", ColumnSource(()))
    ends = [event_columns.end_column(list(table.columns), name) for name in onset.names]
    times = {f"{f}_s": (f, sources[f]) for f in event_columns.TIMES if f in sources}
    if ends and all(ends) and "duration" not in sources:
        times["end_s"] = "end", ColumnSource(tuple(map(str, ends)), onset.declared_unit)
    fields = {f: _joined(path, table[list(s.names)]) for f, s in sources.items()}
    fields = {field: cells for field, cells in fields.items() if field not in event_columns.TIMES}
    for key, (field, source) in times.items():
        unit = source.declared_unit
        parts = [_seconds(table, name, unit, field, path, recording) for name in source.names]
        fields[key] = _joined(path, pd.concat(parts, axis=1, keys=source.names))
    used = {name for f, source in sources.items() if f != "procedure" for name in source.names}
    if options.session_names and "session" in fields:
        used -= set(sources["session"].names)  # The words are kept too, for use as a factor.
    others = table.drop(columns=[*used]).dropna(axis=1, how="all").iloc[:, :MAX_CARRIED_COLUMNS]
    trials = pd.concat([pd.DataFrame(fields, table.index), others.add_prefix(CARRIED)], axis=1)
    trials = _trial_rows(path, rows_of_session(path, trials, record, options))
    marks = chosen_sources(marks, options.trials_from)
    if not onset.names:
        return place_by_label(path, trials, marks)
    if "end_s" in trials:
        trials["duration_s"] = _durations_s(path, trials, str(ends[0]))
    onsets_s = trials["onset_s"].unique()
    if 0 < (span_s := np.ptp(onsets_s)) < _LEAST_SPACING_S * (len(onsets_s) - 2):
        raise LabappError(
            f"All {len(trials)} onsets of {path.name} lie within {span_s:.3g} s. Check the unit in "
            f"the name of column {onset.names[0]}, and write numbers like 1234.5."
        )
    offset_s = options.offset_s
    if offset_s is None and _unit(onset.names[0], onset.declared_unit) == "samples":
        offset_s = 0.0
        if len(rates_hz := {channel.rate_hz for channel in recording.channels}) > 1:
            warn(f"{onset.names[0]} is taken to count samples at {max(rates_hz):g} Hz.")
    if offset_s is None and recording.events and path.samefile(recording.events):
        offset_s = -recording.clock_start_s
    return place_by_time(path, trials, onset.names[0], recording, marks, offset_s)


def _joined(path: Path, columns: pd.DataFrame) -> pd.Series:
    """Join columns of which each row fills one, such as the onsets of two picture objects."""
    if (twice := columns.count(axis=1) > 1).any():
        raise LabappError(
            f"Data row {twice.argmax() + 1} of {path.name} fills more than one of "
            f"{some_of(columns)}. Name only one of these columns."
        )
    return reduce(pd.Series.combine_first, (cells for _, cells in columns.items()))


def _unit(name: str, declared: str) -> str:
    return declared or event_columns.time_unit(name)


def _seconds(
    table: pd.DataFrame, name: str, declared: str, field: str, path: Path, recording: Recording
) -> pd.Series:
    """Return a column of times in seconds, whatever unit it was written in."""
    if field == "response_time" and not pd.api.types.is_numeric_dtype(table[name]):
        return pd.Series(np.nan, table.index)  # PsychoPy writes a list after several key presses.
    values = numeric_column(table, name, path)
    values = values.where(values.abs() < 1e15)
    unit = _unit(name, declared)
    if not unit and values.median() >= _LONGEST_S.get(field, np.inf):
        example = f'"{field}_ms={name}"'
        raise LabappError(
            f"Column {name} of {path.name} holds about {values.median():g}, which may not be "
            f"seconds. Give its unit with {option('--column', example)}."
        )
    if unit != "samples":
        return values / (1000 if unit == "ms" else 1)
    fastest = max(recording.channels, key=lambda channel: channel.rate_hz)
    if field in _LONGEST_S:
        return values / fastest.rate_hz
    inside = values.clip(lower=0).fillna(0).to_numpy()
    return fastest.times_s(inside) + (values - inside) / fastest.rate_hz


def _durations_s(path: Path, trials: pd.DataFrame, name: str) -> pd.Series:
    """Return each end minus its onset. Older PsychoPy writes the ends one row late."""
    ends_s, onsets_s = trials["end_s"], trials["onset_s"]
    if (ends_s < onsets_s).any():
        late_s = ends_s.shift(-1).where(ends_s.shift(-1).between(onsets_s, onsets_s.shift(-1)))
        ends_s = ends_s.where(ends_s >= onsets_s, late_s)
        if ends_s.isna().all():
            raise LabappError(
                f"The times in column {name} of {path.name} lie before the onsets. Remove that "
                f"column, or name another with {option('--column', 'duration=NAME')}."
            )
        warn(f"Column {name} of {path.name} is one row late, so its times are moved up a row.")
    return ends_s - onsets_s


def rows_of_session(
    path: Path, trials: pd.DataFrame, record: SessionRecord, options: ImportOptions
) -> pd.DataFrame:
    """Narrow a whole study's table to one session, by its `participant` and `session` columns."""
    if options.session_names and "session" in trials:
        words = as_text(trials["session"]).str.lower()
        trials = trials.assign(session=words.replace(dict(options.session_names)))
    for field, wanted in (("participant", record.participant), ("session", str(record.session))):
        written = as_text(trials[field]) if field in trials else pd.Series()
        if written.nunique() < 2:
            numbers = {_number_in(code) for code in (wanted, *written.dropna()[:1])} - {None}
            if field == "participant" and len(numbers) > 1:
                warn(
                    f"{path.name} is the table of participant {written.dropna().iloc[0][:40]}, not "
                    f"{wanted}. Check that it is the right one."
                )
            continue
        fits = written.str.casefold() == wanted.casefold()
        if not fits.any() and (number := _number_in(wanted)) is not None:
            fits = written.fillna("").map(_number_in) == number
        if written[fits].nunique() != 1:
            numbering = f", or number the sessions with {option('--session-name')}"
            raise LabappError(
                f"{path.name} lists several {field}s ({some_of(written.dropna().unique(), 8)}), "
                f"and it is not clear which is {wanted}. Keep only this recording's rows"
                f"{numbering if field == 'session' else ''}."
            )
        trials = trials[fits]
    return trials


def _number_in(code: str) -> int | None:
    numbers = re.findall(r"\d{1,9}", code)
    return int(numbers[0]) if len(numbers) == 1 else None


def _trial_rows(path: Path, trials: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows for instructions and practice, and give each other row its `label`."""
    trials = trials.copy()
    for field in trials.columns.intersection(["condition", "code", "stimulus", "procedure"]):
        trials[field] = as_text(trials[field])
    naming = [field for field in ("condition", "code", "stimulus") if field in trials]
    if "onset_s" not in trials and not naming:
        raise LabappError(
            f"{path.name} has no column of onsets, and none of codes. Name one with "
            f"{option('--column', 'onset=NAME')}. A name ending in _ms or _sample gives its unit."
        )
    named = trials[naming].notna().any(axis=1)
    timed = trials["onset_s"].notna() if "onset_s" in trials else named
    if untimed := int((named & ~timed).sum()):
        warn(f"{untimed} rows of {path.name} have no onset, and are left out.")
    trials = trials[timed]
    if "procedure" in trials:
        practice = trials["procedure"].str.contains("prac", case=False, na=False)
        if practice.any():
            warn(f"{practice.sum()} practice rows of {path.name} are left out.")
        trials = trials[~practice]
    if trials.empty:
        raise LabappError(f"{path.name} has no rows with trials. Check that it is the right file.")
    trials["label"] = trials[naming[0]].fillna("") if naming else ""
    if "code" in trials:
        codes = pd.to_numeric(trials["code"], errors="coerce")
        trials["code"] = codes.where((codes % 1 == 0) & (codes.abs() < 2**31))
    return trials
