"""Text between any header and footer, and the standard formats."""

import gzip
import json

import edfio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from labapp.errors import LabappError
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.read_recording import read_recording

SKIN = np.round(5 + np.sin(np.arange(64)) / 3, 4)
HEART = np.round(np.cos(np.arange(64)), 4)
ONE = "".join(f"{skin}\n" for skin in SKIN)
TWO = "".join(f"{heart}\t{skin}\n" for heart, skin in zip(HEART, SKIN, strict=True))
TIMED = "".join(f"{(n + 1) / 32}\t{row}\n" for n, row in enumerate(TWO.splitlines()))
LAYOUTS = {
    "captions": f"Interval=\t0.03 s\nChannelTitle=\tECG\tGSR\nRange=\t2 mV\t40 uS\n{TIMED}",
    "remarks": "Name:\tECG\tGSR\n" + TIMED.replace("\n", "\t#* cough\n", 1),
    "rates under the names": f"Client: 7\n\nTime\tECG\tGSR\n \t2048\t256\n{TIMED}",
    "rates without times": f"ECG\tGSR\n2048\t256\n{TWO}",
    "rates above the names": f"Length:\t2\ts\n32 SPS\t\nGSR\tEvents\t\n\n{ONE}\n<end of data>\n",
    "four rows of header": f'"sep=\t"\nA1\tA1\nECG\tGSR\nCAL\tCAL\nmV\tuS\n{TWO}',
    "JSON": '# {"column": ["I1", "A1"], "label": ["A1"], "sensor": ["EDA"]}\n# End\n' + TWO,
    "start and rate": f"1700000000.0\n32.0\n{ONE}",
    "date and rate": f"Started 2024-03-01\nEDA\n32\n{ONE}",
    "a label in each row": "who\tGSR\n" + "".join(f"P01\t{skin}\n" for skin in SKIN),
    "markers in front": "mark\tGSR\ngo" + "".join(f"\t{skin}\n" for skin in SKIN),
    "spaces": "#ECG GSR\n" + TWO.replace("\t", "   "),
    "a section line": f"[Names]\nECG\tGSR\n[Data]\n{TWO}Mean:\t0.01\nSamples:\t64\n",
}


def read(tmp_path, text, rate_hz=32, name="EDA.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_recording(tmp_path / name, rate_hz)


def skin_of(recording):
    (skin,) = (each for each in recording.channels if guess_role(each) == "sc")
    return skin.samples.tolist(), skin.rate_hz


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_samples_are_found_under_any_header(tmp_path, layout):
    assert skin_of(read(tmp_path, LAYOUTS[layout])) == (SKIN.tolist(), 32)


CAPTIONS = st.sampled_from(["Rate:", "Gain=", "Client 7:", "# Range:"])
VALUES = st.lists(st.sampled_from(["\t32", ",2.5", "; 100", " 7"]), max_size=3).map("".join)
LINES = st.lists(st.tuples(CAPTIONS, VALUES).map("".join), max_size=12)


@given(LINES, LINES, st.sampled_from(["\t.", ";,", ",.", "\t,"]))
def test_no_line_of_a_header_or_footer_is_a_sample(tmp_path, header, footer, marks):
    block = f"ECG\tGSR\n{TWO}".replace(".", marks[1]).replace("\t", marks[0])
    assert skin_of(read(tmp_path, "\n".join([*header, block, *footer]))) == (SKIN.tolist(), 32)


@pytest.mark.parametrize(
    ("text", "rate_hz", "cause"),
    [
        (LAYOUTS["start and rate"], None, "--rate 32"),
        (LAYOUTS["start and rate"], 4, "--rate 32"),
        (LAYOUTS["rates above the names"], None, "rate is unknown"),
        ("ECG\tGSR\n#DIV/0!\t5.1\n" + TWO, 32, "'#DIV/0!' in data row 1"),
        (LAYOUTS["captions"] * 2, 32, "another block"),
    ],
)
def test_what_a_text_does_not_say_is_asked_for(tmp_path, text, rate_hz, cause):
    with pytest.raises(LabappError, match=cause):
        read(tmp_path, text, rate_hz)


@pytest.mark.parametrize("number", ['"1,500.25"', '"1.500,25"', '"1\xa0500,25"'])
def test_grouped_thousands_are_samples(tmp_path, number):
    assert skin_of(read(tmp_path, "ECG,GSR\n" + f"1,{number}\n" * 3)) == ([1500.25] * 3, 32)


@pytest.mark.parametrize("version", ["4", "5"])
def test_another_program_s_mat_file_is_not_called_damaged(tmp_path, version):
    savemat(tmp_path / "a.mat", {"data": SKIN, "samplerate": 32}, format=version)
    with pytest.raises(LabappError, match=r"this kind of MATLAB file.*text or EDF"):
        read_recording(tmp_path / "a.mat")


def test_edf_keeps_each_rate_and_unit_and_a_cut_file_its_start(tmp_path):
    signals = [
        edfio.EdfSignal(SKIN, 8, label="EDA", physical_dimension="uS"),
        edfio.EdfSignal(HEART.repeat(4), 32, label="ECG", physical_dimension="mV"),
    ]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(1.5, None, "CS+")]).write(
        tmp_path / "a.edf"
    )
    recording = read_recording(tmp_path / "a.edf")
    assert [(c.unit, c.rate_hz) for c in recording.channels] == [("uS", 8), ("mV", 32)]
    assert recording.channels[0].samples == pytest.approx(SKIN, abs=1e-4)
    assert [(each.time_s, each.label) for each in recording.markers] == [(1.5, "CS+")]
    (tmp_path / "cut.edf").write_bytes((tmp_path / "a.edf").read_bytes()[:-30])
    cut = read_recording(tmp_path / "cut.edf")
    assert cut.duration_s == 7 and cut.warnings


def test_biosemi_s_status_gives_only_its_codes(tmp_path):
    codes = np.zeros(64, np.int32)
    codes[20:24] = 11
    status = edfio.BdfSignal.from_digital(codes | 1 << 20, 32, label="Status")
    edfio.Bdf([edfio.BdfSignal(HEART, 32, label="Cz"), status]).write(tmp_path / "a.bdf")
    (trigger,) = match_channels(read_recording(tmp_path / "a.bdf")).by_role["trigger"]
    assert trigger.samples.tolist() == codes.tolist()


def test_brainvision_in_the_file_s_own_units(tmp_path):
    common = "[Common Infos]\nCodepage=UTF-8\nDataFile=a.eeg\n"
    np.column_stack([HEART * 100, SKIN * 1000]).round().astype("<i2").tofile(tmp_path / "a.eeg")
    (tmp_path / "a.vmrk").write_text(
        f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}[Marker Infos]\n"
        "Mk1=New Segment,,1,1,0\nMk2=Stimulus,S  7,17,1,0\nMk3=New Segment,,33,1,0\n"
    )
    header = (
        f"Brain Vision Data Exchange Header File Version 1.0\n{common}MarkerFile=a.vmrk\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\n"
        "SamplingInterval=31250\n[Binary Infos]\nBinaryFormat=INT_16\n"
        "[Channel Infos]\nCh1=Cz,,0.5,µV\nCh2=GSR,,0.001,µS\n"
    )
    recording = read(tmp_path, header, None, "a.vhdr")
    assert [each.unit for each in recording.channels] == ["µV", "µS"]
    assert skin_of(recording) == (pytest.approx(SKIN, abs=6e-4), 32)
    assert [(m.time_s, m.label) for m in recording.markers if not m.automatic] == [(0.5, "S 7")]
    assert recording.joins_s == (1,)
    (tmp_path / "a.eeg").unlink()
    with pytest.raises(LabappError, match=r"needs a\.eeg"):
        read_recording(tmp_path / "a.vhdr")


def test_bids_physio_inherits_its_sidecar_and_counts_events_from_its_start_time(tmp_path):
    (folder := tmp_path / "sub-01/func").mkdir(parents=True)
    path = folder / "sub-01_task-x_physio.tsv.gz"
    path.write_bytes(gzip.compress(TWO.encode()))
    with pytest.raises(LabappError, match="SamplingFrequency"):
        read_recording(path)
    about = {"SamplingFrequency": 32, "Columns": ["cardiac", "eda"], "eda": {"Units": "uS"}}
    about["cardiac"] = {"Description": "pulse oximeter"}
    (tmp_path / "task-x_physio.json").write_text(json.dumps(about))
    (folder / "sub-01_task-x_physio.json").write_text('{"StartTime": -0.5}')
    recording = read_recording(path)
    assert list(match_channels(recording).by_role) == ["sc", "pulse"]
    assert (skin_of(recording), recording.clock_start_s) == ((SKIN.tolist(), 32), -0.5)


@pytest.mark.parametrize(
    ("file", "rate_hz", "count", "role"),
    [
        ("edf/rec.edf", 100, 2000, "ecg"),
        ("brainvision/rec.vhdr", 100, 2000, "ecg"),
        ("bids-physio/sub-01_task-x_physio.tsv.gz", 100, 2000, "rsp"),
        ("empatica-header-as-samples/EDA.csv", 4, 700, "sc"),
        ("labchart-text/export.txt", 100, 2000, "sc"),
        ("opensignals/opensignals.txt", 100, 2000, "ecg"),
        ("shimmer/export.csv", 100, 2000, "sc"),
        ("biograph/export.txt", 32, 640, "sc"),
        ("biotrace/export.txt", 32, 640, "sc"),
    ],
)
def test_files_in_other_labs_layouts(shared, file, rate_hz, count, role):
    by_role = match_channels(read_recording(shared / "cases" / file, rate_hz)).by_role
    assert (by_role[role][0].rate_hz, len(by_role[role][0].raw)) == (rate_hz, count)
    assert "eeg" not in by_role


def test_a_time_column_that_changes_its_rate_is_refused_and_never_averaged(tmp_path):
    times_s = np.append(np.arange(0, 90, 0.01), np.arange(90, 120, 0.02))
    rows = "".join(f"{time_s:.3f},5\n" for time_s in times_s)
    (tmp_path / "a.csv").write_text(f"time,EDA\n{rows}", encoding="utf-8")
    with pytest.raises(LabappError, match=r"50 Hz from 9\d.\d s to 120.0 s, and otherwise 100 Hz"):
        read_recording(tmp_path / "a.csv")
