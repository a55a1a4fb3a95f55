"""Previewing what an import would make of one file, for the console's form to list and draw."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange.event_table import read_log, rows_of_session
from labapp.exchange.imported_signals import SessionClock, session_signals
from labapp.exchange.labels import declared_conditions
from labapp.exchange.marks import chosen_sources, find_marks, without_strays
from labapp.exchange.options import ImportOptions
from labapp.exchange.session_move import is_whole_session
from labapp.formats.channel_roles import selector
from labapp.formats.import_warnings import collect_warnings, warn
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import Recording
from labapp.formats.tables.cell_values import as_text
from labapp.formats.tables.event_columns import find_columns
from labapp.roles import TITLES
from labapp.store.events import trial_table
from labapp.store.record import SessionRecord
from labapp.store.session import load_session
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.workflows.import_patterns import MatchedFile
from labapp.workflows.import_reading import OpenedRecording, new_record, trials_of, with_roles
from labapp.workflows.import_recording import import_recording
from labapp.workflows.import_views import ImportPreview, PreviewChannel, PreviewTrace, PreviewTrial

_POINTS_IN_A_TRACE = 60_000
_MOST_TRACES = 6


def preview_import(study: Study, file: MatchedFile, options: ImportOptions) -> ImportPreview:
    """Run an import as far as it gets, and store nothing.

    A problem is not raised. It is returned in the preview, with the lists that help to solve it.
    """
    preview = ImportPreview()
    options = replace(options, session=file.session, events=next(iter(file.logs), None))
    try:
        with collect_warnings() as warnings:
            fill = _fill_from_session if is_whole_session(file.path, options) else _fill
            fill(preview, study, file, options)
        preview.warnings = warnings
    except LabappError as error:
        preview.problem, preview.setting = str(error), error.setting
    return preview


def _fill_from_session(
    preview: ImportPreview, study: Study, file: MatchedFile, options: ImportOptions
) -> None:
    session = load_session(file.path.parent)
    _show_signals(preview, session.signals)
    _show_trials(preview, session.trials)
    planned = import_recording(study, file.path, file.participant, options, dry_run=True)
    preview.onsets_from, preview.window = planned.source, planned.window
    warn(*planned.warnings)


def _show_signals(preview: ImportPreview, signals: dict[str, Signal]) -> None:
    preview.roles = {role: list(signal.channel_names) for role, signal in signals.items()}
    preview.traces = [
        _trace(TITLES[role], signal.unit, np.atleast_2d(signal.samples)[0], signal.rate)
        for role, signal in signals.items()
    ]


def _show_trials(preview: ImportPreview, trials: pd.DataFrame) -> None:
    names = trials["condition"].fillna(trials["stimulus"]).fillna("")
    preview.trials = list(map(PreviewTrial, trials["onset_s"], trials["duration_s"], names))


def _fill(preview: ImportPreview, study: Study, file: MatchedFile, options: ImportOptions) -> None:
    """Fill in the preview step by step, so that a problem leaves the earlier steps in place."""
    stamp = file.path.stat().st_mtime_ns if file.path.is_file() else 0
    recording = last_read(file.path, stamp, options.rate_hz)
    filled = [c for c in recording.channels if len(c.raw)]
    preview.channels = [PreviewChannel(selector(recording, c), c.name, c.unit) for c in filled]
    streams = Counter(c.stream for c in filled if c.stream)
    preview.channels += [
        PreviewChannel(name, f"All of {name}", "") for name, n in streams.items() if n > 1
    ]
    preview.traces = [_trace(c.name, c.unit, c.samples, c.rate_hz) for c in filled[:_MOST_TRACES]]
    log = options.events or recording.events
    table = read_log(log) if log else None
    preview.columns = [] if table is None else list(table.columns)

    opened = with_roles(recording, options)
    clock = SessionClock(opened.channels)
    _show_signals(preview, session_signals(opened.channels, clock))
    record = new_record(study, file.path, file.participant, options)
    preview.conditions = list(declared_conditions(record.protocol))
    _offer_labels(preview, opened, record, log, table, options)
    if file.problem:
        raise LabappError(file.problem)

    found, fitting = trials_of(study, record, opened, options, file.logs)
    if fitting and fitting != log:
        table = read_log(fitting)
        preview.columns = list(table.columns)
        _offer_labels(preview, opened, record, fitting, table, options)
    trials = trial_table(found.events, record.plan)
    _show_trials(preview, trials.assign(onset_s=clock(trials["onset_s"].to_numpy())))
    preview.onsets_from, preview.window = found.source, found.window


def _offer_labels(
    preview: ImportPreview,
    opened: OpenedRecording,
    record: SessionRecord,
    log: Path | None,
    table: pd.DataFrame | None,
    options: ImportOptions,
) -> None:
    """List the labels that could mark trials, and those of them that the import would use."""
    marks = find_marks(opened.recording, opened.channels)
    preview.sources = list(marks)
    if log and table is not None:
        sources = find_columns(log, preview.columns, options.columns)
        preview.fields = {field: list(source.names) for field, source in sources.items()}
        naming = next((f for f in ("condition", "code", "stimulus") if f in sources), None)
        labels = as_text(table[sources[naming].names[0]]) if naming else pd.Series(dtype="str")
        keys = {f: table[sources[f].names[0]] for f in ("participant", "session") if f in sources}
        own_rows = table.index
        with collect_warnings(), suppress(LabappError):  # The import itself reports these.
            own_rows = rows_of_session(log, pd.DataFrame(keys, table.index), record, options).index
        is_own = labels.index.isin(own_rows)
    else:
        marked = (rows["label"] for rows in chosen_sources(marks, options.trials_from).values())
        naming, labels = None, next(marked, pd.Series(dtype="str"))
        is_own = np.full(len(labels), True)
    rows = labels[labels.fillna("") != ""].to_frame("label")
    if naming == "stimulus":
        rows["stimulus"] = rows["label"]
    # The choices hold for every file, so labels that only other people have are listed too.
    counts = Counter(labels[is_own])
    preview.labels = {label: counts[label] for label in rows["label"].unique()}
    if len(rows):
        named = [*preview.conditions, *options.conditions]
        # The import itself reports any doubt about these labels.
        with collect_warnings(), suppress(LabappError):
            kept = without_strays(rows, options.only, named, are_rows=bool(log))
            preview.labels_used = set(kept["label"])


@lru_cache(maxsize=1)
def last_read(path: Path, modified_ns: int, rate_hz: float | None) -> Recording:
    """Read a recording and cache it, so that a change in the form does not read it again."""
    return read_recording(path, rate_hz)


def _trace(title: str, unit: str, samples: np.ndarray, rate_hz: float) -> PreviewTrace:
    """Thin a signal for drawing.

    Each step keeps its lowest and highest value, so no pulse is lost.
    """
    step = 2 * len(samples) // _POINTS_IN_A_TRACE
    if step > 2:
        starts = np.arange(0, len(samples), step)
        extremes = np.fmin.reduceat(samples, starts), np.fmax.reduceat(samples, starts)
        samples, rate_hz = np.column_stack(extremes).ravel(), 2 * rate_hz / step
    return PreviewTrace(title, unit, samples.astype(float), rate_hz)
