"""Which channels of which trials can be used, and why not."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from labapp.features.detections import Heart
from labapp.features.fault_survey import judged_spans_s
from labapp.features.registry import Windows
from labapp.features.registry.skin_measures import USUAL_RISE_S
from labapp.features.survey import Survey
from labapp.features.trial_windows import analysed_trials, trial_windows
from labapp.roles import REGISTRY
from labapp.signals.emg import Muscle
from labapp.signals.quality import GAP, Problem
from labapp.signals.spans import held_totals, touches
from labapp.store.corrections import EVERY_ROLE, last_decisions
from labapp.store.session import Session
from labapp.store.trial_flags import trial_flags
from labapp.study.scoring import Scoring

MAX_IMPLAUSIBLE_SHARE = 0.25
_ROUNDING_S = 0.1

_IMPLAUSIBLE_BEATS = Problem(
    "noise",
    "Over a quarter of the time has no plausible beat interval. Check the beats in the review.",
)
_OUTLIER = Problem(
    "outlier", "The muscle's level is beyond the scoring's limit for this session's trials."
)
NOT_AS_PLANNED = "The trial did not go as planned. Restore it if its signals are unharmed."
_COLUMNS = {"trial": int, "role": str, "usable": bool, "reasons": str, "advice": str}
_COLUMNS |= {"correction": str, "correction_reason": str}


def judge_trials(survey: Survey, scoring: Scoring) -> pd.DataFrame:
    """A row per analysed trial and role, judged from its baseline to the end of its windows.

    `reasons` lists what was found ("gap, hum"; "" if nothing), and `advice` says it in sentences.
    A trial that did not go as planned has its flag among the reasons of every role.
    A reviewer's last `correction` ("reject", "restore" or "") overrules that in `usable`.
    """
    rows = _judged(survey, scoring)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def why_left_out(quality: pd.DataFrame, keep_flagged: bool) -> dict[str, np.ndarray]:
    """For each role, the reason why each trial's channel is not measured, or ""."""
    is_rejected = (quality["correction"] == "reject").to_numpy()
    flagged = np.where(quality["usable"] | keep_flagged, "", quality["reasons"].to_numpy(object))
    rejected = "rejected: " + quality["correction_reason"].to_numpy(object)
    reasons, roles = np.where(is_rejected, rejected, flagged), quality["role"].to_numpy(object)
    return {role: reasons[roles == role] for role in dict.fromkeys(roles)}


def flags_of_trials(session: Session, scoring: Scoring) -> pd.Series:
    """What went wrong in each analysed trial. A longer baseline may take in a cough."""
    trials, record = analysed_trials(session), session.record
    if scoring.baseline_s == record.protocol.scoring.baseline_s:
        return trials.get("flag", pd.Series(None, trials.index, "str"))
    protocol = record.protocol.model_copy(update={"scoring": scoring})
    others = session.events[~session.events["event"].isin(("onset", "offset", "end"))]
    events = others.filter(["event", "time_s", "label"]).to_dict("records")
    return trial_flags(trials, events, record.model_copy(update={"protocol": protocol}))


def _judged(survey: Survey, scoring: Scoring) -> Iterator[tuple]:
    windows, spans_s = trial_windows(survey.session, scoring), judged_spans_s(survey.session)
    numbers = analysed_trials(survey.session)["trial"].tolist()
    flags = flags_of_trials(survey.session, scoring).fillna("").to_numpy(object)
    decisions = last_decisions(survey.corrections, list(survey.faults))
    wholes = [decisions.get((trial, EVERY_ROLE)) for trial in numbers]
    is_restored = np.array([bool(each and each.action == "restore") for each in wholes], bool)
    problems = {role: _problems(role, survey, windows, spans_s, scoring) for role in survey.faults}
    for role, muscle in survey.detections.of_kind(Muscle).items():
        is_used = np.array([not each for each in problems[role]], bool)
        is_used &= (flags == "") | is_restored
        for row, trial in enumerate(numbers):
            is_used[row] &= getattr(decisions.get((trial, role)), "action", "") != "reject"
        for row in np.flatnonzero(_is_outlier(muscle, windows, is_used, scoring)).tolist():
            problems[role][row].append(_OUTLIER)
    for row, trial in enumerate(numbers):
        flag = "" if is_restored[row] else flags[row]
        for role, own in problems.items():
            found = {problem.reason: problem.advice for problem in own[row]}
            reasons = ", ".join(filter(None, (flag, *found)))
            advice = " ".join([*([NOT_AS_PLANNED] if flag else []), *found.values()])
            decision = decisions.get((trial, role))
            if decision is None and is_restored[row] and flags[row] and not found:
                decision = wholes[row]
            action, why = (decision.action, decision.reason) if decision else ("", "")
            usable = action == "restore" if action else not reasons
            yield trial, role, usable, reasons, advice, action, why


def _problems(
    role: str, survey: Survey, windows: Windows, spans_s: np.ndarray, scoring: Scoring
) -> list[list[Problem]]:
    """Each trial's own, and those of the stretches that a longer baseline or window reaches."""
    faults = survey.faults[role]
    problems = [list(own) for own in faults.of_trials]
    first_s, last_s = np.nanmin(spans_s[..., 0], axis=1), spans_s[:, -1, 1]
    from_s = np.fmin(windows.baseline_start_s + _ROUNDING_S, first_s)
    until_s = np.maximum(windows.start_s + _reach_s(role, scoring) - _ROUNDING_S, last_s)
    elsewhere = {problem: [each] for problem, each in faults.between_trials_s.items()}
    for own, own_s in zip(faults.of_trials, spans_s, strict=True):
        for problem in (each for each in own if each != GAP):
            elsewhere.setdefault(problem, []).append(own_s[np.isfinite(own_s[:, 0])])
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
    """How long after the onset the role's last window ends, where the scoring fixes that."""
    of_hearts = (scoring.heart_window_s, scoring.heart_deceleration_s, scoring.heart_acceleration_s)
    spans_s: dict[str, tuple[tuple[float, float] | None, ...]] = {
        "skin": ((0, scoring.skin_window_s[1] + USUAL_RISE_S),),
        "emg": (scoring.emg_window_s,),
        "ecg": of_hearts,
        "pulse": of_hearts,
    }
    return max(
        (span_s[1] for span_s in spans_s.get(REGISTRY[role].family, ()) if span_s), default=0
    )


def lacks_intervals(heart: Heart, start_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    each = heart.intervals
    spans_s = np.column_stack([each.start_s, each.end_s])
    implausible_s = held_totals(spans_s, ~each.plausible, start_s, end_s)
    all_s = held_totals(spans_s, 1.0, start_s, end_s)
    return (implausible_s >= MAX_IMPLAUSIBLE_SHARE * all_s) & (end_s > start_s)


def _is_outlier(
    muscle: Muscle, windows: Windows, is_used: np.ndarray, scoring: Scoring
) -> np.ndarray:
    """By the level in the window or in the baseline, among the trials that are used otherwise."""
    is_outlier = np.zeros(len(is_used), bool)
    if scoring.emg_outlier_sd is None:
        return is_outlier
    for part in (windows.part(scoring.emg_window_s), windows.baseline):
        levels = pd.Series(part.mean(muscle.envelope).numbers).where(is_used)
        is_outlier |= (
            (levels - levels.mean()).abs() > scoring.emg_outlier_sd * levels.std()
        ).values
    return is_outlier
