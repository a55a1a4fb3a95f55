"""A session's signals as BIDS files: physio tables, and BrainVision files for EEG."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
from isal import igzip

from labapp import roles
from labapp.files import write_text
from labapp.formats.read_bids import COLUMN_OF_ROLE
from labapp.formats.tables.write_table import write_csv
from labapp.progress import Progress, portion
from labapp.store.signal import Signal

_ROWS_AT_ONCE = 20_000
_UNITS = {roles.ARBITRARY_UNIT: "arbitrary", "code": "arbitrary", "°C": "oC", "Volts": "V"}


def write_json(path: Path, content: Mapping[str, object]) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a table as BIDS wants it. BIDS has no quoting, so each cell is kept to one line."""
    plain = table.replace({r"\s+": " ", '"': "'", r"^ ?$": "n/a"}, regex=True)
    write_csv(plain, path, separator="\t", missing="n/a")


def write_physio(
    stem: Path, signals: Mapping[str, Signal], sidecar: Mapping[str, object], progress: Progress
) -> None:
    """Write a physio table for each sampling rate. All tables start at the session's time 0."""
    by_rate: dict[float, dict[str, Signal]] = defaultdict(dict)
    for role, signal in signals.items():
        by_rate[signal.rate][role] = signal
    for number, (rate_hz, group) in enumerate(by_rate.items()):
        label = first if (first := next(iter(group))) in roles.ROLES else f"{roles.OTHER}{number}"
        name = stem.name + (f"_recording-{label}" if len(by_rate) > 1 else "")
        described = {
            _column_name(role): {"Description": roles.TITLES[role], "Units": _unit(signal)}
            for role, signal in group.items()
        }
        columns = [signal.samples for signal in group.values()]
        layout = {"SamplingFrequency": rate_hz, "StartTime": 0, "Columns": list(described)}
        layout["SamplePrecision"] = np.result_type(*columns).name
        write_json(stem.with_name(f"{name}_physio.json"), {**layout, **sidecar, **described})
        table = stem.with_name(f"{name}_physio.tsv.gz")
        share = portion(progress, number / len(by_rate), (number + 1) / len(by_rate))
        _write_samples(table, columns, share)


def write_eeg(
    stem: Path, eeg: Signal, sidecar: Mapping[str, object], trials: pd.DataFrame, progress: Progress
) -> None:
    name, count = f"{stem.name}_eeg", eeg.samples.shape[1]
    with stem.with_name(f"{name}.eeg").open("xb") as file:
        for first in range(0, count, _ROWS_AT_ONCE):
            progress("Writing EEG", first / count)
            block = eeg.samples[:, first : first + _ROWS_AT_ONCE]
            file.write(np.ascontiguousarray(block.T, "<f4").data)
    labels = _distinct_labels(eeg)
    common = f"[Common Infos]\nCodepage=UTF-8\nDataFile={name}.eeg\n"
    unit = "n/a" if eeg.unit == roles.ARBITRARY_UNIT else eeg.unit
    write_text(
        stem.with_name(f"{name}.vhdr"),
        f"Brain Vision Data Exchange Header File Version 1.0\n\n{common}MarkerFile={name}.vmrk\n"
        f"DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels={len(labels)}\n"
        f"SamplingInterval={1e6 / eeg.rate!r}\n\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n\n"
        "[Channel Infos]\n"
        + "".join(f"Ch{n}={label},,1,{unit}\n" for n, label in enumerate(labels, 1)),
    )
    write_text(
        stem.with_name(f"{name}.vmrk"),
        f"Brain Vision Data Exchange Marker File, Version 1.0\n\n{common}\n[Marker Infos]\n"
        + "".join(_markers(trials, eeg.rate)),
    )
    kinds = ["EOG" if "eog" in label.lower() else "EEG" for label in labels]
    channels = pd.DataFrame({"name": labels, "type": kinds, "units": _unit(eeg)})
    write_tsv(channels, stem.with_name(f"{stem.name}_channels.tsv"))
    required = {
        "SamplingFrequency": eeg.rate,
        "EEGReference": "n/a",
        "SoftwareFilters": "n/a",
        "EEGChannelCount": kinds.count("EEG"),
        "EOGChannelCount": kinds.count("EOG"),
        "RecordingType": "continuous",
        "RecordingDuration": eeg.duration_s,
    }
    write_json(stem.with_name(f"{name}.json"), {**sidecar, **required})


def _column_name(name: str) -> str:
    """An `other` channel called cardiac must not take the place of the ECG's column."""
    if name in COLUMN_OF_ROLE.values():
        return f"{name} ({roles.OTHER})"
    return COLUMN_OF_ROLE.get(name, name)


def _markers(trials: pd.DataFrame, rate_hz: float) -> Iterator[str]:
    """Yield a marker for each trial, for programs that do not read the events table."""
    shown = trials.dropna(subset=["onset_s", "duration_s"]).fillna({"condition": "trial"})
    for number, trial in enumerate(shown.itertuples(), 1):
        label = " ".join(trial.condition.split()).replace(",", r"\1")
        first, count = round(trial.onset_s * rate_hz) + 1, round(trial.duration_s * rate_hz)
        yield f"Mk{number}=Stimulus,{label},{first},{count},0\n"


def _unit(signal: Signal) -> str:
    return _UNITS.get(signal.unit, signal.unit.replace("µ", "u"))


def _distinct_labels(eeg: Signal) -> list[str]:
    """Return channel labels that are unique, and valid in both a BrainVision header and a table."""
    labels = [
        "".join(c if c.isalnum() or c in "-_." else " " for c in name).strip(" -.")
        for name in eeg.channel_names
    ]
    labels = [" ".join(label.split()) for label in labels]
    distinct = all(labels) and len(set(labels)) == len(eeg.samples)
    return labels if distinct else [f"E{n} {label}".strip() for n, label in enumerate(labels, 1)]


def _write_samples(path: Path, columns: list[np.ndarray], progress: Progress) -> None:
    """Write each value in the fewest digits that restore it. The gzip holds no name and no date."""
    count = max(map(len, columns))
    with (
        path.open("xb") as file,
        igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed,
        ThreadPoolExecutor(1) as packer,  # compresses one block while the next becomes text
    ):
        packing = packer.submit(packed.write, b"")
        for first in range(0, count, _ROWS_AT_ONCE):
            progress("Writing signals", first / count)
            shape = min(_ROWS_AT_ONCE, count - first), len(columns)
            block = np.full(shape, np.nan, np.result_type(*columns))
            for target, column in zip(block.T, columns, strict=True):
                part = column[first : first + len(block)]
                target[: len(part)] = part
            text = _as_rows(block)
            packing.result()
            packing = packer.submit(packed.write, text)
        packing.result()


def _as_rows(block: np.ndarray) -> memoryview:
    """Format samples as tab-separated rows, using orjson: it is far faster than CSV writers."""
    listed = orjson.dumps(block.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
    if not np.isfinite(block).all():
        listed = listed.replace(b"null", b"n/a")
    text = np.frombuffer(listed, np.uint8)[1:].copy()
    commas = np.flatnonzero(text == ord(","))
    text[commas] = ord("\t")
    text[commas[block.shape[1] - 1 :: block.shape[1]]] = text[-1] = ord("\n")
    return text.data
