"""The readers against bioread, pyxdf and what is known of the real files."""

import bioread
import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from labapp.errors import LabappError
from labapp.formats.read_recording import read_recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from testbed.inputs.foreign_files import AcqChannel, write_acq, write_xdf

SOUND_ACQ = (
    "bidsphysio_sample",
    "bioread_iso_8859_1",
    "bioread_physio-4.1.0-c",
    "bioread_physio-4.4.0-c",
    "bioread_physio-5.0.1",
    "bioread_r42_test",
    "bioread_small-unicode-4.4.0",
    "pspm_Acq_ECG_SCR_Marker",
    "pspm_impedance_acq",
)
XDF = ("minimal", "empty_streams", "clock_resets", "hrvmatlab_ecg_short", "hrvmatlab_ecg_long")
EXPORT = "a.acq\n2 msec/sample\n2 channels\nECG\nmV\nEDA\nmicrosiemens\nCH1,CH2,\n4,4,\n"
EXPORT += "0.5,3.25,\n-1.5,3.5,\n2,3.75,\n1e-05,4,\n"
TABLE = "time,ECG (mV),EDA [uS]\n0,0.5,3.25\n0.002,-1.5,3.5\n0.004,2,3.75\n0.006,1e-05,4\n"


def read_text(tmp_path, text, rate_hz=None, encoding="utf-8"):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    return read_recording(tmp_path / "a.txt", rate_hz)


def assert_is_the_small_recording(recording):
    ecg, eda = recording.channels
    assert (ecg.name, ecg.unit, ecg.rate_hz, eda.name) == ("ECG", "mV", 500, "EDA")
    assert ecg.samples.tolist() == [0.5, -1.5, 2, 1e-5]
    assert eda.samples.tolist() == [3.25, 3.5, 3.75, 4]
    assert not recording.warnings


@pytest.mark.parametrize("name", SOUND_ACQ)
def test_acq_equals_bioread(shared, name):
    path = shared / f"files/acq/{name}.acq"
    ours, theirs = read_recording(path), bioread.read_file(path)
    for channel, other in zip(ours.channels, theirs.channels, strict=True):
        assert (channel.name, channel.unit) == (other.name, other.units)
        assert channel.rate_hz == other.samples_per_second
        np.testing.assert_array_equal(channel.samples, other.data)
    assert [m.label for m in ours.markers] == [m.text for m in theirs.event_markers]
    times_s = [m.time_index for m in theirs.event_markers]
    assert [m.time_s for m in ours.markers] == pytest.approx(times_s)
    assert not ours.warnings


def test_the_garbage_end_of_an_old_file_is_missing_and_flagged(shared):
    old, new = (
        read_recording(shared / f"files/acq/bioread_physio-{v}.acq") for v in ("3.8.1", "5.0.1")
    )
    assert "last 0.2 s" in old.warnings[0]
    assert np.flatnonzero(np.isnan(old.channels[3].samples))[0] == 123392
    for channel, truth in zip(old.channels, new.channels, strict=True):
        kept = ~np.isnan(channel.samples)
        np.testing.assert_array_equal(channel.samples[kept], truth.samples[kept])


def test_markers_near_2_to_the_32_are_repaired_and_flagged(shared):
    odd, sound = (
        read_recording(shared / f"files/acq/bioread_physio-{v}.acq") for v in ("5.0.1-c", "5.0.1")
    )
    assert odd.markers == sound.markers
    assert "marker positions are corrupt" in odd.warnings[0]


@given(st.lists(st.sampled_from([1, 2, 4, 8]), min_size=1, max_size=5), st.integers(1, 9))
def test_any_mix_of_rates_is_unpacked(tmp_path, dividers, cycles):
    counts = [np.arange(8 * cycles // d, dtype="i2") + 100 * n for n, d in enumerate(dividers)]
    channels = [AcqChannel("x", "V", c, 1, d) for c, d in zip(counts, dividers, strict=True)]
    recording = read_recording(write_acq(tmp_path / "a.acq", channels))
    assert [each.raw.tolist() for each in recording.channels] == [c.tolist() for c in counts]


def test_a_cut_acq_keeps_its_start_and_says_how_much(shared, tmp_path):
    whole = shared / "files/acq/bioread_physio-5.0.1.acq"
    (tmp_path / "cut.acq").write_bytes(whole.read_bytes()[:700_001])
    cut = read_recording(tmp_path / "cut.acq")
    assert "31.2 s of 61.9 s survive" in cut.warnings[0]
    for part, full in zip(cut.channels, read_recording(whole).channels, strict=True):
        np.testing.assert_array_equal(part.samples, full.samples[: len(part.raw)])


@pytest.mark.parametrize("name", [*XDF, "hrvmatlab_ecg_truncated"])
def test_xdf_equals_pyxdf(shared, name):
    path = shared / f"files/xdf/{name}.xdf"
    ours = read_recording(path)
    for stream in pyxdf.load_xdf(path, dejitter_timestamps=False)[0]:
        title, values = stream["info"]["name"][0], stream["time_series"]
        if stream["info"]["channel_format"] == ["string"]:
            markers = [each for each in ours.markers if each.stream == title]
            assert sorted(m.label for m in markers) == sorted(row[0].strip() for row in values)
            times_s = [each.time_s + ours.clock_start_s for each in markers]
            assert times_s == pytest.approx(np.sort(stream["time_stamps"]), abs=0.002)
        else:
            samples = [each.samples for each in ours.channels if each.stream == title]
            np.testing.assert_array_equal(np.ravel(np.transpose(samples)), np.ravel(values))


def test_xdf_troubles_are_named(shared):
    def warnings(name):
        return " ".join(read_recording(shared / f"files/xdf/{name}.xdf").warnings)

    assert warnings("empty_streams").count("is empty") == 2
    assert "cut off" in warnings("hrvmatlab_ecg_truncated")
    assert "2 segments" in warnings("hrvmatlab_ecg_long")
    assert not warnings("hrvmatlab_ecg_short")


def test_a_clock_that_jumps_back_gives_two_stretches_with_their_markers(tmp_path):
    stamps_s = np.append(20_000 + np.arange(3000) / 100, 10_000 + np.arange(2000) / 100)
    signal = StreamInfo("amp", 100, (ChannelInfo("ECG"),)), np.arange(5000.0)[:, None], stamps_s
    recording = read_recording(
        write_xdf(tmp_path / "a.xdf", [signal], [(20_005, "a"), (10_007, "b")])
    )
    (ecg,) = recording.channels
    assert [round(each.rate_hz, 3) for each in ecg.stretches] == [100, 100]
    assert [m.time_s for m in recording.markers] == pytest.approx(
        ecg.times_s(np.array([500, 3700]))
    )
    assert "reset" in recording.warnings[0]


def test_the_real_text_export(shared):
    recording = read_recording(shared / "files/txt/countenance_femg_raw_exported_sample.txt")
    assert {(len(c.raw), c.rate_hz) for c in recording.channels} == {(13_150, 1000)}
    assert [c.number for c in recording.channels] == [1, 2, 3, *range(28, 36), *range(40, 44)]
    assert recording.channels[0].samples[0] == -0.00384521
    assert "2,054,992" in recording.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        EXPORT,
        EXPORT.replace(",", "\t").replace(".", ",").replace("\n", "\r\n"),
        EXPORT.replace("2 channels", "Recording on: 2020-01-01 10:00\n2 channels"),
        EXPORT.replace("4,4,\n0", "0"),
        EXPORT.split("CH1")[0] + "min\tCH1\tCH2\n\t4\t4\n0\t0.5\t3.25\n3e-5\t-1.5\t3.5\n"
        "7e-5\t2\t3.75\n1e-4\t1e-05\t4\n",
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        "My study, day 1\n\n" + TABLE.replace("\n", "\r") + ",,\r",
        "Time (ms)\tECG\tEDA\nms\tmV\tuS\n10\t0.5\t3.25\n12\t-1.5\t3.5\n14\t2\t3.75\n16\t1e-5\t4",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_in_every_form(tmp_path, text, encoding):
    assert_is_the_small_recording(read_text(tmp_path, text, encoding=encoding))


@pytest.mark.parametrize("packed", [False, True])
def test_the_mat_export(tmp_path, packed):
    content = {
        "labels": ["ECG  ", "EDA  "],
        "units": np.array(["mV", "µS"], object),
        "isi_units": "ms",
    }
    data = [[0.5, 3.25], [-1.5, 3.5], [2, 3.75], [1e-5, 4]]
    savemat(
        tmp_path / "a.mat",
        content | {"data": data, "isi": 2, "start_sample": 0, "x": {"y": 1}},
        do_compression=packed,
    )
    assert_is_the_small_recording(read_recording(tmp_path / "a.mat"))
    savemat(tmp_path / "a.mat", content | {"data": data})
    with pytest.raises(LabappError, match="not data and isi"):
        read_recording(tmp_path / "a.mat")


def small_mat(path):
    savemat(path, {"units": ["abcd"], "isi": 2, "isi_units": "ms", "data": np.ones((50, 1))})
    return path.read_bytes()


def test_a_mat_file_s_text_in_utf_16_as_matlab_writes_it(tmp_path):
    data = small_mat(tmp_path / "a.mat")
    data = data.replace(b"\x10\0\4\0abcd", b"\4\0\4\0" + "µS".encode("utf-16-le"))
    (tmp_path / "a.mat").write_bytes(data.replace(b"\1\0\0\0\4\0\0\0", b"\1\0\0\0\2\0\0\0", 1))
    assert read_recording(tmp_path / "a.mat").channels[0].unit == "µS"


@pytest.mark.parametrize("damage", ["cut", "a type that crashes SciPy"])
def test_a_damaged_mat_file_is_a_message(tmp_path, damage):
    data = small_mat(tmp_path / "a.mat")
    data = data[:-9] if damage == "cut" else data.replace(b"data\x09\0", b"data\0\0")
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(LabappError, match=r"a\.mat .* cut off or damaged"):
        read_recording(tmp_path / "a.mat")


def test_an_altered_compressed_acq_is_refused(shared, tmp_path):
    data = (shared / "files/acq/bioread_physio-4.4.0-c.acq").read_bytes()
    (tmp_path / "a.acq").write_bytes(data[:50_000] + bytes(8) + data[50_008:])
    with pytest.raises(LabappError, match="cut off or altered"):
        read_recording(tmp_path / "a.acq")


def test_a_slow_column_a_hole_and_a_column_of_markers(tmp_path):
    rows = [f"{n},{n if n % 4 == 0 else ''},{'go' if n in (8, 9) else ''}" for n in range(40)]
    recording = read_text(tmp_path, "\n".join(["ECG,RSP,event", *rows]), rate_hz=100)
    assert [(c.rate_hz, len(c.raw)) for c in recording.channels] == [(100, 40), (25, 10)]
    assert [(m.time_s, m.label) for m in recording.markers] == [(0.08, "go")]
    rows = [f"{n / 256:.3f},{n}" for n in range(2560) if not 1000 <= n < 1100]
    (ecg,) = read_text(tmp_path, "\n".join(["time,ECG", *rows])).channels
    assert ecg.times_s(np.array([999, 1000])) == pytest.approx([999 / 256, 1100 / 256], abs=0.001)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ECG,EDA\n1,2\n3,4\n", "--rate"),
        ("time,ECG\n0,1\n1,2\n2,3\n", "seconds or milliseconds"),
        ("time,ECG\n0,1\n0.002,2\n0.001,3\n", "data row 3"),
        (TABLE.replace("3.5", "x"), "'x' in data row 2"),
        (TABLE.replace(".", ","), "decimal commas"),
        (EXPORT.replace("2 channels", "3 channels"), "a label and a unit"),
        (EXPORT.replace("2 msec", "1e-9 msec"), "sampling rate"),
        ("Dear colleague,\nhere is the file.", "not a recording"),
    ],
)
def test_bad_text_names_its_cause(tmp_path, text, cause):
    with pytest.raises(LabappError, match=cause):
        read_text(tmp_path, text)
