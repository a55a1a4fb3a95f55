"""The view during a session: traces, progress, alarms and the experimenter's controls.

The participant's keys reach this window whenever it has the focus. So no widget here can take the
focus, and its only keys are the experimenter's keys of the protocol.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QApplication, QGridLayout, QPushButton

from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.shell import Shell
from labapp.console.parts.time_words import clock_time
from labapp.console.parts.view import SIDE_WIDTH, View
from labapp.console.parts.widgets import (
    Bar,
    BigNumber,
    Label,
    button,
    card,
    repeat_every,
    row,
    scrolling,
)
from labapp.console.plots.signal_lanes import Span
from labapp.console.session.finish_page import FinishPage
from labapp.console.session.handover import Handover
from labapp.console.session.live_traces import LiveTraces
from labapp.console.session.prediction_panel import PredictionPanel, shows_prediction
from labapp.errors import LabappError
from labapp.link.messages import Event, Status
from labapp.link.run_folder import RunFolder
from labapp.run.handle import Run
from labapp.study.screens import MARKS
from labapp.workflows.run_steps import join_run

_TICK_MS = 100
_MOST_SPANS = 12  # trials, and marks, that are drawn over the traces
_PAUSED = "Paused. The next trial waits until you go on."
_HELD = "The next trial waits until this has been put right, or you go on."


def watch(shell: Shell, run_folder: RunFolder) -> None:
    """Show a run that is already under way."""
    try:
        run = join_run(run_folder)
    except LabappError:
        shell.go_home()
        raise
    shell.background.close()
    shell.show_page(RunPage(shell, run))


class RunPage(View):
    help_page = "session-day"
    holds_the_keyboard = True

    def __init__(self, shell: Shell, run: Run) -> None:
        record, keys = run.briefing.record, run.briefing.record.protocol.keys
        title = f"{record.participant}, session {record.session}"
        super().__init__(f"{title}, rehearsal" if record.rehearsal else title)
        self._shell, self.run = shell, run
        self._trials: dict[int, dict[str, Any]] = {}
        self._marks: list[Span] = []
        self._events_seen = 0
        self._has_beeped = False
        self.traces = LiveTraces(shell, run)
        self.alarm, self._notes, self._bar = Label(kind="banner"), Label(kind="muted"), Bar()
        captions = ("Trials done", "Time left", "Heart rate", "Last rating")
        self.figures = {caption: BigNumber(caption) for caption in captions}
        self.prediction = PredictionPanel(shell, run) if shows_prediction(run.briefing) else None
        has_two_screens = run.briefing.rig.screen.experimenter_screen
        is_attended = not run.briefing.autopilot
        self._handover = Handover(shell, run) if has_two_screens and is_attended else None
        self.pause_button = self._control("Pause", keys.pause, self._toggle_pause)
        self.skip_button = self._control("Skip", keys.skip, run.skip)
        self.stop_button = self._control("Stop", keys.stop, run.stop)
        self.stop_button.setProperty("kind", "danger")
        free_keys = record.protocol.mark_keys
        self.mark_buttons = {
            mark: self._control(mark.capitalize(), free_keys.get(mark, ""), partial(run.mark, mark))
            for mark in MARKS
        }
        figures, marks = QGridLayout(), QGridLayout()
        for grid, widgets in ((figures, self.figures), (marks, self.mark_buttons)):
            for at, widget in enumerate(widgets.values()):
                grid.addWidget(widget, *divmod(at, 2))
        lower = scrolling(*filter(None, [self.prediction]), self._notes)
        self._bar.setAccessibleName("Progress")
        marking = Label("Mark an event", "muted"), marks
        side = card(figures, self._bar, lower, *marking, width=SIDE_WIDTH)
        buttons = [self.pause_button, self.skip_button, self.stop_button]
        self.lay_out(buttons, self.alarm, row(self.traces, side, spacing=12))
        self._ticks = repeat_every(_TICK_MS, self, self._tick)

    def _control(self, text: str, key: str, act: Callable[[], object]) -> QPushButton:
        """Make a button that never takes the focus, and that `key` presses too."""
        control = button(_with_key(text, key), act)
        control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if key:
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(control.click)
        return control

    def _toggle_pause(self) -> None:
        (self.run.go_on if self.run.status.paused else self.run.pause)()

    def _tick(self) -> None:
        status = self.run.status
        if status.phase == "ended":
            self._ticks.stop()
            self._shell.show_page(FinishPage(self._shell, self.run.briefing, status))
            return
        if self._handover:
            self._handover.check_focus()
        events = self.run.events
        for event in events[self._events_seen :]:
            self._take(event)
        self._events_seen = len(events)
        trials = map(self._span_of, list(self._trials.values())[-_MOST_SPANS:])
        self.traces.spans = [*trials, *self._marks[-_MOST_SPANS:]]
        self._show_status(status)

    def _take(self, event: Event) -> None:
        """Add an event to the marks or trials that are drawn over the traces."""
        name, time_s = event["event"], event["time_s"]
        if name == "mark":
            at_s = time_s - self.traces.origin_s
            self._marks.append(Span(at_s, at_s, event.get("label", ""), "warn"))
        elif name == "onset":
            self._trials[event["trial"]] = event | {"onset_s": time_s}
        elif trial := self._trials.get(event.get("trial", -1)):
            trial |= event | {f"{name}_s": time_s}
            if name == "end" and self.prediction:
                self.prediction.after_trial(dict(trial))

    def _span_of(self, trial: dict[str, Any]) -> Span:
        origin_s, end_s = self.traces.origin_s, trial.get("offset_s", self.run.now())
        label = f"Trial {trial['trial']}"
        return Span(trial["onset_s"] - origin_s, end_s - origin_s, label, "accent")

    def _show_status(self, status: Status) -> None:
        seen = f"The participant sees: {status.screen}" if status.screen else status.summary
        self.subtitle.setText("Saving and reading back…" if status.phase == "saving" else seen)
        rate_bpm = self.traces.check and self.traces.check.heart_rate_bpm
        values = (
            f"{status.trials_done} of {status.trials_planned}",
            clock_time(status.time_left_s),
            f"{rate_bpm:.0f} bpm" if rate_bpm else "–",
            _rating_words(status.last_rating),
        )
        for figure, value in zip(self.figures.values(), values, strict=True):
            figure.value.setText(value)
        self._bar.show_share(status.trials_done / max(status.trials_planned, 1))
        pause_key = self.run.briefing.record.protocol.keys.pause
        self.pause_button.setText(_with_key("Go on" if status.paused else "Pause", pause_key))
        self._notes.setText("\n\n".join(status.notes))
        self._show_alarms(status)

    def _show_alarms(self, status: Status) -> None:
        lines = list(status.alarms)
        if status.paused:
            lines.append(_HELD if status.is_held else _PAUSED)
        self.alarm.say("\n".join(lines), "bad" if status.alarms else "warn")
        # Beep because the console may be covered, but only between trials, to startle nobody.
        needs_help = status.is_held and status.screen == "paused"
        if needs_help and not self._has_beeped:
            QApplication.beep()
            QApplication.alert(self._shell)
        self._has_beeped = needs_help

    def may_close(self) -> bool:
        text = (
            "The session goes on and saves itself. Open labapp again to watch it. "
            "To end the session, choose Cancel and then Stop."
        )
        if self._handover:
            text += " The Stop key works even now, so do not use it to cancel."
        title, close = "Close the console during a session?", self._shell.close_without_asking
        QuestionDialog(self, title, text, "Close the console", close)
        return False

    def leave(self) -> None:
        if self._handover:
            self._handover.end()
        self.run.detach()
        self._shell.background.close()


def _with_key(text: str, key: str) -> str:
    return f"{text}  ({QKeySequence(key).toString()})" if key else text


def _rating_words(rating: Event) -> str:
    """Write the participant's last answer in a few words."""
    if not rating:
        return "–"
    if rating["event"] != "rating":
        return str(rating.get(rating["event"], "no answer"))
    on_scales = [rating.get(f"{name}_rating") for name in ("valence", "arousal")]
    if any(value is not None for value in on_scales):
        valence, arousal = ("–" if value is None else f"{1 + 8 * value:.0f}" for value in on_scales)
        return f"V {valence}, A {arousal} of 9"
    return ", ".join(filter(None, map(rating.get, ("valence_self", "arousal_self")))) or "no answer"
