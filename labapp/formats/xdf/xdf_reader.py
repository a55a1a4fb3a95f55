"""Reading every whole chunk of an XDF file, and never a wrong sample.

pyxdf is not used here: it invents a last sample when a file is cut, and decodes sample by sample.
"""

import mmap
import struct
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from labapp.errors import LabappError
from labapp.formats.streams import NUMERIC_FORMATS, ChannelInfo, StreamInfo
from labapp.formats.xdf import xdf_constants as xdf
from labapp.formats.xdf.samples import DamagedChunk, StreamDecoder, XdfStream, read_length

MAX_CHANNELS = 4096
_SCAN_BYTES = 1 << 20
_DAMAGE = (DamagedChunk, IndexError, KeyError, struct.error)


@dataclass(frozen=True)
class XdfFile:
    """A file's streams, in the order of their ids, and how many bytes were cut off or damaged."""

    streams: list[XdfStream]
    lost_bytes: int
    has_footers: bool


def read_xdf(path: Path, damaged: Sequence[tuple[int, int]] = ()) -> XdfFile:
    """Read an XDF file, leaving out each chunk that touches one of the `damaged` spans of bytes."""
    with path.open("rb") as file:
        start = file.read(len(xdf.MAGIC))
        if not xdf.MAGIC.startswith(start.rstrip(b"\0")):
            raise LabappError(f"{path} is not an XDF file. Check that it is the right file.")
        if start != xdf.MAGIC:
            return XdfFile([], len(start), has_footers=False)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _read_chunks(path, data, damaged)


def _read_chunks(path: Path, data: mmap.mmap, damaged: Sequence[tuple[int, int]]) -> XdfFile:
    decoders: dict[int, StreamDecoder] = {}
    footers = lost_bytes = 0
    position, size, last_data = len(xdf.MAGIC), len(data), _end_of_data(data)
    while position < last_data:
        try:
            length, start = read_length(data, position)
            end = start + length
            # Zeros that run on past a chunk's end may have replaced its last values.
            if length < 2 or end > size or last_data < end < size:
                raise DamagedChunk
            tag = data[start]
            # A stream's header is always tried, because its samples are unreadable without it.
            if damaged and tag > xdf.STREAM_HEADER and _touches(damaged, position, end):
                raise DamagedChunk
            if tag == xdf.SAMPLES:
                decoders[struct.unpack_from("<I", data, start + 2)[0]].add(start + 6, end)
            elif tag != xdf.BOUNDARY:
                _read_other_chunk(data, tag, start + 2, end, decoders)
                footers += tag == xdf.FOOTER
        except _DAMAGE:
            boundary = data.find(xdf.BOUNDARY_ID, position)
            end = last_data if boundary < 0 else boundary + len(xdf.BOUNDARY_ID)
            lost_bytes += end - position
        position = end
    streams = [decoders.pop(stream_id).finish(path) for stream_id in sorted(decoders)]
    return XdfFile(streams, lost_bytes, has_footers=0 < len(streams) <= footers)


def _touches(spans: Sequence[tuple[int, int]], start: int, end: int) -> bool:
    at = bisect_right(spans, start, key=lambda span: span[1])
    return at < len(spans) and spans[at][0] < end


def _read_other_chunk(
    data: mmap.mmap, tag: int, start: int, end: int, decoders: dict[int, StreamDecoder]
) -> None:
    if tag == xdf.STREAM_HEADER:
        (stream_id,) = struct.unpack_from("<I", data, start)
        decoders.setdefault(stream_id, StreamDecoder(data, _stream_info(data[start + 4 : end])))
    elif tag == xdf.CLOCK_OFFSET:
        stream_id, time_s, offset_s = struct.unpack("<Idd", data[start:end])
        decoders[stream_id].add_clock_offset(time_s, offset_s)
    elif tag not in (xdf.FILE_HEADER, xdf.FOOTER):
        raise DamagedChunk


def _end_of_data(data: mmap.mmap) -> int:
    """Return where the data end, before any zeros that a power cut left at the end of the file."""
    end = len(data)
    while True:
        start = max(end - _SCAN_BYTES, 0)
        if kept := len(data[start:end].rstrip(b"\0")):
            return start + kept
        end = start


def _stream_info(xml: bytes) -> StreamInfo:
    try:
        header = ElementTree.fromstring(xml.decode("utf-8", errors="replace"))
        count = int(header.findtext("channel_count", ""))
        rate_hz = float(header.findtext("nominal_srate", ""))
    except (ElementTree.ParseError, ValueError):
        raise DamagedChunk from None
    channel_format = header.findtext("channel_format", "").strip()
    known_format = channel_format in (*NUMERIC_FORMATS, "string")
    if not (known_format and 0 < count <= MAX_CHANNELS and 0 <= rate_hz < np.inf):
        raise DamagedChunk
    described = [
        ChannelInfo(*(channel.findtext(key, "").strip() for key in ("label", "type", "unit")))
        for channel in header.iterfind("desc/channels/channel")
    ]
    channels = tuple(described) if len(described) == count else (ChannelInfo(""),) * count
    name, content_type = header.findtext("name", ""), header.findtext("type", "")
    lag = header.findtext("desc/synchronization/offset_mean", "").strip()
    return StreamInfo(name, rate_hz, channels, channel_format, content_type, lag)
