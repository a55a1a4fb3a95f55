"""The review's plot: scrolling, zooming, and editing beats, responses and periods by mouse."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QWheelEvent

from labapp.console.parts.theme import Tone
from labapp.console.plots.decimation import Zoomable
from labapp.console.plots.signal_lanes import Dots, Span
from labapp.console.plots.zoom_plot import WHEEL_NOTCH, ZoomPlot
from labapp.console.work.session_tasks import Reviewed
from labapp.store.corrections import EVERY_ROLE
from labapp.workflows.review_marks import HeartMarks, Marks, ProbeMark

HEART_RATE, BLINK, PERIODS = "heart rate", "blink", "drawn periods"
SHORTEST_VIEW_S = 0.5
LONGEST_EDIT_VIEW_S = 90.0
_GRAB_PX = 8
_PROBE_LABELS_BELOW_S = 120
_MOST_DOTS = 250
_LOWEST_RATE_BPM = 12  # Below this it is a stretch without signal, not a missed beat.
_RATE_LANE_HZ = 20
_ZOOM_PER_NOTCH = 1.3
_PAN_PER_NOTCH = 0.1  # of the width in view
_LONGEST_CLICK_PX = 4  # A pointer that moved further was dragged.


class Handle(NamedTuple):
    """A dot that can be dragged or deleted.

    `move` and `delete` name the methods of `Review` that do so, and `key_s` tells them which beat
    or response is meant.
    """

    role: str
    key_s: float
    move: str
    delete: str


class ReviewPlot(ZoomPlot):
    """Draws a session with its marks, and emits `edit_wanted` for each edit with the mouse."""

    edit_wanted = pyqtSignal(str, tuple)
    clicked = pyqtSignal(float, str)
    edit_refused = pyqtSignal(str)
    period_drawn = pyqtSignal(float, float)

    def __init__(self, reviewed: Reviewed) -> None:
        super().__init__(max(reviewed.duration_s, SHORTEST_VIEW_S), SHORTEST_VIEW_S)
        self.width_s = min(60.0, self.duration_s)
        self.shows_conditions = False
        self.selected_trial: int | None = None
        self.signals = {role: channel.signal for role, channel in reviewed.channels.items()}
        self._pressed_at = QPointF()
        self._pressed_s = 0.0
        self._held: Handle | None = None
        self._is_drawing = False
        self._held_to_s: float | None = None
        self._take_marks(reviewed.marks)
        if reviewed.marks.probes:
            self.signals[BLINK] = _blink_signal(reviewed.marks.probes, self.duration_s)

    def set_marks(self, marks: Marks) -> None:
        self._take_marks(marks)
        self.redraw()

    def _take_marks(self, marks: Marks) -> None:
        self.marks = marks
        if heart := next(iter(marks.hearts.values()), None):
            self.signals[HEART_RATE] = _rate_signal(heart, self.duration_s)

    def spans_in(self, start_s: float, end_s: float) -> Iterator[Span]:
        for trial in self.marks.trials:
            if trial.start_s < end_s and trial.end_s > start_s:
                label = f"Trial {trial.trial}"
                if trial.skipped:
                    label += ", skipped"
                if self.shows_conditions:
                    label += f": {trial.condition}"
                is_selected = trial.trial == self.selected_trial
                yield Span(trial.start_s, trial.end_s, label, "accent" if is_selected else "muted")
        drawn_to_s: dict[str, float] = {}
        for flag in self.marks.flags:
            # Where several flags would fall on the same pixels, only the first is drawn.
            if max(start_s, drawn_to_s.get(flag.role, 0)) < flag.end_s and flag.start_s < end_s:
                drawn_to_s[flag.role] = max(flag.start_s + 4 * self.width_s / self.width(), 0)
                tone: Tone = "warn" if flag.usable else "bad"
                is_whole = flag.role == EVERY_ROLE
                label = f"Trial {flag.trial}: {flag.reason}" if is_whole else flag.reason
                yield Span(flag.start_s, flag.end_s, label, tone, "" if is_whole else flag.role)
        for time_s, label in self.marks.notes:
            if start_s < time_s < end_s:
                yield Span(time_s, time_s, label, "warn")
        yield from self._probes_and_periods(start_s, end_s)

    def _probes_and_periods(self, start_s: float, end_s: float) -> Iterator[Span]:
        for number, probe in enumerate(self.marks.probes, 1):
            if start_s < probe.time_s < end_s and self.width_s < _PROBE_LABELS_BELOW_S:
                tone: Tone = "bad" if probe.is_rejected else "muted"
                yield Span(probe.time_s, probe.time_s, f"probe {number}", tone)
        for name, from_s, to_s in self.marks.periods:
            if from_s < end_s and to_s > start_s:
                yield Span(from_s, to_s, name, "good", PERIODS)
        if self._held_to_s is not None and self._is_drawing:
            ends_s = sorted((self._pressed_s, self._held_to_s))
            yield Span(ends_s[0], ends_s[1], "new period", "good")
        elif self._held_to_s is not None:
            yield Span(self._held_to_s, self._held_to_s, "move here", "accent")

    def dots_in(self, start_s: float, end_s: float) -> Iterator[Dots]:
        for lane, all_s, tone, radius in self._dot_times():
            times_s = all_s[(all_s >= start_s) & (all_s <= end_s)]
            if len(times_s) <= _MOST_DOTS:
                yield Dots(lane, times_s, self.signals[lane].values_at(times_s), tone, radius)

    def _dot_times(self) -> Iterator[tuple[str, np.ndarray, Tone, float]]:
        """Yield the lane, times, tone and radius in pixels of each kind of dot."""
        for role, times_s in self.marks.breaths_s.items():
            yield role, times_s, "accent", 3
        for role, heart in self.marks.hearts.items():
            yield role, heart.beats_s, "accent", 3
            yield role, heart.edited_s, "good", 5
        for role, responses in self.marks.responses.items():
            for times_s, radius in ((responses.feet_s, 2.5), (responses.peaks_s, 4)):
                yield role, times_s, "muted", radius
                yield role, times_s[responses.is_scored], "accent", radius
                yield role, times_s[responses.is_drawn], "good", radius + 1
        if blinks_s := [time_s for probe in self.marks.probes for time_s in probe.blink_s]:
            yield BLINK, np.array(blinks_s), "accent", 3

    def _handle_at(self, point: QPointF) -> Handle | None:
        """Return the beat or response under the pointer, if the view is close enough to edit."""
        role, time_s = self.lane_at(point.y()), self.time_at(point.x())
        times_s, reach_px = np.empty(0), float(_GRAB_PX)
        if heart := self.marks.hearts.get(role):
            # Most of the lane must stay free to drag the view by, however close the beats are.
            times_s = heart.beats_s
            reach_px = min(reach_px, max(3, 0.15 * self.width() / self.width_s))
        elif responses := self.marks.responses.get(role):
            times_s = np.append(responses.feet_s, responses.peaks_s)
        if not times_s.size or self.width_s > LONGEST_EDIT_VIEW_S:
            return None
        # If two responses share a peak, the scored one is chosen.
        nudges_s = 0 if heart else 1e-6 * np.tile(self.marks.responses[role].is_scored, 2)
        at = int((np.abs(times_s - time_s) - nudges_s).argmin())
        if abs(self.x_of(times_s[at]) - point.x()) > reach_px:
            return None
        if heart:
            return Handle(role, float(times_s[at]), "move_beat", "delete_beat")
        is_peak, at = divmod(at, len(times_s) // 2)
        move = "move_peak" if is_peak else "move_foot"
        return Handle(role, float(times_s[at]), move, "delete_response")

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta()
        is_sideways = abs(notches.x()) > abs(notches.y())
        if is_sideways or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(-(notches.x() or notches.y()) / WHEEL_NOTCH * _PAN_PER_NOTCH)
        else:
            factor = _ZOOM_PER_NOTCH ** (-notches.y() / WHEEL_NOTCH)
            self.zoom(factor, event.position().x() / self.width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, time_s = event.position(), self.time_at(event.position().x())
        self._pressed_at, self._pressed_s = point, time_s
        is_left, lane = event.button() == Qt.MouseButton.LeftButton, self.lane_at(point.y())
        self._is_drawing = is_left and lane == PERIODS
        self._held = self._handle_at(point) if is_left else None
        if event.button() != Qt.MouseButton.RightButton:
            return
        names = [name for name, from_s, to_s in self.marks.periods if from_s <= time_s <= to_s]
        if handle := self._handle_at(point):
            self.edit_wanted.emit(handle.delete, (handle.role, handle.key_s))
        elif lane == PERIODS and names:
            self.edit_wanted.emit("delete_period", (names[-1],))
        else:
            hint = "To delete a beat or a response, zoom in and right-click its dot."
            self.edit_refused.emit(hint)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            shape = Qt.CursorShape.ArrowCursor
            if self._handle_at(event.position()):
                shape = Qt.CursorShape.SizeHorCursor
            elif self.lane_at(event.position().y()) == PERIODS:
                shape = Qt.CursorShape.CrossCursor
            self.setCursor(shape)
        elif self._held or self._is_drawing:
            self._held_to_s = self.time_at(x)
            self.redraw()
        else:
            self.show_view(self._pressed_s - x / self.width() * self.width_s, self.width_s)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held, self._held_to_s = self._held, None, None
        point, time_s = event.position(), self.time_at(event.position().x())
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if abs(point.x() - self._pressed_at.x()) < _LONGEST_CLICK_PX:
            self.clicked.emit(time_s, self.lane_at(point.y()))
        elif held:
            self.edit_wanted.emit(held.move, (held.role, held.key_s, time_s))
        elif self._is_drawing:
            self.period_drawn.emit(*sorted((self._pressed_s, time_s)))
        self.redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        role = self.lane_at(event.position().y())
        is_editable = role in self.marks.hearts or role in self.marks.responses
        if event.button() != Qt.MouseButton.LeftButton or not is_editable:
            return
        what = "beat" if role in self.marks.hearts else "response"
        if self.width_s > LONGEST_EDIT_VIEW_S:
            self.edit_refused.emit(f"Zoom in further to add a {what}.")
        else:
            self.edit_wanted.emit(f"add_{what}", (role, self.time_at(event.position().x())))


def _blink_signal(probes: Sequence[ProbeMark], duration_s: float) -> Zoomable:
    """Return the scored EMG envelope around each probe, as one signal at 1000 Hz."""
    values = np.full(round(1000 * duration_s), np.nan, np.float32)
    for probe in probes:
        if (first := round(1000 * probe.envelope_start_s)) >= 0:
            part = values[first : first + len(probe.envelope)]
            part[:] = probe.envelope[: len(part)]
    return Zoomable(values[None], 1000).with_levels()


def _rate_signal(heart: HeartMarks, duration_s: float) -> Zoomable:
    """Return the unsmoothed heart rate, in which a missed or false beat is easiest to see."""
    times_s = np.arange(0, duration_s, 1 / _RATE_LANE_HZ)
    rates_bpm = np.concatenate([[np.nan], heart.rates_bpm, [np.nan]])
    rates_bpm[rates_bpm < _LOWEST_RATE_BPM] = np.nan
    at_times = rates_bpm[np.searchsorted(heart.beats_s, times_s)]
    return Zoomable(at_times[None], _RATE_LANE_HZ).with_levels()
