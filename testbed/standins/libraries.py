"""Helpers for the stand-ins that are written in C."""

import ctypes
import mmap
import os
import shutil
from pathlib import Path

import pytest


def copy_dlls(folder: Path, *names: str) -> Path:
    """Copy prebuilt DLLs into `folder`, and return the path of the first."""
    built = os.environ.get("LABAPP_STAND_IN_DLLS")
    if built is None:
        pytest.skip("needs the DLLs that `launch.py test-windows` builds")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(Path(built, name), folder / name)
    return folder / names[0]


def share(path: Path, state: ctypes.Structure, tail: bytes = b"") -> ctypes.Structure:
    """Return a copy of `state` that is mapped to a file, so that the library sees each change."""
    with path.open("w+b") as file:
        file.write(bytes(state) + tail)
        file.flush()
        return type(state).from_buffer(mmap.mmap(file.fileno(), 0))
