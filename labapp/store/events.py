"""A session's events, and the trial table that follows from them.

An event is a JSON object with an `event` name. An event with a `trial` number adds its fields to
that trial's row, and its time as the column `<event>_s`. The `end` event finishes the trial. If an
event is repeated before then, as `onset` is after a resume, the trial's row starts again. A sound's
event adds only its time. The `answers` of an event outside the trials belong to the session.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.study.plan import Plan

EVENT_STREAM = StreamInfo("labapp events", 0, (ChannelInfo("event"),), "string", "Markers")

Event = dict[str, Any]

# Every session has these columns. Text that is not known is missing, never empty.
_TEXT = ("stimulus", "condition", "valence_norm", "arousal_norm", "valence_self", "arousal_self")
_TIMES = ("response_time_s", "onset_s", "duration_s")
_FLAGS = ("skipped", "seen_before")
_COLUMNS = ("trial", "block", *_TEXT, *_TIMES, *_FLAGS, "late_frames", "code")
_FROM_PLAN = {"block", "stimulus", "condition", "valence_norm", "arousal_norm", "code"}


def encode_event(event: Mapping[str, Any]) -> str:
    """Return an event as JSON. Missing values are left out, because JSON has no NaN."""
    known = {key: value for key, value in event.items() if not _is_missing(value)}
    return json.dumps(known, default=lambda value: np.asarray(value).tolist())


def without_time(event: Mapping[str, Any]) -> Event:
    return {key: value for key, value in event.items() if key != "time_s"}


def _is_missing(value: object) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def trial_table(events: Iterable[Event], plan: Plan) -> pd.DataFrame:
    """Return a row for each finished trial. `events` have `time_s`, in the order written."""
    planned = {trial.trial: trial for trial in plan.trials}
    seen_earlier = {trial.trial for trial in plan.trials if trial.seen_before}
    begun: set[tuple[int, object]] = set()
    attempts: dict[int, Event] = {}
    finished: dict[int, Event] = {}
    for event in events:
        number = event.get("trial")
        if number is None:
            continue
        time_column = f"{event['event']}_s"
        if number in finished:  # A step after the last one that stores data adds only its time.
            finished[number].setdefault(time_column, event["time_s"])
            continue
        if time_column in attempts.get(number, ()):
            del attempts[number]
        row = attempts.setdefault(number, {})
        if event["event"] == "onset":
            # After a resume, a trial may show another picture than it began with.
            showing = number, event.get("stimulus")
            row["seen_before"] = number in seen_earlier or showing in begun
            begun.add(showing)
        if "sound_file" not in event:  # A sound has a trigger code of its own.
            row |= {key: value for key, value in event.items() if key not in ("event", "time_s")}
        row[time_column] = event["time_s"]
        if event["event"] == "end":
            if trial := planned.get(number):
                row = trial.model_dump(include=_FROM_PLAN) | row | trial.columns
            finished[number] = row
    return _typed(pd.DataFrame(list(finished.values())))


def session_answers(events: Iterable[Event]) -> dict[str, Any]:
    """Return the answers given before and after the trials. A repeated question keeps its last."""
    return {name: value for event in events for name, value in event.get("answers", {}).items()}


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    """Return the trial table with the standard columns first, each in its fixed type."""
    others = [column for column in table if column not in (*_COLUMNS, "offset_s", "end_s")]
    offsets_s = table.get("offset_s", np.nan)
    table = table.reindex(columns=[*_COLUMNS, *others])
    durations_s = (offsets_s - table["onset_s"].astype(float)).round(6)
    table["duration_s"] = durations_s.where(durations_s >= 0)  # negative if a stamp is damaged
    table["block"] = table["block"].fillna(table["trial"])
    for column in _TEXT:
        table[column] = table[column].astype("str").replace("", np.nan)
    for column in _FLAGS:
        table[column] = table[column].eq(True)
    integers = {"trial": int, "block": int, "late_frames": "Int64", "code": "Int64"}
    return table.astype(integers | dict.fromkeys(_TIMES, float))


def events_of_trials(trials: pd.DataFrame) -> list[Event]:
    """Return events from which `trial_table` rebuilds `trials`, for an imported session."""
    events = []
    for row in trials.to_dict("records"):
        onset_s, duration_s = row.pop("onset_s"), row.pop("duration_s")
        end = {"trial": row["trial"], "time_s": onset_s + duration_s}
        events += [
            row | {"event": "onset", "time_s": onset_s},
            end | {"event": "offset"},
            end | {"event": "end"},
        ]
    return events
