"""The dialogs for the analysis, the feature table, estimates for new clips and BIDS export."""

from functools import partial
from typing import ClassVar

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem

from labapp.console.analysis.choices import AnalysisChoices
from labapp.console.parts.form_fields import PathField
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    Part,
    button,
    column,
    drop_down,
    form,
    not_none,
    row,
)
from labapp.console.work import menu_tasks, session_tasks
from labapp.errors import LabappError
from labapp.wording import counted
from labapp.workflows.overview import Attendance

_CODE = Qt.ItemDataRole.UserRole


class _ParticipantsDialog(TaskDialog):
    """A dialog with a list of participants to tick.

    The real participants start ticked, or the rehearsals if there are no real ones.
    """

    help_page = "results"

    def __init__(self, shell: Shell, title: str, action: str, *more: Part) -> None:
        super().__init__(shell, title, action)
        self.people = QListWidget()
        self.people.setAccessibleName("Participants")
        self.people.setSpacing(2)
        self._about = Label("Looking for sessions…", "muted")
        tick_all = button("A&ll", partial(self._tick_all, True))
        ticks = row(tick_all, button("&None", partial(self._tick_all, False)), STRETCH)
        self.present(self._about, self.people, ticks, *more, width=600)
        codes = shell.study.participant_codes()
        shell.ask(self, partial(session_tasks.attendances, shell.study, codes), self._list)

    def _list(self, everyone: list[Attendance]) -> None:
        name = self.shell.protocol_name
        taking_part = (person for person in everyone if not person.participant.withdrawn_on)
        people = [person for person in taking_part if person.under(name)]
        has_real = not all(person.is_rehearsal for person in people)
        for person in people:
            code, sessions = person.participant.code, counted(len(person.under(name)), "session")
            text = f"{code}  –  {sessions}"
            item = QListWidgetItem(f"{text}, rehearsal" if person.is_rehearsal else text)
            item.setData(_CODE, code)
            _tick(item, person.is_rehearsal != has_real)
            self.people.addItem(item)
        nobody = f"Nobody has a session of {name} yet. Run, import or simulate one first."
        self._about.setText(f"Participants with sessions of {name}:" if people else nobody)

    def _items(self) -> list[QListWidgetItem]:
        return [not_none(self.people.item(at)) for at in range(self.people.count())]

    def _tick_all(self, is_on: bool) -> None:
        for item in self._items():
            _tick(item, is_on)

    def codes(self) -> list[str]:
        ticked = [item for item in self._items() if item.checkState() == Qt.CheckState.Checked]
        if not ticked:
            raise LabappError("Tick at least one participant.")
        return [item.data(_CODE) for item in ticked]


def _tick(item: QListWidgetItem, is_on: bool) -> None:
    item.setCheckState(Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked)


class AnalysisDialog(_ParticipantsDialog):
    def __init__(self, shell: Shell) -> None:
        self.choices = AnalysisChoices()
        super().__init__(shell, "Run the analysis", "Analyse", self.choices)
        self.choices.resized.connect(self.fit, Qt.ConnectionType.QueuedConnection)
        self.people.setMaximumHeight(150)  # The rules need the rest of a small screen.
        self.setMinimumWidth(660)
        self.settings = self.choices.settings
        asked = partial(menu_tasks.analysis_options, shell.study, shell.protocol_name)
        shell.ask(self, asked, self.choices.offer)

    def submit(self) -> None:
        shell, chosen, codes = self.shell, self.choices.chosen(), self.codes()
        self.work(partial(menu_tasks.analyze, shell.study, codes, shell.protocol_name, chosen))


class FeaturesDialog(_ParticipantsDialog):
    def __init__(self, shell: Shell) -> None:
        start = shell.study.reports / f"{shell.protocol_name}-features.csv"
        self.out = PathField("CSV file to write", "save", start)
        super().__init__(shell, "Extract features", "Extract", form(("&Save as", self.out)))

    def submit(self) -> None:
        shell, codes, out = self.shell, self.codes(), self.out.path()
        task = partial(menu_tasks.extract_features, shell.study, codes, shell.protocol_name, out)
        self.work(task)


class TagDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Estimate ratings of new clips", "Estimate")
        codes = shell.study.participant_codes()
        self.code = drop_down(((code, code) for code in codes), shell.selected_code)
        self.folder = PathField("folder of clips", "folder")
        start = shell.study.reports / "clip-estimates.csv"
        self.out = PathField("CSV file to write", "save", start)
        text = "A model of one participant's ratings works from each clip's sound and picture."
        fields = form(
            ("&Participant", self.code), ("&Folder of clips", self.folder), ("&Save as", self.out)
        )
        self.present(Label(text, "muted"), fields, width=660)

    def submit(self) -> None:
        shell, code = self.shell, self.code.currentText()
        paths = self.folder.path(), self.out.path()
        self.work(partial(menu_tasks.tag_clips, shell.study, code, *paths, shell.protocol_name))


class BidsDialog(TaskDialog):
    help_page = "import-export"
    _INCLUDES: ClassVar = {
        "rehearsals": "Rehearsals",
        "dates": "The date of each session",
        "notes": "Free-text notes",
        "stimuli": "Pictures and clips, if you may share them",
        "log_columns": "The other columns of imported tables",
    }

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Export as BIDS", "Export")
        self.folder = PathField("new or empty folder", "folder", shell.study.reports / "bids")
        self.includes = {name: QCheckBox(text) for name, text in self._INCLUDES.items()}
        text = "Voided sessions and participants who withdrew are never exported."
        fields = form(("&Folder", self.folder), ("Also include", column(*self.includes.values())))
        self.present(Label(text, "muted"), fields, width=620)

    def submit(self) -> None:
        include = {name: box.isChecked() for name, box in self.includes.items()}
        self.work(partial(menu_tasks.export_bids, self.shell.study, self.folder.path(), include))
