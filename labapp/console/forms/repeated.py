"""The editor of several tables of one kind, such as conditions, channels or sounds."""

from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from PyQt6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QWidget

from labapp.console.forms.slot import Slot
from labapp.console.parts.collapsible import Fold
from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    as_widget,
    button,
    card,
    column,
    menu_button,
    row,
)
from labapp.study.shapes import Model, Setting, tag_of, title_of

if TYPE_CHECKING:
    from labapp.console.forms.builder import FormBuilder


class RepeatedTables(QWidget):
    """Shows each table as a row, or as a card if they differ in kind or are too wide."""

    def __init__(self, builder: "FormBuilder", setting: Setting, slot: Slot) -> None:
        super().__init__()
        self._builder, self._slot, self._item = builder, slot, setting.shape.parts[0]
        self._kind: type = dict if setting.shape.kind == "named" else list
        models = self._item.models
        self._has_cards = len(models) > 1 or setting.key in builder.hints.cards
        self._noun = setting.title.lower().removesuffix("s")
        if len(models) > 1:
            choices = [(title_of(model), partial(self.add, model)) for model in models]
            adder = menu_button(f"Add a {self._noun}", choices)
        else:
            self._noun = title_of(models[0]).lower() or self._noun
            adder = button(f"Add a {self._noun}", partial(self.add, models[0]))
        self._layout, self._shown = column(row(adder, STRETCH), spacing=6), QWidget()
        self._adder, self._first_fields = adder, list[QWidget]()
        self.setLayout(self._layout)
        self._show_items()

    def add(self, model: Model) -> None:
        items = self._slot.container(self._kind)
        tag = dict([tag_of(model)]) if self._item.models[1:] else {}
        others = list(items.values()) if isinstance(items, dict) else items
        values = tag | self._builder.hints.new(model, others)
        if isinstance(items, dict):
            items[self._free_name("", None)] = values
        else:
            items.append(values)
        self._show_items()
        self._slot.changed()
        self._first_fields[-1].setFocus()
        if isinstance(self._first_fields[-1], QLineEdit):
            self._first_fields[-1].selectAll()

    def _remove(self, item: Slot) -> None:
        del self._slot.container(self._kind)[item.key]
        self._slot.tidy()
        self._adder.setFocus()
        self._show_items()
        self._slot.changed()

    def _show_items(self) -> None:
        values = self._slot.get() if isinstance(self._slot.get(), self._kind) else []
        keys: Any = values if isinstance(values, dict) else range(len(values))
        items = [Slot(self._slot, key) for key in keys]
        old, self._first_fields = self._shown, []
        self._shown = self._cards(items) if self._has_cards else self._grid(items)
        self._layout.insertWidget(0, self._shown)
        self._shown.setVisible(bool(items))
        old.hide()
        old.deleteLater()

    def _cards(self, items: list[Slot]) -> QWidget:
        layout = column()
        for item in items:
            model = self._item.model_for(item.get())
            name = title_of(model) if model else f"An unknown {self._noun}"
            fields = self._builder.form(item, model) if model else QWidget()
            heading = row(Label(name, "strong", wrap=False), STRETCH, self._remover(item))
            frame = card(heading, fields)
            layout.addWidget(self._builder.remember(item, frame))
            self._first_fields.append(fields.findChild(QLineEdit) or frame)
        return as_widget(layout)

    def _grid(self, items: list[Slot]) -> QWidget:
        builder, model, grid = self._builder, self._item.models[0], QGridLayout()
        grid.setSpacing(6)
        for y, item in zip(count(1, 2), items):
            slots = builder.slots(item, model)
            rare = [pair for pair in slots if builder.hints.is_rare(model, pair[0])]
            cells: list[tuple[str, str, QWidget]] = []
            cells += [("Name", "", self._name(item))] if self._kind is dict else []
            cells += [
                (setting.title, setting.description, builder.editor(setting, slot))
                for setting, slot in slots
                if (setting, slot) not in rare
            ]
            for x, (title, description, editor) in enumerate(cells):
                editor.setToolTip(description)
                grid.addWidget(editor, y, x)
                grid.setColumnStretch(x, _share_of_width(editor))
                if y == 1:
                    grid.addWidget(Label(title, "muted", wrap=False), 0, x)
            below = builder.strays(item, model)
            if rare:
                title = "More •" if any(slot.has_value for _, slot in rare) else "More"
                more = Fold(title, as_widget(builder.rows(rare), 8), opener_is_elsewhere=True)
                grid.addWidget(more.opener, y, len(cells))
                below.addWidget(more)
            grid.addWidget(self._remover(item), y, len(cells) + 1)
            grid.addLayout(below, y + 1, 0, 1, -1)
            self._first_fields.append(builder.remember(item, cells[0][2]))
        return as_widget(grid)

    def _remover(self, item: Slot) -> QPushButton:
        remover = button("✕", partial(self._remove, item), "quiet")
        remover.setAccessibleName(f"Remove this {self._noun}")
        remover.setToolTip(remover.accessibleName())
        return remover

    def _name(self, item: Slot) -> QLineEdit:
        edit = line_edit(text=str(item.key))
        edit.setAccessibleName("Name")
        edit.setMinimumWidth(110)
        edit.textChanged.connect(partial(self._rename, item))
        edit.editingFinished.connect(lambda: edit.setText(str(item.key)))
        return edit

    def _rename(self, item: Slot, typed: str) -> None:
        if (name := self._free_name(typed.strip(), item.key)) != item.key:
            rename_key(self._slot.container(dict), item.key, name)
            item.key = name
            self._slot.changed()

    def _free_name(self, wanted: str, present_name: object) -> str:
        return free_name(wanted or self._noun, set(self._slot.get() or ()) - {present_name})


def _share_of_width(editor: QWidget) -> int:
    """Return a column's stretch factor: none for a fixed width, and most for free text."""
    if editor.minimumWidth() == editor.maximumWidth():
        return 0
    return 3 if isinstance(editor, QLineEdit) else 2


def free_name(wanted: str, taken: Any) -> str:
    """Return `wanted`, or else the first of wanted_2, wanted_3, … that is not taken."""
    names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)


def rename_key(table: dict[Any, Any], old: object, new: str) -> None:
    """Rename a key in place, keeping the order of the keys."""
    items = [(new if key == old else key, value) for key, value in table.items()]
    table.clear()
    table.update(items)
