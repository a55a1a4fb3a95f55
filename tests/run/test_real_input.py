"""`labapp run` on real recordings, in the real window, compared with independent readers."""

from contextlib import closing

import bioread
import numpy as np
import pytest
import pyxdf

from labapp import load_session
from labapp.acquire.sources.replay import ReplaySource
from testbed.standins.desktop import Desktop

TASK = "data/pictures_systole/task1.xdf"


def start_in(source, stored):
    """Where in the looped `source` the `stored` samples are found, every one unchanged."""
    starts = np.flatnonzero(source == stored[0])
    for step in range(1, len(stored), 37):
        starts = starts[source[(starts + step) % len(source)] == stored[step]]
    (start,) = starts
    assert np.array_equal(source[(start + np.arange(len(stored))) % len(source)], stored)
    return start


def test_a_biopac_file_is_stored_unchanged_at_its_own_rates(shared, study, cli, monkeypatch):
    path = shared / "files/acq/bioread_physio-5.0.1.acq"
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        options = ("--autopilot", "--trials", 4, "--speed", 100)
        done = cli("run", "R01", "--source", f"replay:{path}", *options)
    assert "Saved and read back" in done.stdout
    assert "no Corrugator EMG, Zygomaticus EMG" in done.stdout

    session = load_session(study.session_folder("R01", "iaps", 1))
    assert (session.state, len(session.trials), session.record.rehearsal) == ("complete", 4, True)
    assert not session.trials["gap"].any()
    _, *channels = bioread.read_file(str(path)).channels
    starts_s = {}
    for role, channel in zip(("ecg", "rsp", "sc"), channels, strict=True):
        signal = session.signals[role]
        assert signal.rate == pytest.approx(channel.samples_per_second, rel=1e-6)
        assert len(signal.samples) > len(channel.data)  # It has looped.
        (known,) = np.nonzero(np.isfinite(signal.samples))
        starts_s[role] = (start_in(channel.data, signal.samples[known]) - known[0]) / signal.rate
    assert starts_s["ecg"] == pytest.approx(starts_s["sc"], abs=0.02)


def test_each_session_replays_from_another_offset(shared):
    streams, _ = pyxdf.load_xdf(shared / TASK)
    (ecg,) = (
        each["time_series"][:, 0] for each in streams if each["info"]["nominal_srate"] > ["1"]
    )
    starts = []
    for session in (1, 2, 3):
        source = ReplaySource(shared / TASK, session, iter([0.0, 30.0]).__next__)
        source.open()
        (chunk,) = source.read()
        starts.append(start_in(ecg, chunk.samples[:, 0]))
    assert np.diff(sorted(starts)).min() > 300_000


@pytest.mark.parametrize(
    ("text", "message"), [("time_ms,a\n0,1\n1,2\n2,3\n", "nothing to replay"), ("", "is empty")]
)
def test_a_file_that_cannot_be_replayed_makes_no_session(study, cli, text, message):
    (study.root / "some.csv").write_text(text, encoding="utf-8")
    assert message in cli("run", "R01", "--source", "replay:some.csv", fails=True).stderr
    assert study.participant_codes() == []
