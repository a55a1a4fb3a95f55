"""The base class of the views that edit one settings file."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QApplication, QPlainTextEdit

from labapp.console.forms.builder import FormBuilder
from labapp.console.forms.section_list import Entry, SectionList
from labapp.console.forms.slot import FormHints, RootSlot, Slot, Values
from labapp.console.parts.collapsible import mark_wrong, point_to
from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.shell import Shell
from labapp.console.parts.view import View
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    Part,
    as_widget,
    button,
    card,
    column,
    delayed,
    not_none,
    row,
    scrolling,
)
from labapp.errors import LabappError
from labapp.study.shapes import KeyPath, Model, place_of, settings_of
from labapp.study.toml_model import FileMistakes, Mistake, check_model

_AFTER_TYPING_MS = 350


class EditorPage(View):
    """A list of the file's sections, the form of the selected one, and the first mistake.

    The values are checked whenever typing pauses, and nothing is written until Save. A subclass
    implements `entries` and `save`, and ends its `__init__` with `present`.
    """

    locks_the_menus = True

    def __init__(
        self, shell: Shell, title: str, path: Path, model: Model, values: Values, hints: FormHints
    ) -> None:
        super().__init__(title)
        self.shell, self.path, self.model, self.hints = shell, path, model, hints
        self.values, self.stored = values, copy.deepcopy(values)
        self.builder, self.outline = FormBuilder(hints), SectionList(f"Parts of: {title}")
        self.wrong_paths: list[KeyPath] = []
        self.problem = Label(kind="banner")
        self._pointer = button("Show me", self.show_mistake)
        self._scroller = scrolling()
        self._pause = delayed(_AFTER_TYPING_MS, self, self.check)
        self.root = RootSlot(self.values, self._pause.start)
        self.save_button = button("&Save", lambda: self.if_right(self.save), "primary")

    def entries(self) -> list[Entry]:
        """Return the sections to list, for the values as they are now."""
        raise NotImplementedError

    def save(self) -> None:
        """Write the values. This is called only when they fit the model."""
        raise NotImplementedError

    def further_mistakes(self) -> Sequence[Mistake]:
        """Return what is known to be wrong with values that do fit the model."""
        return ()

    def checked(self) -> None:
        """React to a check of the values, which has just set `wrong_paths`."""

    def opened(self) -> None:
        """React to another section's form being shown."""

    def present(self, beside: Sequence[Part] = ()) -> None:
        problem = row(self.problem, self._pointer, grows=0)
        body = row(self.outline, card(self._scroller, problem), *beside, spacing=12, grows=1)
        cancel = button("Cancel", lambda: self._once_changes_may_go(self.shell.go_home))
        self.lay_out([cancel, self.save_button], body)
        self.outline.currentRowChanged.connect(self._show_form)
        self.setFocusProxy(self.outline)
        self.check()
        self._show_form()
        if self.wrong_paths:
            self.show_mistake()

    @property
    def has_changes(self) -> bool:
        return self.values != self.stored

    def slot_at(self, path: KeyPath) -> Slot | RootSlot:
        slot: Slot | RootSlot = self.root
        for depth, key in enumerate(path):
            top = settings_of(self.model).get(str(key)) if depth == 0 else None
            slot = Slot(slot, key, top.default if top else None)
        return slot

    def check(self) -> None:
        """Check the values against the model, and mark the sections and fields that are wrong."""
        self._pause.stop()
        try:
            check_model(self.values, self.model, self.path)
            if mistakes := self.further_mistakes():
                raise FileMistakes(self.path, self.model, self.values, mistakes)
        except FileMistakes as error:
            places = (place_of(self.model, self.values, wrong.path) for wrong in error.mistakes)
            self.wrong_paths, (first, *others) = [place.path for place in places], error.sentences
            self.say_problem(f"{first} ({len(others)} more after that.)" if others else first)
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
        """Renew the list of sections, and open the one that has the value at `path`."""
        self.check()
        with QSignalBlocker(self.outline):
            self.outline.setCurrentRow(_entry_with(self.outline.entries, path))
        self._show_form()

    def show_new_entry(self, path: KeyPath) -> None:
        """Open a section that was just added, ready for typing over its starting text."""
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
        entry, self.builder = self.outline.entry, FormBuilder(self.hints)
        actions = [button(text, act) for text, act in entry.actions]
        parts: list[Part] = [row(Label(entry.title, "heading", wrap=False), STRETCH, *actions)]
        parts += [Label(entry.note, "muted")] if entry.note else []
        parts += [entry.above()] if entry.above else []
        if entry.is_heading:
            adders = column(*(button(text, add) for text, add in entry.additions), spacing=6)
            parts.append(row(adders, STRETCH))
        if entry.model:
            table = self.slot_at(entry.path)
            of_table = [other for other in self.outline.entries if other.path == entry.path]
            if entry.keys is not None and of_table[0] is entry:
                parts.append(self.builder.strays(table, entry.model))
            parts.append(self.builder.form(table, entry.model, entry.keys))
        content = as_widget(column(*parts, STRETCH, spacing=12))
        not_none(content.layout()).setContentsMargins(0, 0, 8, 0)
        if old := self._scroller.takeWidget():
            old.setParent(self)  # Delete it later, because one of its buttons may be calling.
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

    def if_right(self, act: Callable[[], object]) -> None:
        """Call `act` if the values have no mistake, and otherwise go to the first mistake."""
        if focused := QApplication.focusWidget():
            focused.clearFocus()  # This stores a name that is still being typed.
        self.check()
        if self.wrong_paths:
            self.show_mistake()
            return
        try:
            act()
        except LabappError as error:
            self.say_problem(error.plain)

    def may_close(self) -> bool:
        if self.has_changes:
            self._once_changes_may_go(self.shell.close_without_asking)
        return not self.has_changes

    def _once_changes_may_go(self, act: Callable[[], object]) -> None:
        """Call `act`, after asking the user if that would discard changes."""
        if self.has_changes:
            text = "What you have changed here has not been saved."
            QuestionDialog(self, "Leave without saving?", text, "Discard the changes", act)
        else:
            act()

    def leave(self) -> None:
        self._pause.stop()


def _entry_with(entries: Sequence[Entry], path: KeyPath) -> int:
    """Return the index of the section that has the value at `path`.

    A key that no form has belongs to the first section of its table.
    """
    closeness = [entry.closeness_to(path) for entry in entries]
    if max(closeness) >= 0:
        return closeness.index(max(closeness))
    tables = (path, path[:-1], ())
    return next(at for table in tables for at, entry in enumerate(entries) if entry.path == table)
