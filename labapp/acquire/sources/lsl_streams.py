"""Finding the LSL stream that the rig names, and giving its channels their roles."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.formats.streams import ChannelInfo, StreamInfo, lag_s_of
from labapp.link.lsl_config import lab_settings, load_lsl
from labapp.roles import OTHER, TITLES
from labapp.study.amplifiers import AmplifierScaling
from labapp.study.channels import LslChannel
from labapp.study.setups import MAX_RATE_HZ, LslConfig

SEARCH_S = 6.0
MAX_CHANNELS = 1024
# In the order of liblsl's numbers for them, from 1.
_FORMATS = ("float32", "double64", "string", "int32", "int16", "int8", "int64")


@dataclass(frozen=True)
class _Declared:
    """A channel as the stream's own description declares it."""

    label: str
    kind: str
    unit: str


@dataclass(frozen=True)
class DescribedStream:
    """An LSL stream as labapp stores it (`info`), and how to convert the values that it sends.

    `factors` and `offsets` have a value for each channel, or are None if none needs scaling.
    """

    info: StreamInfo
    sent_format: str
    factors: np.ndarray | None = None
    offsets: np.ndarray | None = None


def find_stream(config: LslConfig) -> Any:
    """Return pylsl's description of the one stream that matches, or raise LabappError."""
    deadline_s = time.monotonic() + SEARCH_S
    while True:
        # Always listen for a whole second: a second stream of the name may be slower to answer.
        seen = load_lsl().resolve_streams(1.0)
        named = [stream for stream in seen if stream.name() == config.stream]
        matches = [stream for stream in named if config.source_id in ("", stream.source_id())]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise LabappError(
                f'{len(matches)} LSL streams are called "{config.stream}": {_listed(matches)}. '
                f"Which one do you mean? Put its source ID {in_the_rig()}, or stop the others."
            )
        if time.monotonic() > deadline_s:
            wanted = f" with source ID {config.source_id}" if config.source_id else ""
            raise LabappError(
                f'There is no LSL stream "{config.stream}"{wanted}. Found: {_listed(seen)}. Start '
                f"its program. {_where_it_may_hide()}"
            )


def _where_it_may_hide() -> str:
    lab = lab_settings()
    read_from = f"from {lab.file}" if lab.file else "since it found no such file"
    return (
        f'If an lsl_api.cfg gives it a SessionID, labapp needs the same. It has "{lab.session_id}"'
        f" {read_from}. If it runs on another computer, name that one {in_the_rig()}, and let TCP "
        f"and UDP ports {lab.ports} through the firewall on both."
    )


def declared_lag_s(description: Any) -> float:
    text = description.desc().child("synchronization").child_value("offset_mean").strip()
    if (lag_s := lag_s_of(text)) is None:
        raise LabappError(
            f'The LSL stream "{description.name()}" declares a lag of {text:.20} seconds, which '
            "cannot be right. Correct it in its program, or give this source's delay "
            f"{in_the_rig()}."
        )
    return lag_s


def _listed(streams: list[Any]) -> str:
    described = (f'"{s.name()}" (source ID "{s.source_id()}" on {s.hostname()})' for s in streams)
    return ", ".join(sorted(described)) or "none"


def describe_stream(description: Any, config: LslConfig) -> DescribedStream:
    """Work out how to store a stream. Channels without a role are stored too, unscaled."""
    rate_hz, sent_format = description.nominal_srate(), _FORMATS[description.channel_format() - 1]
    if not (0 < description.channel_count() <= MAX_CHANNELS and rate_hz <= MAX_RATE_HZ):
        raise LabappError(
            f'The LSL stream "{config.stream}" must have 1 to {MAX_CHANNELS} channels and at most '
            f"{MAX_RATE_HZ} Hz. Change its settings."
        )
    if config.roles and (sent_format == "string" or not rate_hz):
        raise LabappError(
            f'The LSL stream "{config.stream}" carries markers or has no regular rate, so it '
            f"cannot carry a signal. Remove its signal and channels {in_the_rig()}."
        )
    declared = _declared_channels(description)
    assigned = _assign(declared, config)
    scalings = [
        assigned[at].scaling(assigned[at].unit or config.unit or channel.unit)
        if at in assigned
        else AmplifierScaling(1.0, channel.unit)
        for at, channel in enumerate(declared)
    ]
    channels = tuple(
        ChannelInfo(channel.label, assigned[at].role if at in assigned else "", scalings[at].unit)
        for at, channel in enumerate(declared)
    )
    unscaled = all((scaling.factor, scaling.offset) == (1, 0) for scaling in scalings)
    # An hour of EEG takes a gigabyte in single precision, and scaling it adds no digits.
    is_single_eeg = sent_format in ("float32", "int16") and any(c.role == "eeg" for c in channels)
    stored_format = sent_format if unscaled else "float32" if is_single_eeg else "double64"
    info = StreamInfo(config.stream, rate_hz, channels, stored_format, description.type())
    if unscaled:
        return DescribedStream(info, sent_format)
    factors, offsets = np.array([(scaling.factor, scaling.offset) for scaling in scalings]).T
    return DescribedStream(info, sent_format, factors, offsets)


def _declared_channels(description: Any) -> list[_Declared]:
    declared = []
    node = description.desc().child("channels").child("channel")
    for number in range(1, description.channel_count() + 1):
        label, kind, unit = (node.child_value(key).strip() for key in ("label", "type", "unit"))
        declared.append(_Declared(label or str(number), kind.lower(), unit))
        node = node.next_sibling("channel")
    return declared


def _assign(declared: list[_Declared], config: LslConfig) -> dict[int, LslChannel]:
    """Return the rig's settings for each channel that has a role, by its index in the stream."""
    assigned = {_position(channel.input, declared, config): channel for channel in config.channels}
    if len(assigned) < len(config.channels):
        raise LabappError(
            f'A channel of "{config.stream}" is listed twice {in_the_rig()}. List it once.'
        )
    if config.role is None:
        return assigned
    rest = [at for at in range(len(declared)) if at not in assigned]
    # An EEG amplifier's stream often holds trigger and auxiliary channels too.
    rest = [at for at in rest if declared[at].kind == config.role] or rest
    if not rest or (len(rest) > 1 and config.role not in ("eeg", OTHER)):
        raise LabappError(
            f'{len(rest)} channels of "{config.stream}" could be {TITLES[config.role]}. Name one '
            f"among its channels {in_the_rig()}: {', '.join(c.label for c in declared)}."
        )
    return assigned | {at: LslChannel(input=at + 1, role=config.role) for at in rest}


def _position(wanted: int | str, declared: list[_Declared], config: LslConfig) -> int:
    """Return the index of the channel that the rig names by label, or by position from 1."""
    labels = [channel.label for channel in declared]
    if isinstance(wanted, int):
        matches = [wanted - 1] if wanted <= len(labels) else []
    else:
        matches = [at for at, label in enumerate(labels) if label.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise LabappError(
            f'The LSL stream "{config.stream}" has {len(matches) or "no"} channels {wanted!r}. '
            f"Give a position from 1 to {len(labels)} {in_the_rig()}, or one of: "
            f"{', '.join(labels)}."
        )
    return matches[0]
