"""Detecting a missing Visual C++ runtime, without which device libraries do not load on Windows."""

import ctypes
import sys
from typing import Literal

_RUNTIMES = {2010: ("2010", "msvcr100.dll"), 2015: ("2015–2022", "msvcp140.dll")}


def missing_runtime_advice(year: Literal[2010, 2015]) -> str:
    """Say how to install a missing runtime. Returns "" if it is there, or outside Windows."""
    name, library = _RUNTIMES[year]
    try:
        if sys.platform == "win32":
            ctypes.CDLL(library)
    except OSError:
        return (
            f"This computer lacks Microsoft's Visual C++ {name} runtime ({library}). Have an "
            f'administrator install the "Visual C++ {name} Redistributable", for x64.'
        )
    return ""
