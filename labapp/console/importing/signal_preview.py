"""The signals of the file that is about to be imported, with its trials shaded."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QWheelEvent

from labapp.console.parts.theme import colours
from labapp.console.plots.decimation import Zoomable
from labapp.console.plots.signal_lanes import WHEEL_NOTCH, Lane, LaneContents, Plot, Span, Traces
from labapp.workflows.import_views import ImportPreview

_SHORTEST_VIEW_S = 2.0
_ZOOM_PER_NOTCH = 1.4
_TRIALS_IN_CLOSE_VIEW = 3
_MARGIN_S = 3.0


class PreviewPlot(Plot):
    """The preview's plot, in which the mouse wheel zooms around the pointer."""

    def __init__(self) -> None:
        self._signals: dict[str, Zoomable] = {}
        self._spans: list[Span] = []
        self._whole_s, self._view_s = 1.0, (0.0, 1.0)
        super().__init__()
        self.frame = Traces(self)
        self.resized.connect(self._redraw, Qt.ConnectionType.QueuedConnection)

    def show_preview(self, preview: ImportPreview) -> None:
        traces = {str(at): trace for at, trace in enumerate(preview.traces)}
        self.frame.set_lanes(
            {key: Lane(trace.title[:20], trace.unit) for key, trace in traces.items()}
        )
        self._signals = {
            key: Zoomable(trace.samples[None], trace.rate_hz) for key, trace in traces.items()
        }
        self._spans = [
            Span(onset_s, onset_s + length_s, name, "accent")
            for onset_s, length_s, name in preview.trials
        ]
        whole_s = max((len(trace.samples) / trace.rate_hz for trace in preview.traces), default=1.0)
        if whole_s != self._whole_s:
            self._whole_s, self._view_s = whole_s, (0.0, whole_s)
        self.resized.emit()  # The lanes have their heights only once they are laid out.

    def show_whole(self) -> None:
        self._show(0, self._whole_s)

    def show_trials(self, last: bool = False) -> None:
        """Zoom to the first or last few trials, where a wrong clock is easiest to see."""
        spans = self._spans[-_TRIALS_IN_CLOSE_VIEW:] if last else self._spans
        if spans := spans[:_TRIALS_IN_CLOSE_VIEW]:
            start_s = spans[0].start_s - _MARGIN_S
            self._show(start_s, spans[-1].end_s + _MARGIN_S - start_s)

    def drawBackground(self, painter: QPainter, box: QRectF) -> None:
        if self.lanes:
            super().drawBackground(painter, box)
        else:
            painter.fillRect(self.rect(), QColor(colours().card))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event is not None:
            (start_s, end_s), at_s = self._view_s, self.time_at(event.position().x())
            factor = _ZOOM_PER_NOTCH ** (-event.angleDelta().y() / WHEEL_NOTCH)
            self._show(at_s - (at_s - start_s) * factor, (end_s - start_s) * factor)

    def _show(self, start_s: float, width_s: float) -> None:
        width_s = min(max(width_s, _SHORTEST_VIEW_S), self._whole_s)
        start_s = min(max(start_s, 0), self._whole_s - width_s)
        self._view_s = start_s, start_s + width_s
        self._redraw()

    def _redraw(self) -> None:
        start_s, end_s = self._view_s
        outlines = {
            key: signal.outline(start_s, end_s, self.width())
            for key, signal in self._signals.items()
        }
        spans = [span for span in self._spans if span.start_s < end_s and span.end_s > start_s]
        self.show_contents(LaneContents(start_s, end_s, outlines, spans[: self.width()]))
