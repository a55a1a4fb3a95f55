"""Stimuli as tiles. A picture is read only when it comes into view, on a thread of its own."""

import queue
import threading
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QColorSpace, QImage, QImageReader, QPainter
from PyQt6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from labapp.console.parts.theme import colours, elided, paint_tile
from labapp.console.parts.time_words import clock_time
from labapp.study.stimuli.manifest import SPARE, Stimulus

_THUMBNAIL = QSize(140, 105)
_BLUR = QSize(5, 4)  # so few pixels that only the colours are left
_MOST_KEPT = 2000
_ROOT = QModelIndex()
_FIT, _SMOOTH = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation


class ThumbnailPair(NamedTuple):
    """Two small versions of a picture. Both are null if its file cannot be read."""

    clear: QImage
    blurred: QImage


def _read_thumbnail(file: str) -> ThumbnailPair:
    reader = QImageReader(file)
    reader.setDecideFormatFromContent(True)
    reader.setAutoTransform(True)
    reader.setScaledSize(reader.size().scaled(_THUMBNAIL, _FIT))
    if (clear := reader.read()).isNull():
        return ThumbnailPair(clear, clear)
    clear.convertToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    stretch = Qt.AspectRatioMode.IgnoreAspectRatio
    blurred = clear.scaled(_BLUR, stretch, _SMOOTH).scaled(clear.size(), stretch, _SMOOTH)
    return ThumbnailPair(clear, blurred)


class Tiles(QAbstractListModel):
    """The list model of the tiles. Pictures are blurred unless their ids are in `revealed`."""

    _read = pyqtSignal(str, object)

    def __init__(self, are_pictures: bool) -> None:
        super().__init__()
        self.are_pictures = are_pictures
        self.stimuli: Sequence[Stimulus] = ()
        self.excluded: Collection[str] = ()
        self.revealed: set[str] = set()
        self.reveals_all = False
        self._thumbnails: dict[str, ThumbnailPair | None] = {}
        self._wanted: queue.LifoQueue[str | None] = queue.LifoQueue()  # What is in view goes first.
        self._read.connect(self._take)
        self._reader = threading.Thread(target=self._read_wanted, daemon=True)
        self._reader.start()

    def show_stimuli(self, stimuli: Sequence[Stimulus], excluded: Collection[str]) -> None:
        """Show these stimuli. If they are the same as before, the selection and scrolling stay."""
        self.excluded = excluded
        if [item.stimulus for item in stimuli] == [item.stimulus for item in self.stimuli]:
            self.stimuli = stimuli
            self.redraw()
        else:
            self.beginResetModel()
            self.stimuli = stimuli
            self.endResetModel()

    def redraw(self) -> None:
        self.dataChanged.emit(self.index(0), self.index(len(self.stimuli) - 1))

    def image_of(self, item: Stimulus) -> QImage | None:
        """Return a picture's thumbnail, or None while it is still being read."""
        if item.file not in self._thumbnails:
            self._thumbnails[item.file] = None
            self._wanted.put(item.file)
        thumbnails = self._thumbnails[item.file]
        is_revealed = self.reveals_all or item.stimulus in self.revealed
        return thumbnails and (thumbnails.clear if is_revealed else thumbnails.blurred)

    def close(self) -> None:
        self._wanted.put(None)
        self._reader.join()

    def _read_wanted(self) -> None:
        while (file := self._wanted.get()) is not None:
            self._read.emit(file, _read_thumbnail(file))

    def _take(self, file: str, thumbnails: ThumbnailPair) -> None:
        self._thumbnails[file] = thumbnails
        if len(self._thumbnails) > _MOST_KEPT:
            del self._thumbnails[next(iter(self._thumbnails))]
        if self.stimuli:
            self.dataChanged.emit(self.index(0), self.index(0))

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.stimuli)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item = self.stimuli[index.row()]
        is_text = role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        return f"{item.stimulus} {item.description}".strip() if is_text else None


class TilePainter(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return _THUMBNAIL + QSize(16, 20 + 2 * option.fontMetrics.height())

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        tiles, theme = index.model(), colours()
        assert painter is not None and isinstance(tiles, Tiles)
        item = tiles.stimuli[index.row()]
        is_out = item.stimulus in tiles.excluded
        painter.save()
        fill = theme.tint("bad", 0.12) if is_out else theme.tint("muted", 0.06)
        box = paint_tile(painter, option, fill)
        frame = QRect(box.x() + 5, box.y() + 5, _THUMBNAIL.width(), _THUMBNAIL.height())
        painter.setPen(QColor(theme.muted))
        image = tiles.image_of(item) if tiles.are_pictures else None
        if image and not image.isNull():
            painter.setOpacity(0.35 if is_out else 1)
            painter.drawImage(frame.center() - image.rect().center(), image)
            painter.setOpacity(1)
        elif image:
            painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, "Cannot be read")
        elif item.duration_s > 0 and not tiles.are_pictures:
            painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, clock_time(item.duration_s, 1))
        use = f"Set {item.set}" if item.set.isdecimal() else {SPARE: "Spare"}.get(item.set, "")
        status = ("✕ Left out", theme.bad) if is_out else (use, theme.muted)
        for number, (text, ink) in enumerate([(index.data(), theme.text), status], 1):
            painter.setPen(QColor(ink))
            y = frame.bottom() + number * painter.fontMetrics().height()
            painter.drawText(frame.x(), y, elided(painter, text, frame.width()))
        painter.restore()
