"""Keeping the keyboard with the participant's window when the console has its own screen.

The console then works by mouse. Keys reach only the window that has the focus, and Windows times a
window's frames less well once it has lost the focus.
"""

import ctypes
import sys

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtWidgets import QWidget

from labapp.console.parts.widgets import not_none
from labapp.run.handle import Run

_ANY_PROCESS = -1


class Handover(QObject):
    """Passes the focus on to the participant's window if the console gets it, or is clicked.

    The focus is never taken from another program unasked, because whatever was being typed there
    would go on as ratings.
    """

    def __init__(self, console: QWidget, run: Run) -> None:
        super().__init__()
        self._console, self._run = console, run
        self._window = not_none(console.windowHandle())
        self._window.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self._window.installEventFilter(self)

    def check_focus(self) -> None:
        """Pass the focus on if the console has it, as at the start or after a task switch."""
        if self._console.isActiveWindow() and self._run.status.screen:
            self._hand_over()

    def end(self) -> None:
        self._window.removeEventFilter(self)
        self._window.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus, False)
        self._console.activateWindow()

    def eventFilter(self, _watched: QObject | None, event: QEvent | None) -> bool:
        if not_none(event).type() == QEvent.Type.MouseButtonRelease:
            self._hand_over()
        return False

    def _hand_over(self) -> None:
        if sys.platform == "win32":  # Only the program that is being used may pass the focus on.
            ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
        self._run.give_keyboard()
