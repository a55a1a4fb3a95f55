"""The review of a session: go from flag to flag, correct marks, and reject or restore trials.

The conditions are hidden unless asked for, so that the reviewer's decisions are blind.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QFocusEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QCheckBox, QFrame, QListWidget, QScrollBar

from labapp.console.analysis.review_plot import BLINK, HEART_RATE, PERIODS, ReviewPlot
from labapp.console.analysis.trial_decisions import TrialDecisions, title_of_role
from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog, WaitingDialog
from labapp.console.parts.time_words import clock_time
from labapp.console.parts.view import SIDE_WIDTH, View
from labapp.console.parts.widgets import STRETCH, Label, button, card, column, not_none, row
from labapp.console.plots.signal_lanes import Lane, Traces
from labapp.console.work import session_tasks
from labapp.console.work.session_tasks import Reviewed
from labapp.roles import ARBITRARY_UNIT, TITLES
from labapp.wording import counted
from labapp.workflows.review_marks import Marks

_HELP = (
    "Wheel or + − zooms, 0 shows all; drag or ← → scrolls. Beats and skin responses: double-click "
    "a peak to add one, right-click a dot to delete it, and drag a dot to move it. "
    "A blue response gives its trial's score."
)
_PERIOD_LANE_PX = 44
_AROUND_PROBE_S = (-0.3, 0.3)
_FLAG_CONTEXT_S = 5.0
_MESSAGE_MS = 8000


def open_review(shell: Shell, folder: Path) -> None:
    def show(reviewed: Reviewed) -> None:
        shell.show_page(ReviewPage(shell, folder, reviewed))

    task = partial(session_tasks.open_review, folder)
    WaitingDialog(shell, "Opening the session", task, show)


class _FlagList(QListWidget):
    def focusInEvent(self, event: QFocusEvent | None) -> None:
        """Do not select the first row, or the plot would jump there after each dialog."""
        QFrame.focusInEvent(self, event)


class _PeriodDialog(TaskDialog):
    def __init__(self, shell: Shell, then: Callable[[Marks], None], *span_s: float) -> None:
        super().__init__(shell, "Name this period", "Add")
        self._span_s, self._then = span_s, then
        self.name = line_edit("Such as: speech")
        self.name.setAccessibleName("Name")
        times = " to ".join(map(clock_time, span_s))
        words = f"{times}. A period gets its own measures, such as heart rate and its variability."
        self.present(Label(words), self.name)
        self.name.setFocus()

    def submit(self) -> None:
        task = partial(session_tasks.correct, "add_period", (self.name.text(), *self._span_s))
        self.work(task, self._then)


class ReviewPage(View):
    help_page = "review"

    def __init__(self, shell: Shell, folder: Path, reviewed: Reviewed) -> None:
        super().__init__(f"Review of {folder.parent.name}, {folder.name}")
        self._shell, self._folder = shell, folder
        self._last_flag_s, self._probe_at = -1.0, -1
        self.plot = plot = ReviewPlot(reviewed)
        traces = Traces(plot)
        traces.set_lanes(_lanes(reviewed))
        self.message = Label(kind="banner").say("\n".join(reviewed.warnings), "warn")
        self._position = QScrollBar(Qt.Orientation.Horizontal)
        self._position.setAccessibleName("Time in the session")
        self._position.valueChanged.connect(lambda ms: plot.show_view(ms / 1000, plot.width_s))
        self.conditions = QCheckBox("Show &conditions")
        self.conditions.toggled.connect(self._show_conditions)
        self.undo_button = button("&Undo", partial(self._correct, "undo", ()))
        plot.view_changed.connect(self._follow_view)
        plot.edit_wanted.connect(self._correct)
        plot.edit_refused.connect(self._say)
        plot.period_drawn.connect(lambda *span_s: _PeriodDialog(shell, self._show_marks, *span_s))
        self._probe = Label(wrap=False)
        left = column(traces, self._position, Label(_HELP, "muted"), spacing=4, grows=0)
        if reviewed.marks.probes:
            back = button("Previous probe  (Shift+B)", partial(self._step_probe, -1))
            forth = button("Next probe  (B)", partial(self._step_probe, 1))
            left.insertLayout(2, row(back, forth, self._probe, STRETCH))
        buttons = [self.conditions, self.undo_button, button("&Done", shell.go_home, "primary")]
        self.lay_out(buttons, self.message, row(left, self._side(reviewed), spacing=12))
        self._add_keys()
        self.setFocusProxy(self.flags)
        self._show_marks(reviewed.marks)
        first_s = reviewed.marks.trials[0].start_s if reviewed.marks.trials else 0
        plot.show_view(first_s - _FLAG_CONTEXT_S, plot.width_s)

    def _side(self, reviewed: Reviewed) -> QFrame:
        self.flags = _FlagList()
        self.flags.setAccessibleName("Flags")
        self.flags.setUniformItemSizes(True)
        self.flags.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.flags.currentRowChanged.connect(self._go_to_flag)
        self._flag_count, self._advice = Label(kind="heading"), Label(kind="muted")
        self.decisions = TrialDecisions(reviewed)
        self.decisions.edit_wanted.connect(self._correct)
        self.decisions.trial.activated.connect(self._go_to_trial)
        self.decisions.trial.currentIndexChanged.connect(self._highlight_trial)
        self.plot.selected_trial = self.decisions.trial.currentData()
        self.plot.clicked.connect(self.decisions.select_at)
        self.next_button = button("Next  (N)", partial(self._step_flag, 1))
        return card(
            self._flag_count,
            self.flags,
            self._advice,
            row(button("Previous  (P)", partial(self._step_flag, -1)), self.next_button),
            self.decisions,
            width=SIDE_WIDTH - 20,
        )

    def _add_keys(self) -> None:
        plot = self.plot
        actions: dict[str, Callable[[], object]] = {
            "N": partial(self._step_flag, 1),
            "P": partial(self._step_flag, -1),
            "B": partial(self._step_probe, 1),
            "Shift+B": partial(self._step_probe, -1),
            "Left": partial(plot.pan, -0.2),
            "Right": partial(plot.pan, 0.2),
            "PgUp": partial(plot.pan, -0.9),
            "PgDown": partial(plot.pan, 0.9),
            "+": partial(plot.zoom, 0.5),
            "=": partial(plot.zoom, 0.5),
            "-": partial(plot.zoom, 2),
            "0": plot.show_whole,
            "Ctrl+Z": self.undo_button.click,
        }
        for key, act in actions.items():
            QShortcut(QKeySequence(key), self).activated.connect(act)

    def leave(self) -> None:
        if self._shell.isVisible():
            self._shell.ask(self, partial(session_tasks.close_review, self._folder), lambda _: None)

    def _say(self, sentence: str) -> None:
        """Show a hint in the status bar, because a banner would move the plot under the pointer."""
        not_none(self._shell.statusBar()).showMessage(f"▲  {sentence}", _MESSAGE_MS)

    def _correct(self, action: str, arguments: tuple) -> None:
        task = partial(session_tasks.correct, action, arguments)
        self._shell.ask(self, task, self._show_marks)

    def _show_marks(self, marks: Marks) -> None:
        self.plot.set_marks(marks)
        stored = f"{counted(marks.corrections, 'correction')}, saved beside the raw data as you go"
        self.subtitle.setText(f"{counted(len(marks.trials), 'trial')}; {stored}")
        self.undo_button.setEnabled(marks.corrections > 0)
        self._flag_count.setText(counted(len(marks.flags), "flag"))
        self._advice.setText("")
        with QSignalBlocker(self.flags):
            self.flags.clear()
            self.flags.addItems(
                f"{clock_time(flag.start_s)}  {title_of_role(flag.role)}: {flag.reason}"
                for flag in marks.flags
            )
        self.decisions.set_flags(marks.flags)
        self._show_probe()

    def _step_probe(self, direction: int) -> None:
        if probes := self.plot.marks.probes:
            start = max(self._probe_at, 0) if direction < 0 else self._probe_at
            self._probe_at = (start + direction) % len(probes)
            time_s, (before_s, after_s) = probes[self._probe_at].time_s, _AROUND_PROBE_S
            self.decisions.trial.setCurrentIndex(-1)  # A probe may lie between trials.
            self.decisions.select_at(time_s, "orbicularis")
            self.plot.show_view(time_s + before_s, after_s - before_s)
            self._show_probe()

    def _show_probe(self) -> None:
        probes = self.plot.marks.probes
        if self._probe_at >= 0:
            probe = probes[self._probe_at]
            words = f"Probe {self._probe_at + 1} of {len(probes)}: {probe.verdict}"
            self._probe.say(words, "bad" if probe.is_rejected else "good")
        elif probes:
            rejected = sum(probe.is_rejected for probe in probes)
            self._probe.setText(f"{counted(len(probes), 'probe')}, {rejected} rejected")

    def _step_flag(self, direction: int) -> None:
        """Go to the next or previous flag. After an edit, count from where the last flag was."""
        at = self.flags.currentRow() + direction
        if self.flags.currentRow() < 0:
            before = sum(flag.start_s <= self._last_flag_s for flag in self.plot.marks.flags)
            at = before if direction > 0 else before - 1
        if self.flags.count():
            self.flags.setCurrentRow(at % self.flags.count())

    def _go_to_flag(self, at: int) -> None:
        flag = self.plot.marks.flags[at]
        self._last_flag_s = flag.start_s
        self._advice.setText(flag.advice)
        self.decisions.select_at(flag.start_s, flag.role)
        self._frame(flag.start_s, flag.end_s)

    def _go_to_trial(self) -> None:
        number = self.decisions.trial.currentData()
        trial = next(trial for trial in self.plot.marks.trials if trial.trial == number)
        self._frame(trial.start_s, trial.end_s)

    def _frame(self, start_s: float, end_s: float) -> None:
        self.plot.show_view(start_s - _FLAG_CONTEXT_S, end_s - start_s + 2 * _FLAG_CONTEXT_S)

    def _highlight_trial(self) -> None:
        self.plot.selected_trial = self.decisions.trial.currentData()
        self.plot.redraw()

    def _show_conditions(self, is_on: bool) -> None:
        self.plot.shows_conditions = is_on
        self.plot.redraw()

    def _follow_view(self) -> None:
        plot = self.plot
        with QSignalBlocker(self._position):
            self._position.setRange(0, round(1000 * (plot.duration_s - plot.width_s)))
            self._position.setPageStep(round(1000 * plot.width_s))
            self._position.setSingleStep(round(100 * plot.width_s))
            self._position.setValue(round(1000 * plot.start_s))


def _lanes(reviewed: Reviewed) -> dict[str, Lane]:
    lanes, heart = {}, next(iter(reviewed.marks.hearts), None)
    for role, channel in reviewed.channels.items():
        lanes[role] = Lane(TITLES[role], channel.unit, channel.row_names)
        if role == heart:
            lanes[HEART_RATE] = Lane("Heart rate", "bpm")
        if role == "orbicularis" and reviewed.marks.probes:
            lanes[BLINK] = Lane("Blink envelope", "µV" if channel.unit == "mV" else ARBITRARY_UNIT)
    lanes[PERIODS] = Lane("Period: drag to add", "")
    lanes[PERIODS].setFixedHeight(_PERIOD_LANE_PX)
    return lanes
