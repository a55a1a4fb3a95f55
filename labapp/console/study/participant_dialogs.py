"""The dialogs that add or change a participant, or change one of their sessions."""

from datetime import date
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QPlainTextEdit

from labapp.console.parts.answers import AnswerForm
from labapp.console.parts.dialogs import Notice
from labapp.console.parts.form_fields import OptionalCount, PathField, line_edit, typed_list
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import Label, form, scrolling
from labapp.console.work import menu_tasks
from labapp.console.work.worker import without_progress
from labapp.errors import LabappError
from labapp.store.listing import SessionEntry
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participant_fields import load_fields
from labapp.study.participants import Participant
from labapp.workflows.study_setup import record_drop_out, rejoin_participant, withdraw_participant

_TALLEST_FORM_PX = 400


def free_code(study: Study, letter: str) -> str:
    """Return the first code of the form P01, P02, … that the study does not have."""
    taken = {code.upper() for code in study.participant_codes()}
    codes = (f"{letter}{number:02d}" for number in range(1, len(taken) + 2))
    return next(code for code in codes if code not in taken)


class ParticipantDialog(TaskDialog):
    """Adds a participant, or changes the details of the `known` one."""

    def __init__(self, shell: Shell, known: Participant | None = None) -> None:
        title = f"Details of {known.code}" if known else "Add a participant"
        super().__init__(shell, title, "Save" if known else "Add")
        self._is_new = known is None
        self._known = known or Participant(code=free_code(shell.study, "P"))
        self.code = line_edit(text=self._known.code)
        self.code.setEnabled(self._is_new)
        self.consent = QCheckBox("Has given written consent")
        self.consent.setChecked(self._known.consent_on is not None)
        excluded = ", ".join(self._known.exclusions)
        self.exclusions = line_edit("such as: spider, surgery, 3000", excluded)
        questions = load_fields(shell.study.fields_file).participant
        self.answers = AnswerForm(questions, self._known.fields)
        fields = form(
            ("&Code", self.code),
            ("", self.consent),
            *self.answers.rows,
            ("&Never show", self.exclusions),
        )
        area = scrolling(fields)
        area.setFixedHeight(min(fields.sizeHint().height() + 14, _TALLEST_FORM_PX))
        above = "Use a code, never a name. A real session needs consent."
        below = "Pictures whose description or id matches are replaced by similar ones."
        self.present(Label(above, "muted"), area, Label(below, "muted"))
        self.code.setFocus()

    def submit(self) -> None:
        shell, code = self.shell, self.code.text().strip()
        consent_on = (self._known.consent_on or date.today()) if self.consent.isChecked() else None
        details = self._is_new, consent_on, typed_list(self.exclusions), self.answers.changed()

        def stored(warnings: list[str]) -> None:
            shell.selected_code = code
            shell.show_grid(shell.shows_rehearsals and not self._is_new)
            if warnings:
                Notice(shell, "Check the exclusions", "\n\n".join(warnings))

        self.work(partial(menu_tasks.store_participant, shell.study, code, *details), stored)


class ParticipantTableDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Read participants from a table", "Read")
        self.table = PathField("table", "open")
        text = (
            "A CSV or Excel file with a column named participant, and one for each field, such as "
            "age or group. With a column named session, it can have the daily questions too. An "
            "empty cell changes nothing."
        )
        self.present(Label(text, "muted"), form(("&Table", self.table)), width=620)
        self.table.setFocus()

    def submit(self) -> None:
        shell, table = self.shell, self.table.path()
        shell.shows_rehearsals = False
        self.work(partial(menu_tasks.read_participants, shell.study, table, shell.protocol_name))


class DropOutDialog(TaskDialog):
    def __init__(self, shell: Shell, code: str) -> None:
        super().__init__(shell, f"Record that {code} dropped out", "Record it")
        self._code = code
        self.present(Label("No more sessions are due. Their data so far stay in every analysis."))

    def submit(self) -> None:
        self.work(without_progress(record_drop_out, self.shell.study, self._code))


class RejoinDialog(TaskDialog):
    def __init__(self, shell: Shell, code: str) -> None:
        super().__init__(shell, f"Record that {code} takes part again", "Record it", "danger")
        self._code = code
        self.present(Label("Their sessions can go on, and their data are analysed and exported."))

    def submit(self) -> None:
        self.work(without_progress(rejoin_participant, self.shell.study, self._code))


class WithdrawDialog(TaskDialog):
    def __init__(self, shell: Shell, code: str) -> None:
        super().__init__(shell, f"Record that {code} withdrew", "Record the withdrawal", "danger")
        self._code = code
        self.note = line_edit("optional; nobody has to give a reason")
        text = (
            "No more sessions can be added, and their data are left out of every analysis and "
            "export. The data stay on disk: erasing them is a separate step. For someone who only "
            "stops coming, record a drop-out instead."
        )
        self.present(Label(text), form(("&Note", self.note)))

    def submit(self) -> None:
        note = self.note.text().strip()
        self.work(without_progress(withdraw_participant, self.shell.study, self._code, note))


class EraseDialog(TaskDialog):
    def __init__(self, shell: Shell, code: str) -> None:
        super().__init__(shell, f"Erase all data of {code}", "Erase for good", "danger")
        self._code = code
        self.typed = line_edit()
        text = (
            f"Every recording, rating and note of {code} is deleted, in the backup too, and so is "
            "every log and report that names them. This cannot be undone."
        )
        self.present(Label(text), form(("&Type the code to confirm", self.typed)))

    def submit(self) -> None:
        if self.typed.text().strip().lower() != self._code.lower():
            raise LabappError(f"Type {self._code} to confirm. Nothing has been erased.")
        self.work(partial(menu_tasks.erase, self.shell.study, self._code))


class VoidDialog(TaskDialog):
    def __init__(self, shell: Shell, entry: SessionEntry) -> None:
        title = f"Void session {entry.session} of {entry.participant}"
        super().__init__(shell, title, "Void the session", "danger")
        self._folder = entry.folder
        shell.pause_counting(self)
        self.reason = line_edit()
        text = "The session is left out of every analysis, not deleted. Its number is free again."
        self.present(Label(text), form(("&Reason", self.reason)))
        self.action.setDefault(True)  # Enter is safe, because voiding needs a typed reason.

    def submit(self) -> None:
        self.work(partial(menu_tasks.void, self.shell.study, self._folder, self.reason.text()))


class NotesDialog(TaskDialog):
    def __init__(self, shell: Shell, folder: Path) -> None:
        self.notes = QPlainTextEdit(read_record(folder).notes)
        super().__init__(shell, f"Notes on {folder.parent.name}, {folder.name}", "Save")
        self._folder = folder
        self.notes.setAccessibleName("Notes")
        self.notes.setTabChangesFocus(True)
        self.present(Label("The notes are shown before the next session.", "muted"), self.notes)
        self.notes.setFocus()

    def submit(self) -> None:
        task = partial(menu_tasks.store_notes, self._folder, self.notes.toPlainText())
        self.work(task, lambda _: None)


class SimulateDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Simulate a participant", "Simulate")
        self.code = line_edit(text=free_code(shell.study, "S"))
        self.sessions = OptionalCount("as many as the protocol has", 99)
        text = "This writes simulated sessions, for trying out the review and the analysis."
        self.present(Label(text, "muted"), form(("&Code", self.code), ("&Sessions", self.sessions)))

    def submit(self) -> None:
        shell, code = self.shell, self.code.text().strip()
        shell.selected_code = code
        count = self.sessions.chosen()
        task = partial(menu_tasks.simulate, shell.study, code, shell.protocol_name, count)
        self.work(task, lambda _: shell.show_grid(of_rehearsals=True))
