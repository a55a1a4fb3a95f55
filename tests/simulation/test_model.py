import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import labapp
from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.simulated_events import simulate_events
from labapp.simulation.simulated_session import simulate_session
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.script import Script
from labapp.study.stimuli.stand_ins import stand_in_manifest


@pytest.fixture
def protocol(study):
    return load_protocol(study, "iaps")


def signals_of(protocol, plan, effect=1, day=1, day_shift=1):
    model = ModelParticipant(protocol.roles, "P", day, day_shift)
    return simulate_session(model, Script(protocol, plan, 1), effect)


def plan_of(protocol, seed=0, count=None):
    return make_plan(protocol, stand_in_manifest(protocol), 1, seed, trial_count=count)


def test_with_no_effect_the_signals_do_not_depend_on_the_labels(protocol):
    plan = plan_of(protocol, count=8)
    relabelled = [trial.model_copy(update={"condition": "negative-low"}) for trial in plan.trials]
    other = plan.model_copy(update={"trials": tuple(relabelled)})
    for effect in (0, 1):
        ours, theirs = (signals_of(protocol, each, effect)[0] for each in (plan, other))
        same = {np.array_equal(ours[role].samples, theirs[role].samples) for role in protocol.roles}
        assert same == {effect == 0}


def test_the_corrugator_answers_unpleasant_pictures(protocol):
    plan = plan_of(protocol)
    signals, events = signals_of(protocol, plan)
    onsets_s = [event["time_s"] for event in events if event["event"] == "onset"]
    cor = signals["cor"]
    change = np.log([cor.window(at + 1, 10).std() / cor.window(at - 2, 2).std() for at in onsets_s])
    negative = np.array([trial.valence_norm == "negative" for trial in plan.trials])
    assert change[negative].mean() - change[~negative].mean() == pytest.approx(0.4, abs=0.15)


def test_levels_shift_between_days_unless_told_not_to(protocol):
    def spread_of_levels(day_shift):
        models = [ModelParticipant(["sc"], "P", day, day_shift) for day in range(8)]
        return np.log([model.samples_until(60)[0].mean() for model in models]).std()

    assert spread_of_levels(0) < 0.06 < 0.15 < spread_of_levels(1)


def test_pieces_of_any_size_join_without_a_seam_and_hold_the_planted_beats():
    model = ModelParticipant(["ecg", "rsp", "sc"], "P", 1)
    ends_s = np.cumsum(np.random.default_rng(0).uniform(0.0002, 0.3, 300))
    ecg, belt, skin = np.concatenate([model.samples_until(end_s)[0] for end_s in ends_s]).T
    assert np.abs(np.diff(belt)).max() < 0.03 and np.abs(np.diff(skin)).max() < 0.02
    planted = [index for index in model.beat_indices if index < len(ecg) - 100]
    np.testing.assert_allclose(labapp.find_r_peaks(ecg, 1000)[: len(planted)], planted, atol=3)


def test_ratings_agree_with_the_norms_as_the_papers_did(protocol):
    plan, rated = plan_of(protocol), []
    for seed in range(40):
        events, _ = simulate_events(Script(protocol, plan.model_copy(update={"seed": seed}), 1), 1)
        rated += zip(plan.trials, (e for e in events if e["event"] == "rating"), strict=True)
    for name, kappa in (("valence", 0.89), ("arousal", 0.41)):
        pairs = [
            (getattr(trial, f"{name}_norm"), rating[f"{name}_self"]) for trial, rating in rated
        ]
        assert cohen_kappa_score(*zip(*pairs, strict=True)) == pytest.approx(kappa, abs=0.05)


def test_the_command_adds_listed_rehearsal_sessions(cli):
    cli("simulate", "S1", "--sessions", 2, "--trials", 4)
    cli("simulate", "s1", "--sessions", 1, "--trials", 4)
    listed = json.loads(cli("sessions", "--json").stdout)
    assert [(e["participant"], e["session"], e["state"], e["rehearsal"]) for e in listed] == [
        ("S1", number, "complete", True) for number in (1, 2, 3)
    ]
    assert labapp.load_session(listed[2]["folder"]).signals["sc"].unit == "µS"
    assert "from 0 to 10" in cli("simulate", "S2", "--effect", "nan", fails=True).stderr
