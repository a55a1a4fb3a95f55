"""Decoding the sample chunks of one XDF stream, many chunks at a time."""

import mmap
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from labapp.formats.clock.offsets import corrected_stamps
from labapp.formats.streams import NUMERIC_FORMATS, StreamInfo
from labapp.formats.xdf import xdf_constants as xdf

_LENGTHS = {1: struct.Struct("<B"), 4: struct.Struct("<I"), 8: struct.Struct("<Q")}
_STAMP = struct.Struct("<d")
_BATCH_BYTES = 1 << 20  # small enough to be transposed inside the processor's cache


class DamagedChunk(Exception):
    """A chunk's content does not fit its length."""


@dataclass(frozen=True)
class _Batch:
    """Consecutive records of one layout, and the spans of the file that hold them."""

    first_index: int
    layout: np.dtype
    spans: list[tuple[int, int]]

    def read(self, path: Path) -> np.ndarray:
        pieces = []
        with path.open("rb") as file:
            for start, end in self.spans:
                file.seek(start)
                pieces.append(file.read(end - start))
        return np.frombuffer(b"".join(pieces), self.layout)


@dataclass(frozen=True)
class XdfStream:
    """One stream of an XDF file, with its time stamps.

    Samples stay in the file until they are asked for, so that hours of EEG are in memory only once.
    Not every sample has a stamp: `stamps_s[i]`, on the recorder's clock, belongs to sample
    `stamp_indices[i]`. Where a chunk has one stamp, it is given for the chunk's last sample.
    """

    info: StreamInfo
    count: int
    dtype: np.dtype
    stamp_indices: np.ndarray
    stamps_s: np.ndarray
    _path: Path
    _batches: list[_Batch]
    _texts: list[list[str]]

    @cached_property
    def samples(self) -> np.ndarray:
        """All samples, as channels × samples. A text stream holds `str` objects."""
        samples = np.empty((len(self.info.channels), self.count), self.dtype)
        if self._texts:
            samples[:] = np.array(self._texts, dtype=object).T
        for at, block in self.blocks(0, self.count):
            samples[:, at : at + block.shape[1]] = block
        return samples

    def blocks(self, first: int, count: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield `count` samples from `first` on, as small blocks with their offsets from it."""
        start = bisect_right(self._batches, first, key=lambda batch: batch.first_index) - 1
        for batch in self._batches[max(start, 0) :]:
            if (offset := batch.first_index - first) >= count:
                return
            values = batch.read(self._path)["values"]
            yield max(offset, 0), values[max(-offset, 0) : count - offset].T


def read_length(data: mmap.mmap, position: int) -> tuple[int, int]:
    """Read one of XDF's variable-length integers. Returns it and the position after it."""
    width = data[position]
    return _LENGTHS[width].unpack_from(data, position + 1)[0], position + 1 + width


class StreamDecoder:
    """Notes where a stream's samples lie in the file, and decodes its stamps and texts."""

    def __init__(self, data: mmap.mmap, info: StreamInfo) -> None:
        self._data = data
        self._info = info
        self._is_text = info.channel_format == "string"
        self._dtype = np.dtype(NUMERIC_FORMATS.get(info.channel_format, object))
        self._record_bytes = 1 + self._dtype.itemsize * len(info.channels)
        self._period_s = 1 / info.nominal_rate_hz if info.nominal_rate_hz else 0.0
        self._count = 0
        # Runs of records with one layout, as (has stamps, batch number, start byte, end byte).
        # They are plain tuples because a long file has millions.
        self._runs: list[tuple[bool, int, int, int]] = []
        self._run_bytes = 0
        self._texts: list[list[str]] = []
        self._single_stamps: list[tuple[int, float]] = []
        self._offsets: list[tuple[int, float, float]] = []

    def add_clock_offset(self, time_s: float, offset_s: float) -> None:
        self._offsets.append((self._count, time_s, offset_s))

    def add(self, start: int, end: int) -> None:
        """Take in the sample chunk between two byte positions, or raise `DamagedChunk`."""
        count, start = read_length(self._data, start)
        stamp_bytes = end - start - count * self._record_bytes
        if count > end - start:
            raise DamagedChunk
        if self._is_text:
            self._add_one_by_one(count, start, end)
        elif stamp_bytes == 8 and self._data[start] == xdf.STAMPED:
            (first_s,) = _STAMP.unpack_from(self._data, start + 1)
            last = (self._count + count - 1, first_s + (count - 1) * self._period_s)
            self._single_stamps.append(last)
            # The stamp's last byte stands where the other records have their flag.
            self._add_run(False, start + 8, end)
        elif stamp_bytes in (0, 8 * count):
            self._add_run(stamp_bytes > 0, start, end)
        else:
            self._add_one_by_one(count, start, end)
        self._count += count

    def _add_run(self, stamped: bool, start: int, end: int) -> None:
        self._runs.append((stamped, self._run_bytes // _BATCH_BYTES, start, end))
        self._run_bytes += end - start

    def _add_one_by_one(self, count: int, position: int, end: int) -> None:
        """Decode a chunk sample by sample. Nothing is kept unless the whole chunk is sound."""
        stamps, texts, starts = [], [], []
        for index in range(self._count, self._count + count):
            flag = self._data[position]
            if flag == xdf.STAMPED:
                stamps.append((index, _STAMP.unpack_from(self._data, position + 1)[0]))
            elif flag != xdf.UNSTAMPED:
                raise DamagedChunk
            position += flag
            if self._is_text:
                sample, position = self._read_texts(position + 1, end)
                texts.append(sample)
            else:
                starts.append(position)
                position += self._record_bytes
        if position != end:
            raise DamagedChunk
        self._single_stamps += stamps
        self._texts += texts
        for start in starts:
            self._add_run(False, start, start + self._record_bytes)

    def _read_texts(self, position: int, end: int) -> tuple[list[str], int]:
        texts = []
        for _ in self._info.channels:
            length, start = read_length(self._data, position)
            position = start + length
            if position > end:
                raise DamagedChunk
            texts.append(self._data[start:position].decode("utf-8", errors="replace"))
        return texts, position

    def finish(self, path: Path) -> XdfStream:
        singles = np.array(self._single_stamps, dtype=float).reshape(-1, 2)
        indices, stamps = [singles[:, 0].astype(np.int64)], [singles[:, 1]]
        batches = list(self._batches())
        for batch in batches:
            if "stamp" in (batch.layout.names or ()):
                records = b"".join([self._data[start:end] for start, end in batch.spans])
                stamps.append(np.frombuffer(records, batch.layout)["stamp"].copy())
                indices.append(batch.first_index + np.arange(len(stamps[-1])))
        stamp_indices, stamps_s = np.concatenate(indices), np.concatenate(stamps)
        if len(singles) and len(indices) > 1:
            order = np.argsort(stamp_indices, kind="stable")
            stamp_indices, stamps_s = stamp_indices[order], stamps_s[order]
        stamps_s = corrected_stamps(stamps_s, stamp_indices, self._offsets)
        info, count, texts = self._info, self._count, self._texts
        return XdfStream(info, count, self._dtype, stamp_indices, stamps_s, path, batches, texts)

    def _batches(self) -> Iterator[_Batch]:
        values, first_index = ("values", self._dtype, (len(self._info.channels),)), 0
        for (stamped, _), runs in groupby(self._runs, key=lambda run: run[:2]):
            stamp = [("stamp", "<f8")] if stamped else []
            layout = np.dtype([("flag", "u1"), *stamp, values])
            spans = [run[2:] for run in runs]
            yield _Batch(first_index, layout, spans)
            first_index += sum(end - start for start, end in spans) // layout.itemsize
