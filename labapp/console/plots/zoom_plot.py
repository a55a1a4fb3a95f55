"""A plot of a whole recording, of which any stretch can be brought into view."""

from collections.abc import Iterable

from PyQt6.QtCore import Qt, pyqtSignal

from labapp.console.plots.decimation import Zoomable
from labapp.console.plots.signal_lanes import Dots, LaneContents, Plot, Span

WHEEL_NOTCH = 120  # Qt's units of angle in one notch of a mouse wheel


class ZoomPlot(Plot):
    """Draws `width_s` seconds from `start_s` of the `signals`, which have their lanes' keys.

    A subclass supplies what is drawn over them, in `spans_in` and `dots_in`.
    """

    view_changed = pyqtSignal()

    def __init__(self, duration_s: float, shortest_view_s: float) -> None:
        super().__init__()
        self.signals: dict[str, Zoomable] = {}
        self.start_s, self.width_s, self.duration_s = 0.0, duration_s, duration_s
        self._shortest_view_s = shortest_view_s
        self.resized.connect(self.redraw, Qt.ConnectionType.QueuedConnection)

    def spans_in(self, start_s: float, end_s: float) -> Iterable[Span]:
        return ()

    def dots_in(self, start_s: float, end_s: float) -> Iterable[Dots]:
        return ()

    def show_view(self, start_s: float, width_s: float) -> None:
        self.width_s = min(max(width_s, self._shortest_view_s), self.duration_s)
        self.start_s = min(max(start_s, 0), self.duration_s - self.width_s)
        self.redraw()
        self.view_changed.emit()

    def show_whole(self) -> None:
        self.show_view(0, self.duration_s)

    def zoom(self, factor: float, share: float = 0.5) -> None:
        """Multiply the width in view by `factor`, around the point at `share` of that width."""
        width_s = min(max(self.width_s * factor, self._shortest_view_s), self.duration_s)
        self.show_view(self.start_s + share * (self.width_s - width_s), width_s)

    def pan(self, share: float) -> None:
        """Scroll by a share of the width in view."""
        self.show_view(self.start_s + share * self.width_s, self.width_s)

    def redraw(self) -> None:
        view_s = self.start_s, self.start_s + self.width_s
        shown = (key for key in self.lanes if key in self.signals)
        outlines = {key: self.signals[key].outline(*view_s, self.width()) for key in shown}
        spans, dots = list(self.spans_in(*view_s)), list(self.dots_in(*view_s))
        self.show_contents(LaneContents(*view_s, outlines, spans, dots))
