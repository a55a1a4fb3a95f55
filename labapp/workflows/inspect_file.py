"""`labapp inspect`: what a recording holds, and what an import would make of it."""

from dataclasses import dataclass
from pathlib import Path

from labapp.errors import LabappError
from labapp.exchange.pulses import code_channel, trigger_pulses
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import Marker


@dataclass(frozen=True)
class ChannelSummary:
    """`role` is empty for a channel that an import would leave out, and ends in ? if in doubt."""

    name: str
    unit: str
    rate_hz: float
    sample_count: int
    role: str


@dataclass(frozen=True)
class Inspection:
    """`pulses` are the codes on the trigger lines; `markers` are those that the file lists."""

    format: str
    duration_s: float
    channels: tuple[ChannelSummary, ...]
    markers: tuple[Marker, ...]
    pulses: tuple[Marker, ...]
    warnings: tuple[str, ...]


def inspect_file(path: Path, rate_hz: float | None = None) -> Inspection:
    recording = read_recording(path, rate_hz)
    warnings = list(recording.warnings)
    pulses: list[Marker] = []
    try:
        by_role = match_channels(recording).by_role
        of_samples = {id(each.raw): role for role, group in by_role.items() for each in group}
        roles = [of_samples.get(id(each.raw), "") for each in recording.channels]
        if "trigger" in by_role:
            found = trigger_pulses(code_channel(by_role["trigger"]))
            pulses = list(map(Marker, found.times_s.tolist(), map(str, found.codes)))
    except LabappError as error:
        roles = [f"{role}?" if role else "" for role in map(guess_role, recording.channels)]
        warnings.append(str(error))
    if outside := sum(not 0 <= each.time_s <= recording.duration_s for each in recording.markers):
        warnings.append(f"{outside} markers lie outside the signal.")
    channels = tuple(
        ChannelSummary(each.name, each.unit, float(each.rate_hz), len(each.raw), role)
        for each, role in zip(recording.channels, roles, strict=True)
    )
    return Inspection(
        recording.format,
        recording.duration_s,
        channels,
        recording.markers,
        tuple(pulses),
        tuple(warnings),
    )
