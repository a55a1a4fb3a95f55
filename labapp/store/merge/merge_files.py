"""Merging files whose contents labapp cannot join, such as a protocol or a picture."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from labapp.files import copy_verified, sha256_of
from labapp.store.cache import CACHE_FOLDER
from labapp.store.merge.report import MergeReport
from labapp.store.set_aside import OTHER_VERSIONS, keep_beside, set_aside

_NOT_THE_LABS = (CACHE_FOLDER, "__pycache__", "lost+found")
_SMALL_BYTES = 100_000
_DATE_STEP_S = 2.0  # of the coarsest file system, FAT


def files_below(
    folder: Path,
    skips: Callable[[Path], bool] = lambda _: False,
    on_error: Callable[[OSError], None] | None = None,
) -> Iterator[Path]:
    """Relative to `folder`, without caches, locks, drafts and whatever else is hidden."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _NOT_THE_LABS and not skips(Path(parent, name))
        )
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (
            path.relative_to(folder) for path in paths if path.is_file() and not skips(path)
        )


def is_same(one: Path, other: Path, trusts_dates: bool = False) -> bool:
    """With `trusts_dates`, large files of one size and date are not read."""
    first, second = one.stat(), other.stat()
    if first.st_size != second.st_size:
        return False
    is_unchanged = abs(first.st_mtime - second.st_mtime) <= _DATE_STEP_S
    if trusts_dates and is_unchanged and first.st_size > _SMALL_BYTES:
        return True
    return sha256_of(one) == sha256_of(other)


def merge_file(
    source: Path, target: Path, source_wins: bool, report: MergeReport, trusts_dates: bool = False
) -> None:
    """If the two differ, one has the name and the other goes among the other versions."""
    if not target.exists():
        copy_verified(source, target)
    elif is_same(source, target, trusts_dates):
        return
    elif source_wins or target.parent.name == OTHER_VERSIONS:
        earlier = replace_keeping(source, target)
        report.conflicts.append(f"{target} was replaced. Its earlier version is kept as {earlier}.")
    else:
        other = keep_beside(source, target)
        report.conflicts.append(f"{target} differs from {source}, which is kept as {other}.")


def replace_keeping(source: Path, target: Path) -> Path:
    """Gives where the replaced file went. The name is never free for longer than a rename takes."""
    incoming = keep_beside(source, target)
    earlier = set_aside(target)
    incoming.replace(target)
    return earlier
