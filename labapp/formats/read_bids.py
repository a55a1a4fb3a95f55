"""One run of a BIDS dataset: its physio tables, its EEG, and the sidecars that describe them."""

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
from labapp.formats.channel_roles import guess_role
from labapp.formats.clock.fit import Stretch
from labapp.formats.recording import (
    MAX_CHANNELS,
    RecordedChannel,
    Recording,
    check_count,
    check_rate,
)

OWN_KEY = "SessionOrigin"  # Only labapp's sidecars have it.
COLUMN_OF_ROLE = {"ecg": "cardiac", "rsp": "respiratory"}
_SIGNAL_FILE = re.compile(r"(.+?)(_recording-[^_]+)?_(physio\.tsv(\.gz)?|eeg\.(vhdr|edf|bdf))")


def run_of(path: Path) -> Path | None:
    """What the names of all files of this run start with; None for a file that is not BIDS."""
    found = _SIGNAL_FILE.fullmatch(path.name)
    is_bids = found and (path.name.startswith("sub-") or (".tsv" in found[3] and sidecar(path)))
    return path.with_name(found[1]) if found and is_bids else None


def sidecar(path: Path) -> dict[str, Any]:
    """A file's JSON, over those that it inherits from the folders above."""
    parts = path.name.partition(".")[0].split("_")
    found: dict[str, Any] = {}
    for folder in path.absolute().parents[:4]:
        for each in sorted(folder.glob("[!.]*.json"), key=lambda each: -len(each.name)):
            if parts[-1] in (own := set(each.stem.split("_"))) and own <= set(parts):
                try:
                    found = json.loads(read_text(each)) | found
                except (ValueError, TypeError, RecursionError) as error:
                    raise LabappError(f"{each} is not valid JSON ({error}). Correct it.") from None
        if (folder / "dataset_description.json").exists():
            break
    return found


def read_run(path: Path, run: Path, read_eeg: Callable[[Path], Recording]) -> Recording:
    files = [each for each in sorted(path.parent.iterdir()) if each.name.startswith(run.name)]
    files = [each for each in files if run_of(each) == run]
    eeg = next((read_eeg(each) for each in files if ".tsv" not in each.name), None)
    whole = eeg or Recording(path, "", ())
    about = sidecar(path)
    # labapp's own export lists its EOG among the EEG, as the session did.
    channels = [replace(each, role="eeg" * (OWN_KEY in about)) for each in whole.channels]
    channels += [c for each in files if ".tsv" in each.name for c in _physio_channels(each)]
    zero_s = min((each.stretches[0].start_s for each in channels), default=0.0)
    undeclared = [each for each in channels if each.role == "ecg" and not each.content_type]
    doubt = (
        "The sidecar does not say what cardiac is. Unless --channel pulse=cardiac, it is an ECG."
    )
    events = run.with_name(f"{run.name}_events.tsv")
    return replace(
        whole,
        path=path,
        format="BIDS",
        channels=tuple(
            replace(each, timing=(replace(first, start_s=first.start_s - zero_s),))
            for each in channels
            for first in each.stretches
        ),
        markers=tuple(replace(each, time_s=each.time_s - zero_s) for each in whole.markers),
        joins_s=tuple(join_s - zero_s for join_s in whole.joins_s),
        warnings=(*whole.warnings, *[doubt] * bool(undeclared)),
        clock_start_s=zero_s,
        events=events if events.is_file() else None,
        sidecar=about,
    )


def _physio_channels(path: Path) -> list[RecordedChannel]:
    import pyarrow as pa
    from pyarrow import csv

    about = sidecar(path)
    try:
        rate_hz, start_s = float(about["SamplingFrequency"]), float(about["StartTime"])
        described = {str(name): dict(about.get(name, {})) for name in about["Columns"]}
    except (KeyError, TypeError, ValueError):
        raise LabappError(
            f"{path.name} needs a .json file of the same name beside it, which gives its "
            "SamplingFrequency, StartTime and Columns."
        ) from None
    check_rate(path, rate_hz)
    check_count(path, "channels", len(described), MAX_CHANNELS)
    is_single = about.get("SamplePrecision") == "float32"
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(column_names=list(described)),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(
                column_types=dict.fromkeys(described, pa.float32() if is_single else pa.float64())
            ),
        )
    except (pa.ArrowException, OSError) as error:
        raise LabappError(
            f"{path.name} does not hold a number for each of its sidecar's Columns in each row, "
            f"with tabs between them and no header ({error!s:.200})."
        ) from error
    role_of = {role: role for role in roles.ROLES} | {c: r for r, c in COLUMN_OF_ROLE.items()}
    unnamed, channels = roles.OTHER if OWN_KEY in about else "", []
    for (name, own), column in zip(described.items(), table.columns, strict=True):
        said = " ".join(str(own[key]) for key in ("LongName", "Description") if key in own)
        timing = (Stretch(0, len(column), start_s, rate_hz),)
        unit, values = str(own.get("Units", "")), np.asarray(column.to_numpy())
        channel = RecordedChannel(name, unit, rate_hz, values, content_type=said, timing=timing)
        is_pulse = name == "cardiac" and guess_role(channel) == "pulse"
        channels.append(replace(channel, role="pulse" if is_pulse else role_of.get(name, unnamed)))
    return channels
