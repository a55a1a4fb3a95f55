"""Reading AcqKnowledge's export for MATLAB, which holds no event markers."""

from pathlib import Path

import numpy as np

from labapp.errors import LabappError
from labapp.formats.mat_file import read_variables
from labapp.formats.recording import RecordedChannel, Recording, check_count, check_rate
from labapp.formats.units import seconds_per
from labapp.wording import some_of

_VARIABLES = ("data", "isi", "isi_units", "labels", "units", "start_sample")


def read_mat(path: Path) -> Recording:
    content = _load(path)
    if "isi" not in content or "data" not in content:
        raise _other_program(path, f"it holds {some_of(content) or 'nothing'}, not data and isi")
    data, interval = content["data"], np.ravel(content["isi"])
    if data.ndim != 2 or data.dtype.kind not in "fiu":
        raise _not_an_export(path, "'data' is not a matrix of numbers")
    step_s = seconds_per("".join(_texts(content.get("isi_units", []))))
    if step_s is None or len(interval) != 1 or interval.dtype.kind not in "fiu" or not interval[0]:
        raise _not_an_export(path, "'isi' and 'isi_units' do not give a sampling interval")
    rate_hz = 1 / step_s / float(interval[0])
    check_rate(path, rate_hz)
    labels = _texts(content.get("labels", []))
    if len(labels) == len(data) != data.shape[1]:
        data = data.T
    count = data.shape[1]
    check_count(path, "channels", count)
    labels = labels or [f"CH{number + 1}" for number in range(count)]
    units = _texts(content.get("units", [])) or [""] * count
    if len(labels) != count or len(units) != count:
        raise _not_an_export(path, f"'labels' and 'units' do not match its {count} channels")
    channels = map(RecordedChannel, labels, units, [rate_hz] * count, data.T)
    start = np.ravel(content.get("start_sample", 0))
    start_s = float(start[0]) / rate_hz if start.size and start.dtype.kind in "fiu" else 0.0
    return Recording(path, "AcqKnowledge .mat export", tuple(channels), clock_start_s=start_s)


def _load(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        start = file.read(10)
    if start == b"MATLAB 7.3" or not start.startswith(b"MATLAB"):
        raise _other_program(path, "it is not in MATLAB's format 5, 6 or 7")
    if (variables := read_variables(path, _VARIABLES)) is None:
        raise _not_an_export(path, "it is cut off or damaged")
    return variables


def _texts(variable: np.ndarray | list) -> list[str]:
    """Return the rows of a text matrix, or the cells of a cell array, without their padding."""
    texts = ("".join(map(str, np.ravel(row))) for row in np.ravel(variable))
    return [text.strip("\0 ") for text in texts]


def _other_program(path: Path, cause: str) -> LabappError:
    return LabappError(
        f"labapp does not read this kind of MATLAB file, {path.name}: {cause}. Export the "
        "recording as text or EDF from the program that made it."
    )


def _not_an_export(path: Path, cause: str) -> LabappError:
    return LabappError(
        f"{path.name} cannot be read as AcqKnowledge's MATLAB export: {cause}. "
        "Export it again, or import the .acq file."
    )
