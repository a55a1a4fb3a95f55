"""The list at the left of an editor, in which each entry opens one section of the file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from labapp.console.parts.theme import elided
from labapp.console.parts.widgets import Action, Label, as_widget, menu_button, row
from labapp.study.shapes import KeyPath, Model

_DETAIL_WIDTH = 95


@dataclass(frozen=True)
class Entry:
    """One section: the form of the table at `path`, for all of its `model` or only for `keys`.

    `actions` are the buttons above the form, and `above` makes a widget to go before it. A heading
    has `additions` instead of a form. `shows` is the path to preview, if that is not `path`.
    """

    title: str
    path: KeyPath = ()
    model: Model | None = None
    keys: tuple[str, ...] | None = None
    detail: str = ""
    note: str = ""
    actions: Sequence[Action] = ()
    is_heading: bool = False
    additions: Sequence[Action] = ()
    shows: KeyPath | None = None
    above: Callable[[], QWidget] | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        """What tells this section from the others when the list is filled again."""
        return self.shows or self.path, self.keys and self.keys[:1]

    def closeness_to(self, path: KeyPath) -> int:
        """Count the keys of `path` that lead into this section, or return -1 if it lies outside."""
        depth = len(self.path)
        if path[:depth] != self.path:
            return -1
        if self.keys is None:
            return depth
        return depth + 1 if path[depth:] and path[depth] in self.keys else -1


class SectionList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("kind", "outline")
        self.setFixedWidth(270)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries: list[Entry] = []
        self._drawn: object = None

    @property
    def entry(self) -> Entry:
        return self.entries[max(self.currentRow(), 0)]

    def fill(self, entries: list[Entry], wrong: set[int]) -> None:
        """List the sections and mark the `wrong` ones, keeping the selection without a signal."""
        selected = self.entry.identity if self.entries else None
        self.entries = entries
        drawn = [(entry.identity, entry.title, entry.detail) for entry in entries], wrong
        if drawn == self._drawn:
            return
        self._drawn = drawn
        self.blockSignals(True)
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        for at, entry in enumerate(entries):
            item = self.item(at) or QListWidgetItem(self)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, entry.title)
            padding = 16 if entry.is_heading else 9
            item.setSizeHint(QSize(0, self.fontMetrics().height() + padding))
            is_idle = entry.is_heading and not entry.additions
            usual = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            item.setFlags(Qt.ItemFlag.NoItemFlags if is_idle else usual)
            self.setItemWidget(item, self._row_widget(at, at in wrong))
        identities = [entry.identity for entry in entries]
        self.setCurrentRow(identities.index(selected) if selected in identities else 0)
        self.blockSignals(False)

    def _row_widget(self, at: int, is_wrong: bool) -> QWidget:
        entry = self.entries[at]
        title = Label(kind="section" if entry.is_heading else "", wrap=False)
        title.say(entry.title, "bad" if is_wrong else None)
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        detail = elided(self, entry.detail, _DETAIL_WIDTH)
        layout = row(title, Label(detail, "muted", wrap=False), spacing=4, grows=0)
        if entry.additions:
            adder = menu_button("+ Add", entry.additions, "quiet")
            adder.setAccessibleName(f"Add to {entry.title}")
            layout.addWidget(adder)
        widget = as_widget(layout)
        layout.setContentsMargins(*((8, 6, 2, 0) if entry.is_heading else (18, 0, 8, 0)))
        return widget
