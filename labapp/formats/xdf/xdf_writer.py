"""Writing an append-only XDF file that is readable wherever it is cut."""

import os
import shutil
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from xml.etree import ElementTree

import numpy as np

from labapp.files import atomic_file, sync_to_disk
from labapp.formats.streams import NUMERIC_FORMATS, StreamInfo
from labapp.formats.xdf import xdf_constants as xdf


@dataclass
class _StreamTotals:
    info: StreamInfo
    sample_count: int = 0
    first_s: float = 0.0
    last_s: float = 0.0


class XdfWriter:
    """Writes streams to a new XDF file.

    The `write_` methods only queue chunks. `flush` hands the queue to the system, and `sync` to the
    disk. When the disk is full, both raise OSError and keep the rest for the next call.
    """

    def __init__(
        self, path: Path, header: Mapping[str, object] | None = None, keeps_spare: bool = False
    ) -> None:
        """With `keeps_spare`, a temporary copy is kept on the system's disk, for `write_again`."""
        self.path = path
        self.crc32 = 0
        self._file = path.open("xb+", buffering=0)
        self._spare = TemporaryFile() if keeps_spare else None  # noqa: SIM115
        self._written_bytes = 0
        self._was_altered = False
        self._queue = bytearray(xdf.MAGIC)
        self._streams: dict[int, _StreamTotals] = {}
        self._has_footers = False
        self._queue_chunk(xdf.FILE_HEADER, _info_xml({"version": "1.0", **(header or {})}))

    @property
    def queued_bytes(self) -> int:
        return len(self._queue)

    def sample_count(self, stream_id: int) -> int:
        return self._streams[stream_id].sample_count

    def sample_counts(self) -> list[int]:
        return [stream.sample_count for stream in self._streams.values()]

    def add_stream(self, info: StreamInfo) -> int:
        stream_id = len(self._streams) + 1
        self._streams[stream_id] = _StreamTotals(info)
        self._queue_chunk(xdf.STREAM_HEADER, struct.pack("<I", stream_id), _header_xml(info))
        return stream_id

    def write_samples(
        self, stream_id: int, samples: np.ndarray, stamps_s: float | np.ndarray
    ) -> None:
        """Queue samples × channels, with a stamp for each sample or for the last one."""
        count = len(samples)
        if count == 0:
            return
        info = self._streams[stream_id].info
        values = ("values", NUMERIC_FORMATS[info.channel_format], (len(info.channels),))
        if isinstance(stamps_s, np.ndarray):
            records = np.empty(count, [("flag", "u1"), ("stamp", "<f8"), values])
            records["flag"], records["stamp"], records["values"] = xdf.STAMPED, stamps_s, samples
            self._queue_samples(stream_id, count, stamps_s[0], stamps_s[-1], records.data.cast("B"))
            return
        # XDF stamps a chunk's first sample. A reader counts on from there to the last one's time.
        first_s = stamps_s - (count - 1) / info.nominal_rate_hz
        records = np.zeros(count, [("flag", "u1"), values])
        records["values"] = samples
        stamp = struct.pack("<Bd", xdf.STAMPED, first_s)
        self._queue_samples(stream_id, count, first_s, stamps_s, stamp, records.data.cast("B")[1:])

    def write_marker(self, stream_id: int, time_s: float, text: str) -> None:
        encoded = text.encode("utf-8")
        sample = struct.pack("<BdBI", xdf.STAMPED, time_s, 4, len(encoded))
        self._queue_samples(stream_id, 1, time_s, time_s, sample, encoded)

    def write_clock_offset(self, stream_id: int, source_time_s: float, offset_s: float) -> None:
        self._queue_chunk(xdf.CLOCK_OFFSET, struct.pack("<Idd", stream_id, source_time_s, offset_s))

    def flush(self) -> None:
        if not self._queue:
            return
        # A closing boundary tells a reader that zeros before it are data, not left by a power cut.
        if not self._queue.endswith(xdf.BOUNDARY_ID):
            self._queue_chunk(xdf.BOUNDARY, xdf.BOUNDARY_ID)
        self._was_altered |= os.fstat(self._file.fileno()).st_size != self._written_bytes
        while self._queue:
            written = self._file.write(self._queue)
            with memoryview(self._queue) as queue:
                self.crc32 = zlib.crc32(queue[:written], self.crc32)
                self._add_to_spare(queue[:written])
            del self._queue[:written]
            self._written_bytes += written

    def _add_to_spare(self, written: memoryview) -> None:
        if self._spare is None:
            return
        try:
            self._spare.write(written)
            self._spare.flush()
        except OSError:  # Without a spare, `write_again` copies from the open file instead.
            self._close_spare()

    def _close_spare(self) -> None:
        with suppress(OSError):
            if self._spare is not None:
                self._spare.close()
        self._spare = None

    @property
    def is_in_place(self) -> bool:
        """False once the file has been moved, replaced or altered, or its disk has gone."""
        try:
            is_same = os.path.samestat(self.path.stat(), os.fstat(self._file.fileno()))
        except OSError:
            return False
        return is_same and not self._was_altered

    def write_again(self, path: Path) -> None:
        """Copy all that was written so far to a new file, and go on writing there."""
        source = self._spare or self._file
        with atomic_file(path) as draft, draft.open("wb") as copy:
            try:
                source.seek(0)
                shutil.copyfileobj(source, copy)
            finally:
                source.seek(0, os.SEEK_END)
        with suppress(OSError):
            self._file.close()
        self.path, self._file, self._was_altered = path, path.open("rb+", buffering=0), False
        self._written_bytes = self._file.seek(0, os.SEEK_END)

    def sync(self) -> None:
        self.flush()
        self.sync_flushed()

    def sync_flushed(self) -> None:
        sync_to_disk(self._file.fileno())

    def end(self) -> None:
        """Write the footers, and sync. It can be called again after an OSError."""
        if not self._has_footers:
            for stream_id, stream in self._streams.items():
                footer = {
                    "first_timestamp": stream.first_s,
                    "last_timestamp": stream.last_s,
                    "sample_count": stream.sample_count,
                }
                self._queue_chunk(xdf.FOOTER, struct.pack("<I", stream_id), _info_xml(footer))
            self._has_footers = True
        self.sync()

    def close(self) -> None:
        self.end()
        self.abandon()

    def abandon(self) -> None:
        """Close without writing any more."""
        self._close_spare()
        with suppress(OSError):
            self._file.close()

    def _queue_samples(
        self, stream_id: int, count: int, first_s: float, last_s: float, *body: bytes | memoryview
    ) -> None:
        stream = self._streams[stream_id]
        if stream.sample_count == 0:
            stream.first_s = float(first_s)
        stream.last_s = float(last_s)
        stream.sample_count += count
        self._queue_chunk(xdf.SAMPLES, struct.pack("<IBI", stream_id, 4, count), *body)

    def _queue_chunk(self, tag: int, *body: bytes | memoryview) -> None:
        self._queue += struct.pack("<BIH", 4, 2 + sum(map(len, body)), tag)
        for part in body:
            self._queue += part


def _header_xml(info: StreamInfo) -> bytes:
    channels = [{"label": c.label, "type": c.role, "unit": c.unit} for c in info.channels]
    return _info_xml(
        {
            "name": info.name,
            "type": info.content_type,
            "channel_count": len(info.channels),
            "nominal_srate": float(info.nominal_rate_hz),
            "channel_format": info.channel_format,
            "desc": {"channels": {"channel": channels}},
        }
    )


def _info_xml(fields: dict) -> bytes:
    root = ElementTree.Element("info")
    _fill(root, fields)
    return b'<?xml version="1.0"?>' + ElementTree.tostring(root, encoding="unicode").encode()


def _fill(element: ElementTree.Element, content: object) -> None:
    if not isinstance(content, dict):
        # XML cannot hold control characters, and a device's label must not spoil the file.
        element.text = "".join(c if c.isprintable() else " " for c in str(content))
        return
    for tag, value in content.items():
        for item in value if isinstance(value, list) else [value]:
            _fill(ElementTree.SubElement(element, tag), item)
