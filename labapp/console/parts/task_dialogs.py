"""Dialogs that have the worker run a task, and show its progress."""

from collections.abc import Callable
from functools import partial
from typing import Any

from labapp.console.parts.dialogs import Dialog
from labapp.console.parts.result_page import show_result
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import Bar, Label
from labapp.console.work.jobs import Job
from labapp.console.work.worker import Failure, Task

Done = Callable[[Any], object]


class TaskDialog(Dialog):
    """A dialog whose `submit` calls `work`. If the task fails, the dialog stays and says why."""

    def __init__(self, shell: Shell, title: str, action: str, kind: str = "primary") -> None:
        super().__init__(shell, title, action, kind)
        self.shell = shell
        self._step, self._bar = Label(kind="muted"), Bar()
        self._above_buttons += [self._step, self._bar]
        self._show_job(None)

    def work(self, task: Task, done: Done | None = None) -> None:
        """Run a task with a progress bar. If it succeeds, close and pass its result to `done`.

        Without `done`, the task's `TaskResult` is shown, or the home view if it returns nothing.
        """

        def finished(result: Any) -> None:
            self._show_job(None)
            self.accept()
            if done:
                done(result)
            elif result:
                show_result(self.shell, result)
            else:
                self.shell.go_home()

        self._show_progress("Starting", 0)
        job = Job(self, task, finished, self._failed, self._show_progress)
        self._show_job(self.shell.worker.submit(job))

    def reject(self) -> None:
        """Close the dialog or, while a task runs, cancel that task first."""
        if self._job:
            self._step.setText("Cancelling")
            self.shell.worker.cancel(self._job)
        else:
            super().reject()

    def _failed(self, failure: Failure) -> None:
        self._show_job(None)
        if failure.cancelled:
            self.reject()
        else:
            self._show_failure(failure)

    def _show_progress(self, step: str, share_done: float) -> None:
        self._step.setText(step)
        self._bar.show_share(share_done)

    def _show_job(self, job: Job | None) -> None:
        self._job = job
        self.action.setEnabled(job is None)
        for widget in (self._step, self._bar):
            widget.setVisible(job is not None)
        self.fit()


class WaitingDialog(TaskDialog):
    """Starts a task that needs no form, and shows its progress with Cancel."""

    def __init__(
        self, shell: Shell, title: str, task: Task, done: Done | None = None, text: str = ""
    ) -> None:
        super().__init__(shell, title, "Try again")
        self._start = partial(self.work, task, done)
        self.present(*([Label(text)] if text else []))
        self.submit()

    def submit(self) -> None:
        self.action.hide()
        self._start()

    def show_problem(self, sentence: str) -> None:
        self.action.show()
        super().show_problem(sentence)
