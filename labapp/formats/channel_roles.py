"""Which channel of a recording serves which role, going by its label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labapp import roles
from labapp.errors import LabappError
from labapp.formats.recording import RecordedChannel, Recording
from labapp.formats.units import in_stored_unit, is_conductance
from labapp.wording import some_of

_WORDS = {role: entry.labels for role, entry in roles.REGISTRY.items() if entry.labels}
_SCALP_SITE = re.compile(r"(fp|af|f|fc|ft|c|t|tp|cp|p|po|o|i)(z|10|[1-9])", re.I)
_AMPLIFIER = re.compile(r"\b[a-z]{2,4}100[a-e]\b", re.I)
_OTHER_QUANTITY = (
    r"rate|bpm|hr|hrv|ibi|rr|intervals?|differentiated|derivative|phasic|peaks?|quality"
)
_PROCESSED = (
    r"filt|filtered|processed|clean|cleaned|smoothed|rms|integrated|rectified|env|envelope|tonic"
)
DIGITAL_NUMBERS = range(20, 36)
FIRST_CALCULATED_NUMBER = 40


@dataclass(frozen=True)
class MatchedChannels:
    """Channels in their stored units. Only `eeg` and `trigger` can have several.

    Each `other` channel is under its own label.
    """

    by_role: dict[str, tuple[RecordedChannel, ...]]
    warnings: tuple[str, ...]


def match_channels(
    recording: Recording,
    chosen: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> MatchedChannels:
    """Give roles their channels. `chosen` and `units` are the user's `--channel` and `--unit`."""
    chosen, units = chosen or {}, units or {}
    for role in (*chosen, *units):
        if role not in roles.ROLES:
            raise LabappError(f"{role!r} is not a role. The roles are {', '.join(roles.ROLES)}.")
    found = {role: _named(recording, role, name) for role, name in chosen.items()}
    taken = [channel for group in found.values() for channel in group]
    if len(set(taken)) < len(taken):
        raise LabappError("--channel names one channel twice. Give each role its own.")
    guesses = {each: guess_role(each) for each in recording.channels if len(each.raw)}
    for role in (role for role in roles.ROLES if role not in chosen):
        candidates = [
            each for each, guess in guesses.items() if guess == role and each not in taken
        ]
        found[role] = _best(recording, role, candidates)
    found = {role: found[role] for role in roles.ROLES if found[role]}
    if spare := [role for role in units if role not in found]:
        raise LabappError(f"--unit names {spare[0]}, but no channel has that role. Use --channel.")
    by_role = {
        role: tuple(in_stored_unit(channel, role, units.get(role, "")) for channel in group)
        for role, group in found.items()
    }
    doubts = tuple(_doubts(recording, found, by_role))
    for channel in by_role.pop(roles.OTHER, ()):
        if (name := roles.signal_name(roles.OTHER, channel.name)) in by_role:
            raise LabappError(f"Two channels are called {name}. Choose one of them by its number.")
        by_role[name] = (channel,)
    return MatchedChannels(by_role, doubts)


def guess_role(channel: RecordedChannel) -> str | None:
    """The role that a channel's label suggests, or else its amplifier, declared type or unit."""
    if channel.role:
        return channel.role
    if is_digital_line(channel):
        return "photodiode" if _says(channel.name, _WORDS["photodiode"]) else "trigger"
    if _says(f"{channel.name} {channel.unit}", _OTHER_QUANTITY) or _says(channel.name, r"[hv]?eog"):
        return None
    if _SCALP_SITE.fullmatch(channel.name):
        # I1 and O2 also name the switches of a small board.
        is_switch = not channel.unit + channel.content_type and np.isin(channel.raw, (0, 1)).all()
        return None if is_switch else "eeg"
    for text in (_AMPLIFIER.sub("", channel.name), channel.name, channel.content_type):
        said = [role for role, words in _WORDS.items() if _says(text, words)]
        if said:
            return said[0] if len(said) == 1 else None
        if _says(text, "emg|exg|aux|acc"):
            return None
    return "sc" if is_conductance(channel.unit) else None


def is_digital_line(channel: RecordedChannel) -> bool:
    return channel.number in DIGITAL_NUMBERS or _says(channel.name, "digital")


def selector(recording: Recording, channel: RecordedChannel) -> str:
    """The shortest way to name a channel to `--channel`."""
    namesakes = [each for each in recording.channels if each.name == channel.name]
    if len(namesakes) == 1 and channel.name:
        return channel.name
    return f"#{recording.channels.index(channel) + 1}"


def _says(label: str, words: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", label)
    return re.search(rf"\b(?:{words})\b", spaced, re.I) is not None


def _is_processed(channel: RecordedChannel) -> bool:
    return _says(channel.name, _PROCESSED) or (channel.number or 0) >= FIRST_CALCULATED_NUMBER


def _best(
    recording: Recording, role: str, candidates: list[RecordedChannel]
) -> list[RecordedChannel]:
    if role == roles.OTHER:
        return candidates
    if role == "trigger":
        live = [each for each in candidates if len(each.raw) and each.raw.min() != each.raw.max()]
        if any(map(is_digital_line, live)):
            return [each for each in candidates if is_digital_line(each)]
        namesakes = {re.sub(r"\d", "", each.name) for each in candidates}
        if len(namesakes) == 1 and live and all(len(np.unique(each.raw)) == 2 for each in live):
            return candidates  # numbered lines of one port
        candidates = live
    candidates = [each for each in candidates if not _is_processed(each)] or candidates
    if len(candidates) > 1 and not (role == "eeg" and _sampled_together(candidates)):
        raise LabappError(
            f"Several channels of {recording.path.name} could be {roles.TITLES[role]}: "
            f"{_listed(recording, candidates)}. Choose one, as in "
            f'--channel "{role}={selector(recording, candidates[0])}", or say {role}=none.'
        )
    return candidates


def _named(recording: Recording, role: str, wanted: str) -> list[RecordedChannel]:
    if wanted.strip().lower() == "none":
        return []
    several = role in ("eeg", "trigger", roles.OTHER)
    found = _lookup(recording, wanted)
    if several and not found:
        groups = [_lookup(recording, part) for part in wanted.split(",")]
        found = [each for group in groups for each in group] if all(groups) else []
    if not found:
        raise LabappError(
            f"{recording.path.name} has no channel {wanted!r} with samples in it. "
            f"Its channels are {_listed(recording, recording.channels)}."
        )
    if len(found) > 1 and role != roles.OTHER and not (several and _sampled_together(found)):
        raise LabappError(
            f"--channel {role}={wanted} fits {_listed(recording, found)}. Choose one of these."
        )
    return found


def _lookup(recording: Recording, wanted: str) -> list[RecordedChannel]:
    """By exact label, then by position (#3), number (CH28) or stream, then by part of the label."""
    key = wanted.strip().casefold()
    tiers: list[list[RecordedChannel]] = [[], [], [], []]
    for position, each in enumerate(recording.channels, start=1):
        name = each.name.casefold()
        aliases = f"#{position}", f"ch{each.number}", each.stream.casefold()
        fits = each.name == wanted, name == key, key in aliases, key in name
        if key and any(fits) and len(each.raw):
            tiers[fits.index(True)].append(each)
    return next(filter(None, tiers), [])


def _sampled_together(channels: Sequence[RecordedChannel]) -> bool:
    return len({(each.stream, each.stretches) for each in channels}) == 1


def _listed(recording: Recording, channels: Sequence[RecordedChannel]) -> str:
    names = [
        f'"{each.name}"'
        if (short := selector(recording, each)) == each.name
        else f"{short} ({each.name})"
        for each in channels
    ]
    return some_of(names, 20)


def _doubts(
    recording: Recording,
    found: dict[str, list[RecordedChannel]],
    by_role: dict[str, tuple[RecordedChannel, ...]],
) -> list[str]:
    doubts = []
    for role, (channel, *_) in found.items():
        if role in roles.STORED_UNITS and by_role[role][0].unit == roles.ARBITRARY_UNIT:
            has = f"is in {channel.unit}" if channel.unit else "has no unit"
            doubts.append(
                f'"{channel.name}" {has}, so {roles.TITLES[role]} is kept in arbitrary units. If '
                "you know the unit, name it, as in "
                f"--unit {role}={roles.STORED_UNITS[role].replace('µ', 'u')}."
            )
        if role in roles.JUDGED_ROLES and _is_processed(channel):
            doubts.append(
                f'"{channel.name}" looks processed, and is used as raw {roles.TITLES[role]}.'
            )
    used = {channel for group in found.values() for channel in group}
    unused = [each for each in recording.channels if each not in used and not is_digital_line(each)]
    if unused:
        doubts.append(
            f"Left out, with no role: {_listed(recording, unused)}. "
            "--channel ROLE=NAME brings a channel in."
        )
    return doubts
