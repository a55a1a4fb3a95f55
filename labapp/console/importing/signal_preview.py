"""The signals of the file that is about to be imported, with its trials shaded."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QWheelEvent

from labapp.console.parts.theme import colours
from labapp.console.plots.decimation import Zoomable
from labapp.console.plots.signal_lanes import Lane, Span, Traces
from labapp.console.plots.zoom_plot import WHEEL_NOTCH, ZoomPlot
from labapp.workflows.import_views import ImportPreview

_SHORTEST_VIEW_S = 2.0
_ZOOM_PER_NOTCH = 1.4
_TRIALS_IN_CLOSE_VIEW = 3
_MARGIN_S = 3.0


class PreviewPlot(ZoomPlot):
    """The preview's plot, in which the mouse wheel zooms around the pointer."""

    def __init__(self) -> None:
        super().__init__(1.0, _SHORTEST_VIEW_S)
        self._spans: list[Span] = []
        self.frame = Traces(self)

    def show_preview(self, preview: ImportPreview) -> None:
        traces = {str(at): trace for at, trace in enumerate(preview.traces)}
        lanes = {key: Lane(trace.title[:20], trace.unit) for key, trace in traces.items()}
        self.frame.set_lanes(lanes)
        self.signals = {
            key: Zoomable(trace.samples[None], trace.rate_hz) for key, trace in traces.items()
        }
        self._spans = [
            Span(onset_s, onset_s + length_s, name, "accent")
            for onset_s, length_s, name in preview.trials
        ]
        whole_s = max((len(trace.samples) / trace.rate_hz for trace in preview.traces), default=1.0)
        if whole_s != self.duration_s:
            self.start_s, self.width_s, self.duration_s = 0.0, whole_s, whole_s
        self.resized.emit()  # The lanes have their heights only once they are laid out.

    def show_trials(self, last: bool = False) -> None:
        """Zoom to the first or last few trials, where a wrong clock is easiest to see."""
        spans = self._spans[-_TRIALS_IN_CLOSE_VIEW:] if last else self._spans
        if spans := spans[:_TRIALS_IN_CLOSE_VIEW]:
            start_s = spans[0].start_s - _MARGIN_S
            self.show_view(start_s, spans[-1].end_s + _MARGIN_S - start_s)

    def drawBackground(self, painter: QPainter, box: QRectF) -> None:
        if self.lanes:
            super().drawBackground(painter, box)
        else:
            painter.fillRect(self.rect(), QColor(colours().card))

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = _ZOOM_PER_NOTCH ** (-event.angleDelta().y() / WHEEL_NOTCH)
        self.zoom(factor, event.position().x() / self.width())

    def spans_in(self, start_s: float, end_s: float) -> list[Span]:
        spans = [span for span in self._spans if span.start_s < end_s and span.end_s > start_s]
        return spans[: self.width()]
