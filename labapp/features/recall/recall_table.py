"""Lays out a recall session's table: the body's measures, and the EEG's time-frequency power."""

from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from labapp.features.measured_columns import Columns
from labapp.features.recall.eeg_features import EegMeasurer
from labapp.features.recall.eye_measures import eye_columns
from labapp.features.recall.recall_measures import RecallMeasures
from labapp.features.registry import measure_named
from labapp.features.scored import ScoredTrials
from labapp.features.survey import Survey, survey_session
from labapp.features.trial_windows import onsets_and_durations_s
from labapp.roles import EMG_ROLES
from labapp.store.session import Session
from labapp.study.scoring import Scoring

_MUSCLE = "change-early change-middle change-late"
_HEART = "rate-deceleration rate-acceleration rate-change rmssd"
# Amplitude, latency and rise time are missing wherever no response came, so they are not here.
PERIPHERAL = (
    (("cor", "zyg"), _MUSCLE),
    (("sc",), "response-magnitude response-count level-change"),
    (("ecg",), _HEART),
    (("rsp",), "rate depth rate-change depth-change"),
    (("pulse",), _HEART),
    (("frontalis", "orbicularis", "levator"), _MUSCLE),
    (("sc",), "level-mean level-std level-slope level-fall level-falling-share"),
    (("rsp",), "wave-mean wave-std wave-slope wave-range"),
    (("pulse", "ecg"), "rate-mean rate-std rate-slope"),
    (("temperature",), "level-mean level-slope"),
    (EMG_ROLES, "envelope-mean envelope-std"),
    (("pulse",), "wave-mean wave-std"),
)
"""The roles and measures that the recall study classifies, in the table's order."""


@dataclass(frozen=True)
class SurveyedRecall:
    survey: Survey
    eeg: Columns
    eyes: Columns
    notes: list[str]


def survey(session: Session) -> SurveyedRecall:
    surveyed, spans_s = survey_session(session), onsets_and_durations_s(session)
    if (signal := session.signals.get("eeg")) is None:
        none = Columns.of((), len(spans_s))
        return SurveyedRecall(surveyed, none, none, [])
    with threadpool_limits(1):  # On a busy machine, threads make small products far slower.
        brain = EegMeasurer(signal, surveyed.detections.eeg_rows, spans_s)
        columns = brain.columns(spans_s)
        eyes = eye_columns(signal, brain.eye_rows, spans_s)
    return SurveyedRecall(surveyed, columns, eyes, list(brain.notes()))


def measures(surveyed: SurveyedRecall, scoring: Scoring, keep_flagged: bool) -> RecallMeasures:
    scored = ScoredTrials(surveyed.survey, scoring, keep_flagged, "recall")
    body = scored.columns(
        (role, measure_named(role, name))
        for roles, names in PERIPHERAL
        for role in roles
        for name in names.split()
    )
    body = replace(body, features=[replace(column, set="peripheral") for column in body.features])
    labels = scored.given(["condition"])
    common = scored.measures(scored.sheet(body + surveyed.eeg, labels), surveyed.notes)
    return RecallMeasures(**vars(common), eyes=scored.sheet(surveyed.eyes, labels))
