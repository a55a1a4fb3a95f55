"""The main window: its menus, and which view is shown."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QAction, QCloseEvent
from PyQt6.QtWidgets import QDialog, QFileDialog, QMenu

from labapp.console.analysis.analysis_dialogs import (
    AnalysisDialog,
    BidsDialog,
    FeaturesDialog,
    TagDialog,
)
from labapp.console.importing.import_dialog import ImportDialog
from labapp.console.parts import settings
from labapp.console.parts.dialogs import Waiting
from labapp.console.parts.protocol_choice import protocol_choice
from labapp.console.parts.result_page import show_result
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    View,
    button,
    column,
    given,
    holding,
    open_in_desktop,
)
from labapp.console.protocol.protocol_page import edit_protocol, new_protocol
from labapp.console.session.run_page import watch
from labapp.console.session.start_dialog import StartDialog, rehearse
from labapp.console.stimuli.sheet_page import open_stimuli
from labapp.console.study.fields_page import FieldsPage
from labapp.console.study.home import HomePage
from labapp.console.study.participant_dialogs import (
    DropOutDialog,
    EraseDialog,
    NotesDialog,
    ParticipantDialog,
    ParticipantTableDialog,
    RejoinDialog,
    SimulateDialog,
    VoidDialog,
    WithdrawDialog,
)
from labapp.console.study.rig_page import edit_rig
from labapp.console.study.setup_page import SetupPage
from labapp.console.study.study_pages import NewStudyDialog, RestoreDialog, WelcomePage
from labapp.console.study.system_check import SystemCheckDialog
from labapp.console.work import menu_tasks, session_tasks
from labapp.console.work.log import log_folder, log_to
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import RunFolder
from labapp.store.listing import SessionEntry
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.participants import Participant
from labapp.study.rig import load_rig
from labapp.workflows.overview import attendance_of, is_rehearsal_code

SIZE = (1340, 690)  # leaves room for a title bar and a task bar at 1366 × 768


class MainWindow(Shell):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder.absolute()
        self.entries: dict[str, QAction] = {}
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self.setWindowTitle("labapp")
        room = given(self.screen()).availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height()))
        given(self.statusBar()).setSizeGripEnabled(False)
        self._add_study_menu()
        self._add_people_menus()
        self._add_analysis_menus()
        self.home_wanted.connect(self._show_home)
        self.page_changed.connect(self._enable_entries)
        self.resume_wanted.connect(self._resume)
        if self._folder.is_dir() and Study.open(self._folder).exists:
            self.open_study(self._folder)
        else:
            self.show_page(WelcomePage(self._new_study, self._browse, self.open_study))

    def open_study(self, folder: Path) -> None:
        if not (folder.is_dir() and Study.open(folder).exists):
            raise LabappError(
                f"{folder} is not a study. Choose another folder, or Study ▸ New study."
            )
        study = self.opened = Study.open(folder)
        self._folder, self.selected_code = study.root, ""
        self.shows_rehearsals = all(is_rehearsal_code(study, c) for c in study.participant_codes())
        last = settings.last_protocol(study.root)
        self.protocol_name = last if last in study.protocol_files() else DEFAULT_PROTOCOL
        settings.remember_study(study.root)
        log_to(study.logs)
        self.setWindowTitle(f"labapp – {study.root.name}")
        self._show_home()
        self.ask(self.page, partial(session_tasks.runs_under_way, study), self._watch_first)

    def _watch_first(self, runs: dict[str, RunFolder]) -> None:
        """A console that was closed or killed during a session goes straight back to it."""
        if runs and not self.findChild(QDialog):
            watch(self, next(iter(runs.values())))

    def _resume(self, briefing: Briefing) -> None:
        record = briefing.record
        self.protocol_name = record.protocol_name
        dialog = StartDialog(self, attendance_of(self.study, record.participant))
        dialog.windowed.setChecked(briefing.windowed)

    def _show_home(self) -> None:
        study, wanted = self.study, self.shows_rehearsals
        has_rows = any(is_rehearsal_code(study, c) == wanted for c in study.participant_codes())
        if wanted and not has_rows:
            self.show_grid(of_rehearsals=False)
            return
        try:
            page: View = HomePage(self) if has_rows else SetupPage(self)
        except LabappError as error:
            page = View(study.root.name, "This protocol cannot be used as it is.")
            problem = column(Label(kind="banner").say(error.plain, "bad"), STRETCH)
            correct = button("Correct it…", partial(edit_protocol, self), "primary")
            page.lay_out([protocol_choice(self), correct], holding(problem))
        if isinstance(page, HomePage):
            page.selection_changed.connect(self._enable_entries)
        self.show_page(page)

    def _menu(self, title: str) -> QMenu:
        return given(given(self.menuBar()).addMenu(title))

    def _add(
        self,
        menu: QMenu,
        text: str,
        keys: str,
        act: Callable[[], object],
        when: Callable[[], object] | None = None,
    ) -> None:
        action = given(menu.addAction(text))
        action.setShortcut(keys)
        action.triggered.connect(lambda: act())
        self.entries[text.replace("&", "").rstrip("…")] = action
        self._conditions[action] = when or (lambda: self.opened)

    def _add_study_menu(self) -> None:
        menu = self._menu("&Study")
        add = partial(self._add, menu)
        add("&New study…", "Ctrl+Shift+N", self._new_study, lambda: True)
        add("&Open a study…", "Ctrl+O", self._browse, lambda: True)
        recent = given(menu.addMenu("Open a r&ecent study"))
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        menu.addSeparator()
        add("&Participants", "F5", partial(self.show_grid, False))
        add("&Set-up steps", "", lambda: self.show_page(SetupPage(self)))
        menu.addSeparator()
        add("Proto&col…", "Ctrl+P", partial(edit_protocol, self))
        add("Ne&w protocol…", "", partial(new_protocol, self))
        add("Stimu&li…", "Ctrl+L", partial(open_stimuli, self))
        add("&Rig…", "Ctrl+G", partial(edit_rig, self))
        add("&Fields and daily questions…", "", lambda: self.show_page(FieldsPage(self)))
        menu.addSeparator()
        add("&Back up now", "Ctrl+B", self._back_up)
        add(
            "Res&tore from a backup…",
            "",
            lambda: RestoreDialog(self, self.open_study),
            lambda: True,
        )
        menu.addSeparator()
        add("&Quit", "Ctrl+Q", self.close, lambda: True)

    def _add_people_menus(self) -> None:
        def person_who(condition: Callable[[Participant], object]) -> Callable[[], bool]:
            return lambda: bool((person := self._person()) and condition(person))

        has_withdrawn = person_who(lambda person: person.withdrawn_on)
        takes_part = person_who(lambda person: not person.has_left)

        def code() -> str:
            return given(self._person()).code

        add = partial(self._add, self._menu("&Participant"))
        add("&Add a participant…", "Ctrl+N", partial(ParticipantDialog, self))
        add("De&tails…", "Ctrl+E", lambda: ParticipantDialog(self, self._person()), takes_part)
        add("Read &from a table…", "", partial(ParticipantTableDialog, self))
        add("Record a &drop-out…", "", lambda: DropOutDialog(self, code()), takes_part)
        may_withdraw = person_who(lambda person: not person.withdrawn_on)
        add("Record a &withdrawal…", "", lambda: WithdrawDialog(self, code()), may_withdraw)
        may_rejoin = person_who(lambda person: person.has_left and not person.erased_on)
        add("Record that they &rejoin…", "", lambda: RejoinDialog(self, code()), may_rejoin)
        add("&Erase their data…", "", lambda: EraseDialog(self, code()), has_withdrawn)
        add("&Simulate a participant…", "", partial(SimulateDialog, self))
        add = partial(self._add, self._menu("Sess&ion"))
        add(
            "&Start, resume or watch…",
            "Ctrl+R",
            lambda: given(self._home()).start_session(),
            takes_part,
        )
        add("Re&hearse…", "Ctrl+Shift+R", partial(rehearse, self))
        add("&Review", "Ctrl+Shift+V", lambda: given(self._home()).review(), self._ended)
        add("&Notes…", "", lambda: NotesDialog(self, given(self._ended()).folder), self._ended)
        add("&Void…", "", lambda: VoidDialog(self, given(self._ended())), self._ended)

    def _add_analysis_menus(self) -> None:
        menu = self._menu("&Analysis")
        add = partial(self._add, menu)
        add("&Run the analysis…", "Ctrl+Shift+A", partial(AnalysisDialog, self))
        add("Extract &features…", "Ctrl+Shift+F", partial(FeaturesDialog, self))
        add("&Estimate ratings of new clips…", "", partial(TagDialog, self))
        add("&Open the reports folder", "", lambda: _open_folder(self.study.reports))
        menu.addSeparator()
        add("&Import a recording…", "Ctrl+I", partial(ImportDialog, self))
        add("Export as &BIDS…", "Ctrl+Shift+B", partial(BidsDialog, self))
        add = partial(self._add, self._menu("He&lp"))
        add("&System check…", "F1", partial(SystemCheckDialog, self))
        add("Save a &problem report", "", self._save_problem_report, lambda: True)
        add("Open the &log folder", "", lambda: _open_folder(log_folder()), lambda: True)

    def _home(self) -> HomePage | None:
        return self.page if isinstance(self.page, HomePage) else None

    def _person(self) -> Participant | None:
        home = self._home()
        return home.person.participant if home and home.person else None

    def _ended(self) -> SessionEntry | None:
        entry = home.entry if (home := self._home()) else None
        return entry if entry and entry.can_be_read else None

    def _enable_entries(self) -> None:
        is_free = not (self.page.holds_the_keyboard or self.page.locks_the_menus)
        given(self.menuBar()).setEnabled(is_free)
        for action, condition in self._conditions.items():
            action.setEnabled(is_free and bool(condition()))

    def _new_study(self) -> None:
        NewStudyDialog(self, self._folder, self.open_study)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a study", str(self._folder)):
            self.open_study(Path(folder))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for folder in settings.recent_studies():
            menu.addAction(str(folder).replace("&", "&&"), partial(self.open_study, folder))

    def _back_up(self) -> None:
        if load_rig(self.study.rig_file).backup is None:
            raise LabappError("No backup folder is set. Choose one under Study ▸ Rig.")
        task = partial(menu_tasks.back_up, self.study)
        Waiting(self, "Backing up", self.worker, task, partial(show_result, self))

    def _save_problem_report(self) -> None:
        """The problem may be that no study opens."""
        task = partial(
            menu_tasks.save_problem_report, self.opened or Study(log_folder()), log_folder()
        )
        Waiting(self, "Saving a problem report", self.worker, task, partial(show_result, self))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if not self.page.may_close():
            given(event).ignore()
            return
        self.hide()
        self.page.leave()
        self.takeCentralWidget()
        self.page.deleteLater()
        self.page = View()
        for worker in (self.worker, self.background):
            worker.close()


def _open_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not open_in_desktop(folder):
        raise LabappError(f"No file manager could be started. The folder is {folder}.")
