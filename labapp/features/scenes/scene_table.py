"""Lays out a film session's table: each measure in the scene, minus that in its neutral clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labapp.features.channel_flags import judge_trials
from labapp.features.measured_columns import Columns
from labapp.features.registry import Feature, Values
from labapp.features.scenes.scene_dictionary import MEASURE_OF, PHYSIOLOGY
from labapp.features.scenes.scene_measures import Excerpt, SceneMeasures
from labapp.features.scored import ScoredTrials
from labapp.features.session_measures import RATINGS
from labapp.features.survey import Survey, survey_session
from labapp.features.trial_windows import analysed_trials, has_neutral_baselines, neutral_spans_s
from labapp.signals.traces import blocks_of
from labapp.store.session import Session
from labapp.study.scoring import Scoring

_EXCERPT_POINTS = 1500
_WITHOUT_NEUTRAL_CLIPS = (
    "Most scenes have no neutral clip, so each measure has its mean over the session's scenes "
    "subtracted instead. That does not remove slow drift."
)


@dataclass(frozen=True)
class SurveyedScenes:
    survey: Survey
    excerpt: Excerpt | None


def survey(session: Session) -> SurveyedScenes:
    surveyed = survey_session(session)
    return SurveyedScenes(surveyed, _excerpt(session, judge_trials(surveyed, Scoring())))


def measures(surveyed: SurveyedScenes, scoring: Scoring, keep_flagged: bool) -> SceneMeasures:
    scored = ScoredTrials(surveyed.survey, scoring, keep_flagged, "scene")
    has_baselines, count = has_neutral_baselines(surveyed.survey.session), len(scored.trials)
    columns = Columns.of(_changes(scored, has_baselines), count)
    notes = [] if has_baselines else [_WITHOUT_NEUTRAL_CLIPS]
    if lacking := np.isnan(scored.windows.baseline_start_s).sum():
        notes.append(f"{lacking} of {count} scenes have no neutral clip, and so no physiology.")
    table = scored.sheet(columns, scored.given(("stimulus", *RATINGS)))
    common = scored.measures(table, notes)
    return SceneMeasures(**vars(common), excerpt=surveyed.excerpt)


def _changes(scored: ScoredTrials, has_baselines: bool) -> Iterator[tuple[Feature, Values]]:
    windows, detected = scored.windows, scored.survey.detections.by_role
    for column, (role, measure) in MEASURE_OF.items():
        if role not in detected:
            continue
        during = measure.compute(detected[role], windows, scored.scoring)
        if has_baselines:
            change = during.less(measure.compute(detected[role], windows.baseline, scored.scoring))
        else:
            mean = pd.Series(during.numbers)[scored.left_out[role] == ""].mean()
            change = Values(during.numbers - mean, during.reasons)
        is_alone = np.isnan(windows.baseline_start_s)
        yield PHYSIOLOGY[column], change.unless(is_alone, "no neutral clip")


def _excerpt(session: Session, quality: pd.DataFrame) -> Excerpt | None:
    """Cut out a scene to draw: the one rated most exciting among those with the fewest flags."""
    if quality.empty:
        return None
    trials = analysed_trials(session)
    trials["usable"] = trials["trial"].map(quality.groupby("trial")["usable"].sum())
    order = [name for name in ("usable", "arousal_rating") if name in trials]
    chosen = trials.sort_values(order, ascending=False, kind="stable").iloc[:1]
    trial = chosen.iloc[0].to_dict()
    onset_s = trial["onset_s"]
    start_s = float(np.fmin(neutral_spans_s(chosen)[0, 0], onset_s))
    outlines = {}
    for role in {feature.role for feature in PHYSIOLOGY.values()} & session.signals.keys():
        signal = session.signals[role]
        samples = signal.window(start_s, onset_s + trial["duration_s"] - start_s)
        blocks = blocks_of(samples, max(len(samples) // _EXCERPT_POINTS, 1))
        times_s = start_s - onset_s + (np.arange(len(blocks)) + 0.5) * blocks.shape[1] / signal.rate
        outlines[role] = np.array([times_s, blocks.min(axis=1), blocks.max(axis=1)])
    return Excerpt(trial, start_s - onset_s, outlines)
