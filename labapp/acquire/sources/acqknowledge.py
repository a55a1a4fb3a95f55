"""Receiving signals from a running AcqKnowledge, which also records them, with labapp's markers."""

import contextlib
import ipaddress
import math
import socket
import time
from collections.abc import Callable

import numpy as np

from labapp.acquire.channel_scaling import READ_S, FrameConverter
from labapp.acquire.source import Chunk, Source
from labapp.acquire.sources.acqknowledge_control import PATIENCE_S, Control, MarkerSender, Refusal
from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.formats.streams import StreamInfo
from labapp.study.setups import MAX_RATE_HZ, AcqKnowledgeConfig

MAX_CYCLE_TICKS = 65_536
_RECEIVE_BYTES = 1 << 20
_DOUBLE = np.dtype("<f8")


class AcqKnowledgeSource(Source):
    """AcqKnowledge as a source, with one stream for each sampling rate in its graph.

    `is_restart` means that this run's earlier recorder was killed. A recording in progress is then
    ours, and may be stopped.
    """

    def __init__(
        self, config: AcqKnowledgeConfig, now: Callable[[], float], is_restart: bool
    ) -> None:
        self._config = config
        self._now = now
        self._control = Control(config.host, config.port)
        self._analog = sorted(config.channels, key=lambda channel: channel.input)
        self._connection: tuple[socket.socket, _Interleaving] | None = None
        self._markers: MarkerSender | None = None
        self._started_by_us = is_restart

    def open(self) -> list[StreamInfo]:
        call = self._control.call
        if self._started_by_us:
            self._control.stop_acquisition()
        elif call("getAcquisitionInProgress"):
            raise LabappError(
                "AcqKnowledge is already recording, and sends data only from the start of a "
                "recording. Press Stop in it and save that graph; labapp then starts it itself."
            )
        interleaving = self._choose_channels()
        own_address, peer_address = self._addresses()
        with _listen(own_address, self._config.data_port) as listener:
            call("changeTransportType", "tcp")
            call("changeDataConnectionMethod", "single")
            call("changeDataConnectionHostname", own_address)
            call("changeSingleConnectionModePort", listener.getsockname()[1])
            call("setDataConnectionTimeoutSec", 2)  # The default of 0 cuts off the last samples.
            self._started_by_us = True
            try:
                call("toggleAcquisition")
                self._connection = _accept(listener, peer_address), interleaving
            except LabappError:
                self.close()
                raise
        if self._config.markers:
            self._markers = MarkerSender(self._control)
            self._markers.send("labapp connected")  # so that a refusal shows before the session
        return interleaving.streams

    def read(self) -> list[Chunk]:
        if self._connection is None:
            raise LabappError("AcqKnowledge is not connected.")
        connection, interleaving = self._connection
        arrived_s, ended = self._now(), False
        try:
            while not ended and len(interleaving.waiting) < interleaving.bytes_per_read:
                received = connection.recv(_RECEIVE_BYTES)
                arrived_s, ended = self._now(), not received
                interleaving.waiting += received
        except TimeoutError:
            pass
        except OSError:
            ended = True
        chunks = interleaving.take_whole_ticks(arrived_s)
        if ended and not chunks:
            raise LabappError(
                "AcqKnowledge stopped sending. Leave it running, and set the length of its "
                "recording to more than a session takes."
            )
        return chunks

    def close(self) -> None:
        markers, self._markers = self._markers, None
        connection, self._connection = self._connection, None
        if markers is not None:
            markers.close()
        if self._started_by_us:
            with contextlib.suppress(LabappError):  # The next `open` tries again.
                self._control.stop_acquisition()
                self._started_by_us = False
        if connection is not None:
            connection[0].close()

    def mark(self, time_s: float, event: dict[str, object]) -> None:
        if (markers := self._markers) is not None:
            parts = (event.get(key) for key in ("event", "trial", "stimulus", "label"))
            markers.send(" ".join(str(part) for part in parts if part is not None))

    @property
    def warning(self) -> str:
        if (markers := self._markers) is None or not markers.is_failing:
            return ""
        return (
            "AcqKnowledge does not take labapp's markers, so its own graph lacks them. The session "
            "has them all. Close any dialog in AcqKnowledge, or switch its markers off "
            f"{in_the_rig()}."
        )

    def _choose_channels(self) -> "_Interleaving":
        """Ask for exactly the rig's channels, and work out the order in which they will come."""
        call, lines = self._control.call, self._config.trigger_lines
        wanted = [("analog", channel.input - 1) for channel in self._analog]
        wanted += [("digital", line) for line in sorted(lines)]
        kinds = ("analog", "digital", "calc")
        enabled = [(kind, index) for kind in kinds for index in call("getEnabledChannels", kind)]
        if missing := [channel for channel in wanted if channel not in enabled]:
            raise LabappError(
                f"AcqKnowledge does not acquire {_names(missing)}; its graph has "
                f"{_names(enabled) or 'no channel'}. Switch them on there, or correct "
                f"them {in_the_rig()}."
            )
        with contextlib.suppress(Refusal):  # Older versions do not know this kind.
            enabled += [("FaceReader", index) for index in call("getEnabledChannels", "FaceReader")]
        for kind, index in enabled:
            channel = {"type": kind, "index": index}
            call("changeDataDeliveryEnabled", channel, (kind, index) in wanted)
        dividers = []
        for kind, index in wanted:
            channel = {"type": kind, "index": index}
            call("changeDataType", channel, {"type": "double", "endian": "little"})
            dividers.append(call("getDownsamplingDivider", channel))
        return _Interleaving(call("getSamplingRate"), dividers, self._converters(dividers))

    def _converters(self, dividers: list[int]) -> dict[int, FrameConverter]:
        """Return a converter for each divider of the base rate, which means for each stream."""
        line_dividers = set(dividers[len(self._analog) :])
        if len(line_dividers) > 1:
            raise LabappError("Give all trigger lines the same sampling rate in AcqKnowledge.")
        analog_dividers = dict(zip(self._analog, dividers, strict=False))
        return {
            divider: FrameConverter(
                {c: c.unit for c in self._analog if analog_dividers[c] == divider},
                self._config.trigger_lines if divider in line_dividers else (),
            )
            for divider in sorted(set(dividers))
        }

    def _addresses(self) -> tuple[str, str]:
        """Return our address to listen on, and the only address that may connect to it."""
        with socket.socket() as probe:
            probe.settimeout(PATIENCE_S)
            try:
                probe.connect((self._config.host, self._config.port))
            except OSError as error:
                raise self._control.unreachable(error) from error
            local, peer = probe.getsockname()[0], probe.getpeername()[0]
        is_here = local == peer or ipaddress.ip_address(peer).is_loopback
        return ("127.0.0.1", "127.0.0.1") if is_here else (local, peer)


class _Interleaving:
    """Splits AcqKnowledge's bytes into streams.

    The data are bare values with no headers. Tick i of the base rate holds a value for each channel
    whose divider divides i. `waiting` holds the bytes that are not decoded yet.
    """

    def __init__(
        self, rate_hz: float, dividers: list[int], converters: dict[int, FrameConverter]
    ) -> None:
        self._cycle_ticks = math.lcm(*dividers)
        is_plausible = 0 < rate_hz <= MAX_RATE_HZ and min(dividers) > 0
        if not is_plausible or self._cycle_ticks > MAX_CYCLE_TICKS:
            raise LabappError(
                f"AcqKnowledge samples at {rate_hz:g} Hz with dividers {dividers}. "
                f"Choose a rate of at most {MAX_RATE_HZ} Hz in it, with powers of two as dividers."
            )
        self._rate_hz, self._converters = rate_hz, converters
        # For each value of one cycle: its tick, its channel's divider, and whether it ends a tick.
        self._ticks, columns = np.nonzero(np.arange(self._cycle_ticks)[:, None] % dividers == 0)
        self._dividers = np.array(dividers)[columns]
        self._ends_tick = np.append(np.diff(self._ticks) > 0, True)
        self._position = 0
        self.waiting = bytearray()
        values_per_s = rate_hz * len(self._ticks) / self._cycle_ticks
        self.bytes_per_read = max(len(dividers), round(READ_S * values_per_s)) * _DOUBLE.itemsize
        self.streams = [
            StreamInfo(
                f"AcqKnowledge {rate_hz / divider:g} Hz", rate_hz / divider, converter.channels
            )
            for divider, converter in converters.items()
        ]

    def take_whole_ticks(self, arrived_s: float) -> list[Chunk]:
        available = np.arange(len(self.waiting) // _DOUBLE.itemsize)
        cycles, places = np.divmod(self._position + available, len(self._ticks))
        ends = np.flatnonzero(self._ends_tick[places])
        if not len(ends):
            return []
        count = int(ends[-1]) + 1
        values = np.frombuffer(self.waiting[: count * _DOUBLE.itemsize], _DOUBLE)
        del self.waiting[: count * _DOUBLE.itemsize]
        self._position = (self._position + count) % len(self._ticks)
        ticks = (cycles * self._cycle_ticks + self._ticks[places])[:count]
        dividers = self._dividers[places[:count]]
        chunks = []
        for index, (divider, converter) in enumerate(self._converters.items()):
            in_stream = dividers == divider
            if in_stream.any():
                # A slower channel's last sample is older than the newest tick, by a known time.
                age_s = float(ticks[-1] - ticks[in_stream][-1]) / self._rate_hz
                chunks.append(Chunk(index, converter.convert(values[in_stream]), arrived_s - age_s))
        return chunks


def _names(channels: list[tuple[str, int]]) -> str:
    """Name channels as AcqKnowledge does: analog ones count from 1, and the others from 0."""
    return ", ".join(
        f"A{index + 1}" if kind == "analog" else f"{kind[0].upper()}{index}"
        for kind, index in channels
    )


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port))
    except OSError as error:
        raise LabappError(
            f"Port {port} is not free for AcqKnowledge's data. Choose another {in_the_rig()}."
        ) from error


def _accept(listener: socket.socket, peer_address: str) -> socket.socket:
    """Wait for AcqKnowledge to connect from `peer_address`, and turn any other address away."""
    deadline_s = time.monotonic() + PATIENCE_S
    listener.settimeout(0.1)
    while time.monotonic() < deadline_s:
        with contextlib.suppress(TimeoutError, ConnectionError):
            connection, (address, _) = listener.accept()
            if address == peer_address:
                connection.settimeout(0.1)
                return connection
            connection.close()
    raise LabappError(
        f"AcqKnowledge did not connect back to port {listener.getsockname()[1]} of this computer. "
        "Close any dialog in it. If it runs on another computer, choose a port for the signals "
        f"{in_the_rig()}, and open that TCP port in this computer's firewall."
    )
