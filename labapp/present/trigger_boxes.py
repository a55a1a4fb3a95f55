"""How each kind of trigger box, and a parallel port, is opened and given a code."""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.study.rig import TriggerPort

if TYPE_CHECKING:
    import serial

# On Windows, 0 makes a write return at once. Elsewhere a write only fills a buffer, and with 0
# pyserial would retry a full one for ever.
_WRITE_TIMEOUT_S = 0 if sys.platform == "win32" else 0.1
_ANSWERS_WITHIN_S = 1.0
_SET_LINES: dict[str, Callable[[int], bytes]] = {
    "serial": lambda code: bytes([code]),
    "usb-ttl": lambda code: b"%02X" % code,
    "cedrus": lambda code: b"mh" + code.to_bytes(2, "little"),
}
# USB-TTL is reset. A Cedrus box gets a pulse length of 0, which holds each code until the next.
_PREPARE = {"usb-ttl": b"RR", "cedrus": b"mp" + bytes(4)}

# A parallel port's registers, counted from its address, and their bits.
_CONTROL, _READS_PINS = 2, 0b0010_0000
_EXTENDED_CONTROL, _MODE, _BYTE_MODE = 0x402, 0b1110_0000, 0b0010_0000


class Connection(NamedTuple):
    """An open port. `write` sets its lines to a code, and returns 0 if it could not."""

    write: Callable[[int], object]
    close: Callable[[], object] = lambda: None


def connect(port: TriggerPort) -> Connection:
    """Open the port, with every line low."""
    if port.kind != "parallel":
        return _connect_box(port)
    return _connect_inpout(port) if sys.platform == "win32" else _connect_parport(port)


def _connect_box(port: TriggerPort) -> Connection:
    # pyserial is used directly, because PsychoPy's SerialDevice waits for each write.
    import serial
    from serial.tools.list_ports import comports

    command = _SET_LINES[port.kind]
    try:
        line = serial.Serial(str(port.port), port.baud_rate, write_timeout=_WRITE_TIMEOUT_S)
        is_there = port.kind != "cedrus" or _answers_as_cedrus(line)
        if is_there:
            line.write(_PREPARE.get(port.kind, b"") + command(0))
    except (OSError, ValueError) as error:
        found = ", ".join(known.device for known in comports()) or "none"
        raise LabappError(
            f"The trigger port {port.port} could not be opened. Plug it in, close any program "
            f"that uses it, or correct the trigger port {in_the_rig()}. "
            f"Serial ports found: {found}."
        ) from error
    if not is_there:
        line.close()
        raise LabappError(
            f"No Cedrus box answers on {port.port} at {port.baud_rate} baud. Switch it on, or "
            f"correct the trigger box and its port {in_the_rig()}."
        )
    return Connection(lambda code: line.write(command(code)), line.close)


def _answers_as_cedrus(line: "serial.Serial") -> bool:
    line.write(b"_c1")
    heard, due_s = b"", time.monotonic() + _ANSWERS_WITHIN_S
    while b"_xid" not in heard and time.monotonic() < due_s:
        time.sleep(0.01)
        heard += line.read(line.in_waiting)
    return b"_xid" in heard


def _connect_inpout(port: TriggerPort) -> Connection:
    """Open a parallel port on Windows. InpOut reports no failure, so each code is read back."""
    address, driver = _address(port), _open_inpout(port.library)

    def set_bits(register: int, mask: int, bits: int) -> None:
        driver.Out32(address + register, driver.Inp32(address + register) & ~mask | bits)

    def write(code: int) -> bool:
        driver.Out32(address, code)
        return driver.Inp32(address) & 0xFF == code

    set_bits(_EXTENDED_CONTROL, _MODE, _BYTE_MODE)
    set_bits(_CONTROL, _READS_PINS, 0)
    if not write(0):  # Where there is no port, every bit reads 1.
        raise LabappError(
            f"There is no parallel port at {address:#x}. In Device Manager, open the port's "
            f"Resources, and give the start of its first I/O range {in_the_rig()}."
        )
    return Connection(write)


def _address(port: TriggerPort) -> int:
    try:
        address = port.port if isinstance(port.port, int) else int(port.port, 0)
    except ValueError:
        address = 0
    if not 0x200 <= address < 0x10000 - _EXTENDED_CONTROL:  # Lower ones belong to the mainboard.
        raise LabappError(
            f"The parallel port {port.port} could not be opened. Give the address from Device "
            f"Manager with 0x before it, such as 0x378, {in_the_rig()}."
        )
    return address


def _open_inpout(library: Path | None) -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL(str(library.resolve() if library else "inpoutx64.dll"))
        is_open = driver.IsInpOutDriverOpen()
    except (OSError, AttributeError) as error:
        raise LabappError(
            f"The parallel port needs InpOut's inpoutx64.dll, which could not be loaded"
            f"{f' from {library}' if library else ''}. The driver's installer does not copy it. "
            f"Give its full path, in the x64 folder of InpOut's download, {in_the_rig()}."
        ) from error
    if not is_open:
        raise LabappError(
            "The parallel port's driver, InpOut, is not running. Have an administrator run "
            "InstallDriver.exe from its download, and restart the computer."
        )
    return driver


def _connect_parport(port: TriggerPort) -> Connection:
    from psychopy import parallel

    try:
        lines = parallel.ParallelPort(address=port.port)
        lines.setData(0)
    except Exception as error:  # Each driver fails in its own way.
        raise LabappError(
            f"The parallel port {port.port} could not be opened. Give a device that you may write "
            f"to, such as /dev/parport0, {in_the_rig()}."
        ) from error
    return Connection(lines.setData)
