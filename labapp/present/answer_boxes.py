"""Drawing a question with its answers, and finding the answer under a click."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF
from PyQt6.QtGui import QImage, QPainter

from labapp.present.canvas import CHOSEN, FAINT, INK, PANEL, WIDTH, Canvas, point_of
from labapp.present.drawings import Size, draw_face
from labapp.present.picture_loading import read_picture
from labapp.present.scene import Click
from labapp.study.steps.displays import Cells
from labapp.study.steps.scale import MAX_POINTS

_MOST_BOXES = 11  # A longer row is drawn as a ruler.
_ROW_WIDTH, _BOX_PITCH, _CHOICE_PITCH, _SPACE = 1512, 168, 400, 10
_TICK_STEPS = ((21, 1), (52, 5), (MAX_POINTS, 10))  # up to so many points, a tick at every nth
_GRID = [QRectF(x, y, 310, 310) for y in (200, 530) for x in (480, 810)]


def boxes_of(cells: Cells) -> list[QRectF]:
    """Return each answer's rectangle, in the canvas's units."""
    count = len(cells.captions)
    if cells.layout == "grid":
        return _GRID
    if count > _MOST_BOXES:
        pitch, space, top, height = (_ROW_WIDTH - _BOX_PITCH) / count, 0, 500, 120
    elif cells.layout == "choice":
        pitch, space, top, height = min(_CHOICE_PITCH, _ROW_WIDTH / count), _SPACE, 420, 230
    else:
        pitch, space = min(_BOX_PITCH, _ROW_WIDTH / count), _SPACE
        top, height = (350, 270) if cells.faces else (500, 120)
    left = (WIDTH - count * pitch + space) / 2
    return [QRectF(left + index * pitch, top, pitch - space, height) for index in range(count)]


def cell_at(cells: Cells, size: Size, click: Click) -> int | None:
    """Return the index of the answer under a click, or None."""
    point = point_of(click, size)
    return next((index for index, box in enumerate(boxes_of(cells)) if box.contains(point)), None)


def draw_cells(size: Size, cells: Cells, chosen: int | None) -> np.ndarray:
    """Draw a question and its answers, with the `chosen` one marked."""
    canvas, boxes = Canvas(size), boxes_of(cells)
    if len(boxes) > _MOST_BOXES:
        _ruler(canvas, cells, boxes, chosen)
    else:
        for index, box in enumerate(boxes):
            _box(canvas, cells, box, index, index == chosen)
    if cells.layout == "grid":
        canvas.write(cells.text, QRectF(100, 25, 1400, 85), 44)
        left, right = QRectF(170, 420, 290, 200), QRectF(1140, 420, 290, 200)
        bottom, top = QRectF(480, 850, 640, 65), QRectF(480, 125, 640, 65)
        for label, place in zip(cells.labels, (left, right, bottom, top), strict=True):
            canvas.write(label, place, 38)
        return canvas.finish()
    has_more_above = cells.faces or cells.pictures
    question = QRectF(100, 160, 1400, 130) if cells.faces else QRectF(100, 40, 1400, 210)
    canvas.write(cells.text, question if has_more_above else QRectF(150, 110, 1300, 290), 44)
    if cells.layout == "row":
        _anchors(canvas, cells, boxes)
    canvas.write(cells.hint, QRectF(200, 845, 1200, 120), 30, FAINT)
    return canvas.finish()


def _box(canvas: Canvas, cells: Cells, box: QRectF, index: int, is_chosen: bool) -> None:
    """Draw one answer. The chosen one differs in its border as well as its colour."""
    if is_chosen:
        canvas.ink(9, INK, CHOSEN)
    else:
        canvas.ink(2, FAINT, PANEL)
    canvas.drawRoundedRect(box, 14, 14)
    caption, centre = cells.captions[index].upper(), box.center() - QPointF(0, 30)
    foot = QRectF(box.left(), box.bottom() - 72, box.width(), 60)
    share = index / max(len(cells.captions) - 1, 1)
    if cells.layout == "grid":
        draw_face(canvas, centre, 80, 1 if index % 2 else -1, 0 if index // 2 else 1)
    elif cells.faces == "valence":
        draw_face(canvas, centre, 58, 2 * share - 1, None)
    elif cells.faces:
        draw_face(canvas, centre, 46, 0, share)
    elif cells.layout == "choice" and cells.labels:
        canvas.write(cells.labels[index], box.adjusted(12, 12, -12, -80), 42)
        canvas.write(caption, foot, 34, INK if is_chosen else FAINT)
        return
    elif cells.keys and cells.keys[index] != cells.captions[index]:  # as with a button box
        canvas.write(caption, box.adjusted(0, 0, 0, -36), 48)
        canvas.write(cells.keys[index].upper(), box.adjusted(0, 72, 0, -6), 26, FAINT)
        return
    else:
        foot = box
    canvas.write(caption, foot, 42)


def _ruler(canvas: Canvas, cells: Cells, boxes: list[QRectF], chosen: int | None) -> None:
    y = boxes[0].top() + 45
    step = next(step for most, step in _TICK_STEPS if len(boxes) <= most)
    canvas.ink(3, FAINT)
    canvas.drawLine(QLineF(boxes[0].center().x(), y, boxes[-1].center().x(), y))
    for index, box in enumerate(boxes):
        x, caption = box.center().x(), cells.captions[index]
        if int(caption) % step == 0 or index in (0, len(boxes) - 1):
            canvas.ink(3, FAINT)
            canvas.drawLine(QLineF(x, y - 14, x, y + 14))
            canvas.write(caption, QRectF(x - 40, y + 28, 80, 46), 30)
    if chosen is not None:
        x = boxes[chosen].center().x()
        canvas.ink(5, INK, CHOSEN)
        canvas.drawEllipse(QPointF(x, y), 18, 18)
        canvas.write(cells.captions[chosen], QRectF(x - 50, y - 78, 100, 52), 42)


def _anchors(canvas: Canvas, cells: Cells, boxes: list[QRectF]) -> None:
    """Draw the words below a row and the pictures above it, from the first cell to the last."""
    first, last = boxes[0].center().x(), boxes[-1].center().x()
    for label, (x, room) in zip(cells.labels, _spread(first, last, len(cells.labels)), strict=True):
        width = min(room - _SPACE, 340, 2 * min(x, WIDTH - x) - 16)
        canvas.write(label, QRectF(x - width / 2, 635, width, 95), 34)
    canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    places = _spread(first, last, len(cells.pictures))
    for path, (x, room) in zip(cells.pictures, places, strict=True):
        picture = _anchor_picture(path)
        width = min(room - _SPACE, 2 * min(x, WIDTH - x) - 16)
        if len(cells.pictures) == 1:
            width = boxes[-1].right() - boxes[0].left()
        scale = min(width / picture.width(), 225 / picture.height())
        width, height = scale * picture.width(), scale * picture.height()
        canvas.drawImage(QRectF(x - width / 2, 485 - height, width, height), picture)


def _spread(first: float, last: float, count: int) -> list[tuple[float, float]]:
    """Spread `count` things evenly, and return the centre and the greatest width of each."""
    if count == 1:
        return [((first + last) / 2, WIDTH)]
    return [(x, (last - first) / (count - 1)) for x in np.linspace(first, last, count).tolist()]


@lru_cache(32)
def _anchor_picture(path: str) -> QImage:
    """Load a scale's picture. Transparent parts become white, because such figures are black."""
    rgb = read_picture(Path(path), (WIDTH, WIDTH), "white")
    height, width, _ = rgb.shape
    return QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
