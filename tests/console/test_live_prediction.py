import numpy as np

from labapp import ForwardPredictor, extract_features, load_session
from labapp.link.briefing import Briefing
from labapp.link.recent_signals import RecentTrace
from labapp.workflows.live_prediction import LivePrediction
from labapp.workflows.simulate import simulate

CLOCK_S = 5000.0  # the run clock at the session's first sample


def as_it_arrived(session, trial):
    """Only what had been recorded when the trial was rated."""
    start_s = max(trial["onset_s"] - 30, 0)
    duration_s = trial["onset_s"] + trial["duration_s"] + 2 - start_s
    traces = {
        role: RecentTrace(
            each.window(start_s, duration_s), each.rate, each.unit, start_s=CLOCK_S + start_s
        )
        for role, each in session.signals.items()
    }
    onset_s = CLOCK_S + trial["onset_s"]
    return traces, trial | {"onset_s": onset_s, "offset_s": onset_s + trial["duration_s"]}


def test_live_estimates_are_the_forward_predictors_and_use_no_later_session(brief_study):
    first, today, _ = simulate(brief_study, "P01", "iaps-mixed", sessions=3, effect=2, trials=24)
    session = load_session(today)
    live = LivePrediction(Briefing(study_root=brief_study.root, record=session.record))
    trials = session.trials.to_dict("records")
    valences = [live.after_trial(*as_it_arrived(session, trial))[0] for trial in trials]

    offline = ForwardPredictor(extract_features(first))
    expected = [
        offline.predict(row)["valence_self"] for _, row in extract_features(today).iterrows()
    ]
    assert np.mean([a.label == b.label for a, b in zip(valences, expected, strict=True)]) >= 0.9
    assert all(each.winnow_label and list(each.weights) == ["1"] for each in valences)
    assert np.mean(session.trials["valence_norm"] == [each.label for each in valences]) >= 0.75

    session = load_session(first)
    live = LivePrediction(Briefing(study_root=brief_study.root, record=session.record))
    trials = session.trials.to_dict("records")
    valences = [live.after_trial(*as_it_arrived(session, trial))[0] for trial in trials]
    assert not any(each.is_trained or each.weights for each in valences)
    assert np.mean(session.trials["valence_norm"] == [each.label for each in valences]) >= 0.7
