import json
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from labapp.acquire.lsl_publish import LslPublisher
from labapp.acquire.source import Chunk
from labapp.acquire.sources import lsl_streams
from labapp.errors import LabappError
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.link.lsl_config import LabSettings, lab_settings, load_lsl
from testbed.standins.lsl_device import LslDevice
from testbed.standins.reading import read_chunks, samples_of, source_from

MIXED = (("Pulse", "", ""), ("EKG", "ECG", "microvolts"), ("GSR", "GSR", "uS"))


@pytest.fixture
def device():
    devices = []
    yield lambda *args, **kwargs: devices.append(LslDevice(*args, **kwargs)) or devices[-1]
    for each in devices:
        each.close()


def test_channels_by_label_and_position_arrive_in_stored_units(device):
    channels = 'channels = [{ input = "ekg", role = "ecg" }, { input = 3, role = "sc" }]'
    source = source_from(device(MIXED).rig_text(channels=channels))
    (stream,) = source.open()
    chunks = read_chunks(source, 200)
    samples = samples_of(chunks)
    assert [(c.label, c.role, c.unit) for c in stream.channels] == [
        *(("Pulse", "", ""), ("EKG", "ecg", "mV"), ("GSR", "sc", "µS"))
    ]
    ramp = samples[0, 0] + np.arange(len(samples))
    np.testing.assert_allclose(samples, np.column_stack([ramp, (ramp + 1) / 1000, ramp + 2]))


def test_a_stream_here_opens_no_port_and_one_from_a_named_host_has_its_clock_measured(device):
    def open_ports():
        return {each.laddr for each in psutil.Process().net_connections() if not each.raddr}

    rig_text = device().rig_text()
    before, source = open_ports(), source_from(rig_text)
    source.open()
    assert read_chunks(source, 100)[0].clock_offset_s == 0
    assert open_ports() <= before
    source = source_from(rig_text + 'hosts = ["127.0.0.1"]')
    source.open()
    assert abs(read_chunks(source, 1)[0].clock_offset_s) < 0.01
    assert open_ports() - before


def test_64_channels_of_eeg_at_1024_hz_outlast_a_frozen_reader(device):
    channels = [*((f"E{n}", "EEG", "microvolts") for n in range(64)), ("Trig", "TRG", "")]
    amplifier = device(channels, rate_hz=1024)
    source = source_from(amplifier.rig_text(channels='role = "eeg"'))
    (stream,) = source.open()
    time.sleep(1.5)  # more than one read can hold
    samples = samples_of(read_chunks(source, 2000))
    assert [(c.role, c.unit) for c in stream.channels] == [("eeg", "µV")] * 64 + [("", "")]
    np.testing.assert_array_equal(
        samples, amplifier.values(samples[0, 0] + np.arange(len(samples)))
    )


# Guards against https://github.com/psychopy/psychopy/issues/7762
def test_two_streams_of_one_name_are_a_question(device):
    first = device(source_id="left")
    device(MIXED, name=first.name, source_id="right")
    with pytest.raises(LabappError, match=r'"left".*"right".*Which one'):
        source_from(first.rig_text()).open()
    assert len(source_from(first.rig_text() + 'source_id = "left"').open()[0].channels) == 1


# Guards against https://github.com/psychopy/psychopy/issues/7762
def test_no_stream_lists_those_found_and_points_to_the_firewall(device, monkeypatch):
    monkeypatch.setattr(lsl_streams, "SEARCH_S", 1.5)
    other = device()
    with pytest.raises(LabappError, match=f"Found: .*{other.name}.*SessionID.*firewall"):
        source_from(other.rig_text().replace(other.name, "it's absent")).open()


def test_a_labs_own_session_id_and_ports_are_used(tmp_path):
    settings = tmp_path / "lsl_api.cfg"
    ours = "[ports]\nBasePort = 17572\nIPv6 = disable\n[lab]\nSessionID = room 4\n"
    ours += "KnownPeers = {127.0.0.1}\n[multicast]\nListenAddress = 127.0.0.1\nResolveScope = "
    settings.write_text(f"{ours}machine\n", encoding="utf-8")
    send = "import pylsl; o = pylsl.StreamOutlet(pylsl.StreamInfo('cap', nominal_srate=0)); input()"
    rig_text = '[[setups.a.sources]]\nkind = "lsl"\nstream = "cap"'
    find = (
        f"from testbed.standins.reading import *; print(source_from({rig_text!r}).open()[0].name)"
    )
    environment = os.environ | {"LSLAPICFG": str(settings)}
    with subprocess.Popen([sys.executable, "-c", send], stdin=subprocess.PIPE, env=environment):
        found = subprocess.run([sys.executable, "-c", find], capture_output=True, env=environment)
    assert found.stdout.strip() == b"cap", found.stderr


def test_only_what_finds_streams_is_taken_from_a_labs_file(tmp_path, monkeypatch):
    settings = tmp_path / "lsl_api.cfg"
    monkeypatch.setenv("LSLAPICFG", str(settings))
    text = "; ours\r\n[multicast]\r\nResolveScope=global\r\n[lab]\r\n  KnownPeers = {a, b}\r\n"
    settings.write_text(f"{text}  SessionID=50%", encoding="utf-8-sig")
    assert lab_settings() == LabSettings(settings, "50%", ("a", "b"))
    for mistake in ("[ports]\nBasePort = many", "[ports]\nPortRange = -1", "SessionID = x"):
        settings.write_text(mistake, encoding="utf-8")
        with pytest.raises(LabappError, match=r"Correct LSL's settings in .*lsl_api\.cfg"):
            lab_settings()


def test_a_declared_lag_that_cannot_be_right_is_refused(device):
    with pytest.raises(LabappError, match="declares a lag of 40 seconds"):
        source_from(device(declared_lag="40").rig_text()).open()


def test_stamps_in_unix_time_are_refused_with_their_offset(device):
    with pytest.raises(LabappError, match=r"are \+1,700,000,000 s away"):
        source_from(device(clock_shift_s=1_700_000_000.4).rig_text()).open()


# Guards against https://github.com/sccn/xdf/issues/53
def test_a_clock_that_jumps_in_mid_stream_loses_no_sample_and_no_time(device):
    amplifier = device()
    source = source_from(amplifier.rig_text())
    source.open()
    chunks = read_chunks(source, 100)
    amplifier.clock_shift_s = -10_000
    chunks += read_chunks(source, 1500)
    assert np.all(np.diff(samples_of(chunks)[:, 0]) == 1)
    assert sum(chunk.after_gap for chunk in chunks) == 1
    assert min(chunk.stamps_s.min() for chunk in chunks) > amplifier.started_s - 1


def test_a_dead_stream_is_an_error_and_its_successor_is_found(device):
    first = device(source_id="same")
    source = source_from(first.rig_text())
    streams = source.open()
    first.close()
    with pytest.raises(LabappError, match="has gone"):
        read_chunks(source, 10**9)
    source.close()
    device(name=first.name, source_id="same", clock_shift_s=-10_000)
    assert source.open() == streams
    assert read_chunks(source, 10)[-1].stamps_s[-1] > first.started_s


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ('channels = [{ input = "EMG", role = "cor" }]', "no channels 'EMG'.*Pulse, EKG, GSR"),
        ('channels = [{ input = 1, role = "cor" }]', "no stated unit"),
        ('role = "rsp"', "3 channels .* could be Breathing"),
    ],
)
def test_nothing_about_a_channel_is_guessed(device, channels, message):
    with pytest.raises(LabappError, match=message):
        source_from(device(MIXED).rig_text(channels=channels)).open()


def test_published_signals_and_the_first_marker_come_back_unchanged():
    lsl, name = load_lsl(), os.urandom(4).hex()
    publisher = LslPublisher()
    stream = StreamInfo(name, 100, (ChannelInfo("CH1", "ecg", "mV"),))
    publisher.push_chunk(stream, Chunk(0, np.zeros((1, 1)), 9.0))  # before anyone listens
    found = lsl.resolve_byprop("name", f"labapp {name}", timeout=30)[0]
    signal = lsl.StreamInlet(found)
    signal.open_stream(30)
    our_markers = publisher._events.get_info().uid()  # Another test may be publishing too.
    events = lsl.StreamInlet(lsl.resolve_byprop("uid", our_markers, timeout=30)[0])
    events.open_stream(30)
    publisher.push_event(7.25, {"event": "onset", "trial": 1})
    publisher.push_chunk(stream, Chunk(0, np.array([[1.0], [2.0]]), 10.0))
    publisher.push_chunk(stream, Chunk(0, np.array([[3.0]]), np.array([4.01]), clock_offset_s=6.0))
    samples, stamps_s = signal.pull_chunk(30, 3)
    (text,), time_s = events.pull_sample(30)
    assert (samples, stamps_s) == ([[1], [2], [3]], pytest.approx([9.99, 10, 10.01]))
    assert (json.loads(text), time_s) == ({"event": "onset", "trial": 1}, 7.25)
    assert events.info(30).nominal_srate() == 0


def test_a_marker_stream_is_recorded_from_its_first_marker():
    lsl, name = load_lsl(), os.urandom(4).hex()
    outlet = lsl.StreamOutlet(lsl.StreamInfo(name, "Markers", 1, 0, "string", name))
    source = source_from(f'[[setups.a.sources]]\nkind = "lsl"\nstream = "{name}"')
    assert source.open()[0].channel_format == "string"
    outlet.push_sample(["größer"])
    assert samples_of(read_chunks(source, 1)).tolist() == [["größer"]]
