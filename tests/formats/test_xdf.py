import errno
from unittest.mock import patch

import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st

from labapp.formats.read_recording import read_recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.formats.xdf import xdf_writer as writing
from labapp.formats.xdf.xdf_reader import read_xdf
from labapp.formats.xdf.xdf_writer import XdfWriter

CHANNELS = (ChannelInfo("Skin <1> & µ", "sc", "µS"), ChannelInfo("Line", "trigger"))
SIGNAL = StreamInfo("amp", 100, CHANNELS)
MARKERS = StreamInfo("marks", 0, (ChannelInfo("text"),), "string", "Markers")


def ramp(count):
    # The last value of a row is often zero, as a trigger line is, and so looks like padding.
    return np.column_stack([np.arange(1, count + 1) * 1.1, np.arange(count) % 7 == 0])


def write(path, chunk_sizes, each_stamped=False):
    """Returns the file's size and sample count after each flush."""
    writer = XdfWriter(path)
    signal, markers = writer.add_stream(SIGNAL), writer.add_stream(MARKERS)
    samples, done, flushed = ramp(sum(chunk_sizes)), 0, []
    for size in chunk_sizes:
        stamps = 50 + np.arange(done, done + size) / 100
        writer.write_marker(markers, stamps[0], f"märk {done}")
        writer.write_samples(
            signal, samples[done : done + size], stamps if each_stamped else stamps[-1]
        )
        done += size
        writer.flush()
        flushed.append((path.stat().st_size, done))
    writer.close()
    return flushed


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.booleans())
def test_we_and_pyxdf_read_what_was_written(tmp_path_factory, chunk_sizes, each_stamped):
    path = tmp_path_factory.mktemp("xdf") / "a.xdf"
    write(path, chunk_sizes, each_stamped)
    expected = ramp(sum(chunk_sizes))

    ours = read_xdf(path)
    assert (ours.lost_bytes, ours.has_footers) == (0, True)
    assert ours.streams[0].info == SIGNAL
    np.testing.assert_array_equal(ours.streams[0].samples.T, expected)
    np.testing.assert_allclose(ours.streams[0].stamps_s, 50 + ours.streams[0].stamp_indices / 100)

    theirs = {s["info"]["name"][0]: s for s in pyxdf.load_xdf(path, dejitter_timestamps=False)[0]}
    np.testing.assert_array_equal(theirs["amp"]["time_series"], expected)
    np.testing.assert_allclose(theirs["amp"]["time_stamps"], 50 + np.arange(len(expected)) / 100)
    assert [row[0] for row in theirs["marks"]["time_series"]] == list(ours.streams[1].samples[0])


# Guards against https://github.com/labstreaminglayer/App-LabRecorder/issues/107
# Guards against https://github.com/xdf-modules/pyxdf/issues/83
@pytest.mark.parametrize("padding", [0, 4096])
def test_a_file_cut_at_any_byte_gives_its_whole_chunks_and_no_wrong_sample(tmp_path, padding):
    flushed = write(tmp_path / "whole.xdf", [3, 5, 1, 4])
    data, expected = (tmp_path / "whole.xdf").read_bytes(), ramp(13)
    for size in range(len(data) + 1):
        (tmp_path / "cut.xdf").write_bytes(data[:size] + bytes(padding))
        streams = read_xdf(tmp_path / "cut.xdf").streams
        samples = streams[0].samples.T if streams else expected[:0]
        np.testing.assert_array_equal(samples, expected[: len(samples)])
        assert len(samples) >= max([count for end, count in flushed if end <= size], default=0)


def test_damage_in_the_middle_costs_only_that_chunk(tmp_path):
    flushed = write(tmp_path / "a.xdf", [3, 5, 4])
    data = bytearray((tmp_path / "a.xdf").read_bytes())
    data[flushed[0][0]] = 77
    (tmp_path / "a.xdf").write_bytes(data)
    read = read_xdf(tmp_path / "a.xdf")
    np.testing.assert_array_equal(read.streams[0].samples.T, np.delete(ramp(12), range(3, 8), 0))
    assert read.lost_bytes == flushed[1][0] - flushed[0][0]


def test_an_existing_file_is_never_opened_for_writing(tmp_path):
    write(tmp_path / "a.xdf", [3])
    with pytest.raises(FileExistsError):
        XdfWriter(tmp_path / "a.xdf")


def test_a_disk_that_fills_in_mid_chunk_loses_nothing(tmp_path):
    writer = XdfWriter(tmp_path / "a.xdf")
    file = writer._file

    class SmallDisk:
        room, fileno = 700, file.fileno

        def write(self, data):
            if not self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = file.write(data[: self.room])
            self.room -= written
            return written

    writer._file = SmallDisk()
    stream = writer.add_stream(SIGNAL)
    for start in (0, 100):
        writer.write_samples(stream, ramp(200)[start : start + 100], start / 100)
        with pytest.raises(OSError, match="No space"):
            writer.flush()
    writer._file = file
    writer.close()
    np.testing.assert_array_equal(read_xdf(tmp_path / "a.xdf").streams[0].samples.T, ramp(200))


@pytest.mark.parametrize("name", ["minimal", "clock_resets", "empty_streams", "hrvmatlab_ecg_long"])
def test_real_files_give_pyxdfs_samples_and_times(shared, name):
    path = shared / "files" / "xdf" / f"{name}.xdf"
    theirs = sorted(
        pyxdf.load_xdf(path, dejitter_timestamps=False)[0], key=lambda s: s["info"]["stream_id"]
    )
    for ours, peer in zip(read_xdf(path).streams, theirs, strict=True):
        assert ours.samples.shape[1] == len(peer["time_stamps"])
        if ours.samples.size:
            np.testing.assert_array_equal(ours.samples.T, peer["time_series"])
            np.testing.assert_allclose(
                ours.stamps_s, peer["time_stamps"][ours.stamp_indices], rtol=0, atol=0.002
            )


@given(st.integers(0, 40), st.integers(0, 40), st.booleans())
def test_any_part_of_a_stream_can_be_read_alone(tmp_path_factory, first, count, each_stamped):
    path = tmp_path_factory.mktemp("xdf") / "a.xdf"
    write(path, [7, 1, 30, 2, 40], each_stamped)
    with patch("labapp.formats.xdf.samples._BATCH_BYTES", 100):
        stream = read_xdf(path).streams[0]
    part = np.full((2, count), np.nan)
    for at, block in stream.blocks(first, count):
        part[:, at : at + block.shape[1]] = block
    np.testing.assert_array_equal(part.T, ramp(80)[first : first + count])


@pytest.mark.parametrize(
    ("name", "lag", "marker_s", "said"),
    [
        ("amp", "0.05", 0.05, "taken off"),
        ("marks", "0.2", -0.2, "taken off"),
        ("amp", "40", 0, "cannot be right"),
    ],
)
def test_an_import_takes_a_declared_lag_off(tmp_path, name, lag, marker_s, said):
    def header(info, plain=writing._header_xml):
        declared = f"<synchronization><offset_mean>{lag}</offset_mean></synchronization>"
        return plain(info).replace(b"<desc>", f"<desc>{declared * (info.name == name)}".encode())

    with patch.object(writing, "_header_xml", header):
        write(tmp_path / "a.xdf", [300], each_stamped=True)
    recording = read_recording(tmp_path / "a.xdf")
    assert recording.markers[0].time_s == pytest.approx(marker_s, abs=1e-6)
    assert said in recording.warnings[0]
