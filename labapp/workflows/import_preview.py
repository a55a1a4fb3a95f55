"""What an import would make of one file, as far as it gets, for a form to offer and draw."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange.event_table import read_log
from labapp.exchange.imported_signals import SessionClock, session_signals
from labapp.exchange.labels import declared_conditions
from labapp.exchange.marks import chosen_sources, find_marks, without_strays
from labapp.exchange.options import ImportOptions
from labapp.formats.channel_roles import selector
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import Recording
from labapp.formats.tables.cell_values import as_text
from labapp.formats.tables.event_columns import find_columns
from labapp.roles import TITLES
from labapp.store.events import trial_table
from labapp.study.folder import Study
from labapp.workflows.import_patterns import Matched
from labapp.workflows.import_reading import Opened, new_record, trials_of, with_roles
from labapp.workflows.import_views import ImportPreview, PreviewTrace

_POINTS_IN_A_TRACE = 60_000
_MOST_TRACES = 6


def preview_import(study: Study, file: Matched, options: ImportOptions) -> ImportPreview:
    """A problem is part of the preview, beside the lists from which to solve it."""
    preview = ImportPreview()
    options = replace(options, session=file.session, events=next(iter(file.logs), None))
    try:
        _fill(preview, study, file, options)
    except LabappError as error:
        preview.problem = str(error)
    return preview


def _fill(preview: ImportPreview, study: Study, file: Matched, options: ImportOptions) -> None:
    stamp = file.path.stat().st_mtime_ns if file.path.is_file() else 0
    recording = last_read(file.path, stamp, options.rate_hz)
    filled = [each for each in recording.channels if len(each.raw)]
    preview.channels = [(selector(recording, each), each.name, each.unit) for each in filled]
    streams = Counter(each.stream for each in filled if each.stream)
    preview.channels += [(name, f"All of {name}", "") for name, n in streams.items() if n > 1]
    preview.traces = [
        _trace(each.name, each.unit, each.samples, each.rate_hz) for each in filled[:_MOST_TRACES]
    ]
    log = options.events or recording.events
    table = read_log(log) if log else None
    preview.columns = [] if table is None else list(table.columns)

    opened = with_roles(recording, options)
    clock = SessionClock(opened.channels)
    signals = session_signals(opened.channels, clock, opened.warnings)
    preview.roles = {role: list(signal.channel_names) for role, signal in signals.items()}
    preview.traces = [
        _trace(TITLES[role], each.unit, np.atleast_2d(each.samples)[0], each.rate)
        for role, each in signals.items()
    ]
    record = new_record(study, file.path, file.participant, options)
    preview.conditions = list(declared_conditions(record.protocol))
    _offer_labels(preview, opened, log, table, options)
    if file.problem:
        raise LabappError(file.problem)

    found, fitting = trials_of(study, record, opened, options, file.logs)
    if fitting and fitting != log:
        table = read_log(fitting)
        preview.columns = list(table.columns)
        _offer_labels(preview, opened, fitting, table, options)
    trials = trial_table(found.events, record.plan)
    names = trials["condition"].fillna(trials["stimulus"]).fillna("")
    onsets_s = clock(trials["onset_s"].to_numpy())
    preview.trials = list(zip(onsets_s.tolist(), trials["duration_s"], names, strict=True))
    preview.onsets_from, preview.warnings = found.source, opened.warnings


def _offer_labels(
    preview: ImportPreview,
    opened: Opened,
    log: Path | None,
    table: pd.DataFrame | None,
    options: ImportOptions,
) -> None:
    marks = find_marks(opened.recording, opened.channels)
    preview.sources = list(marks)
    if log and table is not None:
        sources = find_columns(log, preview.columns, options.columns)
        preview.fields = {field: list(source.names) for field, source in sources.items()}
        naming = [sources[f].names[0] for f in ("condition", "code", "stimulus") if f in sources]
        labels = as_text(table[naming[0]]).dropna() if naming else pd.Series(dtype="str")
    else:
        marked = (each["label"] for each in chosen_sources(marks, options.trials_from).values())
        labels = next(marked, pd.Series(dtype="str"))
    rows = labels[labels != ""].to_frame("label")
    preview.labels = rows["label"].value_counts(sort=False).to_dict()
    if len(rows):
        named = [*preview.conditions, *options.conditions]
        kept = without_strays(rows, options.only, named, [], are_rows=bool(log))
        preview.labels_used = set(kept["label"])


@lru_cache(maxsize=1)
def last_read(path: Path, modified_ns: int, rate_hz: float | None) -> Recording:
    """Kept, so that each change in the form need not read the file again."""
    return read_recording(path, rate_hz)


def _trace(title: str, unit: str, samples: np.ndarray, rate_hz: float) -> PreviewTrace:
    """The lowest and highest value of each short step, so that no pulse is lost."""
    step = 2 * len(samples) // _POINTS_IN_A_TRACE
    if step > 2:
        starts = np.arange(0, len(samples), step)
        extremes = np.fmin.reduceat(samples, starts), np.fmax.reduceat(samples, starts)
        samples, rate_hz = np.column_stack(extremes).ravel(), 2 * rate_hz / step
    return PreviewTrace(title, unit, samples.astype(float), rate_hz)
