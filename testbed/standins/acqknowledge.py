"""A stand-in for AcqKnowledge: an XML-RPC server that connects back and sends uneven packets."""

import contextlib
import socket
import struct
import threading
import time
from xmlrpc.client import Fault
from xmlrpc.server import SimpleXMLRPCServer

import numpy as np

from testbed.standins import body

_KINDS = ("analog", "digital", "calc", "FaceReader")
_FORMATS = {"double": "d", "float": "f", "little": "<", "big": ">"}
_UNITS = ("mV", "mV", "mV", "microsiemens", "Volts")


class AcqKnowledgeStandIn:
    """A graph with five wired inputs, a spare, lines D8 to D15, and calculated channels.

    It starts with the settings that a client must change: delivery of everything, as big-endian
    floats, over one connection for each channel. `code` is what the digital lines show. As in newer
    versions, one channel comes from FaceReader.
    """

    def __init__(self, rate_hz=1000.0, dividers=(1, 1, 1, 8, 16), ppm=-100.0, face_reader=True):
        self.rate_hz, self.true_rate_hz = rate_hz, rate_hz * (1 + ppm * 1e-6)
        self.dividers = {("analog", at): divider for at, divider in enumerate((*dividers, 2))}
        self.dividers |= {("digital", line): 1 for line in range(8, 16)} | {("calc", 0): 4}
        self.dividers |= {("FaceReader", 0): 4} if face_reader else {}
        self.takes_markers, self._kinds = True, _KINDS if face_reader else _KINDS[:-1]
        self.counts = body.converter_counts(rate_hz)
        self.settings = {"method": "multiple", "transport": "udp"}
        self.markers: list[str] = []
        self.started_s = self.code = 0
        self.before_connecting = lambda address: None
        self._delivered = dict.fromkeys(self.dividers, True)
        self._types = dict.fromkeys(self.dividers, ">f")
        self._stopped = threading.Event()
        self._stopped.set()
        self._server = SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False)
        self._server.register_instance(self)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def acquiring(self) -> bool:
        return not self._stopped.is_set()

    def rig_text(self, name: str = "graph", roles=body.ROLES) -> str:
        channels = [
            f'{{ input = {number}, role = "{role}", unit = "{unit}" }}'
            for (number, role, *_), unit in zip(body.WIRING, _UNITS, strict=True)
            if role in roles
        ]
        return (
            f'[[setups.{name}.sources]]\nkind = "acqknowledge"\nport = {self.port}\n'
            f"channels = [{', '.join(channels)}]\n"
        )

    def expected(self, role: str, count: int) -> np.ndarray:
        at = body.ROLES.index(role)
        ticks = np.arange(count) * self.dividers["analog", at]
        return body.stored_values(self.counts, ticks)[:, at]

    def toggle(self) -> None:
        """Press AcqKnowledge's Start or Stop button."""
        if self.acquiring:
            self._stopped.set()
        else:
            self._stopped = threading.Event()
            threading.Thread(target=self._send, args=[self._stopped], daemon=True).start()

    def close(self) -> None:
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _dispatch(self, method, arguments):
        def key(channel):
            return channel["type"], channel["index"]

        def setting(name):
            return lambda value: self.settings.update({name: value})

        methods = {
            "acq.getSamplingRate": lambda: self.rate_hz,
            "acq.getEnabledChannels": lambda kind: [i for k, i in self.dividers if k == kind],
            "acq.getDownsamplingDivider": lambda channel: self.dividers[key(channel)],
            "acq.getAcquisitionInProgress": lambda: self.acquiring,
            "acq.changeTransportType": setting("transport"),
            "acq.changeDataConnectionMethod": setting("method"),
            "acq.changeDataConnectionHostname": setting("host"),
            "acq.changeSingleConnectionModePort": setting("port"),
            "acq.setDataConnectionTimeoutSec": setting("timeout_s"),
            "acq.changeDataDeliveryEnabled": lambda ch, on: self._delivered.update({key(ch): on}),
            "acq.changeDataType": lambda ch, kind: self._types.update(
                {key(ch): _FORMATS[kind["endian"]] + _FORMATS[kind["type"]]}
            ),
            "acq.toggleAcquisition": self.toggle,
            "acq.insertGlobalEvent": lambda label, _kind, _channel: self.markers.append(label),
        }
        if not self.takes_markers:
            del methods["acq.insertGlobalEvent"]
        if method == "acq.getEnabledChannels" and arguments[0] not in self._kinds:
            raise Fault(-1, "unknown channel type")
        if method not in methods:
            raise Fault(-1, f"{method}: unknown method")
        answer = methods[method](*arguments)
        return 0 if answer is None else answer

    def _send(self, stopped: threading.Event) -> None:
        if (self.settings["method"], self.settings["transport"]) != ("single", "tcp"):
            return
        address = (self.settings["host"], self.settings["port"])
        self.before_connecting(address)
        channels = [channel for channel in self.dividers if self._delivered[channel]]
        channels.sort(key=lambda channel: (_KINDS.index(channel[0]), channel[1]))
        random, tick, unsent = np.random.default_rng(0), 0, b""
        with contextlib.suppress(OSError), socket.create_connection(address) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.started_s = time.perf_counter()
            while not stopped.wait(random.uniform(0.002, 0.03)):
                due = int((time.perf_counter() - self.started_s) * self.true_rate_hz) + 1
                unsent += self._pack(channels, np.arange(tick, due))
                # Half of the sends end in the middle of a value.
                count = len(unsent) - random.choice([0, random.integers(1, 30)])
                connection.sendall(unsent[: max(count, 0)])
                tick, unsent = due, unsent[max(count, 0) :]

    def _pack(self, channels, ticks) -> bytes:
        def value(kind, index, row):
            if kind == "digital":
                return 5.0 * (self.code >> (index - 8) & 1)
            return row[index] if kind == "analog" and index < len(row) else -99.0

        rows = body.stored_values(self.counts, ticks).tolist()
        return b"".join(
            struct.pack(self._types[channel], value(*channel, row))
            for tick, row in zip(ticks.tolist(), rows, strict=True)
            for channel in channels
            if tick % self.dividers[channel] == 0
        )
