"""Finds the named stretches of a session, such as a rest or a block, and measures them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from labapp.features.detections import Found, Heart
from labapp.features.fault_survey import judged_spans_s
from labapp.features.measured_columns import Columns
from labapp.features.registry import Feature, Values, Windows, measures_of
from labapp.features.session_measures import WHOLE_RECORDING, Sheet
from labapp.features.survey import Survey
from labapp.features.trial_windows import analysed_trials
from labapp.signals.breathing import Breaths
from labapp.signals.emg import Muscle
from labapp.signals.skin import SkinConductance
from labapp.signals.spans import held_totals, merged, touches
from labapp.signals.traces import Trace
from labapp.store.corrections import Correction
from labapp.store.session import Session
from labapp.study.scoring import Scoring

MAX_FLAGGED_SHARE = 0.25


class Period(NamedTuple):
    """A named stretch of a session. A block or a film may have a `condition`.

    `kind` is "recording", "rest", "block", "film" or "drawn".
    """

    period: str
    kind: str
    start_s: float
    end_s: float
    condition: str | None = None


def named_periods(survey: Survey) -> list[Period]:
    """Return the whole recording, and then the other periods by start. Names are made unique."""
    session = survey.session
    parts = [*_of_steps(session), *_of_trials(session), *drawn_periods(survey.corrections)]
    ends_s = survey.durations_s.values()
    periods, counts = [], Counter[str]()
    recording = [Period(WHOLE_RECORDING, "recording", 0, max(ends_s))] if ends_s else []
    for part in (*recording, *sorted(parts, key=lambda period: period.start_s)):
        counts[part.period] += 1
        suffix = f" ({counts[part.period]})" if counts[part.period] > 1 else ""
        periods.append(part._replace(period=part.period + suffix))
    return periods


def drawn_periods(corrections: Sequence[Correction]) -> list[Period]:
    """Return the periods that a reviewer drew and has not deleted."""
    drawn = {}
    for edit in corrections:
        if edit.action == "add_period":
            drawn[edit.name] = Period(str(edit.name), "drawn", edit.time_s or 0, edit.end_s or 0)
        elif edit.action == "delete_period":
            drawn.pop(edit.name, None)
    return list(drawn.values())


def _of_steps(session: Session) -> Iterator[Period]:
    """Yield the rests and films outside the trials. A restarted one counts from its last start."""
    events = session.events
    if "trial" in events:
        events = events[events["trial"].isna()]
    kinds = {("rest_start", "rest_end"): ("rest", "rest")}  # An import may mark one too.
    for _, name, step in session.record.protocol.session_steps:
        if step.step in ("rest", "clip"):
            start, end = step.events(name)
            kinds[start, end] = name, "rest" if step.step == "rest" else "film"
    for (start, end), (name, kind) in kinds.items():
        start_s = None
        for event, time_s in events[events["event"].isin((start, end))][["event", "time_s"]].values:
            if event == end and start_s is not None and time_s > start_s:
                yield Period(name, kind, start_s, time_s)
            start_s = time_s if event == start else None


def _of_trials(session: Session) -> Iterator[Period]:
    """Yield each film that is a trial, and each block of more than one trial."""
    trials = analysed_trials(session).sort_values("onset_s")
    trials["end_s"] = trials["onset_s"] + trials["duration_s"]
    rows = trials[["trial", "block", "onset_s", "end_s", "condition"]].itertuples(index=False)
    blocks: dict[int, list] = {}
    are_films = session.record.protocol.medium == "clip"
    for row in rows:
        blocks.setdefault(row.block, []).append(row)
        if are_films:
            yield Period(f"film {row.trial}", "film", row.onset_s, row.end_s, row.condition)
    for number, block in blocks.items():
        if len(block) > 1:
            first, last = block[0], block[-1]
            condition = first.condition if len({row.condition for row in block}) == 1 else None
            yield Period(f"block {number}", "block", first.onset_s, last.end_s, condition)


def flagged_spans_s(
    survey: Survey, left_out: Mapping[str, np.ndarray], keep_flagged: bool
) -> dict[str, np.ndarray]:
    """Return each role's unusable time: trials that are left out, and faults between trials."""
    trials_s, spans_s = judged_spans_s(survey.session), {}
    for role in survey.detections.by_role:
        between_s = () if keep_flagged else survey.faults[role].between_trials_s.values()
        bad_s = np.concatenate([trials_s[left_out[role] != ""].reshape(-1, 2), *between_s])
        spans_s[role] = merged(bad_s[np.isfinite(bad_s[:, 0])])
    return spans_s


def measure_periods(survey: Survey, flagged_s: Mapping[str, np.ndarray], scoring: Scoring) -> Sheet:
    """Return a row of measures for each period, taken without its flagged stretches."""
    labels = pd.DataFrame(named_periods(survey), columns=Period._fields)
    labels = labels.astype({"condition": "str", "start_s": float, "end_s": float})
    start_s, end_s = labels["start_s"].to_numpy(), labels["end_s"].to_numpy()
    no_s = np.full(len(labels), np.nan)
    windows = Windows(start_s, end_s, no_s, no_s, no_s, "period")
    columns: list[tuple[Feature, Values]] = []
    left_out = {}
    for role, found in survey.detections.by_role.items():
        clean = _without(found, flagged_s[role]) if len(flagged_s[role]) else found
        for measure in measures_of(role, "period"):
            feature = measure.feature(role, scoring, "period", survey.units[role])
            feature = replace(feature, set="period", transforms=())
            columns.append((feature, measure.compute(clean, windows, scoring)))
        lost_s = merged(np.concatenate([flagged_s[role], survey.faults[role].gaps_s]))
        lost_s = held_totals(lost_s, 1.0, start_s, end_s)
        lost_s += (end_s - survey.durations_s[role]).clip(0) - start_s.clip(max=0)
        is_lost = lost_s > MAX_FLAGGED_SHARE * (end_s - start_s)
        reasons = np.where(is_lost, "over a quarter is flagged or missing", "")
        left_out[role] = reasons.astype(object)
    return Columns.of(columns, len(labels)).sheet(survey.keyed(labels), "period", left_out)


def _without(found: Found, spans_s: np.ndarray) -> Found:
    """Return what a detector found, with these spans blanked out."""

    def blanked(trace: Trace) -> Trace:
        is_inside = np.searchsorted(spans_s.ravel(), trace.times_s) % 2 == 1
        return replace(trace, values=np.where(is_inside, np.nan, trace.values))

    match found:
        case Heart():
            intervals = found.intervals
            plausible = intervals.plausible & ~touches(spans_s, intervals.start_s, intervals.end_s)
            return replace(found, intervals=replace(intervals, plausible=plausible))
        case Muscle():
            return replace(found, envelope=blanked(found.envelope))
        case SkinConductance():
            return replace(found, level=blanked(found.level))
        case Breaths():
            kept = ~touches(spans_s, found.starts_s, found.ends_s)
            return Breaths(
                found.trace, found.starts_s[kept], found.ends_s[kept], found.depths[kept]
            )
    return blanked(found)
