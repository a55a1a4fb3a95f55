"""Merging files whose contents labapp cannot join, such as a protocol or a picture."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from labapp.files import copy_verified, sha256_of
from labapp.store.cache import CACHE_FOLDER
from labapp.store.merge.report import MergeReport
from labapp.store.set_aside import OTHER_VERSIONS, keep_beside, set_aside

_SKIPPED_FOLDERS = (CACHE_FOLDER, "__pycache__", "lost+found")
_SMALL_BYTES = 100_000
_DATE_STEP_S = 2.0  # FAT, the coarsest file system, stores dates in steps of 2 s


def files_below(
    folder: Path,
    skips: Callable[[Path], bool] = lambda _: False,
    on_error: Callable[[OSError], None] | None = None,
) -> Iterator[Path]:
    """Yield the relative path of each file in `folder`, except caches and hidden files."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _SKIPPED_FOLDERS and not skips(Path(parent, name))
        )
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        files = (path for path in paths if path.is_file() and not skips(path))
        yield from (path.relative_to(folder) for path in files)


def is_same(path: Path, other_path: Path, trusts_dates: bool = False) -> bool:
    """Whether two files are equal. `trusts_dates` compares large ones by size and date only."""
    first, second = path.stat(), other_path.stat()
    if first.st_size != second.st_size:
        return False
    is_unchanged = abs(first.st_mtime - second.st_mtime) <= _DATE_STEP_S
    if trusts_dates and is_unchanged and first.st_size > _SMALL_BYTES:
        return True
    return sha256_of(path) == sha256_of(other_path)


def merge_file(
    source: Path,
    target: Path,
    report: MergeReport,
    *,
    source_wins: bool,
    trusts_dates: bool = False,
) -> None:
    """Copy `source` to `target`. If the two differ, the loser is kept among the other versions."""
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
    """Replace `target` with `source`, and return where the replaced file is now kept.

    The copy is made first, so `target` is missing only between two renames.
    """
    incoming = keep_beside(source, target)
    earlier = set_aside(target)
    incoming.replace(target)
    return earlier
