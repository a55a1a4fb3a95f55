"""Building a form from a model, and finding in it the field that a mistake names."""

from collections.abc import Sequence
from functools import partial

from PyQt6 import sip
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QVBoxLayout, QWidget

from labapp.console.forms.editors import editor_for
from labapp.console.forms.repeated import Repeated
from labapp.console.forms.slot import Hints, Root, Slot
from labapp.console.parts.collapsible import Fold
from labapp.console.parts.widgets import STRETCH, Label, button, column, form, holding, row
from labapp.study.shapes import KeyPath, Model, Setting, settings_of


class Builder:
    """Makes the widgets of one form, and remembers which value each stands for."""

    def __init__(self, hints: Hints) -> None:
        self.hints = hints
        self._fields: list[tuple[Slot, QWidget]] = []

    def form(self, table: Slot | Root, model: Model, keys: Sequence[str] | None = None) -> QWidget:
        """All of the model's settings, or only `keys`."""
        slots = self.slots(table, model, keys)
        rare = [
            each for each in slots if self.hints.is_rare(model, each[0]) and not each[1].has_value
        ]
        layout = column(self.rows([each for each in slots if each not in rare]), spacing=12)
        if keys is None:
            layout.insertLayout(0, self.strays(table, model))
        if rare:
            title = (
                rare[0][0].title
                if len(rare) == 1 and rare[0][0].shape.has_tables
                else "More settings"
            )
            layout.addWidget(Fold(title, holding(self.rows(rare))))
        return holding(layout)

    def slots(
        self, table: Slot | Root, model: Model, keys: Sequence[str] | None = None
    ) -> list[tuple[Setting, Slot]]:
        """What is particular to the model comes first, and the tables within it last."""
        settings = settings_of(model)
        if keys is None:
            declared = (vars(base).get("__annotations__", ()) for base in model.__mro__)
            keys = [
                key for key in dict.fromkeys(k for own in declared for k in own) if key in settings
            ]
            keys.sort(key=lambda key: settings[key].shape.has_tables)
        shown = [settings[key] for key in keys if not settings[key].is_fixed]
        return [(setting, Slot(table, setting.key, setting.default)) for setting in shown]

    def rows(self, slots: Sequence[tuple[Setting, Slot]]) -> QFormLayout:
        layout = form()
        for setting, slot in slots:
            shape, editor = setting.shape, self.editor(setting, slot)
            help_text = [Label(setting.description, "help")] if setting.description else []
            caption = Label(setting.title, "strong" if shape.has_tables else "", wrap=False)
            caption.setBuddy(editor)
            if shape.kind == "table" and shape.is_optional:
                layout.addRow(editor)
            elif shape.has_tables:
                heading = [caption] if slots[1:] else []
                above = column(*heading, *help_text, editor, spacing=6)
                above.setContentsMargins(0, 6 * len(heading), 0, 0)
                layout.addRow(above)
            elif shape.kind == "tick":
                layout.addRow(column(editor, *help_text, spacing=2))
            elif editor.property("is_wide"):
                layout.addRow(column(caption, editor, *help_text, spacing=6))
            elif shape.kind == "number" or shape.is_range:
                beside = row(editor, help_text[0] if help_text else STRETCH)
                beside.setStretch(1, 1)
                layout.addRow(caption, beside)
            else:
                layout.addRow(caption, column(editor, *help_text, spacing=2))
        return layout

    def editor(self, setting: Setting, slot: Slot) -> QWidget:
        shape = setting.shape
        if shape.kind == "table":
            make = self._optional_table if shape.is_optional else self._table
            editor = make(setting, slot)
        elif shape.has_tables:
            editor = Repeated(self, setting, slot)
        else:
            editor = editor_for(setting, slot, self.hints)
        editor.setAccessibleName(setting.title)
        return self.remember(slot, editor)

    def remember(self, slot: Slot, widget: QWidget) -> QWidget:
        self._fields.append((slot, widget))
        return widget

    def strays(self, table: Slot | Root, model: Model) -> QVBoxLayout:
        """A row for each key of the file that the model does not know, so that it can go."""
        values, layout = table.get(), column()
        for key in values if isinstance(values, dict) else ():
            if key not in settings_of(model):
                layout.addWidget(self._stray(Slot(table, key)))
        return layout

    def _stray(self, slot: Slot) -> QWidget:
        def remove() -> None:
            slot.set(None)
            widget.deleteLater()

        said = Label().say(f"The file has “{slot.key}”, which is no setting.", "bad")
        remover = button("Remove it", remove)
        widget = holding(row(said, STRETCH, remover))
        widget.setFocusProxy(remover)
        return self.remember(slot, widget)

    def _table(self, setting: Setting, slot: Slot) -> QWidget:
        return self.form(slot, setting.shape.models[0])

    def _optional_table(self, setting: Setting, slot: Slot) -> QWidget:
        """What was filled in is kept while the tick is off, and is not saved."""
        tick, inner = QCheckBox(setting.title), self._table(setting, slot)
        kept = [slot.get() or {}]

        def switch(is_on: bool) -> None:
            kept[0] = slot.get() or kept[0]
            slot.set(kept[0] if is_on else None)

        tick.setChecked(slot.get() is not None)
        inner.setHidden(slot.get() is None)
        for act in (switch, partial(QWidget.setVisible, inner)):
            tick.toggled.connect(act)
        widget = holding(column(tick, Label(setting.description, "help"), inner, spacing=6))
        widget.setFocusProxy(tick)
        return widget

    def fields(self) -> dict[KeyPath, QWidget]:
        self._fields = [
            (slot, widget) for slot, widget in self._fields if not sip.isdeleted(widget)
        ]
        return {slot.path: widget for slot, widget in self._fields}

    def field_at(self, path: KeyPath) -> QWidget | None:
        """The field of that value, or else of the nearest that holds it."""
        fields = self.fields()
        paths = (path[:depth] for depth in range(len(path), 0, -1))
        return next((fields[each] for each in paths if each in fields), None)
