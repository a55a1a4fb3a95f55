"""Collects what a review shows: a session's flags, beats, responses and probes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from labapp.features.channel_flags import (
    NOT_AS_PLANNED,
    judge_trials,
    trial_standings,
    why_left_out,
)
from labapp.features.detections import Heart
from labapp.features.periods import drawn_periods
from labapp.features.probes import ROLE, score_probes
from labapp.features.registry.skin_measures import response_windows
from labapp.features.survey import Survey
from labapp.features.trial_windows import trial_windows
from labapp.roles import ARBITRARY_UNIT
from labapp.signals.blinks import NO_BLINK, TIMES_MS
from labapp.signals.breathing import Breaths
from labapp.signals.runs import true_runs
from labapp.signals.skin import SkinConductance
from labapp.store.corrections import EVERY_ROLE
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring
from labapp.workflows.review_marks import (
    DrawnPeriod,
    ExperimenterNote,
    Flag,
    HeartMarks,
    Marks,
    ProbeMark,
    ResponseMarks,
    ShownTrial,
)

_DECIDED = {"reject": "rejected", "restore": "restored"}
_DOUBTFUL = (
    "This rise comes with a jump, so the trial has no score. Delete it if it is a change of "
    "contact, or move its foot or peak to keep it."
)


def marks_of(survey: Survey, signals: Mapping[str, Signal], scoring: Scoring) -> Marks:
    session, detections, quality = survey.session, survey.detections, judge_trials(survey, scoring)
    trials = tuple(map(_shown_trial, session.trials.dropna(subset="onset_s").to_dict("records")))
    marked = session.events[session.events["event"] == "mark"].to_dict("records")
    hearts = detections.hearts
    flags = [
        *_trial_flags(survey, quality, trials, scoring),
        *_beat_flags(hearts),
        *_gap_flags(signals),
    ]
    window, responses = response_windows(trial_windows(session, scoring), scoring), {}
    for role, skin in detections.of_kind(SkinConductance).items():
        rises = skin.responses(scoring.skin_threshold_us)
        largest = rises.largest(window.start_s, window.end_s)
        is_scored = np.isin(np.arange(len(rises.feet_s)), largest)
        responses[role] = ResponseMarks(
            rises.feet_s, rises.peaks_s, rises.is_drawn, is_scored & ~rises.is_doubtful
        )
        doubtful_s = np.column_stack([rises.feet_s, rises.peaks_s])[is_scored & rises.is_doubtful]
        flags += [Flag(a, b, role, "odd rise", _DOUBTFUL) for a, b in doubtful_s.tolist()]
    drawn = drawn_periods(survey.corrections)
    return Marks(
        trials=trials,
        notes=tuple(ExperimenterNote(row["time_s"], str(row.get("label", ""))) for row in marked),
        flags=tuple(sorted(flags, key=lambda flag: flag.start_s)),
        hearts={role: _heart_marks(heart, signals[role].rate) for role, heart in hearts.items()},
        breaths_s={role: breaths.starts_s for role, breaths in detections.of_kind(Breaths).items()},
        responses=responses,
        probes=tuple(_probe_marks(survey, quality, scoring)),
        periods=tuple(DrawnPeriod(span.period, span.start_s, span.end_s) for span in drawn),
        corrections=len(survey.corrections),
    )


def _heart_marks(heart: Heart, rate: float) -> HeartMarks:
    edited = np.setdiff1d(heart.beats.indices, heart.found.indices)
    return HeartMarks(heart.beats.indices / rate, edited / rate, 60 / heart.intervals.seconds)


def _probe_marks(survey: Survey, quality: pd.DataFrame, scoring: Scoring) -> Iterator[ProbeMark]:
    probes = score_probes(survey.sounds, scoring, why_left_out(quality, keep_flagged=False))
    blinks, unit = probes.blinks, ARBITRARY_UNIT if survey.units.get(ROLE) != "mV" else "µV"
    for at, time_s in enumerate(probes.table["time_s"].tolist()):
        reason, blink_ms = blinks.reasons[at], (blinks.onsets_ms[at], blinks.peaks_ms[at])
        verdict = f"{blinks.amplitudes[at]:.3g} {unit}, after {blink_ms[0]:.0f} ms"
        yield ProbeMark(
            time_s,
            reason or verdict,
            reason not in ("", NO_BLINK),
            () if reason else tuple(time_s + ms / 1000 for ms in blink_ms),
            time_s + TIMES_MS[0] / 1000,
            probes.envelopes[at],
        )


def _trial_flags(
    survey: Survey, quality: pd.DataFrame, trials: Sequence[ShownTrial], scoring: Scoring
) -> Iterator[Flag]:
    """Yield a flag for each trial with a problem, and for each channel with one of its own."""
    spans_s = {shown.trial: (shown.start_s, shown.end_s) for shown in trials}
    of_trials = {}
    for standing in trial_standings(survey, scoring):
        trial, reason, advice = standing.trial, standing.flag, NOT_AS_PLANNED
        if decision := standing.decision:
            reason, advice = _DECIDED[decision.action], f"Reason given: {decision.reason}"
        if reason:
            is_used = standing.is_restored
            of_trials[trial] = Flag(*spans_s[trial], EVERY_ROLE, reason, advice, trial, is_used)
    yield from of_trials.values()
    for row in quality[quality["reasons"].ne("") | quality["correction"].ne("")].itertuples():
        reason = _DECIDED.get(row.correction, row.reasons)
        advice = f"Reason given: {row.correction_reason}" if row.correction else row.advice
        flag = Flag(*spans_s[row.trial], row.role, reason, advice, row.trial, row.usable)
        if replace(flag, role=EVERY_ROLE) != of_trials.get(row.trial):
            yield flag


def _beat_flags(hearts: Mapping[str, Heart]) -> Iterator[Flag]:
    advice = "The time between these beats is implausible. Look for a missed or false one."
    for role, heart in hearts.items():
        intervals = heart.intervals
        is_odd = ~intervals.plausible & np.isfinite(intervals.seconds)
        for first, end in true_runs(is_odd):
            span_s = float(intervals.start_s[first]), float(intervals.end_s[end - 1])
            yield Flag(*span_s, role, "odd beat", advice)


def _gap_flags(signals: Mapping[str, Signal]) -> Iterator[Flag]:
    seen: set[tuple[float, float]] = set()
    for role, signal in signals.items():
        for gap_s in signal.gaps_s():
            if gap_s not in seen:  # One source's gap is in all its channels.
                seen.add(gap_s)
                yield Flag(*gap_s, role, "gap", "Nothing was recorded here.")


def _shown_trial(row: dict) -> ShownTrial:
    rating = ", ".join(str(row[n]) for n in ("valence_self", "arousal_self") if pd.notna(row[n]))
    parts = (row["condition"], row["stimulus"], f"rated {rating}" if rating else None)
    end_s = row["onset_s"] + np.nan_to_num(row["duration_s"])
    condition = " · ".join(filter(pd.notna, parts))
    return ShownTrial(row["trial"], row["onset_s"], float(end_s), row["skipped"], condition)
