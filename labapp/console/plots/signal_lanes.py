"""Signals in lanes over one time axis, for the live view and the review alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy, QWidget

from labapp.console.parts.theme import Tone, colours, elided
from labapp.console.parts.time_words import clock_time
from labapp.console.parts.widgets import STRETCH, Label, as_widget, column, not_none, row
from labapp.console.plots.decimation import Outline

# Sizes in pixels.
_LABEL_WIDTH = 150
_STRIP_HEIGHT = 22
_AXIS_HEIGHT = 24
_LANE_MARGIN = 7
_TICK_SPACING = 90

_TICK_STEPS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600)
_LEAST_RANGES = {"µS": 0.3, "°C": 0.3, "bpm": 20}  # Otherwise noise would fill a calm lane.
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Span:
    """A shaded stretch of one lane, or of all if `lane` is empty. With no length, it is a line."""

    start_s: float
    end_s: float
    label: str
    tone: Tone
    lane: str = ""


@dataclass(frozen=True)
class Dots:
    lane: str
    times_s: np.ndarray
    values: np.ndarray
    tone: Tone = "accent"
    radius: float = 3


@dataclass(frozen=True)
class LaneContents:
    """Everything that a `Plot` shows at one moment."""

    start_s: float = 0
    end_s: float = 1
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    spans: Sequence[Span] = ()
    dots: Sequence[Dots] = ()


class Lane(QWidget):
    """A lane's caption and scale. The plot draws the lane at the caption's height."""

    def __init__(self, title: str, unit: str, row_names: Sequence[str] = ()) -> None:
        super().__init__()
        self.unit, self.row_names = unit, list(row_names)
        self.verdict, self._scale = Label(wrap=False), Label(kind="muted", wrap=False)
        self._low, self._high, self._least = np.nan, np.nan, _LEAST_RANGES.get(unit, 1e-3)
        captions = (Label(title, "strong", wrap=False), self._scale, self.verdict)
        self._column = column(STRETCH, *captions, STRETCH, spacing=0)
        self.setLayout(self._column)
        # Whatever its captions need, every lane gets its share of the height.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def add(self, control: QWidget) -> None:
        self._column.insertSpacing(self._column.count() - 1, 6)
        self._column.insertWidget(self._column.count() - 1, control)

    def fit(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows' y positions, after rescaling if they overflow or fill under half."""
        if len(rows) > 1:
            rows = rows - (np.fmin.reduce(rows, axis=1) + np.fmax.reduce(rows, axis=1))[:, None] / 2
        low, high = float(np.fmin.reduce(rows, axis=None)), float(np.fmax.reduce(rows, axis=None))
        fills = max(high - low, self._least) > (self._high - self._low) / 2
        holds = fills and self._low <= low and high <= self._high
        if not holds and np.isfinite(high - low):
            spare = max(0.1 * (high - low), (self._least - high + low) / 2)
            self._low, self._high = low - spare, high + spare
            digits = min(max(1 - int(np.floor(np.log10(self._high - self._low))), 0), 4)
            self._scale.setText(f"{self._low:.{digits}f} to {self._high:.{digits}f} {self.unit}")
        return self.heights(rows)

    def heights(self, rows: np.ndarray) -> np.ndarray:
        """Return the y positions of values in pixels, at the present scale."""
        row_height = (self.height() - 2 * _LANE_MARGIN) / len(rows)
        shares = (rows - self._low) / (self._high - self._low)
        return self.y() + _LANE_MARGIN + (np.arange(len(rows))[:, None] + 1 - shares) * row_height


class Plot(pg.GraphicsView):
    """Draws the lanes. Its y axis is in pixels from the top, so that they line up with captions."""

    resized = pyqtSignal()

    def __init__(self) -> None:
        self.lanes: dict[str, Lane] = {}
        self.contents = LaneContents()
        super().__init__(background=None)
        self._view = pg.ViewBox(invertY=True, enableMouse=False, enableMenu=False)
        self.setCentralItem(self._view)
        self._curves: list[pg.PlotCurveItem] = []
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setInteractive(False)
        for layer in (self, self.viewport()):
            layer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Paint once for each frame. The curves would otherwise ask for a second paint.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)

    def show_contents(self, contents: LaneContents) -> None:
        self.contents = contents
        lines = [
            (outline.times_s, heights)
            for key, outline in contents.outlines.items()
            if outline.rows.size
            for heights in self.lanes[key].fit(outline.rows)
        ]
        while len(self._curves) < len(lines):
            self._curves.append(pg.PlotCurveItem(connect="finite"))
            self._view.addItem(self._curves[-1], ignoreBounds=True)
        pen = pg.mkPen(colours().trace)
        for at, curve in enumerate(self._curves):
            curve.setData(*(lines[at] if at < len(lines) else ([], [])), pen=pen, connect="finite")
        times_s = contents.start_s, contents.end_s
        self._view.setRange(xRange=times_s, yRange=(0, self.height()), padding=0)
        self.viewport().update()

    def x_of(self, time_s: float) -> float:
        shown = self.contents
        return (time_s - shown.start_s) / (shown.end_s - shown.start_s) * self.width()

    def time_at(self, x: float) -> float:
        shown = self.contents
        return shown.start_s + x / self.width() * (shown.end_s - shown.start_s)

    def lane_at(self, y: float) -> str:
        inside = (key for key, lane in self.lanes.items() if 0 <= y - lane.y() < lane.height())
        return next(inside, "")

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.resized.emit()

    def drawBackground(self, painter: QPainter, _: QRectF) -> None:
        theme = colours()
        painter.fillRect(self.rect(), QColor(theme.card))
        for span in self.contents.spans:
            painter.fillRect(self._box(span), theme.tint(span.tone, 0.2 if span.lane else 0.09))
        painter.setPen(QColor(theme.line))
        for lane in self.lanes.values():
            painter.drawLine(0, lane.y(), self.width(), lane.y())
        if self.lanes:
            self._draw_time_axis(painter)
        else:
            painter.setPen(QColor(theme.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No signals arrive here.")

    def _draw_time_axis(self, painter: QPainter) -> None:
        shown, y = self.contents, self.height() - _AXIS_HEIGHT
        painter.drawLine(0, y, self.width(), y)
        wanted_s = (shown.end_s - shown.start_s) * _TICK_SPACING / self.width()
        step_s = next((step for step in _TICK_STEPS_S if step >= wanted_s), wanted_s)
        painter.setPen(QColor(colours().muted))
        first = np.ceil(max(shown.start_s, 0) / step_s)
        for time_s in np.arange(first, shown.end_s / step_s) * step_s:
            x = round(self.x_of(time_s))
            painter.drawLine(x, y, x, y + 8)
            painter.drawText(x + 3, y + 17, clock_time(time_s, 0 if step_s >= 1 else 2))

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        for span in self.contents.spans:
            self._draw_label(painter, span)
        for lane in self.lanes.values():
            height = (lane.height() - 2 * _LANE_MARGIN) / max(len(lane.row_names), 1)
            for at, name in enumerate(lane.row_names):
                box = QRectF(0, lane.y() + _LANE_MARGIN + at * height, 90, height)
                _draw_tag(painter, box, name, "muted")
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for dots in self.contents.dots:
            painter.setBrush(QColor(getattr(colours(), dots.tone)))
            heights = self.lanes[dots.lane].heights(dots.values[None])[0]
            for time_s, y in zip(dots.times_s.tolist(), heights.tolist(), strict=True):
                painter.drawEllipse(QPointF(self.x_of(time_s), y), dots.radius, dots.radius)

    def _box(self, span: Span) -> QRectF:
        left, right = max(self.x_of(span.start_s), -1), min(self.x_of(span.end_s), self.width())
        lane = self.lanes.get(span.lane)
        top, height = (lane.y(), lane.height()) if lane else (0, self.height() - _AXIS_HEIGHT)
        return QRectF(left, top, max(right - left, 2), height)

    def _draw_label(self, painter: QPainter, span: Span) -> None:
        box, ink = self._box(span), QColor(getattr(colours(), span.tone))
        if span.start_s == span.end_s:
            painter.setPen(QPen(ink, 1, Qt.PenStyle.DashLine))
            painter.drawLine(box.topLeft(), box.bottomLeft())
            foot = QRectF(box.x() + 2, box.bottom() - 20, 200, 20)
            _draw_tag(painter, foot, span.label, span.tone)
            return
        if span.lane:
            painter.fillRect(QRectF(box.x(), box.bottom() - 3, box.width(), 3), ink)
        if box.width() > 50:
            box.setHeight(_STRIP_HEIGHT)
            _draw_tag(painter, box.adjusted(2, 0, 0, 0), span.label, span.tone)


def _draw_tag(painter: QPainter, box: QRectF, text: str, tone: Tone) -> None:
    fitted = elided(painter, text, int(box.width()) - 4)
    box = box.adjusted(3, 0, 0, 0)
    backing = QColor(colours().card)
    painter.fillRect(painter.boundingRect(box, _LEFT, fitted).adjusted(-3, 0, 3, 0), backing)
    painter.setPen(QColor(getattr(colours(), tone)))
    painter.drawText(box, _LEFT, fitted)


class Traces(QFrame):
    """A card that holds a plot, with the captions of its lanes at the left."""

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.plot = plot
        self.setProperty("kind", "card")
        self.setAccessibleName("Signals")
        self._captions = column(spacing=0)
        captions = as_widget(self._captions)
        captions.setFixedWidth(_LABEL_WIDTH)
        self._captions.setContentsMargins(0, _STRIP_HEIGHT, 0, _AXIS_HEIGHT)
        self.setLayout(row(captions, plot, spacing=4))
        not_none(self.layout()).setContentsMargins(14, 8, 10, 4)

    def set_lanes(self, lanes: Mapping[str, Lane]) -> None:
        for lane in self.plot.lanes.values():
            self._captions.removeWidget(lane)
            lane.deleteLater()
        self.plot.lanes, self.plot.contents = dict(lanes), LaneContents()
        for lane in lanes.values():
            self._captions.addWidget(lane, 1 + len(lane.row_names) // 3)
