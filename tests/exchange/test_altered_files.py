"""Cut and altered recordings end in a session that opens, or in a message and no session."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.formats.read_recording import read_recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.listing import list_sessions
from labapp.store.session import load_session
from labapp.workflows.import_recording import import_recording
from testbed.inputs.foreign_files import AcqChannel, digital_lines, write_acq, write_xdf

RAMP = np.arange(1000, 1080)
CODES = np.isin(np.arange(80) // 2, [3, 17, 31]).astype(int)
KINDS = ("a.acq", "a.xdf", "export.txt", "table.csv")
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.sampled_from([b"\0", b"\xff" * 4, b"\x7f", b"\n", b",", b"9e99"])
        | st.binary(min_size=1, max_size=4),
    ),
    min_size=1,
    max_size=4,
)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    channels = [AcqChannel("ECG", "mV", RAMP, 1, scale=1), AcqChannel("RSP", "V", RAMP[::4], 2, 4)]
    write_acq(folder / "a.acq", [*channels, *digital_lines(CODES, [0])], 20, [(6, "go")])
    info = StreamInfo("amp", 20, (ChannelInfo("ECG"),), "float32")
    write_xdf(folder / "a.xdf", [(info, RAMP[:, None], RAMP / 20)], [(51, "a"), (53, "b")])
    export = "a.acq\n50 msec/sample\n2 channels\nECG\nmV\nDigital input\nVolts\nCH1,CH28,\n80,80,\n"
    pairs = list(zip(RAMP, CODES, strict=True))
    (folder / "export.txt").write_text(export + "".join(f"{v},{5 * c},\n" for v, c in pairs))
    (folder / "table.csv").write_text(
        "time,trigger,ECG\n" + "".join(f"{v / 20},{c},{v}\n" for v, c in pairs)
    )
    (folder / "events.csv").write_text(
        "onset,duration,condition,block,valence_norm\n0.3,1,a,1,9\n1.7,1,b,2,2\n3.1,1,a,3,5\n"
    )
    return folder


@pytest.mark.parametrize("name", KINDS)
@given(share=st.floats(0, 1))
def test_a_cut_file_gives_no_wrong_sample(samples, tmp_path, name, share):
    data = (samples / name).read_bytes()
    (tmp_path / name).write_bytes(data[: round(share * len(data))])
    try:
        channels = read_recording(tmp_path / name).channels
    except LabappError as error:
        assert name in str(error)
    else:
        for values in (channel.samples for channel in channels if channel.name == "ECG"):
            # Nothing shows that a plain table's very last number is cut.
            values = values[:-1] if name == "table.csv" else values
            assert (np.isnan(values) | (values == RAMP[: len(values)])).all()


@pytest.mark.parametrize("name", [*KINDS, "events.csv"])
@settings(max_examples=25)
@given(edits=EDITS)
def test_an_altered_file_is_imported_whole_or_not_at_all(samples, study, tmp_path, name, edits):
    data = bytearray((samples / name).read_bytes())
    for share, patch in edits:
        at = round(share * len(data))
        data[at : at + len(patch)] = patch
    path = tmp_path / name
    path.write_bytes(data)
    shutil.rmtree(study.sessions, ignore_errors=True)
    recording, events = (samples / "a.acq", path) if name == "events.csv" else (path, None)
    try:
        done = import_recording(study, recording, "P01", ImportOptions(events=events, window_s=1))
    except LabappError:
        assert not list_sessions(study)
    else:
        assert len(load_session(done.folder).trials) == done.trial_count
