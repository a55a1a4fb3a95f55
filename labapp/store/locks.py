"""Folder locks that allow one writer at a time. The system frees them when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labapp.errors import LabappError

LOCK_FILE = ".lock"
_PATIENCE_S = 1.0  # longer than `is_being_written` holds a lock
_PROBE_S = 0.06


@contextmanager
def writing(folder: Path, wait_s: float = _PATIENCE_S, if_busy: str = "") -> Iterator[None]:
    """Lock a folder for writing. After `wait_s`, raise LabappError with the message `if_busy`."""
    from filelock import FileLock, Timeout  # slow to import, and a listing seldom needs it

    lock = FileLock(folder / LOCK_FILE, thread_local=False)
    try:
        lock.acquire(timeout=wait_s)
    except Timeout:
        raise LabappError(
            if_busy
            or f"A session of {folder.name} is running already. Let it finish, or stop it, first."
        ) from None
    try:
        yield
    finally:
        lock.release()


def is_being_written(folder: Path) -> bool:
    if not (folder / LOCK_FILE).exists():
        return False
    try:
        with writing(folder, wait_s=_PROBE_S):
            return False
    except LabappError:
        return True
    except OSError:
        return False  # A read-only copy has no writer.


def remove_if_empty(folder: Path) -> None:
    """Remove a folder that contains at most a lock file that nobody holds."""
    with suppress(OSError):
        if {path.name for path in folder.iterdir()} <= {LOCK_FILE} and not is_being_written(folder):
            (folder / LOCK_FILE).unlink(missing_ok=True)
            folder.rmdir()
