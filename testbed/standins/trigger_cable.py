"""A trigger box on a serial port, whose lines are noted as they change."""

import os
import re
import select
import sys
import threading
import time
from collections.abc import Callable

import pytest
import serial

# What each box understands, with the levels of its lines in the first group. It ignores the rest.
_COMMANDS = {
    "serial": rb"(.)",
    "usb-ttl": rb"RR|([0-9A-F]{2})",
    "cedrus": rb"mh(.)\x00|_c1|mp\x00{4}",
}


class _PseudoTerminal:
    def __init__(self):
        self._box, self.computer = os.openpty()
        self.port = os.ttyname(self.computer)

    def read(self):
        return os.read(self._box, 1) if select.select([self._box], [], [], 0.05)[0] else b""

    def write(self, data):
        os.write(self._box, data)

    def close(self):
        os.close(self._box)
        os.close(self.computer)


class _JoinedPorts:
    def __init__(self):
        if "LABAPP_JOINED_PORTS" not in os.environ:
            pytest.skip("needs two joined serial ports, named in LABAPP_JOINED_PORTS")
        self.port, box = os.environ["LABAPP_JOINED_PORTS"].split()
        self._box = serial.Serial(box)
        self.write, self.close = self._box.write, self._box.close

    def read(self):
        for _ in range(100):  # Under Wine, a read that times out raises an error.
            if self._box.in_waiting:
                return self._box.read(1)
            time.sleep(0.001)
        return b""


class TriggerCable:
    """A serial trigger box. `changes` holds the time and code of each change of its lines.

    `into` is called with each change too, with `delay_s` added to its time.
    """

    def __init__(
        self,
        into: Callable[[float, int], None] | None = None,
        delay_s: float = 0.0,
        kind: str = "serial",
    ):
        self._line = _JoinedPorts() if sys.platform == "win32" else _PseudoTerminal()
        self.port = self._line.port
        self.changes: list[tuple[float, int]] = []
        self._into, self._delay_s, self._kind = into, delay_s, kind
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    @property
    def codes(self) -> list[int]:
        return [code for _, code in self.changes if code]

    def rig_text(self) -> str:
        return f'[trigger]\nkind = "{self._kind}"\nport = "{self.port}"\n'

    def stall(self) -> None:
        """Take no more bytes, as a box that has hung. Not on Windows."""
        import termios

        termios.tcflow(self._line.computer, termios.TCOOFF)

    def close(self) -> None:
        self._unplugged.set()
        self._thread.join()

    def _listen(self) -> None:
        waiting = b""
        while (byte := self._line.read()) or not self._unplugged.is_set():
            waiting += byte
            if command := re.search(_COMMANDS[self._kind], waiting, re.DOTALL):
                waiting = b""
                self._obey(command)
        self._line.close()

    def _obey(self, command: re.Match) -> None:
        if command[0] == b"_c1":
            self._line.write(b"_xid0")
        if (levels := command[1]) is not None:
            time_s = time.perf_counter()
            code = int(levels, 16) if self._kind == "usb-ttl" else levels[0]
            self.changes.append((time_s, code))
            if self._into:
                self._into(time_s + self._delay_s, code)
