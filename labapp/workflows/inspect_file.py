"""`labapp inspect`: what a recording holds, and what an import would make of it."""

from dataclasses import dataclass
from pathlib import Path

from labapp.errors import LabappError
from labapp.exchange.pulses import code_channel, trigger_pulses
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import Marker
from labapp.roles import role_of


@dataclass(frozen=True)
class ChannelSummary:
    """One channel. `role` is empty if an import would leave it out, and ends in ? if in doubt."""

    name: str
    unit: str
    rate_hz: float
    sample_count: int
    role: str


@dataclass(frozen=True)
class Inspection:
    """What a file holds.

    `markers` are the events that the file lists, and `pulses` the codes on its trigger lines.
    """

    format: str
    duration_s: float
    channels: tuple[ChannelSummary, ...]
    markers: tuple[Marker, ...]
    pulses: tuple[Marker, ...]
    warnings: tuple[str, ...]


def inspect_file(path: Path, rate_hz: float | None = None) -> Inspection:
    recording = read_recording(path, rate_hz)
    warnings = list(recording.warnings)
    pulses: tuple[Marker, ...] = ()
    try:
        by_role = match_channels(recording).by_role
        of_samples = {id(c.raw): role_of(role) for role, group in by_role.items() for c in group}
        roles = [of_samples.get(id(channel.raw), "") for channel in recording.channels]
        if "trigger" in by_role:
            triggers = trigger_pulses(code_channel(by_role["trigger"]))
            pulses = tuple(map(Marker, triggers.times_s.tolist(), map(str, triggers.codes)))
    except LabappError as error:
        roles = [f"{role}?" if role else "" for role in map(guess_role, recording.channels)]
        warnings.append(str(error))
    if outside := sum(not 0 <= m.time_s <= recording.duration_s for m in recording.markers):
        warnings.append(f"{outside} markers lie outside the signal.")
    channels = tuple(
        ChannelSummary(channel.name, channel.unit, float(channel.rate_hz), len(channel.raw), role)
        for channel, role in zip(recording.channels, roles, strict=True)
    )
    duration_s, markers = recording.duration_s, recording.markers
    return Inspection(recording.format, duration_s, channels, markers, pulses, tuple(warnings))
