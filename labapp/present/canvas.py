"""A screen-sized image to draw on.

Qt draws the text, because it shapes and wraps every script and finds a font for each letter.
PsychoPy's text stimuli take one font, and break lines only at spaces.
"""

import sys
from functools import cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QImage, QPainter, QPen

from labapp.present.scene import Click

INK, FAINT, PANEL, CHOSEN = "#e6e6e6", "#9a9a9a", "#1e1e1e", "#2f6fbf"
WIDTH, HEIGHT = 1600, 1000  # Drawings use these units, centred and scaled to fit the window.
_CENTRED = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value


@cache
def start_qt() -> QGuiApplication:
    """Start Qt. Call this before a window opens: on Windows it also fixes the pixel scale."""
    # On macOS, Qt's own platform would take over the application that PsychoPy's window needs.
    # On Windows, the offscreen one has no fonts.
    arguments = ["labapp"] if sys.platform == "win32" else ["labapp", "-platform", "offscreen"]
    return QGuiApplication.instance() or QGuiApplication(arguments)  # type: ignore[return-value]


def _scale(size: tuple[int, int]) -> float:
    return min(size[0] / WIDTH, size[1] / HEIGHT)


def point_of(click: Click, size: tuple[int, int]) -> QPointF:
    """Return where a click in a window of `size` pixels is, in the canvas's units."""
    x = (click.x - 0.5) * size[0] / _scale(size) + WIDTH / 2
    y = (click.y - 0.5) * size[1] / _scale(size) + HEIGHT / 2
    return QPointF(x, y)


class Canvas(QPainter):
    """A painter on a new image of `size` pixels, whose coordinates are `WIDTH` × `HEIGHT`."""

    def __init__(self, size: tuple[int, int], background: str = "black") -> None:
        start_qt()
        self._image = QImage(*size, QImage.Format.Format_RGB32)
        self._image.fill(QColor(background))
        super().__init__(self._image)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.translate(size[0] / 2, size[1] / 2)
        self.scale(_scale(size), _scale(size))
        self.translate(-WIDTH / 2, -HEIGHT / 2)

    def ink(self, width: float, colour: str = INK, fill: str | None = None) -> None:
        """Set the pen and the fill for the shapes that follow."""
        round_ends = (Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
        self.setPen(QPen(QColor(colour), width, *round_ends))
        self.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)

    def write(self, text: str, box: QRectF, height: int, colour: str = INK) -> None:
        """Write a text in the middle of `box`, in letters of `height` or as large as will fit."""
        font = QFont()
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        for font_height in range(height, 5, -1):
            font.setPixelSize(font_height)
            needed = QFontMetricsF(font).boundingRect(box, _CENTRED, text)
            if needed.width() <= box.width() and needed.height() <= box.height():
                break
        self.setFont(font)
        self.setPen(QColor(colour))
        # The first letter decides whether the lines run from left or right.
        self.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        self.drawText(box, _CENTRED, text)

    def finish(self) -> np.ndarray:
        """End the drawing, and return its pixels as rows × columns × RGB."""
        self.end()
        image = self._image.convertToFormat(QImage.Format.Format_RGB888)
        data = image.constBits().asstring(image.sizeInBytes())  # type: ignore[union-attr]
        rows = np.frombuffer(data, np.uint8).reshape(image.height(), image.bytesPerLine())
        return rows[:, : 3 * image.width()].reshape(image.height(), image.width(), 3)
