"""What every view needs from the window around it."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QDialog, QMainWindow

from labapp.console.parts import settings
from labapp.console.parts.dialogs import Notice
from labapp.console.parts.view import View
from labapp.console.parts.widgets import not_none
from labapp.console.work.jobs import Job, Worker
from labapp.console.work.worker import Failure, Task
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.protocol import Protocol, load_protocol

_MESSAGE_MS = 20_000


class Shell(QMainWindow):
    """The main window as the views see it: the open study, the current view and the workers.

    `worker` runs the tasks that the user waits for. `background` runs the others, at low priority.
    """

    home_wanted = pyqtSignal()
    page_changed = pyqtSignal()
    resume_wanted = pyqtSignal(Briefing)

    def __init__(self) -> None:
        super().__init__()
        self.worker, self.background = Worker(), Worker(low_priority=True)
        self.opened: Study | None = None
        self.protocol_name = DEFAULT_PROTOCOL
        self.selected_code = ""
        self.shows_rehearsals = False
        self.page = View()
        self._closes_without_asking = False

    @property
    def study(self) -> Study:
        """The open study. A folder that has gone is refused, as writing would start a new study."""
        study = not_none(self.opened)
        if not study.root.is_dir():
            raise LabappError(
                f"The study's folder {study.root} is gone. Reconnect its drive and try again, "
                "or find it with Study ▸ Open a study."
            )
        return study

    def protocol(self) -> Protocol:
        return load_protocol(self.study, self.protocol_name)

    def show_page(self, page: View) -> None:
        self.page.leave()
        self.page = page
        self.setCentralWidget(page)
        page.setFocus()
        self.page_changed.emit()

    def close_without_asking(self) -> None:
        """Close the window, although the view's `may_close` would ask the user first."""
        self._closes_without_asking = True
        self.close()

    def go_home(self) -> None:
        self.home_wanted.emit()

    def show_grid(self, of_rehearsals: bool) -> None:
        """Go to the grid of the real participants, or of the rehearsals."""
        self.shows_rehearsals = of_rehearsals
        self.go_home()

    def choose_protocol(self, name: str) -> None:
        self.protocol_name = name
        settings.remember_protocol(self.study.root, name)
        self.go_home()

    def pause_counting(self, until_rejected: QDialog) -> None:
        """Stop counting usable trials while a dialog that may move a session is open.

        Counting writes a cache into each session's folder, so the folder must stay in place
        meanwhile.
        """
        self.background.close()
        until_rejected.rejected.connect(self.go_home)

    def ask(
        self,
        owner: QObject,
        task: Task,
        done: Callable[[Any], object],
        failed: Callable[[Failure], object] | None = None,
    ) -> None:
        """Run a short task without a dialog, and pass its result to `done` if `owner` exists."""
        self.worker.submit(Job(owner, task, done, failed or self.tell_failure))

    def tell_failure(self, failure: Failure) -> None:
        """Show a failure in a dialog or, during a run, in the status bar."""
        if self.page.holds_the_keyboard:
            not_none(self.statusBar()).showMessage(f"✕  {failure.sentence}", _MESSAGE_MS)
        elif not self.findChild(Notice):  # A fault that repeats must not bury the window.
            Notice(self, "That did not work", failure.sentence)
