from types import SimpleNamespace

import pytest

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.run.signal_check import SignalCheck
from labapp.workflows.guided_steps import Finding
from labapp.workflows.run_steps import combined_check

CHANNELS = (
    ChannelInfo("EMG", "cor"),
    ChannelInfo("Grip", "other"),
    ChannelInfo("Shock", "other"),
    ChannelInfo("Unused"),
)


def waiting_run(rehearsal):
    return SimpleNamespace(
        briefing=SimpleNamespace(record=SimpleNamespace(rehearsal=rehearsal)),
        status=SimpleNamespace(streams=[StreamInfo("amplifier", 1000, CHANNELS)]),
        signals=SimpleNamespace(roles=["cor", "Grip", "Shock"]),
    )


def test_a_real_session_fails_the_checks_that_were_not_done_under_each_signals_name():
    assert combined_check(waiting_run(rehearsal=False), None, []).failures == [
        "Corrugator EMG: The signals have not been judged yet.",
        "Corrugator EMG: The guided check was not done.",
        "Grip: The signals have not been judged yet.",
        "Shock: The signals have not been judged yet.",
    ]


def test_a_rehearsal_may_leave_the_checks_out():
    check = combined_check(waiting_run(rehearsal=True), None, [])
    assert check.problems == {"cor": (), "Grip": (), "Shock": ()}


@pytest.mark.parametrize("rehearsal", [True, False])
def test_a_failed_guided_check_adds_to_the_live_verdict(rehearsal):
    live, guided = SignalCheck({"cor": ("Noisy.",)}), [Finding("cor", False, "Swapped.")]
    check = combined_check(waiting_run(rehearsal), live, guided)
    assert check.problems == {"cor": ("Noisy.", "Swapped.")}
