"""A parallel port on Windows, behind a real inpoutx64.dll."""

import ctypes
from pathlib import Path

from testbed.standins.libraries import copy_dlls, share


class _Port(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("driver_is_open", "address", "control", "writes")),
        ("written", ctypes.c_int64 * 1024),
    )


class ParallelPortStandIn:
    """A port at 0xD010, as on a card, which another program has left reading its pins."""

    def __init__(self, folder: Path) -> None:
        self.library = copy_dlls(folder, "inpoutx64.dll")
        self.state = share(folder / "port.bin", _Port(1, 0xD010, control=0b100000))

    @property
    def written(self) -> list[int]:
        return self.state.written[: self.state.writes]
