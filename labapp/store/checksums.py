"""Taking a raw file's checksums when it is saved, and using them to locate damage later."""

import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field

_MOST_BLOCKS = 1024
_LEAST_BLOCK_BYTES = 4096
_CRC_DIGITS = 8


class Checksums(BaseModel, frozen=True):
    """The SHA-256 of a whole file, and a CRC-32 for each block of it.

    `running_crc32` has eight hex digits for each block: the CRC-32 of the file up to that block's
    end. Format 1 kept only the SHA-256, and only after a backup.
    """

    sha256: str
    size_bytes: int | None = None
    block_bytes: int = Field(default=_LEAST_BLOCK_BYTES, gt=0)
    running_crc32: str = Field(default="", pattern="^([0-9a-f]{8})*$")

    @property
    def crc32(self) -> int:
        """The CRC-32 of the whole file."""
        return int(self.running_crc32[-_CRC_DIGITS:] or "0", 16)


def take_checksums(path: Path) -> Checksums:
    size_bytes = path.stat().st_size
    block_bytes = max(-(-size_bytes // _MOST_BLOCKS), _LEAST_BLOCK_BYTES)
    sha256, running = hashlib.sha256(), [0]
    for block in _blocks(path, block_bytes):
        sha256.update(block)
        running.append(zlib.crc32(block, running[-1]))
    return Checksums(
        sha256=sha256.hexdigest(),
        size_bytes=size_bytes,
        block_bytes=block_bytes,
        running_crc32="".join(f"{crc32:08x}" for crc32 in running[1:]),
    )


def changed_spans(path: Path, saved: Checksums) -> list[tuple[int, int]]:
    """Return the start and end, in bytes, of each block that has changed or been added.

    A block that was cut short cannot be checked. The reader uses only its complete chunks.
    """
    stored, size_bytes = saved.running_crc32, saved.size_bytes or 0
    starts = range(0, len(stored), _CRC_DIGITS)
    running = [0, *(int(stored[at : at + _CRC_DIGITS], 16) for at in starts)]
    spans = []
    blocks = _blocks(path, saved.block_bytes)
    for at, (before, after, block) in enumerate(zip(running, running[1:], blocks, strict=False)):
        start = at * saved.block_bytes
        length = min(saved.block_bytes, size_bytes - start)
        if len(block) >= length and zlib.crc32(block[:length], before) != after:
            spans.append((start, start + length))
    if (actual_bytes := path.stat().st_size) > size_bytes:
        spans.append((size_bytes, actual_bytes))
    return spans


def _blocks(path: Path, block_bytes: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(block_bytes):
            yield block
