"""Reading AcqKnowledge's .acq files.

bioread reads the headers. The samples are unpacked here, because bioread makes the import twice as
slow, cannot save the start of a file that is cut off, and decompresses without a limit.
"""

import io
import logging
import math
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import bioread
import numpy as np

from labapp.errors import LabappError
from labapp.formats.import_warnings import warn
from labapp.formats.recording import (
    MAX_CHANNELS,
    Marker,
    RecordedChannel,
    Recording,
    check_count,
    check_rate,
)

MAX_CYCLE_TICKS = 2**16
MAX_HEADER_READS = 200_000  # up to three for each marker
MAX_STEPS_BACK = 5000
MAX_HEADER_BYTES = 2**28
FIRST_REVISION_OF_VERSION_4 = 61

_Headers = Any  # what `bioread.reader_for_streaming` returns

# bioread logs what it cannot read. Whatever matters becomes an error or a warning below.
logging.getLogger("bioread").disabled = True


class _RationedFile(io.BufferedReader):
    """A file that allows only so many reads and steps back, and then seems to end.

    Damaged lengths and counts would otherwise make bioread loop, or crawl on for hours.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._reads_left = min(MAX_HEADER_READS, MAX_STEPS_BACK + path.stat().st_size // 200)
        self._steps_back = self._last_position = 0

    def read(self, size: int | None = -1) -> bytes:
        self._reads_left -= 1
        self._steps_back += self.tell() <= self._last_position
        self._last_position = self.tell()
        if self._reads_left < 0 or self._steps_back > MAX_STEPS_BACK:
            raise EOFError  # bioread keeps what it has read so far.
        return super().read(max(0, min(size or 0, MAX_HEADER_BYTES)))


def read_acq(path: Path) -> Recording:
    reader = _read_headers(path)
    layouts = reader.datafile.channels
    raws = _decompress(path, reader) if reader.is_compressed else _unpack(path, reader)
    channels = [
        RecordedChannel(
            layout.name.strip(),
            layout.units.strip(),
            layout.samples_per_second,
            raw,
            layout.raw_scale_factor,
            layout.raw_offset,
            number=layout.order_num,
        )
        for layout, raw in zip(layouts, raws, strict=True)
    ]
    is_cut = any(len(raw) < layout.point_count for layout, raw in zip(layouts, raws, strict=True))
    if reader.file_revision < FIRST_REVISION_OF_VERSION_4 and not (reader.is_compressed or is_cut):
        channels = _blank_ragged_end(channels, layouts)
    if reader.event_markers is None and not is_cut:
        warn("The file's markers are cut off or damaged, and were left out.")
    markers = _markers(reader)
    return Recording(
        path,
        "AcqKnowledge",
        tuple(channels),
        tuple(markers),
        joins_s=tuple(m.time_s for m in markers if m.automatic and m.time_s > 0),
        recorded_at=reader.datafile.earliest_marker_created_at,
    )


def _read_headers(path: Path) -> _Headers:
    try:
        with _RationedFile(path) as file:
            reader = bioread.reader_for_streaming(file)
    except OSError:
        raise
    except Exception as error:  # bioread checks nothing, so damage can surface as anything
        raise _damaged(path, "its header cannot be read") from error
    if reader.datafile is None or not 0 < len(reader.datafile.channels) <= MAX_CHANNELS:
        raise _damaged(path, "its header cannot be read")
    layouts = reader.datafile.channels
    for layout in layouts:
        scaling = layout.raw_scale_factor, layout.raw_offset
        if layout.point_count < 0 or not all(abs(value) < 1e30 for value in scaling):
            raise _damaged(path, f"the header of channel {layout.name!r} makes no sense")
        check_rate(path, layout.samples_per_second)
    check_count(path, "samples", sum(layout.point_count for layout in layouts))
    return reader


def _decompress(path: Path, reader: _Headers) -> list[np.ndarray]:
    """Return each channel's samples from a compressed file, never more than its header declares."""
    layouts, headers = reader.datafile.channels, reader.channel_compression_headers
    if len(headers) != len(layouts):
        raise _damaged(path, "its compressed samples are cut off")
    raws = []
    with path.open("rb") as file:
        for layout, header in zip(layouts, headers, strict=True):
            inflater = zlib.decompressobj()
            try:
                file.seek(header.compressed_data_offset)
                packed = file.read(min(header.compressed_data_len, path.stat().st_size))
                data = inflater.decompress(packed, layout.data_length + 1)
            except (zlib.error, ValueError, OSError):
                data = b""
            if len(data) != layout.data_length or (data and not inflater.eof):
                raise _damaged(path, f"the samples of {layout.name!r} are cut off or altered")
            raws.append(np.frombuffer(data, layout.dtype))
    return raws


def _unpack(path: Path, reader: _Headers) -> list[np.ndarray]:
    """Return each channel's samples from an uncompressed file, as far as the file goes."""
    layouts = reader.datafile.channels
    dividers = np.array([layout.frequency_divider for layout in layouts])
    counts = np.array([layout.point_count for layout in layouts])
    cycle = math.lcm(*dividers.tolist())
    if cycle > MAX_CYCLE_TICKS or any(layout.sample_size not in (2, 4, 8) for layout in layouts):
        raise _damaged(path, "the layout of its samples makes no sense")
    sizes = np.array([layout.sample_size // 2 for layout in layouts])
    word_count = max(0, path.stat().st_size - reader.data_start_offset) // 2
    if word_count < counts @ sizes:
        cycles = word_count // (cycle // dividers @ sizes)
        if np.ptp(counts * dividers) > cycle or not cycles:
            raise _damaged(path, "it is shorter than its header says")
        promised_s = (counts * dividers).max() / reader.samples_per_second
        counts = np.minimum(counts, cycles * cycle // dividers)
        warn(
            f"The file is cut off: {cycles * cycle / reader.samples_per_second:.1f} s of "
            f"{promised_s:.1f} s survive, and its markers are lost."
        )
    elif reader.event_markers is None and np.ptp(counts * dividers) > cycle:
        raise _damaged(path, "its channel lengths disagree with what follows them")
    words = np.fromfile(path, np.uint16, counts @ sizes, offset=reader.data_start_offset)
    parts = _deinterleave(words, dividers, sizes, counts * sizes)
    return [part.view(layout.dtype) for part, layout in zip(parts, layouts, strict=True)]


def _deinterleave(
    words: np.ndarray, dividers: np.ndarray, sizes: np.ndarray, lengths: np.ndarray
) -> list[np.ndarray]:
    """Split 16-bit words among channels, several times faster than bioread does.

    At each tick, every channel whose divider divides the tick has a sample, until it runs out.
    """
    _, owners = np.nonzero(np.arange(math.lcm(*dividers.tolist()))[:, None] % dividers == 0)
    owners = owners.repeat(sizes[owners])
    parts = [np.empty(length, np.uint16) for length in lengths]
    left = lengths.copy()
    while left.any():
        live = np.flatnonzero(left)
        cycle = owners[left[owners] > 0]
        repeats = (left[live] // np.bincount(cycle)[live]).min()
        if not repeats:  # the cycle in which some channel ends
            kept = [np.flatnonzero(cycle == number)[: left[number]] for number in live]
            cycle, repeats = cycle[np.sort(np.concatenate(kept))], 1
        rows = words[: repeats * len(cycle)].reshape(repeats, len(cycle))
        words = words[rows.size :]
        for number in live:
            columns = np.flatnonzero(cycle == number)
            target = parts[number][-left[number] :][: repeats * len(columns)].reshape(repeats, -1)
            adjacent = np.ptp(columns) < len(columns)
            target[:] = rows[:, columns[0] : columns[-1] + 1] if adjacent else rows[:, columns]
            left[number] -= target.size
    return parts


def _blank_ragged_end(channels: list[RecordedChannel], layouts: list[Any]) -> list[RecordedChannel]:
    """Mark as missing the garbage at the end of a mixed-rate file from before version 4.

    If a slow channel lacks its last sample, all channels are out of step from there on.
    """
    ends = [layout.point_count * layout.frequency_divider for layout in layouts]
    last_tick = max((layout.point_count - 1) * layout.frequency_divider for layout in layouts)
    early_ends = [
        end
        for end, layout in zip(ends, layouts, strict=True)
        if 0 <= last_tick - end < layout.frequency_divider > 1
    ]
    if not early_ends:
        return channels
    blanked, names = [], []
    for channel, layout in zip(channels, layouts, strict=True):
        good_count = -(-min(early_ends) // layout.frequency_divider)
        if good_count < len(channel.raw):
            raw = channel.raw.astype(np.float64)
            raw[good_count:] = np.nan
            channel = replace(channel, raw=raw)
            names.append(channel.name)
        blanked.append(channel)
    lost_s = (last_tick + 1 - min(early_ends)) / layouts[0].datafile.samples_per_second
    warn(
        f"The last {lost_s:.2g} s of {'; '.join(names)} are garbage, as happens at the end of "
        "AcqKnowledge 3 files with mixed rates. Those samples are marked as missing."
    )
    return blanked


def _markers(reader: _Headers) -> list[Marker]:
    markers = reader.event_markers or []
    ticks = [marker.sample_index for marker in markers]
    automatic = [
        marker.type_code == "apnd" or marker.text.rstrip("0123456789") == "Segment "
        for marker in markers
    ]
    if markers and automatic[0] and ticks[0] >= 2**31:
        # The first segment starts at the first sample, which reveals the offset of all markers.
        warn(
            f"The file's marker positions are corrupt: the first segment starts at sample "
            f"{ticks[0]}, not 0. All markers were moved back by that much; check them in "
            "AcqKnowledge before you rely on them."
        )
        ticks = [(tick - ticks[0]) % 2**32 for tick in ticks]
    return [
        Marker(tick / reader.samples_per_second, marker.text.strip(), automatic=by_program)
        for tick, marker, by_program in zip(ticks, markers, automatic, strict=True)
    ]


def _damaged(path: Path, cause: str) -> LabappError:
    return LabappError(
        f"{path.name} is damaged or is not an AcqKnowledge file: {cause}. "
        "Copy it again, or open it in AcqKnowledge and save it anew."
    )
