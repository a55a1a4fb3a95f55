"""Reading one run of a BIDS dataset: its physio tables, its EEG and their JSON sidecars."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from labapp import roles
from labapp.errors import LabappError
from labapp.files import read_text
from labapp.formats.channel_roles import BIDS_CARDIAC, guess_role
from labapp.formats.clock.fit import Stretch
from labapp.formats.recording import RecordedChannel, Recording, check_count, check_rate

OWN_KEY = "SessionOrigin"  # Only labapp's sidecars have it.
COLUMN_OF_ROLE = {"ecg": BIDS_CARDIAC, "rsp": "respiratory"}
_SIGNAL_FILE = re.compile(r"(.+?)(_recording-[^_]+)?_(physio\.tsv(\.gz)?|eeg\.(vhdr|edf|bdf))")


def run_of(path: Path) -> Path | None:
    """Return the start that all file names of this BIDS run share, or None if it is not BIDS."""
    match = _SIGNAL_FILE.fullmatch(path.name)
    is_bids = match and (path.name.startswith("sub-") or (".tsv" in match[3] and sidecar(path)))
    return path.with_name(match[1]) if match and is_bids else None


def sidecar(path: Path) -> dict[str, Any]:
    """Return a file's JSON sidecar, with the keys that it inherits from the folders above."""
    parts = path.name.partition(".")[0].split("_")
    merged: dict[str, Any] = {}
    for folder in path.absolute().parents[:4]:
        for file in sorted(folder.glob("[!.]*.json"), key=lambda file: -len(file.name)):
            if parts[-1] in (entities := set(file.stem.split("_"))) and entities <= set(parts):
                try:
                    merged = json.loads(read_text(file)) | merged
                except (ValueError, TypeError, RecursionError) as error:
                    raise LabappError(f"{file} is not valid JSON ({error}). Correct it.") from None
        if (folder / "dataset_description.json").exists():
            break
    return merged


def read_run(path: Path, run: Path, read_eeg: Callable[[Path], Recording]) -> Recording:
    """Read all signal files of a run. Time 0 is the first sample of the earliest one."""
    files = [file for file in sorted(path.parent.iterdir()) if file.name.startswith(run.name)]
    files = [file for file in files if run_of(file) == run]
    eeg = next((read_eeg(file) for file in files if ".tsv" not in file.name), None)
    base = eeg or Recording(path, "", ())
    metadata = sidecar(path)
    # labapp's own export lists its EOG among the EEG, as the session did.
    role = "eeg" if OWN_KEY in metadata else ""
    channels = [replace(channel, role=role) for channel in base.channels]
    channels += [c for file in files if ".tsv" in file.name for c in _physio_channels(file)]
    zero_s = min((channel.stretches[0].start_s for channel in channels), default=0.0)
    events = run.with_name(f"{run.name}_events.tsv")
    return replace(
        base,
        path=path,
        format="BIDS",
        channels=tuple(
            replace(channel, timing=(replace(first, start_s=first.start_s - zero_s),))
            for channel in channels
            for first in channel.stretches
        ),
        markers=tuple(replace(marker, time_s=marker.time_s - zero_s) for marker in base.markers),
        joins_s=tuple(join_s - zero_s for join_s in base.joins_s),
        clock_start_s=zero_s,
        events=events if events.is_file() else None,
        sidecar=metadata,
    )


def _physio_channels(path: Path) -> list[RecordedChannel]:
    import pyarrow as pa
    from pyarrow import csv

    metadata = sidecar(path)
    try:
        rate_hz, start_s = float(metadata["SamplingFrequency"]), float(metadata["StartTime"])
        described = {str(name): dict(metadata.get(name, {})) for name in metadata["Columns"]}
    except (KeyError, TypeError, ValueError):
        raise LabappError(
            f"{path.name} needs a .json file of the same name beside it, which gives its "
            "SamplingFrequency, StartTime and Columns."
        ) from None
    check_rate(path, rate_hz)
    check_count(path, "channels", len(described))
    precision = pa.float32() if metadata.get("SamplePrecision") == "float32" else pa.float64()
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(column_names=list(described)),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(column_types=dict.fromkeys(described, precision)),
        )
    except (pa.ArrowException, OSError) as error:
        raise LabappError(
            f"{path.name} does not hold a number for each of its sidecar's Columns in each row, "
            f"with tabs between them and no header ({error!s:.200})."
        ) from error
    role_of = {role: role for role in roles.ROLES} | {c: r for r, c in COLUMN_OF_ROLE.items()}
    unnamed, channels = roles.OTHER if OWN_KEY in metadata else "", []
    for (name, keys), column in zip(described.items(), table.columns, strict=True):
        kind = " ".join(str(keys[key]) for key in ("LongName", "Description") if key in keys)
        timing = (Stretch(0, len(column), start_s, rate_hz),)
        unit, values = str(keys.get("Units", "")), np.asarray(column.to_numpy())
        channel = RecordedChannel(name, unit, rate_hz, values, content_type=kind, timing=timing)
        role = role_of.get(name, unnamed)
        if name == BIDS_CARDIAC:
            role = next((r for r in ("ecg", "pulse") if r == guess_role(channel)), roles.OTHER)
        channels.append(replace(channel, role=role))
    return channels
