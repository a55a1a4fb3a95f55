"""Following the presenter's process from the recorder, and ending it if it hangs."""

import math
import time
from contextlib import suppress

import psutil

from labapp.link.messages import RecorderReport

_FROZEN_AFTER_S = 10.0
_LOOK_EVERY_S = 0.02
_FROZEN = "The participant's window does not respond. Stop the session, and then resume it."


class PresenterWatch:
    """The presenter's process, its latest `report`, and a skip that it has yet to hear of."""

    def __init__(self) -> None:
        self.report = RecorderReport()
        self._process: psutil.Process | None = None
        self._frozen_from_s = math.inf
        self._must_skip = False
        self._last_skip_s = 0.0

    def follow(self, pid: int | None) -> None:
        with suppress(psutil.Error):
            self._process = psutil.Process(pid)

    def take(self, report: RecorderReport) -> None:
        self.report = report
        if report.unresponsive_s:  # It is 0 while the window is still opening.
            self._frozen_from_s = time.monotonic() - report.unresponsive_s + _FROZEN_AFTER_S

    def ask_to_skip(self, time_s: float) -> None:
        """Note a skip to pass on, unless its `time_s` shows that the command was only repeated."""
        self._must_skip |= time_s != self._last_skip_s
        self._last_skip_s = time_s

    def take_skip(self) -> bool:
        must_skip, self._must_skip = self._must_skip, False
        return must_skip

    def alarm(self, is_running: bool) -> str:
        is_frozen = is_running and time.monotonic() > self._frozen_from_s
        return _FROZEN if is_frozen else self.report.alarm

    @property
    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            if self._process and self._process.is_running():
                # Windows has no zombies, and lists every process to give the status of one.
                return psutil.WINDOWS or self._process.status() != psutil.STATUS_ZOMBIE
        return False

    def dismiss(self, patience_s: float) -> None:
        """Wait up to `patience_s` for the presenter to exit, and then kill it."""
        due_s = time.monotonic() + patience_s
        while self.is_alive and time.monotonic() < due_s:
            time.sleep(_LOOK_EVERY_S)
        if self._process is not None:
            with suppress(psutil.Error):
                self._process.kill()
