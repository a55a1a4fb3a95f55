"""Reading text in any usual encoding, and writing so that a crash leaves nothing half-written."""

import hashlib
import io
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labapp.errors import LabappError

# The encodings that Excel, Notepad and lab software write. Rarer ones would only cause misreads.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932")
_WINDOWS_CODE_PAGES = tuple(f"cp{number}" for number in range(1250, 1256))
_BLOCK_BYTES = 2**16
_RENAME_RETRIES_S = (0.01, 0.05, 0.2, 0.5)


def decode(data: bytes) -> str:
    """Decode the bytes of a text file, in whichever usual encoding it was saved."""
    import chardet

    # Rows of plain numbers say nothing of the encoding, and would drown the few words that do.
    file = io.BytesIO(data)
    blocks = filter(_is_telling, iter(lambda: file.read(_BLOCK_BYTES) + file.readline(), b""))
    evidence = b"".join(line for block in blocks for line in io.BytesIO(block) if _is_telling(line))
    detected = chardet.detect(evidence, include_encodings=(*_ENCODINGS, *_WINDOWS_CODE_PAGES))
    return data.decode(detected["encoding"] or "utf-8", errors="replace")


def _is_telling(data: bytes) -> bool:
    """Whether these bytes say anything about their encoding. Plain ASCII does not."""
    return not data.isascii() or 0 in data


def read_text(path: Path) -> str:
    """Read a text file in any usual encoding, with its line ends made uniform."""
    return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a draft path to write; it becomes `path` when the block ends without error."""
    draft = _draft_beside(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            sync_to_disk(written.fileno())
        _move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a draft folder to fill; it becomes `path`, which must not exist, at the end."""
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            raise FileExistsError(f"{path} already exists")
        _move_into_place(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file so that it is either whole or untouched."""
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def check_not_held_open(paths: Iterable[Path]) -> None:
    """Fail if another program has one of these files open, which only Windows minds.

    Call this before replacing several files, so that the work does not stop halfway.
    """
    for path in filter(Path.exists, paths):
        _move_into_place(path, path)


def has_short_paths() -> bool:
    """Whether paths are limited to 259 characters, as they are on Windows by default."""
    if sys.platform == "win32":
        import winreg

        name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
    return sys.platform == "win32"


def sync_to_disk(descriptor: int) -> None:
    """Wait until what was written would survive a power cut."""
    if sys.platform == "darwin":  # On macOS, fsync stops at the drive's own cache.
        import fcntl

        with suppress(OSError):  # A network drive may not offer it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def copy_verified(source: Path, path: Path) -> None:
    """Copy a file with its date. The copy gets its name only after it has been read back."""
    with atomic_file(path) as draft:
        shutil.copyfile(source, draft)
        with suppress(PermissionError):  # A shared drive may let only its owner set a date.
            os.utime(draft, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
        if sha256_of(draft) != sha256_of(source):
            raise LabappError(f"{path} did not read back as it was written. Check that disk.")


def is_start_of(shorter: Path, longer: Path) -> bool:
    """Whether the file `longer` begins with all the bytes of `shorter`."""
    with shorter.open("rb") as short_file, longer.open("rb") as long_file:
        blocks = iter(lambda: short_file.read(_BLOCK_BYTES), b"")
        return all(block == long_file.read(len(block)) for block in blocks)


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".draft-{os.urandom(4).hex()}-{path.name}")


def _move_into_place(draft: Path, path: Path) -> None:
    # Windows refuses the rename while a reader or a virus scanner has either file open.
    for pause_s in _RENAME_RETRIES_S:
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(pause_s)
    draft.replace(path)
