"""Pages, symbols and faces, as an image of a given size."""

import math

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF
from PyQt6.QtGui import QColor, QPainterPath

from labapp.present.canvas import FAINT, HEIGHT, INK, WIDTH, Canvas

Size = tuple[int, int]
CENTRE = QPointF(WIDTH / 2, HEIGHT / 2)


def page(size: Size, text: str, footer: str = "") -> np.ndarray:
    canvas = Canvas(size)
    canvas.write(text, QRectF(200, 70, 1200, 780), 38)
    canvas.write(footer, QRectF(200, 845, 1200, 120), 30, FAINT)
    return canvas.finish()


def fixation_mark(size: Size, shape: str) -> np.ndarray:
    canvas = Canvas(size)
    canvas.ink(5, FAINT)
    if shape == "cross":
        for arm in (QPointF(24, 0), QPointF(0, 24)):
            canvas.drawLine(QLineF(CENTRE - arm, CENTRE + arm))
    else:
        canvas.drawEllipse(CENTRE, 16, 16)
    return canvas.finish()


def labelled_face(size: Size, label: str, valence: float, arousal: float) -> np.ndarray:
    canvas = Canvas(size)
    draw_face(canvas, CENTRE, 110, valence, arousal)
    canvas.write(label, QRectF(300, 690, 1000, 100), 46)
    return canvas.finish()


def draw_face(
    canvas: Canvas, centre: QPointF, radius: float, valence: float, arousal: float | None
) -> None:
    """Draw a face whose mouth shows valence, -1 to 1, and whose eyes and shaking show arousal.

    Arousal runs from 0 to 1. With None, the face has plain dots for eyes.
    """
    canvas.save()
    canvas.translate(centre)
    canvas.scale(radius / 100, radius / 100)
    canvas.ink(6)
    canvas.drawEllipse(QPointF(), 100, 100)
    mouth = QPainterPath(QPointF(-46, 44 - 14 * valence))
    mouth.quadTo(0, 44 + 46 * valence, 46, 44 - 14 * valence)
    canvas.drawPath(mouth)
    if arousal:
        _tremble(canvas, arousal)
    for side in (-1, 1):
        _eye(canvas, QPointF(36 * side, -24), arousal)
    canvas.restore()


def _eye(canvas: Canvas, centre: QPointF, arousal: float | None) -> None:
    if arousal is None:
        canvas.ink(1, fill=INK)
        canvas.drawEllipse(centre, 10, 10)
    elif arousal == 0:
        canvas.ink(6)
        canvas.drawArc(QRectF(centre.x() - 20, centre.y() - 12, 40, 24), 180 * 16, 180 * 16)
    else:
        canvas.ink(5)
        canvas.drawEllipse(centre, 21, 2 + 24 * arousal)
        canvas.ink(1, fill=INK)
        canvas.drawEllipse(centre, 8, min(8, 24 * arousal))


def _tremble(canvas: Canvas, arousal: float) -> None:
    """Draw shake lines beside the head. Rays would look like a sun, which is pleasant."""
    for ring in range(math.ceil(4 * arousal)):
        reach = 115 + 14 * ring
        span = round(16 * min(4 * arousal - ring, 1) * (76 - 8 * ring))  # in 16ths of a degree
        canvas.ink(5)
        for side in (0, 180 * 16):
            canvas.drawArc(QRectF(-reach, -reach, 2 * reach, 2 * reach), side - span // 2, span)


def stand_in_picture(stimulus: str) -> np.ndarray:
    """Draw a picture that says it is a stand-in, so that nobody mistakes a rehearsal.

    With no `stimulus`, it is a plain grey practice picture.
    """
    hue = sum(stimulus.encode()) * 47 % 360
    canvas = Canvas((800, 600), QColor.fromHsv(hue, 110 if stimulus else 0, 110).name())
    canvas.ink(8)
    canvas.drawEllipse(CENTRE, 480, 480)  # It stays round only if pictures keep their shape.
    if stimulus:
        canvas.write("STAND-IN", QRectF(360, 360, 880, 200), 150)
        canvas.write(stimulus, QRectF(400, 570, 800, 90), 60)
    return canvas.finish()
