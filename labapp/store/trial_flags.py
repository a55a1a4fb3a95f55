"""Flagging trials that did not go as planned. They are left out until a reviewer restores them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from labapp.store.events import Event
from labapp.store.record import SessionRecord
from labapp.study.screens import MARKS

_MARKED_WITHIN_S = 2.0  # An experimenter presses the key a moment after the cough.
_LENGTH_SHARE = 0.1
_LEAST_SLACK_S, _MOST_SLACK_S = 0.05, 0.25
_LOOSE_SLACK_S = 1.0  # for a clip, whose file gives its length roughly, and a sped-up rehearsal
_MOST_DROPPED_FRAMES_PER_S = 2.5  # a tenth of a film's frames


@dataclass(frozen=True)
class _Disturbance:
    start_s: float
    end_s: float
    label: str


def trial_flags(trials: pd.DataFrame, events: Sequence[Event], record: SessionRecord) -> pd.Series:
    """Return what went wrong in each trial, such as "cough, window covered", or a missing value."""
    spans = list(_disturbances(events))
    planned_s = {trial.trial: trial.duration_s for trial in record.plan.trials}
    flags, baseline_s = [], record.protocol.scoring.baseline_s
    for trial in trials.to_dict("records"):
        start_s = min(trial["onset_s"] - baseline_s, trial.get("baseline_onset_s", math.inf))
        end_s = trial["onset_s"] + trial["duration_s"]
        faults = [span.label for span in spans if span.start_s <= end_s and start_s <= span.end_s]
        faults += [trial["flag"]] if pd.notna(trial.get("flag")) else []  # from an export
        if trial["trial"] in planned_s and not trial["skipped"]:
            faults += _faults_of_showing(trial, planned_s[trial["trial"]], record.speed)
        flags.append(", ".join(dict.fromkeys(faults)) or None)
    return pd.Series(flags, trials.index, "str")


def _disturbances(events: Sequence[Event]) -> Iterator[_Disturbance]:
    covered_s = None
    for event in events:
        name, time_s = event["event"], event["time_s"]
        if name == "mark" and event.get("label") in MARKS:
            label = "marked" if event["label"] == "other" else event["label"]
            yield _Disturbance(time_s - _MARKED_WITHIN_S, time_s, label)
        elif name == "covered":
            covered_s = time_s
        elif name in ("uncovered", "display") and covered_s is not None:
            yield _Disturbance(covered_s, time_s, "window covered")
            covered_s = None
    if covered_s is not None:
        yield _Disturbance(covered_s, math.inf, "window covered")


def _faults_of_showing(trial: Mapping[str, Any], planned_s: float, speed: float) -> Iterator[str]:
    slack_s = min(max(_LENGTH_SHARE * planned_s, _LEAST_SLACK_S), _MOST_SLACK_S)
    if speed > 1 or pd.notna(trial.get("sound_played")):
        slack_s = _LOOSE_SLACK_S * speed
    if abs(trial["duration_s"] - planned_s) > slack_s:
        yield f"shown for {trial['duration_s']:.2f} s instead of {planned_s:g}"
    if trial.get("dropped_frames", 0) > _MOST_DROPPED_FRAMES_PER_S * planned_s:
        yield "film stalled"
