"""Dialogs. None runs an event loop of its own, so live traces and alarms go on behind them."""

from collections.abc import Callable
from typing import Any, ClassVar

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QLineEdit, QWidget

from labapp.console.parts.collapsible import point_to
from labapp.console.parts.console_words import in_console_words
from labapp.console.parts.widgets import STRETCH, Bar, Label, Part, button, column, given, row
from labapp.console.work.jobs import Job, Worker
from labapp.console.work.worker import Failure, Task, failure_of
from labapp.errors import LabappError


class Dialog(QDialog):
    """Stays open, with the reason, when `submit` raises a LabappError or its job fails."""

    FIELDS: ClassVar[dict[str, str]] = {}
    """The captions that stand for command-line options in a workflow's messages."""

    def __init__(self, parent: QWidget, title: str, action: str, kind: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        behind = given(parent.window()).windowHandle()
        no_focus = Qt.WindowType.WindowDoesNotAcceptFocus
        if behind and behind.flags() & no_focus:  # The keyboard is the participant's.
            self.setWindowFlag(no_focus)
            self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.problem = Label(kind="banner")
        self.action = button(action, self._try_submit, kind)
        self.cancel = button("Cancel", self.reject)
        # Enter must never confirm what cannot be undone.
        (self.cancel if kind == "danger" else self.action).setDefault(True)
        self._step, self._bar = Label(kind="muted"), Bar()
        self._running: tuple[Worker, Job] | None = None
        self.settings: dict[str, tuple[str, QWidget]] = {}
        """The caption and the field of each setting that a workflow's error may name."""

    def present(self, *parts: Part, width: int = 520) -> None:
        layout = column(
            Label(self.windowTitle(), "heading"),
            *parts,
            self.problem,
            self._step,
            self._bar,
            row(STRETCH, self.cancel, self.action),
            spacing=12,
        )
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        self._show_running(None)
        self.setMinimumWidth(width)
        self.resize(width, layout.totalHeightForWidth(width))
        self.open()

    def submit(self) -> None:
        self.accept()

    def work(self, worker: Worker, task: Task, done: Callable[[Any], object]) -> None:
        """Run a task with a progress bar; on success, close and hand on its result."""

        def finished(result: object) -> None:
            self._show_running(None)
            self.accept()
            done(result)

        self._step.setText("Starting")
        self._bar.show_share(0)
        job = worker.submit(Job(self, task, finished, self._failed, self._show_progress))
        self._show_running((worker, job))

    def reject(self) -> None:
        if self._running is None:
            super().reject()
            return
        worker, job = self._running
        self._step.setText("Cancelling")
        worker.cancel(job)

    def done(self, result: int) -> None:
        had_focus = self.isActiveWindow()
        super().done(result)
        if had_focus:  # Not every desktop hands the keyboard back.
            given(self.parentWidget()).activateWindow()

    def show_problem(self, sentence: str) -> None:
        self.problem.say(in_console_words(sentence, self.FIELDS), "bad")
        self.fit()

    def _try_submit(self) -> None:
        self.problem.say("")
        try:
            self.submit()
        except LabappError as error:
            self._failed(failure_of(error))

    def _failed(self, failure: Failure) -> None:
        self._show_running(None)
        if failure.cancelled:
            self.reject()
        elif failure.setting in self.settings:
            caption, field = self.settings[failure.setting]
            point_to(field)
            self.show_problem(f"{failure.sentence}\nSee “{caption}” above.")
        else:
            self.show_problem(failure.sentence)

    def _show_progress(self, step: str, share_done: float) -> None:
        self._step.setText(step)
        self._bar.show_share(share_done)

    def _show_running(self, running: tuple[Worker, Job] | None) -> None:
        self._running = running
        self.action.setEnabled(running is None)
        for widget in (self._step, self._bar):
            widget.setVisible(running is not None)
        self.fit()

    def fit(self) -> None:
        """Take the height that the contents need now."""
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))


class QuestionDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, then: Callable[[], object]
    ) -> None:
        super().__init__(parent, title, action, "danger")
        self.accepted.connect(then)
        self.present(Label(text))
        self.cancel.setFocus()  # A participant's space bar may arrive here.


class Notice(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent, title, "OK")
        self.cancel.hide()
        self.present(Label(text))


class Waiting(Dialog):
    """Progress and Cancel for a task that needs no form."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        worker: Worker,
        task: Task,
        done: Callable[[Any], object],
        text: str = "",
    ) -> None:
        super().__init__(parent, title, "Try again")
        self._start = lambda: self.work(worker, task, done)
        self.present(*[Label(text)] * bool(text))
        self.submit()

    def submit(self) -> None:
        self.action.hide()
        self._start()

    def show_problem(self, sentence: str) -> None:
        self.action.show()
        super().show_problem(sentence)


class ReasonDialog(Dialog):
    """Asks for a reason that is stored with the data, and refuses an empty one."""

    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, then: Callable[[str], object]
    ) -> None:
        super().__init__(parent, title, action)
        self._then = then
        self.reason = QLineEdit()
        self.reason.setAccessibleName("Reason")
        self.reason.setPlaceholderText("Reason")
        self.present(Label(text), self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        reason = self.reason.text().strip()
        if not reason:
            raise LabappError("Give a reason. It is stored with the session.")
        self.accept()
        self._then(reason)
