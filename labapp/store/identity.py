"""Naming a session's raw files, and finding out which session a raw file belongs to."""

import re
from collections.abc import Collection
from pathlib import Path

from labapp.formats.xdf.header import read_file_header

RAW_NAME = re.compile(r"recording(?:-(\d+))?\.xdf")


def own_raw_files(folder: Path) -> dict[int, Path]:
    """Return a folder's raw files by number, in order, without a sync program's copies."""
    matches = ((RAW_NAME.fullmatch(path.name), path) for path in folder.glob("recording*.xdf"))
    return dict(sorted((int(match[1] or 1), path) for match, path in matches if match))


def raw_name(number: int) -> str:
    return "recording.xdf" if number == 1 else f"recording-{number:02d}.xdf"


def session_id_of(raw_file: Path) -> str:
    """Return the session id in a raw file's header, or "" for format 1 or a damaged header."""
    return read_file_header(raw_file).get("session_id", "")


def unlisted_raw_files(folder: Path, listed_names: Collection[str]) -> list[Path]:
    """Return the raw files that are not listed, except the empty ones that a crash can leave."""
    paths = own_raw_files(folder).values()
    return [path for path in paths if path.name not in listed_names and path.stat().st_size]
