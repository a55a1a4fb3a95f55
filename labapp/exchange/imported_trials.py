"""Finding the trials of a recording that was not run with labapp, as a session's events."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange import trial_spans
from labapp.exchange.event_clock import CARRIED
from labapp.exchange.event_table import read_events
from labapp.exchange.labels import declared_conditions, with_classes, with_names
from labapp.exchange.marks import find_marks, trials_from_marks, without_strays, words
from labapp.exchange.options import ImportOptions
from labapp.exchange.own_files import own_events
from labapp.exchange.published_trials import recall_trials, scene_trials
from labapp.formats.import_warnings import warn
from labapp.formats.recording import RecordedChannel, Recording
from labapp.store.events import Event, events_of_trials
from labapp.store.record import SessionRecord
from labapp.study.protocol import RecallProtocol, SceneProtocol
from labapp.study.stimuli.manifest import Stimulus

MAX_IMPORTED_TRIALS = 20_000
_STORED = re.compile(
    r"trial|block|stimulus|condition|code|skipped|(valence|arousal)_(norm|self|rating)|"
    r"(onset|duration|response_time)_s"
)
_RESERVED = re.compile(
    rf"{_STORED.pattern}|participant|session|event|gap|flag|rejected|seen_before|late_frames|"
    r"answers|sound_file|refresh_rate_hz|(time|offset|end|cue|baseline_onset|baseline_offset)_s",
    re.I,
)


@dataclass(frozen=True)
class FoundTrials:
    """Events on the recording's clock, and where the onsets came from."""

    events: list[Event]
    source: str
    carried_columns: tuple[str, ...] = ()
    share_marked: float = 0.0  # the share of a table's rows that met a mark in the recording
    window: str = "the file's own"  # the usual length of a trial and what gave it, in words


def find_trials(
    recording: Recording,
    channels: Mapping[str, Sequence[RecordedChannel]],
    record: SessionRecord,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
) -> FoundTrials:
    """Find the trials in labapp's own events, or else in an events table, or else in the marks."""
    stored_events = None if options.events or options.trials_from else own_events(recording)
    if stored_events is not None:
        if options.window_s or options.only or options.conditions:
            raise LabappError(
                f"This file has its own trials. Leave out {option('--window')}, "
                f"{option('--only')} and {option('--condition')}."
            )
        return FoundTrials(stored_events, "labapp's own events")
    protocol = record.protocol
    marks, share_marked = find_marks(recording, channels), 0.0
    conditions = [*declared_conditions(protocol), *options.conditions]
    labelled = list(marks.values())
    if table := options.events or (not options.trials_from and recording.events):
        placed = read_events(table, recording, marks, record, options)
        source = table.name + (f", timed by the {placed.timed_by}" if placed.timed_by else "")
        labelled, share_marked = [placed.rows, *labelled], placed.share_marked
        rows = without_strays(placed.rows, options.only, conditions, are_rows=True)
    elif options.offset_s is not None or options.columns or options.scale or options.norm_scale:
        raise LabappError(
            f"{option('--offset')}, {option('--column')} and {option('--scale')} describe an "
            f"events table. Name the table with {option('--events')}."
        )
    else:
        rows, source = trials_from_marks(marks, options, conditions)
    if len(rows) > MAX_IMPORTED_TRIALS:
        raise LabappError(
            f"{source} would give {len(rows):,} trials, and the limit is {MAX_IMPORTED_TRIALS:,}. "
            f"Name the labels of the trials with {option('--only')}, or their source with "
            f"{option('--trials-from')}."
        )
    all_marks = pd.concat([marked[["onset_s", "label"]] for marked in labelled or [rows]])
    rest = _rest_events(all_marks.reset_index(drop=True))
    if rows.empty or (len(rest) == len(rows) and _rest_events(rows) == rest):
        if not rest and not options.trials_from:
            warn(
                "Nothing marks a trial, so the session has no trials and counts as one period of "
                f"rest. If it had trials, give their table with {option('--events')}."
            )
        bounds_s = {"rest_start": 0.0, "rest_end": recording.duration_s}
        rest = rest or [{"event": name, "time_s": time_s} for name, time_s in bounds_s.items()]
        return FoundTrials(rest, source, window="")
    rows = trial_spans.inside_signal(rows, recording)
    rows = with_names(rows, protocol, manifest, options)
    if isinstance(protocol, SceneProtocol):
        trials = scene_trials(rows, all_marks, recording, record, manifest, options)
    else:
        if isinstance(protocol, RecallProtocol):
            trials = recall_trials(rows)
        else:
            trials = with_classes(rows, protocol, manifest, options)
        onsets_s, next_s = trials["onset_s"], trials["onset_s"].shift(-1)
        trials = trial_spans.with_wanted_lengths(trials, record, manifest, options)
        wanted_s = trials["wanted_s"]
        trials["duration_s"] = trial_spans.without_overlap(onsets_s, wanted_s, next_s, recording)
    trials = trials.assign(trial=np.arange(1, len(trials) + 1))
    trials["block"] = _blocks(trials)
    names = {name: name.removeprefix(CARRIED) for name in trials if name.startswith(CARRIED)}
    names = {old: f"log_{new}" if _RESERVED.fullmatch(new) else new for old, new in names.items()}
    events = [*rest, *_trial_events(trials, names)]
    return FoundTrials(events, source, tuple(names.values()), share_marked, _window(trials))


def _window(trials: pd.DataFrame) -> str:
    used, wanted = (f"{trials[column].median():.3g} s" for column in ("duration_s", "wanted_s"))
    source = trials["window_from"].iloc[0]
    return f"{used}, from {source}" if used == wanted else f"{used}, cut from {wanted} in {source}"


def _blocks(trials: pd.DataFrame) -> pd.Series:
    """Number the blocks that the table declares. A trial in no block is a block of its own."""
    given = trials.get("block", trials["trial"])
    if pd.api.types.is_integer_dtype(given) and given.is_monotonic_increasing:
        return given
    return (given != given.shift()).fillna(True).cumsum()


def _rest_events(marks: pd.DataFrame) -> list[Event]:
    """Return the start and end of the resting baseline, from markers such as "rest start"."""
    names = marks["label"].map(words).str.extract(r"^rest(?:ing)? (start|end)$", expand=False)
    bounds = marks.assign(name=names).dropna(subset="name").drop_duplicates("name")
    return [{"event": f"rest_{row.name}", "time_s": row.onset_s} for row in bounds.itertuples()]


def _trial_events(trials: pd.DataFrame, carried: Mapping[str, str]) -> list[Event]:
    baselines = [
        {"event": name, "trial": trial, "time_s": time_s}
        for name in ("baseline_onset", "baseline_offset")
        if "baseline_offset_s" in trials
        for trial, time_s in trials.set_index("trial")[f"{name}_s"].dropna().items()
    ]
    stored = trials[[*filter(_STORED.fullmatch, trials), *carried]].rename(columns=carried)
    events = [*baselines, *events_of_trials(stored)]
    return sorted(events, key=lambda event: event["trial"])
