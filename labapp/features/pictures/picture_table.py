"""The table of a picture study or a lab's own: standard measures, and the toolbox's features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from labapp.features.aubt.toolbox import MIN_RATE_HZ, toolbox_features
from labapp.features.detections import Detections
from labapp.features.measured_columns import Columns
from labapp.features.picture_dictionary import FEATURE_ROLES, FEATURES, TOOLBOX_FEATURES
from labapp.features.scored import ScoredTrials
from labapp.features.session_measures import TARGETS, Measures
from labapp.features.survey import Survey, survey_session
from labapp.features.trial_windows import trial_windows
from labapp.store.session import Session
from labapp.study.scoring import Scoring

_NAMES_OF = {
    role: [name for name in TOOLBOX_FEATURES if FEATURES[name].role == role]
    for role in FEATURE_ROLES
}
_UNDEFINED = {"ecg": "too few beats, or equal intervals", "rsp": "too few breaths"}


@dataclass(frozen=True)
class SurveyedPictures:
    survey: Survey
    toolbox: Columns


def survey(session: Session) -> SurveyedPictures:
    surveyed, windows = survey_session(session), trial_windows(session, Scoring())
    spans_s = np.column_stack([windows.start_s, windows.duration_s]).tolist()
    features = [FEATURES[x] for x in TOOLBOX_FEATURES if FEATURES[x].role in session.signals]
    toolbox = Columns.row_by_row(
        features,
        len(spans_s),
        lambda role, row: _toolbox(session, surveyed.detections, role, *spans_s[row]),
    )
    return SurveyedPictures(surveyed, toolbox)


def measures(surveyed: SurveyedPictures, scoring: Scoring, keep_flagged: bool) -> Measures:
    """The picture study's own roles have its 234 columns. Any other role has all its measures."""
    protocol = surveyed.survey.session.record.protocol
    is_published = protocol.kind is not None
    word = "picture" if protocol.medium == "picture" else "stimulus"
    scored = ScoredTrials(surveyed.survey, scoring, keep_flagged, word)
    fixed_roles = FEATURE_ROLES if is_published else ()
    further = [each.name for each in scored.standard.features if each.role not in fixed_roles]
    columns = (scored.standard + surveyed.toolbox).only([*FEATURES, *further])
    labels = [*(("stimulus", "condition") if protocol.conditions else ()), *scored.given(TARGETS)]
    return scored.measures(scored.sheet(columns, labels), ())


def _toolbox(
    session: Session, detections: Detections, role: str, onset_s: float, duration_s: float
) -> Iterator[tuple[str, float | str]]:
    signal = session.signals[role]
    samples = signal.window(onset_s, duration_s)
    beats = None
    if heart := detections.hearts.get(role):
        first = round(onset_s * signal.rate)
        inside = slice(*np.searchsorted(heart.beats.indices, (first, first + len(samples))))
        beats = replace(heart.beats, indices=heart.beats.indices[inside] - first)
    values = toolbox_features(role, samples, signal.rate, beats)
    undefined = "gap" if np.isnan(samples).any() else _UNDEFINED.get(role, "flat")
    if signal.rate < MIN_RATE_HZ:
        undefined = "sampled too slowly"
    return ((name, values.get(name, undefined)) for name in _NAMES_OF[role])
