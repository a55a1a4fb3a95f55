"""What each step of a lab's own protocol does with keys, times and sounds."""

from unittest.mock import Mock

import numpy as np
import pytest

from labapp.present.scene import Click
from labapp.store.events import session_answers
from labapp.store.signal import Signal
from labapp.store.sound_onsets import time_sounds_by_recording
from testbed.standins.display import NotedSpeaker, VirtualRun, own_briefing

HEAD = """
title = "Mine"
roles = ["sc"]
sessions = 2
conditions.food.count = 1
"""
PICTURE = '[[trial]]\nstep = "picture"\nseconds = 2\n'
QUESTIONNAIRE = '[[after]]\nstep = "questionnaire"\nfile = "my mood.csv"\nseconds = 5\n'
ITEMS = "Item;Text;Points;Score;Reversed\nup;Up?;5;energy;\ndown;Down?;5;energy;YES\nx;X?;3;calm;no"


def by_hand(study, text, **fields):
    run = VirtualRun(own_briefing(study, "mine", HEAD + text, autopilot=False, **fields))
    for page in (
        ("resuming",) if fields.get("finished_trials") else ("consent", "instructions", "start")
    ):
        run.on(page, 0.1, "space")
    return run


@pytest.mark.parametrize(
    ("settings", "pressed", "answer"),
    [
        ("", "7", 7),
        ("points = 5", ["7", "0", "2"], 2),
        ("points = 5", Click(0.5, 0.56), 3),
        ("points = 10\nfirst = 0", "0", 0),
        ('points = 3\nkeys = ["f", "g", "h"]', ["3", "g"], 2),
        ("points = 101\nfirst = 0", ["return", "7", "9", "backspace", "2", "return"], 72),
        ("points = 10", ["1", "0", "return"], 10),
    ],
)
def test_a_scale_stores_the_answer_as_given(study, settings, pressed, answer):
    run = by_hand(study, f'{PICTURE}[[trial]]\nstep = "scale"\nname = "n"\ntext = "?"\n{settings}')
    trial = run.on("n", 1.5, pressed).on("debrief", 0.1, "space").run().trials.iloc[0]
    assert trial["n"] == answer
    assert trial["n_rt_s"] == pytest.approx(1.5, abs=0.02)


def test_a_choice_stores_its_label_and_time(study):
    choice = 'step = "choice"\nname = "eat"\nlabels = ["Yes", "No"]\nkeys = ["f", "j"]'
    run = by_hand(study, f"{PICTURE}[[trial]]\n{choice}").on("eat", 0.4, "j")
    trial = run.on("debrief", 0.1, "space").run().trials.iloc[0]
    assert (trial["eat"], trial["eat_rt_s"]) == ("No", pytest.approx(0.4, abs=0.02))


def test_a_questionnaire_reverses_and_sums_and_is_resumed_if_cut_short(study):
    (study.protocols / "my mood.csv").write_text(ITEMS)
    cut = by_hand(study, PICTURE + QUESTIONNAIRE).on("my mood, item 1", 1, ["1", "escape"]).run()
    assert cut.was_stopped and session_answers(cut.events) == {"my_mood_up": 1}
    past = {event["event"] for event in cut.events}
    run = by_hand(study, PICTURE + QUESTIONNAIRE, finished_trials={1}, past_events=past)
    run.on("my mood, item 1", 1, "4").on("my mood, item 2", 1, "1").on("debrief", 0.1, "space")
    assert session_answers([*cut.events, *run.run().events]) == {
        **{"my_mood_up": 4, "my_mood_down": 1, "my_mood_x": None},
        **{"my_mood_energy": 9, "my_mood_calm": None},
    }


@pytest.mark.parametrize("session", [1, 2])
def test_texts_name_numbers_and_keys_and_a_step_keeps_to_its_sessions(study, session):
    steps = '[[before]]\nstep = "rest"\nseconds = 90\n[[after]]\nstep = "text"\nsessions = "last"\n'
    text = 'text = "{picture_s} s, {rest_min} min, {keys.stop}, {session} of {sessions}"'
    script = own_briefing(study, "mine", HEAD + PICTURE + steps + text, session=session).script()
    assert "for 1.5 min" in script.announcement(script.opening[0])
    pages = [cue.step.display(cue).text for cue in script.closing]
    assert pages == ["2 s, 1.5 min, Esc, 2 of 2"][: session - 1]


SOUNDS = """
[[trial]]
step = "fixation"
seconds = 1
[[trial]]
step = "picture"
seconds = 2
sounds = [{ name = "click" }, { name = "probe", at_s = 1.234, code = 7 }]
"""


@pytest.mark.parametrize("has_speaker", [True, False])
def test_sounds_are_scheduled_ahead_with_their_events_and_codes(study, has_speaker):
    run = VirtualRun(own_briefing(study, "mine", HEAD + SOUNDS), load_s=0.03)
    run.speaker, trigger = NotedSpeaker(run) if has_speaker else None, Mock(problem=None)
    trial = run.run(None if has_speaker else trigger).trials.iloc[0]
    assert trial["onset_s"] - trial["fixation_s"] == pytest.approx(1, abs=0.009)
    assert trial["click_s"] == pytest.approx(trial["onset_s"], abs=0.009)
    assert trial["probe_s"] - trial["onset_s"] == pytest.approx(1.234)
    assert trial["code"] == run.briefing.record.plan.trials[0].code
    if has_speaker:
        assert run.speaker.starts_s == pytest.approx([trial["click_s"], trial["probe_s"]])
        assert min(np.subtract(run.speaker.starts_s, run.speaker.asked_s)) >= 0.1
    else:
        assert [call.args[0] for call in trigger.pulse.call_args_list] == [trial["code"], 255, 7]


@pytest.mark.parametrize("key", ["f8", "escape"])
def test_a_probe_that_was_still_to_come_never_sounds_after_a_skip_or_a_stop(study, key):
    run = VirtualRun(own_briefing(study, "mine", HEAD + SOUNDS)).on("picture", 0.5, key)
    run.speaker = NotedSpeaker(run)
    assert not run.run().times_s("probe")
    assert sorted(run.speaker.stops_s)[1] < run.speaker.starts_s[1]


def test_a_wired_back_sound_has_the_onset_of_its_recording():
    samples = np.random.default_rng(0).normal(1, 0.002, 10_000)
    samples[2043:2093] += np.resize([0.5, -0.5], 50)
    events = [{"event": "probe", "sound_file": "x", "time_s": time_s} for time_s in (2.0, 6.0)]
    assert time_sounds_by_recording(events, Signal(samples, 1000)) == 1
    assert [event["time_s"] for event in events] == [2.043, 6.0]
