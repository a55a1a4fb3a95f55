"""Opening a file, a folder or the manual in the program that the desktop has for it."""

from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QMainWindow

from labapp.errors import LabappError
from labapp.manual import page_file

HELP_KEY = "F1"
_MESSAGE_MS = 60_000


def open_in_desktop(path: Path) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        raise LabappError(f"No program could be started for {path}. Open it by hand.")
    # On Linux, Qt reports success once the desktop's opener starts, even if that finds no program.
    for window in QApplication.topLevelWidgets():
        if isinstance(window, QMainWindow) and (bar := window.statusBar()):
            bar.showMessage(f"If nothing opens, open this by hand: {path}", _MESSAGE_MS)


def open_manual(page: str) -> None:
    """Open one page of the offline manual in the web browser."""
    open_in_desktop(page_file(page))
