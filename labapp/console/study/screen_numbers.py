"""Telling the screens apart in the rig's form: a list of them, and a number flashed on each."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QLabel, QWidget

from labapp.console.forms.slot import Values
from labapp.console.parts.widgets import STRETCH, as_widget, button, row
from labapp.present.monitors import monitors

_SHOWN_MS = 3000
_STYLE = "background: #1f5fa8; color: white; font-size: 40px; padding: 70px;"


def screen_choices(screen: Values) -> dict[str | None, str]:
    """Return the screens that the rig can name, with their titles. None means no name."""
    number, name = screen.get("number"), screen.get("name")
    unnamed = f"Whichever is screen {number}" if number else "Whichever is the main screen"
    offered: dict[str | None, str] = {None: unnamed}
    for at, monitor in enumerate(monitors()):
        offered[monitor.name] = f"Screen {at}: {monitor.name}"
    if isinstance(name, str) and name.lower() not in (str(known).lower() for known in offered):
        offered[name] = f"{name} (not connected now)"
    return offered


def flash_button() -> QWidget:
    flasher = button("Show a number on each screen", lambda: _flash(flasher))
    return as_widget(row(flasher, STRETCH))


def _flash(owner: QWidget) -> None:
    for at, (screen, monitor) in enumerate(zip(QGuiApplication.screens(), monitors(), strict=True)):
        sign = QLabel(f"Screen {at}\n{monitor.name}", owner, Qt.WindowType.ToolTip)
        sign.setTextFormat(Qt.TextFormat.PlainText)
        sign.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sign.setStyleSheet(_STYLE)
        sign.setScreen(screen)
        sign.adjustSize()
        sign.move(screen.geometry().center() - sign.rect().center())
        sign.show()
        QTimer.singleShot(_SHOWN_MS, sign.deleteLater)
