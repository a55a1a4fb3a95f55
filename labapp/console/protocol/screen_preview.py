"""One of the participant's screens, drawn by the code that draws it in a session."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PIL import Image
from PyQt6.QtCore import QRect, QSize, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from labapp.console.parts.dialogs import Dialog
from labapp.console.parts.widgets import STRETCH, Label, button, column, row
from labapp.errors import LabappError
from labapp.present.pictures import image_of
from labapp.study.steps.displays import Display

_SMALL, _LARGE = QSize(400, 250), QSize(864, 540)


class ScreenPreview(QWidget):
    def __init__(self, size: QSize) -> None:
        super().__init__()
        self.setFixedSize(size)
        self.setAccessibleName("The participant's screen")
        self.image = QImage()

    def draw(self, display: Display) -> None:
        """Draw a screen at twice the size, because tiny text would wrap unlike a real screen's."""
        size = self.size() * max(2.0, self.devicePixelRatioF())
        self.image = QImage()
        with suppress(LabappError):  # The protocol's own check reports a file that has gone.
            if (rgb := image_of(display, (size.width(), size.height()))) is not None:
                self.image = Image.fromarray(rgb).toqimage().copy()
        self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), Qt.GlobalColor.black)
        if not self.image.isNull():
            size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            box = QRect(self.rect().topLeft(), size)
            box.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(box, self.image)


class Screens(QWidget):
    """The preview of a step's screens, with buttons to page through them if it has several."""

    def __init__(self) -> None:
        super().__init__()
        self.screen_shown, self.caption = ScreenPreview(_SMALL), Label(kind="muted")
        self.displays: Sequence[Display] = ()
        self._at = 0
        self._back = button("‹", partial(self._turn, -1), "quiet")
        self._on = button("›", partial(self._turn, 1), "quiet")
        self._back.setAccessibleName("Previous screen")
        self._on.setAccessibleName("Next screen")
        self._enlarger = button("Enlarge", self._enlarge, "quiet")
        below = row(self.caption, self._back, self._on, self._enlarger, spacing=2, grows=0)
        self.setLayout(column(self.screen_shown, below, spacing=4))

    def show_displays(self, displays: Sequence[Display], otherwise: str) -> None:
        """Show these screens, or the text `otherwise` if there are none."""
        if len(displays) != len(self.displays):
            self._at = 0
        self.displays = displays
        self._turn(0)
        if not displays:
            self.caption.setText(otherwise)

    def _turn(self, by: int) -> None:
        count = len(self.displays)
        self._at = (self._at + by) % max(count, 1)
        display = self.displays[self._at] if count else None
        self.screen_shown.draw(display)
        several = f"Screen {self._at + 1} of {count}" if count > 1 else ""
        self.caption.setText(several or ("An empty screen" if display is None else ""))
        self._enlarger.setEnabled(display is not None)
        for turner in (self._back, self._on):
            turner.setVisible(count > 1)

    def _enlarge(self) -> None:
        dialog, screen = Dialog(self, "The participant's screen", "Close"), ScreenPreview(_LARGE)
        screen.draw(self.displays[self._at])
        dialog.cancel.hide()
        dialog.present(row(STRETCH, screen, STRETCH), width=_LARGE.width() + 60)
