import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from labapp.acquire.sources import mp150
from labapp.errors import LabappError
from labapp.formats.clock.fit import fit_stretches
from testbed.standins.mp150 import Mp150StandIn
from testbed.standins.reading import read_chunks, samples_of, source_from
from testbed.standins.wine import wine_setting
from testbed.waiting import wait_until


@pytest.fixture
def unit(tmp_path):
    return Mp150StandIn(tmp_path / "BIOPAC ünit")


@pytest.fixture
def source(unit):
    source = source_from(unit.rig_text(trigger_lines=True))
    yield source
    unit.state.wedged = 0
    source.close()


def opened_by_another_process(unit):
    script = f"from testbed.standins.reading import *; source_from({unit.rig_text()!r}).open()"
    command = [sys.executable, "-X", "utf8", "-c", script]
    done = subprocess.run(command, capture_output=True)
    return done.stderr.decode().splitlines()[-1]


def read_until_it_fails(source):
    while True:
        source.read()


def test_partial_frames_give_every_sample_in_stored_units(unit, source):
    (stream,) = source.open()
    samples = samples_of(read_chunks(source, 600))
    assert [(c.role, c.unit) for c in stream.channels] == [
        *(("ecg", "mV"), ("cor", "mV"), ("zyg", "mV")),
        *(("sc", "µS"), ("rsp", "V"), ("trigger", "code")),
    ]
    np.testing.assert_allclose(samples[:, :5], unit.expected(len(samples)), rtol=1e-12)


def test_channels_follow_their_inputs_and_not_their_order_in_the_rig(unit):
    channels = '[{ input = 5, role = "rsp" }, { input = 1, role = "ecg", gain = 2000 }]'
    source = source_from(f"{unit.rig_text().partition('channels =')[0]}channels = {channels}")
    (stream,) = source.open()
    samples = samples_of(read_chunks(source, 100))
    source.close()
    assert [channel.role for channel in stream.channels] == ["ecg", "rsp"]
    np.testing.assert_allclose(samples, unit.expected(len(samples))[:, [0, 4]])


@pytest.mark.parametrize("high_level", [5, 1])
def test_eight_digital_lines_become_one_code(unit, source, high_level):
    unit.state.high_level = high_level
    source.open()
    for step, code in enumerate([1, 128, 77, 255, 0], 1):
        unit.set_code(unit.time_s(unit.sample_numbers(1))[0] + 0.02 * step, code)
    codes = samples_of(read_chunks(source, 150))[:, 5]
    assert codes[np.flatnonzero(np.diff(codes)) + 1].tolist() == [1, 128, 77, 255, 0]


def test_arrivals_are_never_early_and_a_stall_is_no_gap(unit, source):
    source.open()
    chunks = read_chunks(source, 500)
    unit.state.stalled_until_s = time.perf_counter() + 0.4
    chunks += read_chunks(source, 2000)
    last = np.cumsum([len(chunk.samples) for chunk in chunks]) - 1
    arrivals_s = np.array([chunk.stamps_s for chunk in chunks])
    late_s = arrivals_s - unit.time_s(unit.sample_numbers(last[-1] + 1))[last]
    assert late_s.min() >= 0
    assert late_s.max() > 0.3
    assert len(fit_stretches(last, arrivals_s, last[-1] + 1, 1000)) == 1


@pytest.mark.parametrize(("model", "type_and_cable"), [("MP160", (103, 11)), ("MP36", (102, 10))])
def test_other_units_by_a_setting(unit, model, type_and_cable):
    unit.state.unit_type, unit.state.cable = type_and_cable
    head = unit.rig_text().partition("channels =")[0]
    source = source_from(f'{head}model = "{model}"\nchannels = [{{ input = 2, role = "rsp" }}]')
    assert source.open()[0].name == model
    assert read_chunks(source, 1)
    source.close()


def test_an_mp36_needs_no_gain_and_claims_no_unit(unit):
    unit.state.unit_type, unit.state.cable = 102, 10
    head = unit.rig_text().partition("channels =")[0]
    source = source_from(f'{head}model = "MP36"\nchannels = [{{ input = 1, role = "ecg" }}]')
    assert source.open()[0].channels[0].unit == "a.u."
    source.close()
    with pytest.raises(ValueError, match="no gain switch"):
        source_from(f'{head}model = "MP36"\nchannels = [{{ input = 1, role = "ecg", gain = 1e3 }}]')


def test_every_return_code_becomes_its_own_sentence(unit, source):
    messages = set()
    for code in range(2, 21):
        unit.state.connect_error = code
        with pytest.raises(LabappError, match=r"^MP150: [A-Z].+\. .+\.$") as raised:
            source.open()
        assert not re.search("MP[A-Z]", str(raised.value))
        messages.add(str(raised.value))
    assert len(messages) == 19


def test_an_overrun_is_named_and_the_next_stream_starts_on_a_whole_frame(unit, source):
    streams = source.open()
    for _ in range(5):
        read_chunks(source, 60)
        unit.state.daemon_error = 14
        with pytest.raises(LabappError, match="Samples were lost"):
            read_until_it_fails(source)
        source.close()
        assert source.open() == streams
        samples = samples_of(read_chunks(source, 30))
        np.testing.assert_allclose(samples[:, :5], unit.expected(len(samples)))


def test_closing_ends_a_blocked_read(unit, source):
    source.open()
    unit.state.unplugged = 1
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_until_it_fails, source)
        wait_until(source._reading.locked)
        source.close()
        assert isinstance(reading.exception(timeout=30), LabappError)
    with pytest.raises(LabappError, match="not found on the network"):
        source.open()
    unit.state.unplugged = 0
    source.open()
    assert read_chunks(source, 10)


def test_a_read_that_never_returns_neither_hangs_nor_shares_a_new_stream(unit, source, monkeypatch):
    monkeypatch.setattr(mp150, "PATIENCE_S", 0.3)
    source.open()
    unit.state.wedged = 1
    with ThreadPoolExecutor() as pool:
        pool.submit(read_until_it_fails, source)
        wait_until(source._reading.locked)
        try:
            source.close()
            with pytest.raises(LabappError, match="stopped answering"):
                source.open()
        finally:
            unit.state.wedged = 0


def test_a_second_process_is_told_to_close_the_first(unit, source):
    source.open()
    assert "Close AcqKnowledge and any other run" in opened_by_another_process(unit)


def test_a_missing_library_says_which_file_to_name(unit):
    unit.library.unlink()
    with pytest.raises(LabappError, match=r"full path of the 64-bit mpdev\.dll"):
        source_from(unit.rig_text()).open()


@pytest.mark.skipif(sys.platform != "win32", reason="tests how Windows loads a DLL")
def test_each_reason_why_the_dll_does_not_load_has_its_own_advice(unit):
    if "WINEPREFIX" in os.environ:
        with wine_setting("HKCU/Software/Wine/DllOverrides", "msvcr100", ""):  # none is found
            assert "Visual C++ 2010" in opened_by_another_process(unit)
    unit.library.with_name("xerces-c_3_1.dll").unlink()
    assert "xerces-c_3_1.dll in the same folder" in opened_by_another_process(unit)
    for_x64, for_x86 = b"PE\0\0\x64\x86", b"PE\0\0\x4c\x01"
    unit.library.write_bytes(unit.library.read_bytes().replace(for_x64, for_x86, 1))
    assert "is not a 64-bit library" in opened_by_another_process(unit)
