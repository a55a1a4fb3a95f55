"""The view before a session: last time's notes, and the questions about the participant's day."""

from PyQt6.QtCore import QRect, QSize, Qt
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QPlainTextEdit

from labapp.console.parts.answers import AnswerForm
from labapp.console.parts.shell import Shell
from labapp.console.parts.view import PAGE_MARGIN, SIDE_WIDTH, View
from labapp.console.parts.widgets import Label, button, card, form, not_none, row, scrolling
from labapp.console.session.check_page import CheckPage
from labapp.console.work.session_tasks import ArrivalFacts
from labapp.errors import LabappError
from labapp.link.briefing import Place
from labapp.present.monitors import chosen_monitor, monitors
from labapp.study.participant_fields import load_fields, values_of
from labapp.wording import counted
from labapp.workflows.run_steps import ArrivalAnswers, start_recorder

_SCREEN_SHAPE = QSize(400, 250)  # of the participant's window, which is never smaller
_FREE_ABOVE = 170  # pixels, for the buttons, an alarm and the window's title bar
_FREE_TRACES = 260  # pixels, for the latest seconds


class ArrivalPage(View):
    help_page = "session-day"

    def __init__(self, shell: Shell, arrival: ArrivalFacts) -> None:
        record = arrival.briefing.record
        trials = counted(len(record.plan.trials), "trial")
        stand_ins = " with stand-in stimuli" if record.plan.uses_stand_ins else ""
        about = f"{record.protocol.title}: {trials}{stand_ins}. Source: {record.source}."
        super().__init__(arrival.headline, about)
        self._shell, self.arrival = shell, arrival
        self._questions = load_fields(shell.study.fields_file).each_day
        self.answers = AnswerForm(self._questions, record.covariates)
        self.notes = QPlainTextEdit()
        self.notes.setTabChangesFocus(True)
        self.notes.setPlaceholderText("Electrode sites, or anything to know next time. No names.")
        self.notes.setMaximumHeight(130)
        self.problem = Label(kind="banner")
        today = scrolling(
            Label("Today", "heading"),
            Label("What you leave empty is stored as not known.", "muted"),
            form(*self.answers.rows, ("Notes", self.notes)),
            self.problem,
        )
        last_time = scrolling(
            Label("Notes so far" if arrival.briefing.resumed else "Last time's notes", "heading"),
            Label(arrival.last_notes) if arrival.last_notes else Label("There are none.", "muted"),
            *(Label(kind="banner").say(w, "warn") for w in arrival.warnings),
        )
        self.next_button = button("Check the si&gnals", self._go_on, "primary")
        body = row(card(today), card(last_time, width=SIDE_WIDTH + 130), spacing=12)
        self.lay_out([button("Cancel", shell.go_home), self.next_button], body)
        self.setFocusProxy(next(iter(self.answers.fields.values())))

    def _go_on(self) -> None:
        try:
            briefing = self.arrival.briefing
            today = dict.fromkeys(self._questions) | briefing.record.covariates
            today |= values_of(self._questions, self.answers.changed())
            answers = ArrivalAnswers(today, self.notes.toPlainText())
            run = start_recorder(briefing.model_copy(update={"window_place": self.window_place()}))
        except LabappError as error:
            self.problem.say(error.plain, "bad")
            return
        self._shell.show_page(CheckPage(self._shell, run, self.arrival.headline, answers))

    def window_place(self) -> Place | None:
        """Return where a windowed participant's screen leaves the console's controls free.

        The place is in shares of the screen. It is None if the two do not share a screen.
        """
        briefing, screen = self.arrival.briefing, not_none(self.screen())
        connected = monitors()
        console_monitor = connected[QGuiApplication.screens().index(screen)]
        if not briefing.windowed:
            return None
        if console_monitor != chosen_monitor(briefing.rig.screen, connected):
            return None
        screen_box = screen.geometry()
        free = QRect(self.mapToGlobal(self.rect().topLeft()), self.size()).intersected(screen_box)
        free.adjust(PAGE_MARGIN, _FREE_ABOVE, -SIDE_WIDTH - _FREE_TRACES, -PAGE_MARGIN)
        room = free.size().expandedTo(_SCREEN_SHAPE)
        size = _SCREEN_SHAPE.scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        left, top = free.left() - screen_box.left(), free.top() - screen_box.top()
        width, height = screen_box.width(), screen_box.height()
        return left / width, top / height, size.width() / width, size.height() / height
