"""Opening a file, a folder or the manual in the program that the desktop has for it."""

from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices

from labapp.errors import LabappError
from labapp.manual import page_file

HELP_KEY = "F1"


def open_in_desktop(path: Path) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        raise LabappError(f"No program could be started for {path}. Open it by hand.")


def open_manual(page: str) -> None:
    """Open one page of the offline manual in the web browser."""
    open_in_desktop(page_file(page))
