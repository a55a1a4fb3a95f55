"""After a session: what the experimenter should know before the electrodes come off."""

from functools import partial

from labapp.console.analysis.review_page import open_review
from labapp.console.parts.shell import Shell
from labapp.console.parts.theme import Tone
from labapp.console.parts.view import View
from labapp.console.parts.widgets import (
    STRETCH,
    Bar,
    Label,
    button,
    card,
    column,
    form,
    restyle,
    row,
    scrolling,
)
from labapp.console.study.participant_dialogs import NotesDialog
from labapp.console.work import session_tasks
from labapp.console.work.worker import Failure, without_progress
from labapp.link.briefing import Briefing
from labapp.link.messages import Status
from labapp.roles import TITLES
from labapp.run.outcome import Outcome
from labapp.workflows.overview import UsableTrials

_FEW_USABLE = 0.75  # A channel with a smaller share of usable trials gets a warning sign.


class FinishPage(View):
    help_page = "session-day"

    def __init__(self, shell: Shell, briefing: Briefing, status: Status) -> None:
        record, folder = briefing.record, status.folder or briefing.session_folder
        super().__init__(f"{record.participant}, session {record.session}", record.protocol.title)
        self._shell = shell
        self.outcome: Outcome | None = None
        self.counts: UsableTrials | None = None
        self.headline = Label(kind="banner").say("Looking at what was saved…", "muted")
        self._problem = Label(kind="banner").say(status.problem, "bad")
        self._counting, self._usable = Label("Counting…", "muted"), form()
        self._details = column()
        self.done_button = button("&Done", shell.go_home, "primary")
        self.resume_button = button("&Resume…", partial(shell.resume_wanted.emit, briefing))
        self.resume_button.hide()
        self._can_resume = folder == briefing.session_folder
        self._about_data = [
            button("&Notes…", lambda: NotesDialog(shell, folder)),
            button("Re&view", partial(open_review, shell, folder)),
        ]
        for data_button in self._about_data:
            data_button.setEnabled(False)
        usable = card(Label("Usable trials", "heading"), self._counting, self._usable, STRETCH)
        details = card(Label("Timing, backup and next date", "heading"), scrolling(self._details))
        body = row(usable, details, spacing=12)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        details.setMinimumHeight(300)
        buttons = [*self._about_data, self.resume_button, self.done_button]
        self.lay_out(buttons, self.headline, self._problem, body, STRETCH)
        task = without_progress(Outcome.of_run, briefing, status)
        shell.ask(self, task, self._show, self._failed)

    def _show(self, outcome: Outcome) -> None:
        self.outcome = outcome
        tone: Tone = "good" if outcome.state == "complete" else "warn"
        self.headline.say(outcome.headline, tone if outcome.is_saved else "bad")
        self.resume_button.setVisible(outcome.can_go_on and self._can_resume)
        if outcome.can_go_on and self._can_resume and outcome.state == "interrupted":
            restyle(self.resume_button, "kind", "primary")
            restyle(self.done_button, "kind", "")
        if outcome.record is None:
            self._counting.setText("")
            return
        for data_button in self._about_data:
            data_button.setEnabled(True)
        for sentence in outcome.details:
            self._details.addWidget(Label(sentence, "lead"))
        for warning in outcome.record.warnings:
            self._details.addWidget(Label(kind="banner").say(warning, "warn"))
        task = partial(session_tasks.count_usable, [outcome.folder])
        self._shell.ask(
            self, task, self._show_counts, lambda failure: self._counting.setText(failure.sentence)
        )

    def _show_counts(self, counted: session_tasks.SessionCounts) -> None:
        if counted.problems:
            self._counting.setText(*counted.problems.values())
            return
        (counts,) = counted.usable.values()
        self.counts = counts
        everywhere = f"{counts.on_every_channel} of {counts.shown} are usable on every channel."
        self._counting.setText(everywhere if counts.by_role else "There is nothing to judge yet.")
        for role, count in counts.by_role.items():
            bar, figure = Bar(), Label(wrap=False)
            bar.show_share(count / counts.shown)
            figure.setMinimumWidth(110)
            has_few = count < _FEW_USABLE * counts.shown
            figure.say(f"{count} of {counts.shown}", "warn" if has_few else "good")
            self._usable.addRow(TITLES[role], row(bar, figure))

    def _failed(self, failure: Failure) -> None:
        self.headline.say(f"The session could not be read back. {failure.sentence}", "bad")
