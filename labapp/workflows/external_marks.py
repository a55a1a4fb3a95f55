"""Checking that labapp's marks reach another program, from its recording of the doctor's test."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from labapp.controls import in_the_rig
from labapp.exchange.pulses import code_channel, light_pulses, trigger_pulses
from labapp.formats.channel_roles import match_channels
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import RecordedChannel
from labapp.present.probe import DARK_S, LIT_S, TEST_CODES
from labapp.roles import ROLES
from labapp.run.computer_checks import Check
from labapp.study.folder import Study
from labapp.study.rig import load_rig, save_rig

_TOPIC = "Test recording"
_SLACK_S = 0.06  # for frames, and for a slow sensor
_AGAIN = "Start the recording before the test, and let the test run for at least 10 seconds."


def check_test_recording(study: Study, path: Path, channels: Mapping[str, str]) -> Check:
    """Look for the test's marks in a file, read as an import would. A pass is noted in the rig."""
    rig = load_rig(study.rig_file)
    role = "trigger" if rig.trigger else "photodiode"
    others = dict.fromkeys(set(ROLES) - {role}, "none")
    marked = match_channels(read_recording(path), others | dict(channels)).by_role.get(role)
    if not marked:
        advice = "the kind of trigger box and its port" if rig.trigger else "the corner patch"
        text = (
            f"No channel of {path.name} shows a {role}. Have the other program record it, and "
            f"check {advice} {in_the_rig()}. If it is there,"
        )
        as_typed = f"{text} name it with --channel {role}=NAME."
        return Check(_TOPIC, "failed", as_typed, f"{text} label it “{role}” in that program.")
    check = _judge_codes(marked) if rig.trigger else _judge_flashes(marked[0])
    if check.verdict != "failed":
        save_rig(study.rig_file, rig.model_copy(update={"external_tested_with": rig.marking}))
    return check


def _judge_codes(lines: Sequence[RecordedChannel]) -> Check:
    pulses = trigger_pulses(code_channel(lines))
    count, codes = len(TEST_CODES), pulses.codes
    rounds = sliding_window_view(codes, count) if len(codes) >= count else np.empty((0, count))
    if (rounds == TEST_CODES).all(axis=1).any():
        return Check(_TOPIC, "ok", "The codes came as they were sent, on all eight lines.")
    if len(set(codes.tolist())) == 1 and _has_the_tests_rhythm(pulses.times_s):
        text = "The pulses came, but not their codes, so sessions are lined up by time alone."
        return Check(_TOPIC, "warning", text)
    sent, came = (", ".join(map(str, series[: 2 * count])) for series in (TEST_CODES, codes))
    text = f"The codes {sent} were sent, but the recording has {came or 'none'}."
    advice = f"Check the cable, and the kind of trigger box and its port {in_the_rig()}."
    return Check(_TOPIC, "failed", f"{text} {advice} {_AGAIN}")


def _judge_flashes(photodiode: RecordedChannel) -> Check:
    pulses = light_pulses(photodiode)
    if _has_the_tests_rhythm(pulses.times_s[np.abs(pulses.durations_s - LIT_S) < _SLACK_S]):
        return Check(_TOPIC, "ok", "The photodiode shows the test's flashes.")
    text = "The photodiode does not show the test's flashes. Put it on the bottom right corner."
    return Check(_TOPIC, "failed", f"{text} {_AGAIN}")


def _has_the_tests_rhythm(times_s: np.ndarray) -> bool:
    """Whether `times_s` holds a full round of marks, spaced as the test sends them."""
    dark_s, count = np.diff(times_s) - LIT_S, len(TEST_CODES) - 1
    fits = (dark_s > DARK_S[0] - _SLACK_S) & (dark_s < DARK_S[1] + _SLACK_S)
    return len(fits) >= count and bool(sliding_window_view(fits, count).all(axis=1).any())
