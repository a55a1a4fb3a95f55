"""The sheet of a protocol's stimuli, by condition, where some can be left out."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QCheckBox, QListView, QListWidget

from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.result_page import show_result
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import WaitingDialog
from labapp.console.parts.view import View
from labapp.console.parts.widgets import Label, button, card, column, not_none, row
from labapp.console.stimuli.stimuli_dialog import StimuliDialog
from labapp.console.stimuli.tiles import TilePainter, Tiles
from labapp.console.work import protocol_tasks
from labapp.console.work.menu_tasks import TaskResult
from labapp.errors import LabappError
from labapp.study.stimuli.excluded_pictures import StimulusSheet, is_excluded, term_for
from labapp.study.stimuli.manifest import Stimulus
from labapp.wording import counted

_IN_USE = "Sessions have been run with these. A spare replaces any that you leave out now."


def open_stimuli(shell: Shell) -> None:
    """Show the protocol's stimuli or, if it has none yet, the dialog that chooses them."""
    protocol = shell.protocol()
    if protocol.medium is None:
        raise LabappError("This protocol draws no pictures, clips or sounds from a list.")
    if shell.study.manifest_file(str(protocol.manifest)).exists():
        task = partial(protocol_tasks.sheet, shell.study, shell.protocol_name)
        WaitingDialog(shell, "Reading the list", task, partial(_show_sheet, shell))
    else:
        choose_stimuli(shell)


def choose_stimuli(shell: Shell) -> None:
    StimuliDialog(shell, lambda chosen: _show_sheet(shell, chosen.sheet, chosen.result))


def _show_sheet(shell: Shell, sheet: StimulusSheet, built: TaskResult | None = None) -> None:
    shell.show_page(SheetPage(shell, sheet, built))


class SheetPage(View):
    """The stimuli as tiles. Each exclusion is saved at once.

    `built` has the notes on the stimuli, if they have just been chosen.
    """

    help_page = "stimuli"

    def __init__(self, shell: Shell, sheet: StimulusSheet, built: TaskResult | None) -> None:
        self._shell, self._protocol = shell, shell.protocol()
        self._noun = str(self._protocol.medium)
        super().__init__(f"{self._noun.capitalize()}s of {shell.protocol_name}")
        self.sheet, self._notes = sheet, built.warnings if built else ()
        self._groups: dict[str, list[Stimulus]] = {}
        self._matches: dict[str, list[Stimulus]] = {}
        self._excluded: set[str] = set()
        self.tiles, self.alert = Tiles(self._noun == "picture"), Label(kind="banner")
        self.view = self._make_view()
        self.groups, self.terms = QListWidget(), QListWidget()
        for list_widget, name in ((self.groups, "Conditions"), (self.terms, "Left out")):
            list_widget.setAccessibleName(name)
            list_widget.setSpacing(2)
            list_widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            list_widget.currentRowChanged.connect(partial(self._chosen_in, list_widget))
        self.word = line_edit("a word or id, such as: spider")
        self.word.setAccessibleName("Word to leave out")
        self.word.textChanged.connect(self._show_tiles)
        self.word.returnPressed.connect(self._leave_word_out)
        self._heading = Label(kind="heading")
        self._word_button = button("Leave out", self._leave_word_out)
        self._take_back_button = button("Take this back", lambda: self._exclude(self._term, False))
        self.strike_button = button("Strike out", self._strike)
        self.reveal = QCheckBox("Show them clearly")
        self.reveal.toggled.connect(self._reveal_all)
        side = card(
            *(Label("Conditions", "strong"), self.groups, Label("Left out", "strong"), self.terms),
            *(self._take_back_button, row(self.word, self._word_button, spacing=6)),
            width=330,
        )
        reveal = [self.reveal] if self.tiles.are_pictures else []
        above = row(self._heading, *reveal, self.strike_button, grows=0)
        buttons = [button("Choose &again…", partial(choose_stimuli, shell))]
        if built and built.rows:
            buttons.append(button("How the sets &match", partial(show_result, shell, built)))
        buttons.append(done := button("&Done", shell.go_home, "primary"))
        self.lay_out(buttons, self.alert, row(side, column(above, self.view), spacing=12))
        self.setFocusProxy(done)
        self._take(sheet)

    def _make_view(self) -> QListView:
        view = QListView()
        view.setAccessibleName(self.title.text())
        view.setViewMode(QListView.ViewMode.IconMode)
        view.setMovement(QListView.Movement.Static)
        view.setResizeMode(QListView.ResizeMode.Adjust)
        view.setUniformItemSizes(True)
        view.setModel(self.tiles)
        view.setItemDelegate(TilePainter(view))
        view.activated.connect(lambda index: self._reveal(self.tiles.stimuli[index.row()]))
        not_none(view.selectionModel()).currentChanged.connect(self._enable_buttons)
        self.tiles.dataChanged.connect(lambda: not_none(view.viewport()).update())
        delete = QShortcut(QKeySequence.StandardKey.Delete, view)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete.activated.connect(lambda: self.strike_button.click())
        return view

    def _take(self, sheet: StimulusSheet) -> None:
        """Show a sheet as the worker has read it."""
        self.sheet = sheet
        self._groups = {name: [] for name in self._protocol.every_condition if name}
        for item in sheet.stimuli:
            self._groups.setdefault(item.condition or item.set, []).append(item)
        self._matches = {term: self._matching(term) for term in sheet.exclusions}
        self._excluded = {item.stimulus for items in self._matches.values() for item in items}
        kept = {
            name: sum(item.stimulus not in self._excluded for item in items)
            for name, items in self._groups.items()
        }
        _refill(self.groups, [f"{name}  ({count})" for name, count in kept.items()])
        _refill(self.terms, [f"{term}  ({len(items)})" for term, items in self._matches.items()])
        left_out = f", and {len(self._excluded)} left out" if self._excluded else ""
        counts = f"{counted(sum(kept.values()), self._noun)}{left_out}."
        blurred = f"{counts} They are blurred; double-click one to see it."
        self.subtitle.setText(blurred if self.tiles.are_pictures else counts)
        if sheet.problem:
            self.alert.say(f"No session can start. {sheet.problem}", "bad")
        else:
            notes = [*self._notes, _IN_USE] if sheet.is_in_use else self._notes
            self.alert.say("\n".join(notes), "warn")
        if max(self.groups.currentRow(), self.terms.currentRow()) < 0:
            self.groups.setCurrentRow(0)
        self._show_tiles()

    def _matching(self, term: str) -> list[Stimulus]:
        return [item for item in self.sheet.stimuli if is_excluded(item, [term])]

    def _chosen_in(self, chosen: QListWidget, at: int) -> None:
        """Show the tiles of a row in one list, and clear the selection in the other."""
        if at >= 0:
            (self.terms if chosen is self.groups else self.groups).setCurrentRow(-1)
            self.word.clear()
            self._show_tiles()

    def _show_tiles(self) -> None:
        term = self.word.text().strip() or self._term
        if term:
            shown = self._matching(term)
            self._heading.setText(f"“{term}” matches {counted(len(shown), self._noun)}")
        else:
            name, shown = list(self._groups.items())[max(self.groups.currentRow(), 0)]
            self._heading.setText(name)
        if {item.stimulus for item in shown} - {item.stimulus for item in self.tiles.stimuli}:
            self.reveal.setChecked(False)  # The new pictures may be far more upsetting.
        self.tiles.show_stimuli(shown, self._excluded)
        self._enable_buttons()

    @property
    def _term(self) -> str:
        at = self.terms.currentRow()
        return self.sheet.exclusions[at] if at >= 0 else ""

    @property
    def _selected(self) -> Stimulus | None:
        index = self.view.currentIndex()
        return self.tiles.stimuli[index.row()] if index.isValid() else None

    def _enable_buttons(self) -> None:
        item = self._selected
        is_struck = bool(item and term_for(item) in self.sheet.exclusions)
        self.strike_button.setText("Put it back" if is_struck else "Strike out")
        is_in_use = bool(item and item.stimulus not in self._excluded)
        self.strike_button.setEnabled(is_struck or is_in_use)
        self._take_back_button.setEnabled(bool(self._term))
        self._word_button.setEnabled(bool(self.word.text().strip() and self.tiles.stimuli))

    def _reveal(self, item: Stimulus) -> None:
        self.tiles.revealed ^= {item.stimulus}
        self.tiles.redraw()

    def _reveal_all(self, is_on: bool) -> None:
        self.tiles.reveals_all = is_on
        self.tiles.revealed.clear()
        self.tiles.redraw()

    def _strike(self) -> None:
        term = term_for(not_none(self._selected))
        self._exclude(term, is_on=term not in self.sheet.exclusions)

    def _leave_word_out(self) -> None:
        if self._word_button.isEnabled():
            self._exclude(self.word.text().strip(), is_on=True)
            self.word.clear()

    def _exclude(self, term: str, is_on: bool) -> None:
        shell, self._notes = self._shell, ()
        task = partial(protocol_tasks.set_exclusion, shell.study, shell.protocol_name, term, is_on)
        shell.ask(self, task, self._take)

    def leave(self) -> None:
        self.tiles.close()


def _refill(widget: QListWidget, texts: list[str]) -> None:
    """Replace a list's texts, and keep its selection."""
    at = widget.currentRow()
    with QSignalBlocker(widget):
        widget.clear()
        widget.addItems(texts)
        widget.setCurrentRow(min(at, len(texts) - 1))
