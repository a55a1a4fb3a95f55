"""The log file, where tracebacks go instead of the screen."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import QStandardPaths

LOG_FILE = "console.log"
_study_logs: Path | None = None


def log_to(folder: Path) -> None:
    global _study_logs
    _study_logs = folder


def log_folder() -> Path:
    """Return the open study's log folder, or the user's own until a study is open."""
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return _study_logs or Path(QStandardPaths.writableLocation(place))


def log_traceback(details: str) -> None:
    if not details:
        return
    with suppress(OSError):  # A read-only study can still be looked at.
        log_folder().mkdir(parents=True, exist_ok=True)
        with (log_folder() / LOG_FILE).open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{details}\n")
