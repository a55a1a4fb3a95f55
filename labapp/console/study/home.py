"""The home view: who has had which session, and what comes next for the one selected."""

from contextlib import suppress
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QHeaderView, QTableView

from labapp.console.analysis.review_page import open_review
from labapp.console.parts.protocol_choice import protocol_choice
from labapp.console.parts.shell import Shell
from labapp.console.parts.time_words import day_name, days_from_today
from labapp.console.parts.view import SIDE_WIDTH, View
from labapp.console.parts.widgets import Label, button, card, not_none, row, scrolling
from labapp.console.session.run_page import watch
from labapp.console.session.start_dialog import StartDialog, rehearse
from labapp.console.study.participant_dialogs import ParticipantDialog
from labapp.console.study.session_grid import STATES, CellPainter, SessionGrid, standing_of
from labapp.console.work import session_tasks
from labapp.console.work.jobs import Job
from labapp.console.work.worker import Failure, without_progress
from labapp.errors import LabappError
from labapp.link.run_folder import RunFolder
from labapp.roles import TITLES
from labapp.store.listing import SessionEntry, can_resume
from labapp.study.participant_fields import load_fields
from labapp.wording import counted, some_of
from labapp.workflows.overview import Attendance, attendance_of
from labapp.workflows.run_steps import runs_under_way

_FIRST_ROWS = 10  # read by the window itself
_ROWS_AT_ONCE = 20  # read by the worker in one task


class HomePage(View):
    """The grid of participants by sessions, with the selected participant's details beside it.

    The rows are read in batches by the worker, and the usable trials are then counted in the
    background.
    """

    help_page = "session-day"
    selection_changed = pyqtSignal()

    def __init__(self, shell: Shell) -> None:
        self.grid = SessionGrid(shell.protocol_name, shell.protocol())
        self._codes = shell.study.participant_codes()
        self._of_rehearsals, self._read_count = shell.shows_rehearsals, 0
        name = shell.study.root.name
        super().__init__(f"{name}: rehearsals" if self._of_rehearsals else name)
        self._shell, self._wanted_code = shell, shell.selected_code
        self._runs: dict[str, RunFolder] = {}
        self._counting: Job | None = None
        self._captions: dict[str, str] = {}
        with suppress(LabappError):  # The fields' names will do, if their file has a mistake.
            fields = load_fields(shell.study.fields_file).participant
            self._captions = {name: field.label for name, field in fields.items()}
        self.alert = Label(kind="banner")
        self._name, self._about = Label(kind="title"), Label(kind="muted")
        self._state, self._details = Label(kind="strong"), Label()
        self.start_button = button("Start a session…", self.start_session, "primary")
        self.review_button = button("Review this session", self.review)
        self.table = self._make_table()
        side = card(
            scrolling(self._name, self._about, self._state, self._details),
            self.review_button,
            self.start_button,
            width=SIDE_WIDTH - 30,
        )
        add = button("Add a participant…", lambda: ParticipantDialog(shell))
        self.other_grid = button("Rehearsals", partial(shell.show_grid, not self._of_rehearsals))
        if self._of_rehearsals:
            add = button("Rehearse…", partial(rehearse, shell))
            self.other_grid.setText("Back to the study")
        else:
            self.other_grid.hide()
        buttons = (protocol_choice(shell), self.other_grid, add)
        self.lay_out(buttons, self.alert, row(self.table, side, spacing=12))
        self.setFocusProxy(self.table)
        # The first screenful is quicker to read here than a worker is to start.
        self._add_rows([attendance_of(shell.study, code) for code in self._codes[:_FIRST_ROWS]])

    def _make_table(self) -> QTableView:
        table = QTableView()
        table.setAccessibleName("Participants by sessions")
        table.setProperty("kind", "grid")
        table.setModel(self.grid)
        table.setItemDelegate(CellPainter(table))
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        rows, columns = not_none(table.verticalHeader()), not_none(table.horizontalHeader())
        rows.hide()
        rows.setDefaultSectionSize(2 * self.fontMetrics().height() + 20)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        columns.setMinimumSectionSize(140)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        columns.setHighlightSections(False)
        not_none(table.selectionModel()).currentChanged.connect(self._show_selection)
        table.activated.connect(self._activate)
        self.grid.dataChanged.connect(self._show_selection)
        return table

    @property
    def person(self) -> Attendance | None:
        index = self.table.currentIndex()
        return self.grid.rows[index.row()] if index.isValid() else None

    @property
    def entry(self) -> SessionEntry | None:
        """The selected session or, if no session is selected, the participant's latest."""
        sessions = self.person.under(self.grid.protocol_name) if self.person else {}
        latest = sessions.get(max(sessions, default=0))
        return sessions.get(self.table.currentIndex().column(), latest)

    @property
    def is_loaded(self) -> bool:
        return self._read_count == len(self._codes)

    def start_session(self) -> None:
        person = not_none(self.person)
        if run_folder := self._runs.get(person.participant.code):
            watch(self._shell, run_folder)
        else:
            StartDialog(self._shell, person)

    def review(self) -> None:
        open_review(self._shell, not_none(self.entry).folder)

    def leave(self) -> None:
        if self._counting:
            self._shell.background.cancel(self._counting)

    def _activate(self) -> None:
        """On Enter or a double-click, review a complete session, or else start the next."""
        is_past = self.entry and self.entry.session == self.table.currentIndex().column()
        is_over = is_past and not_none(self.entry).state == "complete"
        (self.review_button if is_over else self.start_button).click()

    def _load_rows(self) -> None:
        shell, loaded = self._shell, self._read_count
        if codes := self._codes[loaded : loaded + _ROWS_AT_ONCE]:
            shell.ask(self, partial(session_tasks.attendances, shell.study, codes), self._add_rows)
        else:
            shell.ask(self, without_progress(runs_under_way, shell.study), self._point_out)
            self._count_from(0)

    def _add_rows(self, read: list[Attendance]) -> None:
        """Add the rows that belong here, because rehearsals have a grid of their own."""
        first = len(self.grid.rows)
        rows = [person for person in read if person.is_rehearsal == self._of_rehearsals]
        self._read_count += len(read)
        if rows:
            self.grid.add_rows(rows)
        count = len(self.grid.rows)
        self.subtitle.setText(counted(count, "participant") if self.is_loaded else "Reading…")
        if self._of_rehearsals:
            about = "Rehearsed and simulated sessions, which are no part of the study."
            self.subtitle.setText(about)
        elif others := self._read_count - count:
            self.other_grid.setText(f"Rehearsals ({others})")
            self.other_grid.show()
        for at, person in enumerate(rows, first):
            if at == 0 or person.participant.code == self._wanted_code:
                self.table.setCurrentIndex(self.grid.index(at, 0))
        self._load_rows()

    def _point_out(self, runs: dict[str, RunFolder]) -> None:
        """Point out a running session, one that can be resumed, or a stray folder."""
        self._runs = runs
        resumable = [
            entry.participant
            for person in self.grid.rows
            if (entry := person.unfinished(self.grid.protocol_name)) and can_resume(entry)
        ]
        names = (folder.name for folder in self._shell.study.participant_folders())
        strays = [name for name in names if name not in self._codes]
        if runs:
            running = f"A session of {', '.join(runs)} is running. You can watch it."
            self.alert.say(running, "accent")
        elif resumable:
            self.alert.say(f"{', '.join(resumable)}: today's session can be resumed.", "warn")
        elif strays:
            self.alert.say(
                f"In the study's sessions folder, {some_of(strays)} is not analysed, because its "
                "name is not a participant's code. Move it out if it is a copy, or else rename it.",
                "warn",
            )
        shown = [person.participant.code for person in self.grid.rows]
        waiting = [code for code in (*runs, *resumable) if code in shown]
        if waiting and not self._wanted_code:
            self.table.setCurrentIndex(self.grid.index(shown.index(waiting[0]), 0))
        self._show_selection()

    def _count_from(self, at: int) -> None:
        """Count usable trials from row `at` on, one row at a time so that other work can run."""
        self._counting = None
        if at == len(self.grid.rows):
            return
        person = self.grid.rows[at]
        entries = person.under(self.grid.protocol_name).values()
        is_used = not person.participant.withdrawn_on
        folders = [entry.folder for entry in entries if is_used and entry.can_be_read]

        def counted_row(counts: session_tasks.SessionCounts) -> None:
            self.grid.add_counts(at, counts)
            self._count_from(at + 1)

        def failed(failure: Failure) -> None:
            if not failure.cancelled:
                self._count_from(at + 1)

        task = partial(session_tasks.count_usable, folders)
        self._counting = self._shell.background.submit(Job(self, task, counted_row, failed))

    def _show_selection(self) -> None:
        person, entry = self.person, self.entry
        self.review_button.setEnabled(bool(entry and entry.can_be_read))
        if person is None:
            self.start_button.setEnabled(False)
            return
        code = self._shell.selected_code = person.participant.code
        self._name.setText(code)
        self._about.setText("\n".join(_about(person, self._captions)))
        next_step = self._next_step(person)
        self.start_button.setText(next_step or "No session is due")
        self.start_button.setEnabled(bool(next_step))
        state, tone = STATES[entry.state] if entry else ("", None)
        self._state.say(f"Session {entry.session}: {state.lower()}" if entry else "", tone)
        self._details.setText("\n".join(self._entry_lines(entry)) if entry else "")
        self.review_button.setText(f"Review session {entry.session}" if entry else "Review")
        self.selection_changed.emit()

    def _next_step(self, person: Attendance) -> str:
        """Return the caption of the start button, or "" if the participant can have no session."""
        if person.participant.code in self._runs:
            return "Watch the running session"
        if (entry := person.unfinished(self.grid.protocol_name)) and can_resume(entry):
            return f"Resume session {entry.session}…"
        visit = person.next_visit(self.grid.protocol_name, self.grid.protocol)
        if visit:
            return f"Start session {visit.session}…"
        may_repeat = entry or (person.is_rehearsal and not person.participant.has_left)
        return "Start a session…" if may_repeat else ""

    def _entry_lines(self, entry: SessionEntry) -> list[str]:
        problem = entry.problem or self.grid.problems.get(entry.folder, "")
        started_at = entry.started_at
        if problem or started_at is None:
            return [problem]
        day = not_none(self.person).day_of(entry)
        when = f"{day_name(day)}, {started_at:%H:%M}" if day else "Date not known"
        lines = [f"{when} ({entry.source})"]
        if counts := self.grid.usable.get(entry.folder):
            lines += ["", "Usable trials"]
            for role, count in counts.by_role.items():
                lines.append(f"{TITLES[role]}: {count} of {counts.shown}")
        return lines


def _about(person: Attendance, captions: dict[str, str]) -> list[str]:
    record = person.participant
    lines = [person.problem or standing_of(person), record.withdrawal_note]
    lines += [f"{captions.get(name) or name}: {value}" for name, value in record.fields.items()]
    if person.last_seen_on:
        lines.append(f"Last seen {days_from_today(person.last_seen_on)}")
    if record.exclusions:
        lines.append(f"Never shown: {', '.join(record.exclusions)}")
    return list(filter(None, lines))
