"""Recordings as other programs write them, for the import's benchmark and tests."""

import ctypes
import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bioread import headers

from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.formats.xdf.xdf_writer import XdfWriter

REVISION = 38  # AcqKnowledge 3.7
VOLTS_PER_COUNT = 10 / 2**15


@dataclass(frozen=True)
class AcqChannel:
    name: str
    unit: str
    counts: np.ndarray
    number: int
    divider: int = 1
    scale: float = VOLTS_PER_COUNT
    offset: float = 0.0


def digital_lines(codes: np.ndarray, bits: Sequence[int] = range(8)) -> list[AcqChannel]:
    """A parallel port's lines, at 0 and 5 V and all under one name."""
    return [
        AcqChannel("Digital input", "Volts", (codes >> bit & 1).astype("<i2") * 2**14, 28 + bit)
        for bit in bits
    ]


def write_acq(
    path: Path,
    channels: Sequence[AcqChannel],
    rate_hz: float = 1000,
    markers: Sequence[tuple[int, str]] = (),
) -> Path:
    """Each channel's length must be a whole number of cycles of the dividers."""
    graph = {"lVersion": REVISION, "nChannels": len(channels), "dSampleTime": 1000 / rate_hz}
    with path.open("wb") as file:
        file.write(_header(headers.GraphHeader, "lExtItemHeaderLen", graph))
        for each in channels:
            fields = {
                "nNum": each.number,
                "nChanOrder": each.number,
                "szCommentText": each.name.encode("latin-1"),
                "szUnitsText": each.unit.encode("latin-1"),
                "lBufLength": len(each.counts),
                "dAmplScale": each.scale,
                "dAmplOffset": each.offset,
                "nVarSampleDivider": each.divider,
            }
            file.write(_header(headers.ChannelHeader, "lChanHeaderLen", fields))
        file.write(_header(headers.ForeignHeader, "nLength", {}))
        file.write(struct.pack("<hh", 2, 2) * len(channels))
        cycle = math.lcm(*(each.divider for each in channels))
        slots = [
            each.counts[tick // each.divider :: cycle // each.divider]
            for tick in range(cycle)
            for each in channels
            if tick % each.divider == 0
        ]
        np.column_stack(slots).astype("<i2", copy=False).tofile(file)
        items = [
            struct.pack("<ihhhh", sample, 0, 0, 0, len(text)) + text.encode("latin-1") + b"\0"
            for sample, text in [(0, "Segment 1"), *markers]
        ]
        file.write(struct.pack("<ii", sum(map(len, items)), len(items)) + b"".join(items))
    return path


def write_xdf(
    path: Path,
    signals: Sequence[tuple[StreamInfo, np.ndarray, np.ndarray]],
    markers: Sequence[tuple[float, str]] = (),
) -> Path:
    """Each signal is its description, samples × channels, and a stamp for each sample."""
    writer = XdfWriter(path)
    for info, samples, stamps_s in signals:
        stream = writer.add_stream(info)
        step = math.ceil(info.nominal_rate_hz / 2)  # LabRecorder writes twice a second.
        for first in range(0, len(samples), step):
            writer.write_samples(stream, samples[first:][:step], stamps_s[first:][:step])
            if writer.queued_bytes > 2**20:
                writer.flush()
    stream = writer.add_stream(
        StreamInfo("Events", 0, (ChannelInfo("label"),), "string", "Markers")
    )
    for time_s, label in markers:
        writer.write_marker(stream, time_s, label)
    writer.close()
    return path


def _header(kind: type, length_field: str, fields: Mapping[str, object]) -> bytes:
    header = kind.for_revision(REVISION, "<")._struct_class()  # type: ignore[attr-defined]
    for name, value in {**fields, length_field: ctypes.sizeof(header)}.items():
        setattr(header, name, value)
    return bytes(header)
