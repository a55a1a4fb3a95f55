"""A view that edits one settings file: its outline, the form of one part, and what is wrong."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication, QPlainTextEdit

from labapp.console.forms.builder import Builder
from labapp.console.forms.section_list import Entry, SectionList
from labapp.console.forms.slot import Hints, Root, Slot, Values
from labapp.console.parts.collapsible import mark_wrong, point_to
from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    Part,
    View,
    button,
    card,
    column,
    given,
    holding,
    row,
    scrolling,
)
from labapp.errors import LabappError
from labapp.study.shapes import KeyPath, Model, place_of, settings_of
from labapp.study.toml_model import FileMistakes, check_model

_AFTER_TYPING_MS = 350


class EditorPage(View):
    """The values are checked whenever typing pauses, and nothing is written until Save.

    A subclass gives the `entries` and `save`, and ends its `__init__` with `present`.
    """

    locks_the_menus = True

    def __init__(
        self, shell: Shell, title: str, path: Path, model: Model, values: Values, hints: Hints
    ) -> None:
        super().__init__(title)
        self.shell, self.path, self.model, self.hints = shell, path, model, hints
        self.values, self.stored = values, copy.deepcopy(values)
        self.builder, self.outline = Builder(hints), SectionList(f"Parts of: {title}")
        self.wrong_paths: list[KeyPath] = []
        self.problem = Label(kind="banner")
        self._pointer = button("Show me", self.show_mistake)
        self._scroller = scrolling()
        self._is_leaving = False
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.setInterval(_AFTER_TYPING_MS)
        self._pause.timeout.connect(self.check)
        self.root = Root(self.values, self._pause.start)
        self.save_button = button("&Save", self.try_save, "primary")

    def entries(self) -> list[Entry]:
        raise NotImplementedError

    def save(self) -> None:
        """Called only with values that fit the model."""
        raise NotImplementedError

    def checked(self) -> None:
        """Called after each check, which has set `wrong_paths`."""

    def opened(self) -> None:
        """Called when another entry's form is shown."""

    def present(self, *above: Part, beside: Sequence[Part] = ()) -> None:
        problem = row(self.problem, self._pointer)
        problem.setStretch(0, 1)
        body = row(self.outline, card(self._scroller, problem), *beside, spacing=12)
        body.setStretch(1, 1)
        self.lay_out([button("Cancel", self._cancel), self.save_button], *above, body)
        self.outline.currentRowChanged.connect(self._show_form)
        self.setFocusProxy(self.outline)
        self.check()
        self._show_form()
        if self.wrong_paths:
            self.show_mistake()

    @property
    def has_changes(self) -> bool:
        return self.values != self.stored

    def slot_at(self, path: KeyPath) -> Slot | Root:
        slot: Slot | Root = self.root
        for depth, key in enumerate(path):
            top = settings_of(self.model).get(str(key)) if depth == 0 else None
            slot = Slot(slot, key, top.default if top else None)
        return slot

    def check(self) -> None:
        self._pause.stop()
        try:
            check_model(self.values, self.model, self.path)
        except FileMistakes as found:
            paths = (place_of(self.model, self.values, each.path).path for each in found.mistakes)
            self.wrong_paths, (first, *others) = list(paths), found.sentences
            self.say_problem(first + f" ({len(others)} more after that.)" * bool(others))
        else:
            self.wrong_paths = []
            self.say_problem("")
        entries = self.entries()
        self.outline.fill(entries, {_entry_with(entries, path) for path in self.wrong_paths})
        self._mark_fields()
        self.checked()

    def say_problem(self, sentence: str) -> None:
        self.problem.say(sentence, "bad")
        self._pointer.setVisible(bool(self.wrong_paths))

    def show_entry(self, path: KeyPath) -> None:
        """After the outline has changed: open the entry that has this value."""
        self.check()
        self.outline.blockSignals(True)
        self.outline.setCurrentRow(_entry_with(self.outline.entries, path))
        self.outline.blockSignals(False)
        self._show_form()

    def show_new_entry(self, path: KeyPath) -> None:
        """Ready for typing: what it started with is selected, and its first field has the keys."""
        self.show_entry(path)
        fields = list(self.builder.fields().values())
        for field in fields:
            if isinstance(field, QPlainTextEdit):
                field.selectAll()
        if any(wrong[: len(path)] == path for wrong in self.wrong_paths[:1]):
            self.show_mistake()
        elif fields:
            point_to(fields[0])

    def show_mistake(self) -> None:
        path = self.wrong_paths[0]
        if _entry_with(self.outline.entries, path) != self.outline.currentRow():
            self.show_entry(path)
        if field := self.builder.field_at(path):
            point_to(field)

    def _show_form(self) -> None:
        entry, self.builder = self.outline.entry, Builder(self.hints)
        actions = [button(text, act) for text, act in entry.actions]
        parts: list[Part] = [row(Label(entry.title, "heading", wrap=False), STRETCH, *actions)]
        parts += [Label(entry.note, "muted")] if entry.note else []
        parts += [entry.above()] if entry.above else []
        if entry.is_heading:
            parts.append(
                row(column(*(button(*each) for each in entry.additions), spacing=6), STRETCH)
            )
        if entry.model:
            table = self.slot_at(entry.path)
            first = next(each for each in self.outline.entries if each.path == entry.path)
            if entry.keys is not None and first is entry:
                parts.append(self.builder.strays(table, entry.model))
            parts.append(self.builder.form(table, entry.model, entry.keys))
        content = holding(column(*parts, STRETCH, spacing=12))
        given(content.layout()).setContentsMargins(0, 0, 8, 0)
        if old := self._scroller.takeWidget():
            old.setParent(self)  # A button in it may be what was pressed.
            old.hide()
            old.deleteLater()
        self._scroller.setWidget(content)
        content.setAutoFillBackground(False)
        self._mark_fields()
        self.opened()

    def _mark_fields(self) -> None:
        wrong = [self.builder.field_at(path) for path in self.wrong_paths]
        for field in self.builder.fields().values():
            mark_wrong(field, field in wrong)

    def try_save(self) -> None:
        self.if_right(self.save)

    def if_right(self, act: Callable[[], object]) -> None:
        """Otherwise, go to the first mistake."""
        if focused := QApplication.focusWidget():
            focused.clearFocus()  # which settles a name that is being typed
        self.check()
        if self.wrong_paths:
            self.show_mistake()
            return
        try:
            act()
        except LabappError as error:
            self.say_problem(error.plain)

    def _cancel(self) -> None:
        self._once_changes_may_go(self.shell.go_home)

    def may_close(self) -> bool:
        def close() -> None:
            self._is_leaving = True
            self.shell.close()

        if self.has_changes and not self._is_leaving:
            self._once_changes_may_go(close)
        return self._is_leaving or not self.has_changes

    def _once_changes_may_go(self, act: Callable[[], object]) -> None:
        if self.has_changes:
            text = "What you have changed here has not been saved."
            QuestionDialog(self, "Leave without saving?", text, "Discard the changes", act)
        else:
            act()

    def leave(self) -> None:
        self._pause.stop()


def _entry_with(entries: Sequence[Entry], path: KeyPath) -> int:
    """The closest. A key that no form has is shown with the first entry of its table."""
    closeness = [entry.closeness_to(path) for entry in entries]
    if max(closeness) >= 0:
        return closeness.index(max(closeness))
    tables = (path, path[:-1], ())
    return next(at for table in tables for at, e in enumerate(entries) if e.path == table)
