"""Steering AcqKnowledge through the XML-RPC calls of its network data transfer."""

import http.client
import logging
import threading
import time
import xmlrpc.client
from queue import SimpleQueue
from typing import Any
from xml.parsers.expat import ExpatError

from labapp.controls import in_the_rig
from labapp.errors import LabappError

PATIENCE_S = 5.0


class _Transport(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = PATIENCE_S
        return connection


class Refusal(LabappError):
    """AcqKnowledge answered a call with an error."""


class Control:
    """Makes calls to AcqKnowledge. Each opens its own connection, so any thread may call."""

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port

    def call(self, method: str, *arguments: object) -> Any:
        url = f"http://{self.host}:{self.port}/RPC2"
        try:
            with xmlrpc.client.ServerProxy(url, _Transport()) as server:
                return getattr(server, f"acq.{method}")(*arguments)
        except xmlrpc.client.Fault as fault:
            logging.warning("AcqKnowledge refused %s: %s", method, fault.faultString)
            raise Refusal(
                "AcqKnowledge refused one of labapp's requests. Close any dialog in it, and "
                "check that a graph with your channels is open and the unit is connected."
            ) from fault
        except (OSError, xmlrpc.client.Error, http.client.HTTPException, ExpatError) as error:
            raise self.unreachable(error) from error

    def unreachable(self, error: Exception) -> LabappError:
        return LabappError(
            f"AcqKnowledge does not answer at {self.host}, port {self.port}. Start it, switch on "
            "network data transfer (a paid add-on) in its networking preferences, and check host "
            f"and port {in_the_rig()}. ({error})"
        )

    def stop_acquisition(self) -> None:
        if self.call("getAcquisitionInProgress"):
            self.call("toggleAcquisition")
        deadline_s = time.monotonic() + PATIENCE_S
        while self.call("getAcquisitionInProgress"):
            if time.monotonic() > deadline_s:
                raise LabappError("AcqKnowledge did not stop recording. Press Stop in it.")
            time.sleep(0.05)


class MarkerSender:
    """Puts markers into AcqKnowledge's graph, from a thread so that the recorder never waits.

    `is_failing` is true if the last marker did not arrive. A marker is never sent again, because it
    would then be at the wrong time.
    """

    def __init__(self, control: Control) -> None:
        self.is_failing = False
        self._control = control
        self._labels: SimpleQueue[str | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._send_all, name="markers", daemon=True)
        self._thread.start()

    def send(self, label: str) -> None:
        self._labels.put("".join(filter(str.isprintable, label)))

    def close(self) -> None:
        self._labels.put(None)
        self._thread.join(timeout=1.0)

    def _send_all(self) -> None:
        while (label := self._labels.get()) is not None:
            try:
                self._control.call("insertGlobalEvent", label, "", "")
                self.is_failing = False
            except LabappError:
                self.is_failing = True
