"""Recording from an MP150, MP160 or MP36, through the daemon of BIOPAC's hardware API."""

import ctypes
import threading
from collections.abc import Callable, Iterable

import numpy as np

from labapp.acquire.channel_scaling import READ_S, FrameConverter
from labapp.acquire.source import Chunk, Source
from labapp.acquire.sources import mpdev
from labapp.errors import LabappError
from labapp.formats.streams import StreamInfo
from labapp.study.setups import Mp150Config

PATIENCE_S = 2.0  # for a call into the library that should return at once


class Mp150Source(Source):
    def __init__(self, config: Mp150Config, now: Callable[[], float]) -> None:
        self._config = config
        self._now = now
        inputs = sorted(config.channels, key=lambda channel: channel.input)
        analog = dict.fromkeys(inputs, config.delivered_unit)
        self._converter = FrameConverter(analog, config.trigger_lines)
        self._values = np.empty(max(1, round(READ_S * config.rate_hz)) * self._converter.width)
        self._held = 0  # values of an unfinished frame, at the start of `_values`
        self._library: ctypes.CDLL | None = None  # set while connected
        self._reading = threading.Lock()
        self._closing: threading.Thread | None = None

    def open(self) -> list[StreamInfo]:
        config = self._config
        self._refuse_if_stuck()
        library = mpdev.load_library(config.library)
        unit, cable = mpdev.UNIT_AND_CABLE[config.model]
        self._library, self._held = library, 0
        try:
            self._check(library.connectMPDev(unit, cable, config.serial_number.encode()))
            self._check(library.setAcqChannels(_switches(c.input - 1 for c in config.channels)))
            if config.trigger_lines:
                self._check(library.setDigitalAcqChannels(_switches(config.trigger_lines)))
            self._check(library.setSampleRate(1000 / config.rate_hz))
            self._check(library.startMPAcqDaemon())
            self._check(library.startAcquisition())
        except LabappError:
            self.close()
            raise
        return [StreamInfo(config.model, config.rate_hz, self._converter.channels)]

    def read(self) -> list[Chunk]:
        with self._reading:
            library = self._library
            if library is None:
                raise LabappError(f"The {self._config.model} is not connected.")
            free, received = self._values[self._held :], mpdev.DWORD()
            pointer = free.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
            code = library.receiveMPData(pointer, len(free), ctypes.byref(received))
            arrived_s = self._now()
            if code != mpdev.SUCCESS:
                cause = library.getMPDaemonLastError()
                self._check(code if cause == mpdev.SUCCESS else cause)
            # The count is of values, and may end in the middle of a frame.
            count = self._held + received.value
            self._held = count % self._converter.width
            samples = self._converter.convert(self._values[: count - self._held])
            self._values[: self._held] = self._values[count - self._held : count]
        return [Chunk(0, samples, arrived_s)] if len(samples) else []

    def close(self) -> None:
        library, self._library = self._library, None
        if library is not None:
            self._closing = threading.Thread(target=_disconnect, args=[library], daemon=True)
            self._closing.start()
            self._closing.join(PATIENCE_S)

    def _refuse_if_stuck(self) -> None:
        # An old read that woke up later would take values out of the new stream, and every
        # channel after that would be stored as its neighbour.
        is_free = self._reading.acquire(timeout=PATIENCE_S)
        if is_free:
            self._reading.release()
        if not is_free or (self._closing is not None and self._closing.is_alive()):
            raise LabappError(
                "BIOPAC's library has stopped answering. Stop the run, switch the "
                f"{self._config.model} off and on, and resume."
            )

    def _check(self, code: int) -> None:
        mpdev.check(code, self._config.model)


def _switches(on: Iterable[int]) -> ctypes.Array[ctypes.c_int32]:
    switches = mpdev.Switches()
    for index in on:
        switches[index] = 1
    return switches


def _disconnect(library: ctypes.CDLL) -> None:
    """Stop and disconnect, ignoring errors. Either call also ends a read that is blocked."""
    library.stopAcquisition()
    library.disconnectMPDev()
