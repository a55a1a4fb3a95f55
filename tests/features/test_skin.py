"""Skin responses: what cannot be seen or trusted is missing, and people's scores are matched."""

from dataclasses import replace

import numpy as np
import pytest

from labapp.features.study_notes import scoring_notes
from labapp.features.table import measure_session
from labapp.signals.quality import judge_quality
from labapp.store.corrections import Correction, add_correction
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring
from testbed.inputs import physiology_truth as truth
from testbed.inputs import scored_recordings as scored

ONSETS_S = 10 + 20.0 * np.arange(30)


def session(samples, rate, count=30):
    return truth.session_of({"sc": Signal(samples, rate, "µS")}, ONSETS_S[:count], 6)


def magnitudes(measures):
    return measures.table["SC-response-magnitude"].to_numpy()


@pytest.mark.parametrize("rate", [4, 10, 25, 100, 1000])
def test_a_response_under_noise_is_found_or_missing_and_never_0(rate):
    skin = truth.planted_skin(ONSETS_S + 2, [0.1] * 30, 620, rate, noise=0.04)
    measures = measure_session(session(skin, rate))
    sizes = magnitudes(measures)
    assert sizes[np.isfinite(sizes)] == pytest.approx(0.1, abs=0.08)
    assert np.isfinite(sizes).all() or rate < 100
    thresholds = measures.standard.table["SC-response-threshold"].dropna()
    assert thresholds.median() > 0.02 or rate == 1000


def test_noise_is_judged_where_it_is_and_a_higher_threshold_scores_it():
    skin = truth.planted_skin([], [], 620, 25)
    skin[300 * 25 :] += np.random.default_rng(0).normal(0, 0.03, 320 * 25)
    measures = measure_session(session(skin, 25))
    assert (magnitudes(measures)[:14] == 0).all() and np.isnan(magnitudes(measures)[16:]).all()
    assert "noise could hide a skin response" in measures.notes[0]
    higher = measure_session(session(skin, 25), scoring=Scoring(skin_threshold_us=0.3))
    assert (magnitudes(higher) == 0).all()


@pytest.mark.parametrize("rate", [4, 32, 1000])
@pytest.mark.parametrize("step_us", [0.05, 0.12, 0.4, 3])
def test_contact_that_returns_at_once_is_no_response(rate, step_us):
    times_s = np.arange(100 * rate) / rate
    weakening = np.interp(times_s, [35, 45], [0, step_us]) * (times_s < 52)
    skin = 5 + truth.planted_skin([72], [0.3], 100, rate) - weakening
    sizes = magnitudes(measure_session(session(skin, rate, 4)))
    assert not sizes[2] > 0 and sizes[[0, 3]] == pytest.approx([0, 0.3], abs=0.03)


def test_the_window_can_close_with_the_stimulus():
    skin = Signal(truth.planted_skin(ONSETS_S[:2] + 4.8, [0.5] * 2, 60, 50), 50, "µS")
    trials = truth.session_of({"sc": skin}, ONSETS_S[:2], np.array([4, 5.0]))
    sizes = magnitudes(measure_session(trials, scoring=scored.AUTHORS_RULE))
    assert sizes == pytest.approx([0, 0.5], abs=0.02)


def test_a_reviewers_responses_outlast_a_change_of_threshold(tmp_path):
    skin = truth.planted_skin(ONSETS_S[:3] + np.array([2, 2, 0.5]), [0.5] * 3, 80, 50)
    trials = replace(session(skin, 50, 3), folder=tmp_path)
    for edit in (
        {"action": "delete_response", "time_s": 12},
        {"action": "move_response", "time_s": 50.5, "to_time_s": 51.1, "end_s": 52.1},
    ):
        add_correction(tmp_path, Correction(role="sc", reason="looked", **edit))
    for threshold_us in (0.01, 0.1):
        sizes = magnitudes(measure_session(trials, scoring=Scoring(skin_threshold_us=threshold_us)))
        assert sizes == pytest.approx([0, 0.5, skin[2605] - skin[2555]], abs=0.02)


def test_someone_who_never_responds_is_named_even_under_z_scores():
    def person(sizes):
        skin = truth.planted_skin(ONSETS_S[: len(sizes)] + 2, sizes, 140, 50)
        return measure_session(session(skin, 50, 6), scoring=Scoring(skin_transforms=["z"]))

    people = [("P1", person([])), ("P2", person([])), ("P2", person([0.2]))]
    notes = [note for note in scoring_notes(people) if "responder" in note]
    assert notes == ["P1 is a non-responder, with no skin response in 6 usable trials."]


def test_scores_agree_with_the_authors_of_a_real_study(shared):
    trials = scored.fear_trials({"theirs": scored.AUTHORS_SETTINGS, "ours": Scoring()}, every=3)
    assert scored.agreement(trials[~trials["is_misfiled"]], "theirs") > 0.88
    assert trials["ours flagged"].mean() < 0.02 and trials["ours"].isna().mean() < 0.04


def test_the_quality_check_catches_most_artefacts_that_experts_marked(shared):
    caught, false = scored.artefact_rates(lambda x: bool(judge_quality("sc", x, 8, "µS")), True)
    assert caught >= 0.6 and false <= 0.05
