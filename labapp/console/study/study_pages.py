"""Choosing a study: a recent one, a new one, or one from a backup."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QListWidget

from labapp.console.parts import settings
from labapp.console.parts.form_fields import PathField
from labapp.console.parts.result_page import show_result
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.view import View
from labapp.console.parts.widgets import STRETCH, Label, button, card, column, form, row
from labapp.console.work import menu_tasks
from labapp.console.work.worker import without_progress
from labapp.errors import LabappError
from labapp.study.folder import Study
from labapp.study.rig import load_rig
from labapp.workflows.study_setup import init_study

Opener = Callable[[Path], object]


class NewStudyDialog(TaskDialog):
    def __init__(self, shell: Shell, start: Path, open_study: Opener) -> None:
        super().__init__(shell, "New study", "Create")
        self._open_study = open_study
        is_empty = not start.exists() or (start.is_dir() and not any(start.glob("[!.]*")))
        beside = start.parent if Study(start).exists else start
        suggested = start if is_empty else beside / "study"
        self.folder = PathField("study's folder", "folder", suggested)
        text = (
            "A study is one folder: its protocols, recordings and reports. It is made if need be."
        )
        self.present(Label(text, "muted"), form(("&Folder", self.folder)), width=620)

    def submit(self) -> None:
        task = without_progress(init_study, self.folder.path())
        self.work(task, lambda study: self._open_study(study.root))


class RestoreDialog(TaskDialog):
    help_page = "backup"

    def __init__(self, shell: Shell, open_study: Opener) -> None:
        from labapp.store.study_copy import backup_of  # The window must start without pandas.

        super().__init__(shell, "Restore from a backup", "Restore")
        self._open_study = open_study
        study, copy = shell.opened, ""
        with suppress(LabappError, OSError):
            if study and (backup := load_rig(study.rig_file).backup):
                copy = str(backup_of(study, backup).root)
        self.backup = PathField("study's folder in the backup", "folder", copy)
        self.folder = PathField("folder to restore into", "folder", study.root if study else "")
        text = (
            "A new folder gets the whole study. An existing study gets what it lacks, which also "
            "joins the data of two testing rooms. Where the two differ, both versions are kept."
        )
        fields = form(("The study in the &backup", self.backup), ("Restore &into", self.folder))
        self.present(Label(text, "muted"), fields, width=680)
        shell.background.close()

    def submit(self) -> None:
        def show(restored: tuple[Path, menu_tasks.TaskResult]) -> None:
            root, result = restored
            self._open_study(root)
            show_result(self.shell, result)

        self.work(partial(menu_tasks.restore, self.backup.path(), self.folder.path()), show)


class WelcomePage(View):
    """The view that is shown while no study is open."""

    help_page = "first-study"

    def __init__(
        self, new: Callable[[], object], browse: Callable[[], object], opener: Opener
    ) -> None:
        super().__init__("labapp", "Run and analyse psychophysiology studies.")
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent studies")
        self.recent.setSpacing(3)
        self.recent.addItems(map(str, settings.recent_studies()))
        self.recent.setCurrentRow(0)
        self.recent.setMaximumHeight(230)
        self.recent.itemActivated.connect(lambda item: opener(Path(item.text())))
        self.new_button = button("New study…", new, "primary")
        buttons = row(self.new_button, button("Open a study…", browse), STRETCH)
        recent = [Label("Recent studies", "strong"), self.recent] if self.recent.count() else []
        welcome = card(self.title, self.subtitle, buttons, *recent, width=560)
        self.setLayout(column(STRETCH, row(STRETCH, welcome, STRETCH), STRETCH, STRETCH))
        self.setFocusProxy(self.recent if recent else self.new_button)
