"""A whole import, saved and read back, beside bioread or pyxdf merely reading the file."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import bioread
import numpy as np
import pyxdf

from benchmarks.measure import Result, best_time_s, run_python
from labapp.exchange.options import ImportOptions
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.listing import list_sessions
from labapp.study.folder import Study
from labapp.wording import counted
from labapp.workflows.export_bids import Include, export_bids
from labapp.workflows.import_recording import import_recording
from labapp.workflows.simulate import simulate
from testbed.inputs.foreign_files import AcqChannel, digital_lines, write_acq, write_xdf

RATE_HZ = 1000
LABELS = {
    "ECG": "mV",
    "Corrugator": "mV",
    "Zygomaticus": "mV",
    "EDA": "microsiemens",
    "RSP": "Volts",
}
_WINDOW = "--window=12"
PEER_COMMANDS = {
    "bioread": "import bioread, sys\n"
    "for path in sys.argv[1:]: [c.data for c in bioread.read_file(path).channels]",
    "pyxdf": "import pyxdf, sys; pyxdf.load_xdf(sys.argv[1])",
}


def run(scratch: Path) -> Iterator[Result]:
    yield from _compare(scratch, ".acq", _acq, "bioread", _read_with_bioread)
    yield from _compare(scratch, "XDF", _xdf, "pyxdf", pyxdf.load_xdf)
    one_line = _acq(scratch, 1, line_count=1)
    yield _by_command(scratch, one_line, ".acq with one trigger line", "bioread")
    yield _whole_study(scratch, line_count=8)
    yield _whole_study(scratch, line_count=1)
    yield _export(scratch)


def _whole_study(scratch: Path, line_count: int) -> Result:
    """Four people on five days, by one command and by one bioread loop, each in a new process."""
    (raw := scratch / "raw").mkdir()
    for number in range(20):
        path = _acq(scratch, 1, line_count, seed=number)
        path.rename(raw / f"P{number // 5}_day{number % 5 + 1}.acq")
    own_times_s, peer_times_s = [], []
    for _ in range(2):
        study = Study.create(scratch / "whole")
        pattern = raw / "{participant}_day{session}.acq"
        own_times_s.append(
            _command_s("-m", "labapp", "import", pattern, _WINDOW, "--study", study.root)
        )
        assert len(list_sessions(study)) == 20
        shutil.rmtree(study.root)
        peer_times_s.append(_command_s("-c", PEER_COMMANDS["bioread"], *raw.iterdir()))
    shutil.rmtree(raw)
    own_s, peer_s = min(own_times_s), min(peer_times_s)
    title = f"`labapp import`, 20 hours of .acq with {counted(line_count, 'trigger line')}"
    beside = f"{own_s:.1f} s; a bioread loop {peer_s:.1f} s"
    return Result(title, own_s / peer_s, "× bioread", beside, at_most=1.5)


def _export(scratch: Path) -> Result:
    study, out = Study.create(scratch / "export"), scratch / "bids"
    simulate(study, "S01", sessions=3)
    times_s = []
    for _ in range(3):
        times_s.append(best_time_s(lambda: export_bids(study, out, Include(True)), repeats=1) / 3)
        shutil.rmtree(out)
    return Result("`export bids`, for each picture session", min(times_s), "s", at_most=0.5)


def _compare(
    scratch: Path,
    kind: str,
    make: Callable[[Path, int], Path],
    peer: str,
    read: Callable[[str], object],
) -> Iterator[Result]:
    path = make(scratch, 1)
    peer_s, hour_s = best_time_s(lambda: read(str(path))), _import_s(scratch, path, repeats=4)
    beside = f"{hour_s:.2f} s; {peer} {peer_s:.2f} s"
    yield Result(f"Import an hour of {kind}", hour_s / peer_s, f"× {peer}", beside, at_most=1.5)

    yield _by_command(scratch, path, kind, peer)

    path = make(scratch, 10)
    long_s = _import_s(scratch, path, repeats=2)
    path.unlink()
    yield Result(
        f"Import ten hours of {kind}", long_s / hour_s, "× an hour", f"{long_s:.1f} s", at_most=13
    )


def _by_command(scratch: Path, path: Path, kind: str, peer: str) -> Result:
    """Both in a new process, so that loading their libraries counts."""
    own_times_s, peer_times_s = [], []
    for _ in range(3):
        study = Study.create(scratch / "command")
        own_times_s.append(
            _command_s("-m", "labapp", "import", path, "P01", _WINDOW, "--study", study.root)
        )
        peer_times_s.append(_command_s("-c", PEER_COMMANDS[peer], path))
        shutil.rmtree(study.root)
    own_s, peer_s = min(own_times_s), min(peer_times_s)
    beside = f"{own_s:.2f} s; a {peer} script {peer_s:.2f} s"
    title = f"`labapp import`, an hour of {kind}"
    return Result(title, own_s / peer_s, f"× {peer}", beside, at_most=1.5)


def _import_s(scratch: Path, path: Path, repeats: int) -> float:
    times_s = []
    for _ in range(repeats):
        study = Study.create(scratch / "study")
        bring = partial(import_recording, study, path, "P01", ImportOptions(window_s=12))
        times_s.append(best_time_s(bring, repeats=1))
        shutil.rmtree(study.root)
    return min(times_s)


def _command_s(*arguments: object) -> float:
    return best_time_s(lambda: run_python(*arguments), repeats=1)


def _read_with_bioread(path: str) -> list[np.ndarray]:
    return [channel.data for channel in bioread.read_file(path).channels]


def _counts(hours: int, seed: int = 0) -> np.ndarray:
    shape = len(LABELS), hours * 3600 * RATE_HZ
    return np.random.default_rng(seed).integers(1000, 5000, shape, dtype=np.int16)


def _onsets_s(hours: int) -> np.ndarray:
    return np.arange(30, hours * 3600 - 30, 44)


def _acq(scratch: Path, hours: int, line_count: int = 8, seed: int = 0) -> Path:
    """Five signals, and a parallel port's lines."""
    counts = _counts(hours, seed)
    codes = np.zeros(counts.shape[1], np.uint8)
    for trial, onset_s in enumerate(_onsets_s(hours)):
        codes[onset_s * RATE_HZ :][:10] = 1 + trial % 255
    channels = [
        AcqChannel(name, unit, row, number, offset=0.0107 if name == "EDA" else 0.0)
        for number, ((name, unit), row) in enumerate(zip(LABELS.items(), counts, strict=True), 1)
    ]
    lines = digital_lines(codes, range(line_count))
    return write_acq(scratch / "recording.acq", [*channels, *lines], RATE_HZ)


def _xdf(scratch: Path, hours: int) -> Path:
    """Five signals with a stamp for each sample, and markers."""
    samples = _counts(hours).T * np.float32(0.001)
    channels = tuple(ChannelInfo(name, unit=unit) for name, unit in LABELS.items())
    stamps_s = 5000 + np.arange(len(samples)) / (RATE_HZ + 0.013)
    markers = [
        (5000.0 + s, ("positive", "negative")[n % 2]) for n, s in enumerate(_onsets_s(hours))
    ]
    path = scratch / "recording.xdf"
    path.unlink(missing_ok=True)
    return write_xdf(
        path, [(StreamInfo("Amplifier", RATE_HZ, channels, "float32"), samples, stamps_s)], markers
    )
