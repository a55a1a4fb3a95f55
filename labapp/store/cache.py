"""Caching derived results under a key made from their inputs. A cache is always safe to delete."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from labapp.files import atomic_file
from labapp.store.corrections import read_corrections
from labapp.store.record_json import record_without_backup

CACHE_FOLDER = "cache"
_PACKAGE = Path(__file__).parents[1]

Result = TypeVar("Result")


def cached(cache_folder: Path, name: str, key: object, compute: Callable[[], Result]) -> Result:
    """Return the result cached under `name`, or compute it and cache it.

    A result is reused while the repr of `key`, labapp's code and the installed libraries are
    unchanged. The file's name also depends on when this installation's files were made, so a cache
    that came with somebody else's folder is never unpickled.
    """
    path = _path(cache_folder, name, key)
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        return pickle.loads(path.read_bytes())
    result = compute()
    with suppress(OSError):  # A read-only or full disk only makes the next time slower.
        for outdated in cache_folder.glob(f"{name}.*.pickle"):
            outdated.unlink()
        with atomic_file(path) as draft:
            draft.write_bytes(pickle.dumps(result))
    return result


def is_cached(cache_folder: Path, name: str, key: object) -> bool:
    return _path(cache_folder, name, key).exists()


def _path(cache_folder: Path, name: str, key: object) -> Path:
    digest = hashlib.sha256(repr((key, _code_stamp())).encode()).hexdigest()[:32]
    return cache_folder / f"{name}.{digest}.pickle"


def is_cached_for_session(folder: Path, name: str) -> bool:
    return is_cached(folder / CACHE_FOLDER, name, (session_key(folder), None))


def cached_for_session(
    folder: Path, name: str, compute: Callable[[], Result], settings: object = None
) -> Result:
    """Cache a result in a session's folder. `settings` is anything else that it depends on."""
    return cached(folder / CACHE_FOLDER, name, (session_key(folder), settings), compute)


def session_key(folder: Path) -> list[tuple]:
    """Return a cache key that changes with a session's raw files, record and corrections."""
    described = repr((record_without_backup(folder), read_corrections(folder)))
    return [*file_stamps(folder.glob("*.xdf")), (hashlib.sha256(described.encode()).digest(),)]


def file_stamps(paths: Iterable[Path]) -> list[tuple]:
    """Return each file's path, size and dates, which show a change without reading the file."""
    stats = {str(path.resolve()): path.stat() for path in paths}
    return sorted((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items())


@cache
def _code_stamp() -> list[tuple]:
    """Return the stamps of labapp's files, and the name and version of each installed library."""
    files = (path for path in _PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    libraries = {path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")}
    return [*file_stamps(files), tuple(sorted(libraries))]
