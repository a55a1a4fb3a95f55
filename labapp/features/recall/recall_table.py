"""A recall session's table: the body's measures, and the EEG's time-frequency power."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from labapp.features.measured_columns import Columns
from labapp.features.recall.eeg_features import EegMeasurer
from labapp.features.recall.eye_measures import eye_columns
from labapp.features.recall.recall_measures import RecallMeasures
from labapp.features.registry import measure_named
from labapp.features.scored import ScoredTrials
from labapp.features.survey import Survey, survey_session
from labapp.features.trial_windows import trial_windows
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
"""What the recall study classifies: roles and their measures, in the table's order."""


@dataclass(frozen=True)
class SurveyedRecall:
    survey: Survey
    eeg: Columns
    eyes: Columns
    notes: list[str]


def survey(session: Session) -> SurveyedRecall:
    surveyed, windows = survey_session(session), trial_windows(session, Scoring())
    spans_s = np.column_stack([windows.start_s, windows.duration_s]).tolist()
    if (signal := session.signals.get("eeg")) is None:
        none = Columns.of((), len(spans_s))
        return SurveyedRecall(surveyed, none, none, [])
    with threadpool_limits(1):  # On a busy machine, threads make small products far slower.
        brain = EegMeasurer(signal, surveyed.detections.eeg_rows, spans_s)
        columns = Columns.row_by_row(
            brain.features, len(spans_s), lambda _, row: brain.measures(*spans_s[row])
        )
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
    body = replace(body, features=[replace(each, set="peripheral") for each in body.features])
    labels = scored.given(["condition"])
    common = scored.measures(scored.sheet(body + surveyed.eeg, labels), surveyed.notes)
    return RecallMeasures(**vars(common), eyes=scored.sheet(surveyed.eyes, labels))
