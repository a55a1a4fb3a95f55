"""Deciding from their labels which channel of a recording serves which role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labapp import roles
from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.import_warnings import MissingChoice
from labapp.formats.recording import RecordedChannel, Recording
from labapp.formats.units import in_stored_unit, is_conductance
from labapp.wording import some_of

_ROLE_WORDS = {role: entry.labels for role, entry in roles.REGISTRY.items() if entry.labels}
_SCALP_SITE = re.compile(r"(fp|af|f|fc|ft|c|t|tp|cp|p|po|o|i)(z|10|[1-9])", re.I)
_AMPLIFIER = re.compile(r"\b[a-z]{2,4}100[a-e]\b", re.I)
_OTHER_QUANTITY = (
    r"rate|bpm|hr|hrv|ibi|rr|intervals?|differentiated|derivative|phasic|peaks?|quality"
)
_ENVELOPE = r"rms|integrated|rectified|env|envelope"
_PROCESSED = rf"filt|filtered|processed|clean|cleaned|smoothed|tonic|{_ENVELOPE}"
# AcqKnowledge numbers its analog channels 1 to 16, then its digital lines, then calculated ones.
DIGITAL_NUMBERS = range(20, 36)
FIRST_CALCULATED_NUMBER = 40
FULL_EMG_RATE_HZ = 490  # A raw EMG that is sampled more slowly holds only part of its band.
BIDS_CARDIAC = "cardiac"  # BIDS uses this one name for an ECG and for a pulse.


@dataclass(frozen=True)
class MatchedChannels:
    """A recording's channels by role, in their stored units.

    Only `eeg` and `trigger` can have several channels. Each `other` channel is under its own label.
    """

    by_role: dict[str, tuple[RecordedChannel, ...]]
    warnings: tuple[str, ...]


def match_channels(
    recording: Recording,
    chosen: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> MatchedChannels:
    """Give each role its channels. `chosen` and `units` are the user's `--channel` and `--unit`."""
    chosen, units = chosen or {}, units or {}
    for role in (*chosen, *units):
        if role not in roles.ROLES:
            raise LabappError(f"{role!r} is not a role. The roles are {', '.join(roles.ROLES)}.")
    as_recorded = {role: _chosen_channels(recording, role, name) for role, name in chosen.items()}
    taken = [channel for group in as_recorded.values() for channel in group]
    if len(set(taken)) < len(taken):
        raise LabappError(f"{option('--channel')} names one channel for two roles. Choose another.")
    guesses = {channel: guess_role(channel) for channel in recording.channels if len(channel.raw)}
    for role in (role for role in roles.ROLES if role not in chosen):
        candidates = [
            channel for channel, guess in guesses.items() if guess == role and channel not in taken
        ]
        as_recorded[role] = _best_candidates(role, candidates)
    as_recorded = {role: as_recorded[role] for role in roles.ROLES if as_recorded[role]}
    _ask_between_rivals(recording, {r: g for r, g in as_recorded.items() if r not in chosen})
    if unfilled := [role for role in units if role not in as_recorded]:
        raise LabappError(
            f"A unit is given for {unfilled[0]}, but no channel has that role. "
            f"Choose its channel with {option('--channel', f'{unfilled[0]}=NAME')}."
        )
    by_role = {
        role: tuple(in_stored_unit(channel, role, units.get(role, "")) for channel in group)
        for role, group in as_recorded.items()
    }
    warnings = tuple(_channel_warnings(recording, as_recorded, by_role))
    for channel in by_role.pop(roles.OTHER, ()):
        if (name := roles.signal_name(roles.OTHER, channel.name)) in by_role:
            raise LabappError(f"Two channels are called {name}. Choose one of them by its number.")
        by_role[name] = (channel,)
    return MatchedChannels(by_role, warnings)


def guess_role(channel: RecordedChannel) -> str | None:
    """Return the role that a channel's label suggests, or else its amplifier, type or unit."""
    if channel.role:
        return channel.role
    if is_digital_line(channel):
        return "photodiode" if _has_word(channel.name, _ROLE_WORDS["photodiode"]) else "trigger"
    is_eog = _has_word(channel.name, r"[hv]?eog")
    if is_eog or _has_word(f"{channel.name} {channel.unit}", _OTHER_QUANTITY):
        return None
    if _SCALP_SITE.fullmatch(channel.name):
        # I1 and O2 also name the switches of a small board, which are only ever 0 or 1.
        is_described = channel.unit or channel.content_type
        return "eeg" if is_described or not np.isin(channel.raw, (0, 1)).all() else None
    for text in (_AMPLIFIER.sub("", channel.name), channel.name, channel.content_type):
        fitting = [role for role, words in _ROLE_WORDS.items() if _has_word(text, words)]
        if fitting:
            return fitting[0] if len(fitting) == 1 else None
        if _has_word(text, "emg|exg|aux|acc"):
            return None
    return "sc" if is_conductance(channel.unit) else None


def is_digital_line(channel: RecordedChannel) -> bool:
    return channel.number in DIGITAL_NUMBERS or _has_word(channel.name, "digital")


def selector(recording: Recording, channel: RecordedChannel) -> str:
    """Return the shortest way to name a channel to `--channel`."""
    namesakes = [other for other in recording.channels if other.name == channel.name]
    if len(namesakes) == 1 and channel.name:
        return channel.name
    return f"#{recording.channels.index(channel) + 1}"


def _has_word(label: str, words: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", label)
    return re.search(rf"\b(?:{words})\b", spaced, re.I) is not None


def _is_processed(channel: RecordedChannel) -> bool:
    return _has_word(channel.name, _PROCESSED) or (channel.number or 0) >= FIRST_CALCULATED_NUMBER


def _best_candidates(role: str, candidates: list[RecordedChannel]) -> list[RecordedChannel]:
    """Narrow down the channels whose labels fit a role.

    A raw channel wins over a processed one, unless it is too slow to hold all that went into that.
    """
    if role == roles.OTHER:
        return candidates
    if role == "trigger":
        changing = [c for c in candidates if c.raw.min() != c.raw.max()]
        if any(map(is_digital_line, changing)):
            return [channel for channel in candidates if is_digital_line(channel)]
        if changing and _are_one_port(candidates):
            return candidates
        candidates = changing
    raw = [channel for channel in candidates if not _is_processed(channel)]
    return raw if raw and not _is_slow_raw_emg(role, raw[0]) else candidates


def _is_slow_raw_emg(role: str, channel: RecordedChannel) -> bool:
    is_slow = role in roles.EMG_ROLES and channel.rate_hz < FULL_EMG_RATE_HZ
    return is_slow and not _is_processed(channel)


def _ask_between_rivals(recording: Recording, guessed: dict[str, list[RecordedChannel]]) -> None:
    """Ask for a choice, once for all the roles that several channels could have."""
    rivals = {
        role: group
        for role, group in guessed.items()
        if len(group) > 1 and not _serve_together(role, group)
    }
    if not rivals:
        return
    sentences = [
        f"Several channels could be {roles.TITLES[role]}: {_channel_list(recording, group)}."
        for role, group in rivals.items()
    ]
    if slow := [c for role, group in rivals.items() for c in group if _is_slow_raw_emg(role, c)]:
        sentences.append(
            f"A raw EMG at {slow[0].rate_hz:g} Hz holds only part of the EMG band, so an envelope "
            "that was made at a higher rate is the better choice."
        )
    role, group = next(iter(rivals.items()))
    example = f'"{role}={selector(recording, min(group, key=slow.count))}" (or {role}=none)'
    each = " for each" if len(rivals) > 1 else ""
    sentences.append(f"Choose one{each} with {option('--channel', example)}.")
    raise MissingChoice(" ".join(sentences), role)


def _serve_together(role: str, group: list[RecordedChannel]) -> bool:
    """Whether all these channels can have the role at once, as the lines of one port can."""
    if role == "trigger":
        return _are_one_port(group)
    return role == roles.OTHER or (role == "eeg" and _sampled_together(group))


def _are_one_port(channels: list[RecordedChannel]) -> bool:
    if all(map(is_digital_line, channels)):
        return True
    namesakes = {re.sub(r"\d", "", channel.name) for channel in channels}
    return len(namesakes) == 1 and all(len(np.unique(c.raw)) <= 2 for c in channels)


def _chosen_channels(recording: Recording, role: str, wanted: str) -> list[RecordedChannel]:
    """Return the channels that the user named for a role."""
    if wanted.strip().lower() == "none":
        return []
    may_be_several = role in ("eeg", "trigger", roles.OTHER)
    channels = _lookup(recording, wanted)
    if may_be_several and not channels:
        groups = [_lookup(recording, part) for part in wanted.split(",")]
        channels = [channel for group in groups for channel in group] if all(groups) else []
    if not channels:
        raise LabappError(
            f"{recording.path.name} has no channel {wanted!r} with samples in it. "
            f"Its channels are {_channel_list(recording, recording.channels)}."
        )
    fit_together = role == roles.OTHER or (may_be_several and _sampled_together(channels))
    if len(channels) > 1 and not fit_together:
        raise LabappError(
            f"Several channels fit {wanted!r}: {_channel_list(recording, channels)}. "
            f"Choose one of them for {roles.TITLES[role]}."
        )
    return channels


def _lookup(recording: Recording, wanted: str) -> list[RecordedChannel]:
    """Find channels by label, by position (#3), number (CH28) or stream, or by part of a label."""
    key = wanted.strip().casefold()
    tiers: list[list[RecordedChannel]] = [[], [], [], []]
    for position, channel in enumerate(recording.channels, start=1):
        name = channel.name.casefold()
        aliases = f"#{position}", f"ch{channel.number}", channel.stream.casefold()
        fits = channel.name == wanted, name == key, key in aliases, key in name
        if key and any(fits) and len(channel.raw):
            tiers[fits.index(True)].append(channel)
    return next(filter(None, tiers), [])


def _sampled_together(channels: Sequence[RecordedChannel]) -> bool:
    return len({(channel.stream, channel.stretches) for channel in channels}) == 1


def _channel_list(recording: Recording, channels: Sequence[RecordedChannel]) -> str:
    pairs = ((selector(recording, channel), channel.name) for channel in channels)
    return some_of((f'"{name}"' if key == name else f"{key} ({name})" for key, name in pairs), 20)


def _channel_warnings(
    recording: Recording,
    as_recorded: dict[str, list[RecordedChannel]],
    by_role: dict[str, tuple[RecordedChannel, ...]],
) -> Iterator[str]:
    """Yield what is doubtful about a match. `by_role` holds the channels after conversion."""
    for role, (channel, *_) in as_recorded.items():
        title = roles.TITLES[role]
        if role in roles.STORED_UNITS and by_role[role][0].unit == roles.ARBITRARY_UNIT:
            has = f"is in {channel.unit}" if channel.unit else "has no unit"
            example = f"{role}={roles.STORED_UNITS[role].replace('µ', 'u')}"
            yield (
                f'"{channel.name}" {has}, so {title} is kept in arbitrary units. If you know the '
                f"unit, name it with {option('--unit', example)}."
            )
        # The analysis recognises an EMG envelope, and does not filter it again.
        is_envelope = role in roles.EMG_ROLES and _has_word(channel.name, _ENVELOPE)
        if role in roles.JUDGED_ROLES and _is_processed(channel) and not is_envelope:
            yield (
                f'"{channel.name}" is used for {title}, but seems to be processed already. If the '
                f"file has the raw signal, choose it with {option('--channel', f'{role}=NAME')}."
            )
    if any(channel.name == BIDS_CARDIAC for channel in as_recorded.get(roles.OTHER, ())):
        yield (
            'The file does not say whether "cardiac" is an ECG or a pulse, so it is kept but not '
            f"analysed. Say which with {option('--channel', 'ecg=cardiac (or pulse=cardiac)')}."
        )
    used = {channel for group in as_recorded.values() for channel in group}
    if unused := [c for c in recording.channels if c not in used and not is_digital_line(c)]:
        yield (
            f"These channels have no role, and are left out: {_channel_list(recording, unused)}. "
            f"Give a channel a role with {option('--channel', 'ROLE=NAME')}."
        )
