"""Reading a recording in any format that labapp knows."""

from dataclasses import replace
from pathlib import Path

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats import standard_files
from labapp.formats.import_warnings import collect_warnings, warn
from labapp.formats.read_bids import read_run, run_of
from labapp.formats.recording import Recording, check_count, check_rate


def read_recording(path: Path, rate_hz: float | None = None) -> Recording:
    """Read a recording in any known format. `rate_hz` is for a file that states no rate."""
    path = Path(path)
    if path.is_dir():
        raise LabappError(f"{path} is a folder. Name one recording in it at a time.")
    if not path.is_file():
        raise LabappError(f"There is no file {path}. Check the name and the folder.")
    if not path.stat().st_size:
        raise LabappError(f"{path.name} is empty. Copy it again.")
    check_count(path, "bytes", path.stat().st_size)
    if rate_hz is not None:
        check_rate(path, rate_hz)
    with collect_warnings() as warnings:
        if run := run_of(path):
            recording = read_run(path, run, lambda eeg_file: _read_by_format(eeg_file, None))
        else:
            recording = _read_by_format(path, rate_hz)
        if not recording.channels and not recording.markers:
            sentences = [f"{path.name} holds no signal.", *warnings, "Copy it again."]
            raise LabappError(" ".join(sentences))
        if rate_hz and all(abs(c.rate_hz / rate_hz - 1) > 0.01 for c in recording.channels):
            warn(f"{path.name} states its own sampling rate, so {option('--rate')} is not used.")
    return replace(recording, warnings=tuple(warnings))


def _read_by_format(path: Path, rate_hz: float | None) -> Recording:
    # Each reader is imported only when needed, because loading pandas is slower than most files.
    with path.open("rb") as file:
        start = file.read(8)
    suffix = path.suffix.lower()
    if start.startswith(b"XDF:") or suffix == ".xdf":
        from labapp.formats.xdf.xdf_recording import read_xdf_recording

        return read_xdf_recording(path)
    if start.startswith(b"MATLAB") or suffix == ".mat":
        from labapp.formats.acq_mat import read_mat

        return read_mat(path)
    if suffix == ".acq":
        from labapp.formats.acq import read_acq

        return read_acq(path)
    if suffix in (".edf", ".bdf"):
        return standard_files.read_edf(path, is_bdf=start == b"\xffBIOSEMI")
    if suffix in (".vhdr", ".vmrk", ".eeg"):
        return standard_files.read_brainvision(path)
    if suffix == ".npz":
        return standard_files.read_arrays(path, rate_hz)
    from labapp.formats.signal_text import read_signal_text, read_signal_workbook

    is_workbook = start.startswith(b"PK\x03\x04")
    return (read_signal_workbook if is_workbook else read_signal_text)(path, rate_hz)
