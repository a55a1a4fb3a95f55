import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from labapp.errors import Cancelled, LabappError
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.run.preparation import RunRequest
from labapp.store.signal import Signal
from labapp.study.rig import load_rig
from labapp.study.setups import Setup
from labapp.workflows.acceptance import measure_delay, signal_checks, with_delays
from labapp.workflows.doctor import doctor
from labapp.workflows.run_session import prepare_run
from testbed.standins.mp150 import Mp150StandIn
from testbed.standins.presenter import child_of
from testbed.standins.trigger_cable import TriggerCable

FLASHES_S = 1 + np.arange(18) * 0.8137
CODES = [1, 2, 4, 8, 16, 32, 64, 128, 255] * 2
WIRED = [{"kind": "lsl", "stream": role, "role": role} for role in ("trigger", "photodiode", "ecg")]
BOTH = [{"input": 1, "role": "trigger"}, {"input": 2, "role": "photodiode"}]
ONE_SOURCE = Setup(sources=[{"kind": "lsl", "stream": "both", "channels": BOTH}])


@pytest.fixture
def unit(tmp_path):
    return Mp150StandIn(tmp_path / "unit")


def recording(**samples):
    names = ["test_start", *["flash"] * len(CODES), "test_end"]
    events = pd.DataFrame({"event": names, "time_s": [0, *FLASHES_S, 17], "code": [0, *CODES, 0]})
    signals = {role: Signal(values, 1000.0, "V") for role, values in samples.items()}
    return SimpleNamespace(events=events, signals=signals, record=SimpleNamespace(mains_hz=50))


def pulses(delays_s, heights, length=20):
    samples = np.zeros(17_000)
    for first, height in zip(np.ceil(1000 * (FLASHES_S + delays_s)), heights, strict=True):
        samples[int(first) : int(first) + length] = height
    return samples


def light(delays_s, height=1.0):
    noise = np.random.default_rng(0).normal(2, 0.02, 17_000)
    return noise + pulses(delays_s, [height] * len(CODES), length=300)


@pytest.mark.parametrize("height", [1, -1])
def test_the_photodiodes_delay_wins_whichever_way_it_is_wired(height):
    delay = measure_delay(recording(trigger=pulses(0.004, CODES), photodiode=light(0.023, height)))
    assert with_delays(ONE_SOURCE, delay.by_role).delay_s == pytest.approx(0.0235, abs=0.0005)
    assert [check.verdict for check in delay.checks] == ["ok"] * 3


@pytest.mark.parametrize(
    ("photodiode", "message"),
    [
        (light(0, height=0), "Only 0 of 18 flashes"),
        (light(np.linspace(0.01, 0.04, 18)), "not constant"),
    ],
)
def test_an_unreliable_delay_is_not_stored(photodiode, message):
    delay = measure_delay(recording(trigger=pulses(0.004, CODES), photodiode=photodiode))
    assert delay.by_role == {}
    assert message in delay.checks[-1].text


def test_a_delay_is_stored_only_for_the_source_that_showed_it():
    setup = with_delays(Setup(sources=WIRED, delay_s=0.5), {"trigger": 0.004, "photodiode": 0.06})
    assert [setup.delay_of(source) for source in setup.sources] == [0.004, 0.06, None]
    setup = with_delays(setup, {"photodiode": 0.07})
    assert [setup.delay_of(source) for source in setup.sources] == [0.004, 0.07, None]


def checked_recording(study, name, samples):
    path = study.root / "test.csv"
    pd.DataFrame({"time": np.arange(17_000) / 1000, name: samples}).to_csv(path, index=False)
    (check,) = doctor(study, recording=path).checks
    return check


def may_start_external(study):
    try:
        prepare_run(study, RunRequest("P01", "recall", "external"))
    except LabappError as error:
        assert "No test has shown" in str(error)
        return False
    return True


@pytest.mark.parametrize(
    ("name", "samples", "verdict", "text"),
    [
        ("Trigger", pulses(0, CODES), "ok", "all eight lines"),
        ("Trigger", pulses(0, [5] * 18), "warning", "not their codes"),
        ("Trigger", pulses(0, np.bitwise_and(CODES, ~16)), "failed", "has 1, 2, 4, 8, 32"),
        ("Trigger", np.zeros(17_000), "failed", "kind of trigger box"),
        ("ECG", light(0), "failed", "No channel"),
    ],
)
def test_a_real_external_session_waits_for_a_recording_of_the_codes(
    study, name, samples, verdict, text
):
    study.rig_file.write_text('[trigger]\nkind = "usb-ttl"\nport = "COM3"\n', encoding="utf-8")
    assert not may_start_external(study)
    check = checked_recording(study, name, samples)
    assert (check.verdict, text in check.text) == (verdict, True), check.text
    assert may_start_external(study) == (verdict != "failed")
    rewired = study.rig_file.read_text("utf-8").replace('"COM3"', '"COM1"')
    study.rig_file.write_text(rewired, encoding="utf-8")
    assert not may_start_external(study)


def test_a_photodiode_alone_is_proved_by_the_flashes(study):
    study.rig_file.write_text("[screen]\nphotodiode = true\n", encoding="utf-8")
    assert checked_recording(study, "Photodiode", light(0, height=0)).verdict == "failed"
    assert not may_start_external(study)
    assert checked_recording(study, "Photodiode", light(0.02)).verdict == "ok"
    assert may_start_external(study)


def test_a_dead_trigger_line_is_named():
    delay = measure_delay(recording(trigger=pulses(0.004, np.bitwise_and(CODES, ~16))))
    assert "16 came as nothing, 255 came as 239" in delay.checks[-1].text


@pytest.mark.parametrize(
    ("nominal_hz", "missing", "length", "verdict", "text"),
    [
        (1000, 0, 17_000, "ok", "1000 Hz measured, 1000 Hz nominal; no gaps in 17 s."),
        (2000, 0, 17_000, "failed", "1000 Hz measured, 2000 Hz nominal"),
        (1000, 300, 17_000, "failed", "gaps: 1, 0.30 s"),
        (1000, 0, 12_000, "failed", "gaps: 1, 5.00 s"),
    ],
)
def test_rate_gaps_and_range(nominal_hz, missing, length, verdict, text):
    samples = np.sin(np.arange(length) / 700)
    samples[5000 : 5000 + missing] = np.nan
    stream = StreamInfo("unit", nominal_hz, (ChannelInfo("CH1", "rsp", "V"),))
    flow, breathing = signal_checks(recording(rsp=samples), [stream])
    assert (flow.verdict, text in flow.text) == (verdict, True)
    assert (breathing.verdict, breathing.text) == ("ok", "-1 to 1 V.")


def test_any_number_of_other_channels_are_recorded_and_checked_by_label():
    others = [{"input": number, "role": "other"} for number in (6, 7)]
    assert Setup(sources=[{"kind": "mp150", "channels": others}]).roles == ["other"]
    stream = StreamInfo("unit", 1000, (ChannelInfo("CH6", "other"), ChannelInfo("CH7", "other")))
    checks = signal_checks(recording(CH6=light(0), CH7=light(0)), [stream])
    assert [(each.topic, each.verdict) for each in checks] == [
        *(("unit", "ok"), ("CH6", "ok"), ("CH7", "ok"))
    ]


def test_the_acceptance_test_measures_and_stores_a_planted_delay(study, cli, unit, own_screen):
    unit.state.light_input, unit.state.light_delay_s = 6, 0.1
    with closing(TriggerCable(unit.set_code, kind="usb-ttl")) as cable:
        rig_text = "# ours\n[screen]\nphotodiode = true\n" + cable.rig_text() + unit.rig_text()
        study.rig_file.write_text(rig_text, encoding="utf-8")
        report = cli("doctor", "--source", "mp150", "--seconds", 8).stdout
    assert "1000 Hz nominal; no gaps" in report
    assert "µS" in report
    assert own_screen is None or "{} × {}".format(*own_screen) in report
    delay_s = load_rig(study.rig_file).setups["bench"].delay_s
    # On a busy computer the delay is truly not constant, and must then be withheld.
    assert "not constant" in report if delay_s is None else 0.1 <= delay_s < 0.12
    assert study.rig_file.read_text(encoding="utf-8").startswith("# ours")
    assert study.participant_codes() == []


def test_no_screen_and_no_unit_are_each_explained(study, cli, unit, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    unit.state.unplugged = 1
    study.rig_file.write_text(unit.rig_text(), encoding="utf-8")
    report = cli("doctor", "--source", "mp150", fails=True).stdout
    assert "not found on the network" in report
    assert f"Put right: {'' if sys.platform == 'win32' else 'Screen, '}Source." in report


def test_a_mistake_in_the_rig_is_a_finding(study):
    study.rig_file.write_text("mains = 50", encoding="utf-8")
    (failure,) = doctor(study).failures
    assert (failure.topic, "did you mean mains_hz" in failure.text) == ("Rig", True)


def test_cancelling_frees_the_unit(study, unit, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    study.rig_file.write_text(unit.rig_text(), encoding="utf-8")

    def cancel_in_the_test(step, share_done):
        if step == "Recording the test" and share_done > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        doctor(study, "mp150", cancel_in_the_test)
    assert not unit.state.sampling
    assert child_of(psutil.Process(), "probe") is None
