"""Starting the console."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from labapp.console.main_window import MainWindow
from labapp.console.parts.icon import draw_icon
from labapp.console.parts.theme import follow_desktop_theme
from labapp.console.work.log import log_traceback
from labapp.console.work.worker import failure_of
from labapp.errors import LabappError


def open_console(study_folder: Path) -> int:
    """The folder need not be a study yet. Gives the exit code."""
    _check_display()
    if sys.platform == "win32":  # Or the task bar would show Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("labapp")
    app = QApplication(["labapp"])
    window = show_window(app, study_folder)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    waker = QTimer()  # Python notices Ctrl-C only while it runs.
    waker.timeout.connect(lambda: None)
    waker.start(250)
    gc.freeze()  # A full collection of all that was imported would drop frames.
    try:
        return app.exec()
    finally:
        window.worker.close()
        window.background.close()


def show_window(app: QApplication, study_folder: Path) -> MainWindow:
    app.setApplicationName("labapp")
    app.setWindowIcon(QIcon(draw_icon().toqpixmap()))
    follow_desktop_theme(app)
    window = MainWindow(study_folder)

    def tell(_kind: object, error: BaseException, _traceback: object) -> None:
        failure = failure_of(error)
        log_traceback(failure.details)
        window.tell_failure(failure)

    sys.excepthook = tell
    window.show()
    return window


def _check_display() -> None:
    """Without one, Qt would abort the process with advice about reinstalling."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, settings)):
        raise LabappError(
            "The console needs a screen, and this terminal has none. "
            "`labapp --help` lists the commands that work without."
        )
