"""Reading the formats that have a library: EDF and BDF, BrainVision, and NumPy's arrays."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Marker, RecordedChannel, Recording, check_count, check_rate

_HEARING_WARNINGS = threading.Lock()  # Python has one record of warnings for all threads.
_RATE_NAMES = ("fs", "rate", "sfreq", "srate", "sampling_rate")
_STATUS_CODE_BITS = 0xFFFF  # BioSemi keeps the amplifier's own state in the bits above.


def read_edf(path: Path, is_bdf: bool) -> Recording:
    import edfio

    name = "BDF" if is_bdf else "EDF"
    with _reading(path, name), _HEARING_WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read: Any = edfio.read_bdf if is_bdf else edfio.read_edf
        file = read(path, header_encoding="latin-1")
        if not file.is_continuous:
            raise LabappError(f"{path.name} has pauses (EDF+D). Save each part as its own file.")
        channels = tuple(_edf_channel(path, signal, is_bdf) for signal in file.signals)
        markers = tuple(Marker(note.onset, note.text.strip()) for note in file.annotations)
    warn(*(str(warning.message) for warning in caught if warning.category is UserWarning))
    return Recording(path, name, channels, markers)


def _edf_channel(path: Path, signal: Any, is_bdf: bool) -> RecordedChannel:
    rate_hz = signal.sampling_frequency
    check_rate(path, rate_hz)
    if is_bdf and signal.label == "Status":
        return RecordedChannel("Status", "", rate_hz, signal.digital & _STATUS_CODE_BITS)
    return RecordedChannel(signal.label, signal.physical_dimension, rate_hz, signal.data)


def read_brainvision(path: Path) -> Recording:
    from mne.io import read_raw_brainvision

    with _reading(path, "BrainVision"):
        raw = read_raw_brainvision(path.with_suffix(".vhdr"), verbose="error")
        rate_hz, volts = raw.info["sfreq"], raw.get_data()
    check_rate(path, rate_hz)
    # MNE scales to volts and siemens. Dividing by each range restores the file's own units.
    rows = (row / about["range"] for row, about in zip(volts, raw.info["chs"], strict=True))
    channels = tuple(
        RecordedChannel(name, raw._orig_units[name], rate_hz, row.astype(np.float32))
        for name, row in zip(raw.ch_names, rows, strict=True)
    )
    markers, joins_s = [], []
    for annotation in raw.annotations:
        kind, _, label = annotation["description"].partition("/")
        label = " ".join(label.split()) or kind
        stream = "" if kind == "Stimulus" else kind
        is_automatic = kind in ("New Segment", "SyncStatus")
        markers.append(Marker(annotation["onset"], label, stream, is_automatic))
        if kind == "New Segment" and annotation["onset"]:
            joins_s.append(annotation["onset"])
    return Recording(
        path, "BrainVision", channels, tuple(markers), (), tuple(joins_s), raw.info["meas_date"]
    )


def read_arrays(path: Path, rate_hz: float | None) -> Recording:
    """Read an .npz file. Each array of numbers is a channel, or has a channel in each column."""
    with _reading(path, "NumPy"), np.load(path, allow_pickle=False) as file:
        size = sum(part.file_size for part in file.zip.infolist())
        check_count(path, "bytes", size)
        arrays = {name: array for name, array in file.items() if array.dtype.kind in "fiub"}
    stated = [a.item() for name, a in arrays.items() if name in _RATE_NAMES and a.size == 1]
    if not (rate_hz := stated[0] if stated else rate_hz):
        raise LabappError(
            f"{path.name} has no array named fs. Give its rate with {option('--rate', 'HZ')}."
        )
    check_rate(path, rate_hz)
    channels: list[RecordedChannel] = []
    for name, array in arrays.items():
        if array.size > 1 and array.ndim <= 2:
            rows = np.atleast_2d(array.T if len(array) > array.shape[-1] else array)
            check_count(path, "channels", len(channels) + len(rows))
            for number, row in enumerate(rows + 0, start=1):  # Adding 0 makes booleans numbers.
                label = f"{name} {number}" if len(rows) > 1 else name
                channels.append(RecordedChannel(label, "", rate_hz, row))
    return Recording(path, "NumPy arrays", tuple(channels))


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises into a message that names the file."""
    try:
        yield
    except (LabappError, PermissionError):
        raise
    except FileNotFoundError as error:
        missing = Path(error.filename or path.with_suffix(".vhdr")).name
        raise LabappError(f"{path.name} needs {missing} beside it. Copy it there.") from error
    except Exception as error:  # The libraries check little, so damage can surface as anything.
        raise LabappError(
            f"{path.name} cannot be read as {kind} ({error!s:.200}). Copy or export it again."
        ) from error
