"""The main window: its menus, and which view is shown."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QDialog, QFileDialog, QMenu

from labapp.console.analysis.analysis_dialogs import (
    AnalysisDialog,
    BidsDialog,
    FeaturesDialog,
    TagDialog,
)
from labapp.console.importing.import_dialog import ImportDialog
from labapp.console.parts import settings
from labapp.console.parts.menus import Menus, always
from labapp.console.parts.other_programs import HELP_KEY, open_in_desktop, open_manual
from labapp.console.parts.protocol_choice import protocol_choice
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import WaitingDialog
from labapp.console.parts.view import View
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    as_widget,
    button,
    column,
    literal,
    not_none,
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
from labapp.console.work import menu_tasks
from labapp.console.work.log import log_folder, log_to
from labapp.console.work.worker import without_progress
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import RunFolder
from labapp.store.listing import SessionEntry, protocol_in_use
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.participants import Participant
from labapp.study.rig import load_rig
from labapp.workflows.overview import attendance_of, is_rehearsal_code
from labapp.workflows.run_steps import runs_under_way

SIZE = (1340, 690)  # leaves room for a title bar and a task bar at 1366 × 768


class MainWindow(Shell):
    """The console's window. It opens on the study in `folder`, or else on the welcome view."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder.absolute()
        self._menus = Menus(usually=lambda: self.opened)
        self.setMenuBar(self._menus)
        self.entries = self._menus.entries
        self.setWindowTitle("labapp")
        room = not_none(self.screen()).availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height()))
        not_none(self.statusBar()).setSizeGripEnabled(False)
        self._add_study_menu()
        self._add_participant_menu()
        self._add_session_menu()
        self._add_analysis_menu()
        self._add_help_menu()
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
        self.shows_rehearsals = all(_are_rehearsals(study))
        names, last = study.protocol_files(), settings.last_protocol(study.root)
        if last not in names:  # A copied or restored study has a new path.
            last = protocol_in_use(study)
        self.protocol_name = last if last in names else DEFAULT_PROTOCOL
        settings.remember_study(study.root)
        log_to(study.logs)
        self.setWindowTitle(f"labapp – {study.root.name}")
        self._show_home()
        self.ask(self.page, without_progress(runs_under_way, study), self._watch_first)

    def _watch_first(self, runs: dict[str, RunFolder]) -> None:
        """Go straight back to a session that was left running when the console closed."""
        if runs and not self.findChild(QDialog):
            watch(self, next(iter(runs.values())))

    def _resume(self, briefing: Briefing) -> None:
        record = briefing.record
        self.protocol_name = record.protocol_name
        dialog = StartDialog(self, attendance_of(self.study, record.participant))
        dialog.windowed.setChecked(briefing.windowed)

    def _show_home(self) -> None:
        """Show the grid of participants, or the set-up steps if the grid would be empty."""
        study, wanted = self.study, self.shows_rehearsals
        has_rows = wanted in _are_rehearsals(study)
        if wanted and not has_rows:
            self.show_grid(of_rehearsals=False)
            return
        try:
            page: View = HomePage(self) if has_rows else SetupPage(self)
        except LabappError as error:
            page = View(study.root.name, "This protocol cannot be used as it is.")
            page.help_page = "protocols"
            problem = column(Label(kind="banner").say(error.plain, "bad"), STRETCH)
            correct = button("Correct it…", partial(edit_protocol, self), "primary")
            page.lay_out([protocol_choice(self), correct], as_widget(problem))
        if isinstance(page, HomePage):
            page.selection_changed.connect(self._enable_entries)
        self.show_page(page)

    def _add_study_menu(self) -> None:
        menu, add = self._menus.start_menu("&Study"), self._menus.add
        add("&New study…", "Ctrl+Shift+N", self._new_study, always)
        add("&Open a study…", "Ctrl+O", self._browse, always)
        recent = not_none(menu.addMenu("Open a r&ecent study"))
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
        add("Res&tore from a backup…", "", partial(RestoreDialog, self, self.open_study), always)
        menu.addSeparator()
        add("&Quit", "Ctrl+Q", self.close, always)

    def _add_participant_menu(self) -> None:
        def code() -> str:
            return not_none(self._person()).code

        add, person_who = self._menus.add, self._person_who
        has_withdrawn = person_who(lambda person: person.withdrawn_on)
        takes_part = person_who(lambda person: not person.has_left)
        self._menus.start_menu("&Participant")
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

    def _add_session_menu(self) -> None:
        add, ended = self._menus.add, self._ended_session
        takes_part = self._person_who(lambda person: not person.has_left)
        self._menus.start_menu("Sess&ion")
        add("&Start, resume or watch…", "Ctrl+R", self._start_session, takes_part)
        add("Re&hearse…", "Ctrl+Shift+R", partial(rehearse, self))
        add("&Review", "Ctrl+Shift+V", lambda: not_none(self._home()).review(), ended)
        add("&Notes…", "", lambda: NotesDialog(self, not_none(ended()).folder), ended)
        add("&Void…", "", lambda: VoidDialog(self, not_none(ended())), ended)

    def _add_analysis_menu(self) -> None:
        menu, add = self._menus.start_menu("&Analysis"), self._menus.add
        add("&Run the analysis…", "Ctrl+Shift+A", partial(AnalysisDialog, self))
        add("Extract &features…", "Ctrl+Shift+F", partial(FeaturesDialog, self))
        add("&Estimate ratings of new clips…", "", partial(TagDialog, self))
        add("&Open the reports folder", "", lambda: _open_folder(self.study.reports))
        menu.addSeparator()
        add("&Import a recording…", "Ctrl+I", partial(ImportDialog, self))
        add("Export as &BIDS…", "Ctrl+Shift+B", partial(BidsDialog, self))

    def _add_help_menu(self) -> None:
        menu, add = self._menus.start_menu("He&lp"), self._menus.add
        add_page = partial(add, when=always, keeps_the_view=True)
        add_page("&Help on this view", HELP_KEY, lambda: open_manual(self.page.help_page))
        add_page("&Manual", "", partial(open_manual, "index"))
        add_page("Session &checklist to print", "", partial(open_manual, "checklist"))
        menu.addSeparator()
        add("&System check…", "", partial(SystemCheckDialog, self))
        add("Save a &problem report", "", self._save_problem_report, always)
        add("Open the &log folder", "", lambda: _open_folder(log_folder()), always)

    def _home(self) -> HomePage | None:
        return self.page if isinstance(self.page, HomePage) else None

    def _person(self) -> Participant | None:
        home = self._home()
        return home.person.participant if home and home.person else None

    def _person_who(self, condition: Callable[[Participant], object]) -> Callable[[], bool]:
        """Return a test of whether a participant is selected who meets the condition."""
        return lambda: bool((person := self._person()) and condition(person))

    def _start_session(self) -> None:
        not_none(self._home()).start_session()

    def _ended_session(self) -> SessionEntry | None:
        entry = home.entry if (home := self._home()) else None
        return entry if entry and entry.can_be_read else None

    def _enable_entries(self) -> None:
        self._menus.enable_for(self.page)

    def _new_study(self) -> None:
        NewStudyDialog(self, self._folder, self.open_study)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a study", str(self._folder)):
            self.open_study(Path(folder))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for folder in settings.recent_studies():
            menu.addAction(literal(str(folder)), partial(self.open_study, folder))

    def _back_up(self) -> None:
        if load_rig(self.study.rig_file).backup is None:
            raise LabappError("No backup folder is set. Choose one under Study ▸ Rig.")
        WaitingDialog(self, "Backing up", partial(menu_tasks.back_up, self.study))

    def _save_problem_report(self) -> None:
        """Save a problem report, even with no study open, because that may be the problem."""
        study = self.opened or Study(log_folder())
        task = partial(menu_tasks.save_problem_report, study, log_folder())
        WaitingDialog(self, "Saving a problem report", task)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if not (self._closes_without_asking or self.page.may_close()):
            not_none(event).ignore()
            return
        self.hide()
        self.page.leave()
        self.takeCentralWidget()
        self.page.deleteLater()
        self.page = View()
        for worker in (self.worker, self.background):
            worker.close()


def _are_rehearsals(study: Study) -> Iterator[bool]:
    return (is_rehearsal_code(study, code) for code in study.participant_codes())


def _open_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    open_in_desktop(folder)
