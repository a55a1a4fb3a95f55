"""Trial codes on a serial or parallel trigger port."""

import contextlib
import threading
import time
from queue import Empty, Queue

from labapp.errors import LabappError
from labapp.present.trigger_boxes import connect
from labapp.study.rig import TriggerPort

REST_S = 0.005  # between pulses, so that two codes never run together
RETRY_EVERY_S = 0.5


class Trigger:
    """Sends each code as a pulse: the code, and after `pulse_s`, zero.

    The code is written at once, without waiting for the port. All that takes time is left to a
    thread. While the port is not working, `problem` says why and the thread tries to reopen it.
    """

    def __init__(self, port: TriggerPort) -> None:
        self.problem: str | None = None
        self._port = port
        self._connection = connect(port)
        self._pulses: Queue[tuple[int, bool] | None] = Queue()  # code, and whether it is high yet
        self._thread = threading.Thread(target=self._finish_pulses, name="trigger", daemon=True)
        self._thread.start()

    def pulse(self, code: int) -> None:
        """Send a code, quickly enough for a flip. While the port is broken, codes are dropped."""
        if not 1 <= code <= 255:
            raise LabappError(f"A trigger port carries codes from 1 to 255, not {code}.")
        if self.problem:
            return
        is_idle = not self._pulses.unfinished_tasks
        if is_idle:
            self._send(code)
        self._pulses.put((code, is_idle))

    def close(self) -> None:
        """Finish the pulses that are under way, and leave every line low."""
        self._pulses.put(None)
        self._thread.join(timeout=2 + self._port.pulse_s)

    def _send(self, code: int) -> None:
        try:
            has_failed = self._connection.write(code) == 0
        except OSError:
            has_failed = True
        if has_failed:
            self.problem = f"Trigger codes cannot be sent on {self._port.port}. Check its cable."

    def _finish_pulses(self) -> None:
        while True:
            try:
                pulse = self._pulses.get(timeout=RETRY_EVERY_S)
            except Empty:
                self._reconnect_if_broken()
                continue
            if pulse is None:
                self._connection.close()
                return
            code, is_high = pulse
            if not is_high:
                self._send(code)
            time.sleep(self._port.pulse_s)
            self._send(0)
            time.sleep(REST_S)
            self._pulses.task_done()

    def _reconnect_if_broken(self) -> None:
        if self.problem:
            with contextlib.suppress(OSError):
                self._connection.close()
            with contextlib.suppress(LabappError):
                self._connection = connect(self._port)
                self.problem = None
