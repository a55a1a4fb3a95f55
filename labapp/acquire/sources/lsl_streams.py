"""Finding the LSL stream that the rig means, and giving its channels their roles."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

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
    label: str
    kind: str
    unit: str


def find_stream(config: LslConfig) -> Any:
    deadline_s = time.monotonic() + SEARCH_S
    while True:
        # Always listen for a whole second: a second stream of the name may be slower to answer.
        seen = load_lsl().resolve_streams(1.0)
        named = [each for each in seen if each.name() == config.stream]
        matches = [each for each in named if config.source_id in ("", each.source_id())]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise LabappError(
                f'{len(matches)} LSL streams are called "{config.stream}": {_listed(matches)}. '
                "Which one do you mean? Put its source ID in rig.toml, or stop the others."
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
        f" {read_from}. If it runs on another computer, name that one in rig.toml, and let TCP "
        f"and UDP ports {lab.ports} through the firewall on both."
    )


def declared_lag_s(description: Any) -> float:
    text = description.desc().child("synchronization").child_value("offset_mean").strip()
    if (lag_s := lag_s_of(text)) is None:
        raise LabappError(
            f'The LSL stream "{description.name()}" declares a lag of {text:.20} seconds, which '
            "cannot be right. Correct it in its program, or give this source's delay in rig.toml."
        )
    return lag_s


def _listed(streams: list[Any]) -> str:
    described = (f'"{s.name()}" (source ID "{s.source_id()}" on {s.hostname()})' for s in streams)
    return ", ".join(sorted(described)) or "none"


def describe_stream(
    description: Any, config: LslConfig
) -> tuple[StreamInfo, np.ndarray | None, str]:
    """The stream as we store it, its factors and offsets if any are needed, and its own format.

    Channels without a role are stored too, as they come.
    """
    rate_hz, sent_format = description.nominal_srate(), _FORMATS[description.channel_format() - 1]
    if not (0 < description.channel_count() <= MAX_CHANNELS and rate_hz <= MAX_RATE_HZ):
        raise LabappError(
            f'The LSL stream "{config.stream}" must have 1 to {MAX_CHANNELS} channels and at most '
            f"{MAX_RATE_HZ} Hz. Change its settings."
        )
    if config.roles and (sent_format == "string" or not rate_hz):
        raise LabappError(
            f'The LSL stream "{config.stream}" carries markers or has no regular rate, so it '
            "cannot carry a signal. Remove its signal and channels in rig.toml."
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
    unscaled = all((each.factor, each.offset) == (1, 0) for each in scalings)
    # An hour of EEG takes a gigabyte in single precision, and scaling it adds no digits.
    is_single_eeg = sent_format in ("float32", "int16") and any(c.role == "eeg" for c in channels)
    stored_format = sent_format if unscaled else "float32" if is_single_eeg else "double64"
    info = StreamInfo(config.stream, rate_hz, channels, stored_format, description.type())
    lines = None if unscaled else np.array([(each.factor, each.offset) for each in scalings]).T
    return info, lines, sent_format


def _declared_channels(description: Any) -> list[_Declared]:
    declared = []
    node = description.desc().child("channels").child("channel")
    for number in range(1, description.channel_count() + 1):
        label, kind, unit = (node.child_value(key).strip() for key in ("label", "type", "unit"))
        declared.append(_Declared(label or str(number), kind.lower(), unit))
        node = node.next_sibling("channel")
    return declared


def _assign(declared: list[_Declared], config: LslConfig) -> dict[int, LslChannel]:
    assigned = {_position(channel.input, declared, config): channel for channel in config.channels}
    if len(assigned) < len(config.channels):
        raise LabappError(
            f'A channel of "{config.stream}" is listed twice in rig.toml. List it once.'
        )
    if config.role is None:
        return assigned
    rest = [at for at in range(len(declared)) if at not in assigned]
    # An EEG amplifier's stream often holds trigger and auxiliary channels too.
    rest = [at for at in rest if declared[at].kind == config.role] or rest
    if not rest or (len(rest) > 1 and config.role not in ("eeg", OTHER)):
        raise LabappError(
            f'{len(rest)} channels of "{config.stream}" could be {TITLES[config.role]}. Name one '
            f"among its channels in rig.toml: {', '.join(channel.label for channel in declared)}."
        )
    return assigned | {at: LslChannel(input=at + 1, role=config.role) for at in rest}


def _position(wanted: int | str, declared: list[_Declared], config: LslConfig) -> int:
    labels = [channel.label for channel in declared]
    if isinstance(wanted, int):
        matches = [wanted - 1] if wanted <= len(labels) else []
    else:
        matches = [at for at, label in enumerate(labels) if label.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise LabappError(
            f'The LSL stream "{config.stream}" has {len(matches) or "no"} channels {wanted!r}. '
            f"Give a position from 1 to {len(labels)} in rig.toml, or one of: {', '.join(labels)}."
        )
    return matches[0]
