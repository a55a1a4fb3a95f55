from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from labapp.errors import LabappError
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.recording import RecordedChannel, Recording


def recording(*described):
    channels = (RecordedChannel(name, unit, 100, np.array([50.0, 212])) for name, unit in described)
    return Recording(Path("a.acq"), "Table", tuple(channels))


@pytest.mark.parametrize(
    ("label", "role"),
    [
        ("EKG - ERS100C", "ecg"),
        ("ECG100C", "ecg"),
        ("Corr - ECG100C", "cor"),
        ("EMG_zyg", "zyg"),
        ("SkinConductance", "sc"),
        ("SKT100C", "temperature"),
        ("Photoplethysmogram", "pulse"),
        ("Photosensor", "photodiode"),
        ("Fp1", "eeg"),
        ("ECG rate", None),
        ("Response", None),
        ("Correct", None),
        ("EMG - EMG100C", None),
    ],
)
def test_labels(label, role):
    assert guess_role(recording((label, "")).channels[0]) == role


def test_two_candidates_need_a_choice():
    two = recording(("ECG", "mV"), ("ECG", "V"), ("ECG filtered", "mV"))
    with pytest.raises(LabappError, match=r'#1 \(ECG\), #2 \(ECG\)\. .*--channel "ecg=#1"'):
        match_channels(two)
    assert match_channels(two, {"ecg": "#2"}).by_role["ecg"][0].samples[0] == 50_000
    assert not match_channels(two, {"ecg": "none"}).by_role
    with pytest.raises(LabappError, match="no channel 'heart'"):
        match_channels(two, {"ecg": "heart"})


@pytest.mark.parametrize(
    ("role", "written", "stated", "unit", "values"),
    [
        ("ecg", "microvolts", None, "mV", [0.05, 0.212]),
        ("sc", "μsiemens", None, "µS", [50, 212]),
        ("sc", "micromho", None, "µS", [50, 212]),
        ("sc", "kOhm", None, "µS", [20, 1000 / 212]),
        ("sc", "Volts", None, "a.u.", [50, 212]),
        ("sc", "Volts", "5 uS", "µS", [250, 1060]),
        ("ecg", "", None, "a.u.", [50, 212]),
        ("ecg", "", "V", "mV", [50_000, 212_000]),
        ("temperature", "deg F", None, "°C", [10, 100]),
        ("rsp", "Volts", None, "Volts", [50, 212]),
    ],
)
def test_units_are_converted_and_never_assumed(role, written, stated, unit, values):
    matched = match_channels(recording((role, written)), units={role: stated} if stated else {})
    (channel,) = matched.by_role[role]
    assert (channel.unit, channel.samples) == (unit, pytest.approx(values))
    assert any("arbitrary units" in each for each in matched.warnings) == (unit == "a.u.")


def test_a_stated_unit_that_does_not_fit_is_refused():
    with pytest.raises(LabappError, match="cannot be converted to µS"):
        match_channels(recording(("EDA", "")), units={"sc": "mV"})


def test_an_emg_envelope_needs_no_warning_but_a_filtered_signal_does():
    matched = match_channels(recording(("cor_env", "mV"), ("ECG filtered", "mV")))
    assert [warning.split(" is used")[0] for warning in matched.warnings] == ['"ECG filtered"']


def test_a_raw_emg_wins_over_its_envelope_only_if_it_holds_the_whole_band():
    slow = recording(("zyg_raw", "mV"), ("zyg_env", "mV"))
    with pytest.raises(LabappError, match=r'part of the EMG band.*"zyg=zyg_env"'):
        match_channels(slow)
    fast = replace(slow, channels=tuple(replace(c, rate_hz=1000) for c in slow.channels))
    assert match_channels(fast).by_role["zyg"][0].name == "zyg_raw"
