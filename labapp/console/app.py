"""Starting the console."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path

from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from labapp.console.main_window import MainWindow
from labapp.console.parts.icon import draw_icon
from labapp.console.parts.theme import follow_desktop_theme
from labapp.console.parts.widgets import repeat_every
from labapp.console.work.log import log_traceback
from labapp.console.work.worker import failure_of
from labapp.controls import CONSOLE, FRONT_END_VARIABLE
from labapp.errors import LabappError


def open_console(study_folder: Path) -> int:
    """Run the console until its window closes, and return the exit code.

    If the folder is not a study, the console offers to make or open one.
    """
    _check_display()
    if sys.platform == "win32":  # Otherwise the task bar shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("labapp")
    app = QApplication(["labapp"])
    window = show_window(app, study_folder)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    repeat_every(250, app, lambda: None)  # Python notices Ctrl-C only while Python code runs.
    gc.freeze()  # A full collection of all that was imported would drop frames.
    try:
        return app.exec()
    finally:
        window.worker.close()
        window.background.close()


def show_window(app: QApplication, study_folder: Path) -> MainWindow:
    """Set up the application and show the main window, without starting the event loop."""
    os.environ[FRONT_END_VARIABLE] = CONSOLE  # Workers, recorders and presenters inherit it.
    app.setApplicationName("labapp")
    app.setWindowIcon(QIcon(draw_icon().toqpixmap()))
    follow_desktop_theme(app)
    window = MainWindow(study_folder)

    def report_error(_kind: object, error: BaseException, _traceback: object) -> None:
        failure = failure_of(error)
        log_traceback(failure.details)
        window.tell_failure(failure)

    sys.excepthook = report_error
    window.show()
    return window


def _check_display() -> None:
    """Refuse to start without a display, because Qt would abort with misleading advice."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, settings)):
        raise LabappError(
            "The console needs a screen, and this terminal has none. "
            "`labapp --help` lists the commands that work without one."
        )
