"""Decides which channels of which trials can be used, and says why the others cannot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from labapp.features.detections import Heart
from labapp.features.fault_survey import judged_spans_s
from labapp.features.registry import Windows
from labapp.features.registry.measure_inputs import ROUNDING_S
from labapp.features.registry.skin_measures import USUAL_RISE_S
from labapp.features.survey import Survey
from labapp.features.trial_windows import analysed_trials, trial_windows
from labapp.roles import REGISTRY
from labapp.signals.emg import Muscle
from labapp.signals.quality import GAP, Problem
from labapp.signals.spans import held_totals, touches
from labapp.store.corrections import EVERY_ROLE, Correction, last_decisions
from labapp.store.session import Session
from labapp.store.trial_flags import trial_flags
from labapp.study.scoring import Scoring

MAX_IMPLAUSIBLE_SHARE = 0.25

_IMPLAUSIBLE_BEATS = Problem(
    "noise",
    "The beats are implausible for over a quarter of the time. Check them in the review.",
)
_OUTLIER = Problem(
    "outlier", "The muscle's level is beyond the scoring's limit for this session's trials."
)
NOT_AS_PLANNED = "The trial did not go as planned. Restore it if its signals are unharmed."


class TrialStanding(NamedTuple):
    """What went wrong in a trial ("" if nothing), and a reviewer's last decision on all of it."""

    trial: int
    flag: str
    decision: Correction | None

    @property
    def is_restored(self) -> bool:
        return self.decision is not None and self.decision.action == "restore"

    @property
    def open_flag(self) -> str:
        """The flag, unless the reviewer has lifted it."""
        return "" if self.is_restored else self.flag


class _QualityRow(NamedTuple):
    trial: int
    role: str
    usable: bool
    reasons: str
    advice: str
    correction: str
    correction_reason: str


def judge_trials(survey: Survey, scoring: Scoring) -> pd.DataFrame:
    """Judge each channel of each analysed trial, from its baseline to the end of its windows.

    Returns a row for each trial and role. `reasons` lists the faults ("gap, hum", or "" for none),
    and `advice` explains them in sentences. A trial that did not go as planned has its flag among
    the reasons of every role. `usable` is true if there is no reason, unless the reviewer's last
    `correction` ("reject", "restore" or "") says otherwise.
    """
    table = pd.DataFrame(_quality_rows(survey, scoring), columns=_QualityRow._fields)
    return table.astype(_QualityRow.__annotations__)


def why_left_out(quality: pd.DataFrame, keep_flagged: bool) -> dict[str, np.ndarray]:
    """Return, for each role, why each trial is not measured, or "" where it is measured."""
    is_rejected = (quality["correction"] == "reject").to_numpy()
    flagged = np.where(quality["usable"] | keep_flagged, "", quality["reasons"].to_numpy(object))
    rejected = "rejected: " + quality["correction_reason"].to_numpy(object)
    reasons, roles = np.where(is_rejected, rejected, flagged), quality["role"].to_numpy(object)
    return {role: reasons[roles == role] for role in dict.fromkeys(roles)}


def trial_standings(survey: Survey, scoring: Scoring) -> list[TrialStanding]:
    """Return the standing of each analysed trial."""
    numbers = analysed_trials(survey.session)["trial"].tolist()
    flags = _flags_of_trials(survey.session, scoring).fillna("")
    decisions = last_decisions(survey.corrections, list(survey.faults))
    return [
        TrialStanding(trial, flag, decisions.get((trial, EVERY_ROLE)))
        for trial, flag in zip(numbers, flags, strict=True)
    ]


def _flags_of_trials(session: Session, scoring: Scoring) -> pd.Series:
    """Return what went wrong in each analysed trial.

    The stored flags are worked out again if the baseline has changed, because a longer baseline may
    take in an event such as a cough.
    """
    trials, record = analysed_trials(session), session.record
    if scoring.baseline_s == record.protocol.scoring.baseline_s:
        return trials.get("flag", pd.Series(None, trials.index, "str"))
    protocol = record.protocol.model_copy(update={"scoring": scoring})
    others = session.events[~session.events["event"].isin(("onset", "offset", "end"))]
    events = others.filter(["event", "time_s", "label"]).to_dict("records")
    return trial_flags(trials, events, record.model_copy(update={"protocol": protocol}))


def _quality_rows(survey: Survey, scoring: Scoring) -> Iterator[_QualityRow]:
    windows, spans_s = trial_windows(survey.session, scoring), judged_spans_s(survey.session)
    standings = trial_standings(survey, scoring)
    decisions = last_decisions(survey.corrections, list(survey.faults))
    rejected = {key for key, decision in decisions.items() if decision.action == "reject"}
    problems = {role: _problems(role, survey, windows, spans_s, scoring) for role in survey.faults}
    for role, muscle in survey.detections.of_kind(Muscle).items():
        is_used = [
            not (faults or standing.open_flag or (standing.trial, role) in rejected)
            for standing, faults in zip(standings, problems[role], strict=True)
        ]
        is_outlier = _is_outlier(muscle, windows, np.array(is_used, bool), scoring)
        for row in np.flatnonzero(is_outlier).tolist():
            problems[role][row].append(_OUTLIER)
    for row, standing in enumerate(standings):
        for role, by_row in problems.items():
            yield _quality_row(standing, role, by_row[row], decisions.get((standing.trial, role)))


def _quality_row(
    standing: TrialStanding, role: str, problems: list[Problem], decision: Correction | None
) -> _QualityRow:
    advice_by_fault = {problem.reason: problem.advice for problem in problems}
    reasons, advice = list[str](advice_by_fault), list(advice_by_fault.values())
    if standing.open_flag:
        reasons, advice = [standing.open_flag, *reasons], [NOT_AS_PLANNED, *advice]
    if decision is None and standing.is_restored and standing.flag and not problems:
        decision = standing.decision
    action, why = (decision.action, decision.reason) if decision else ("", "")
    usable = action == "restore" if action else not reasons
    return _QualityRow(
        standing.trial, role, usable, ", ".join(reasons), " ".join(advice), action, why
    )


def _problems(
    role: str, survey: Survey, windows: Windows, spans_s: np.ndarray, scoring: Scoring
) -> list[list[Problem]]:
    """List a channel's problems in each trial, and as far as the baseline and windows reach."""
    faults = survey.faults[role]
    problems = [list(of_trial) for of_trial in faults.of_trials]
    first_s, last_s = np.nanmin(spans_s[..., 0], axis=1), spans_s[:, -1, 1]
    from_s = np.fmin(windows.baseline_start_s + ROUNDING_S, first_s)
    until_s = np.maximum(windows.start_s + _reach_s(role, scoring) - ROUNDING_S, last_s)
    elsewhere = {problem: [pieces_s] for problem, pieces_s in faults.between_trials_s.items()}
    for of_trial, trial_s in zip(faults.of_trials, spans_s, strict=True):
        for problem in of_trial:
            if problem != GAP:
                elsewhere.setdefault(problem, []).append(trial_s[np.isfinite(trial_s[:, 0])])
    # A gap after the trial costs only the measures that it touches.
    reached = {GAP: touches(faults.gaps_s, from_s, first_s)}
    for problem, parts_s in elsewhere.items():
        bad_s = np.concatenate(parts_s)
        reached[problem] = touches(bad_s, from_s, first_s) | touches(bad_s, last_s, until_s)
    for problem, is_reached in reached.items():
        for row in np.flatnonzero(is_reached):
            problems[row].append(problem)
    if heart := survey.detections.hearts.get(role):
        is_lacking = lacks_intervals(heart, spans_s[..., 0], spans_s[..., 1]).any(axis=1)
        for row in np.flatnonzero(is_lacking):
            problems[row] = problems[row] or [_IMPLAUSIBLE_BEATS]
    return problems


def _reach_s(role: str, scoring: Scoring) -> float:
    """Return how long after the onset the role's last window ends, or 0 if none is set."""
    of_hearts = (scoring.heart_window_s, scoring.heart_deceleration_s, scoring.heart_acceleration_s)
    spans_s: dict[str, tuple[tuple[float, float] | None, ...]] = {
        "skin": ((0, scoring.skin_window_s[1] + USUAL_RISE_S),),
        "emg": (scoring.emg_window_s,),
        "ecg": of_hearts,
        "pulse": of_hearts,
    }
    ends_s = (span_s[1] for span_s in spans_s.get(REGISTRY[role].family, ()) if span_s)
    return max(ends_s, default=0)


def lacks_intervals(heart: Heart, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    """Whether each stretch has too few plausible beat intervals to be measured."""
    intervals = heart.intervals
    spans_s = np.column_stack([intervals.start_s, intervals.end_s])
    implausible_s = held_totals(spans_s, ~intervals.plausible, start_s, end_s)
    all_s = held_totals(spans_s, 1.0, start_s, end_s)
    return (implausible_s >= MAX_IMPLAUSIBLE_SHARE * all_s) & (end_s > start_s)


def _is_outlier(
    muscle: Muscle, windows: Windows, is_used: np.ndarray, scoring: Scoring
) -> np.ndarray:
    """Whether each trial's level, in its window or its baseline, is far from the used trials'."""
    is_outlier = np.zeros(len(is_used), bool)
    if scoring.emg_outlier_sd is None:
        return is_outlier
    for part in (windows.part(scoring.emg_window_s), windows.baseline):
        levels = pd.Series(part.mean(muscle.envelope).numbers).where(is_used)
        distances = (levels - levels.mean()).abs()
        is_outlier |= (distances > scoring.emg_outlier_sd * levels.std()).to_numpy()
    return is_outlier
