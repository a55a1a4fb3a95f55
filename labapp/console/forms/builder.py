"""Building a form from a model, and finding the field that a mistake refers to."""

from collections.abc import Sequence
from itertools import chain

from PyQt6 import sip
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QVBoxLayout, QWidget

from labapp.console.forms.editors import editor_for
from labapp.console.forms.repeated import RepeatedTables
from labapp.console.forms.slot import FormHints, RootSlot, Slot
from labapp.console.parts.collapsible import Fold, refit_around
from labapp.console.parts.widgets import STRETCH, Label, as_widget, button, column, form, row
from labapp.study.shapes import KeyPath, Model, Setting, settings_of


class FormBuilder:
    """Makes the widgets of one form, and remembers which value each stands for."""

    def __init__(self, hints: FormHints) -> None:
        self.hints = hints
        self._fields: list[tuple[Slot, QWidget]] = []

    def form(
        self, table: Slot | RootSlot, model: Model, keys: Sequence[str] | None = None
    ) -> QWidget:
        """Make the form for all of a model's settings, or only for `keys`."""
        slots = self.slots(table, model, keys)
        rare = [
            (setting, slot)
            for setting, slot in slots
            if self.hints.is_rare(model, setting) and not slot.has_value
        ]
        layout = column(self.rows([pair for pair in slots if pair not in rare]), spacing=12)
        if keys is None:
            layout.insertLayout(0, self.strays(table, model))
        if rare:
            first, _ = rare[0]
            title = first.title if len(rare) == 1 and first.shape.has_tables else "More settings"
            layout.addWidget(Fold(title, as_widget(self.rows(rare))))
        return as_widget(layout)

    def slots(
        self, table: Slot | RootSlot, model: Model, keys: Sequence[str] | None = None
    ) -> list[tuple[Setting, Slot]]:
        """Pair each setting with its slot. Inherited settings come later, and tables last."""
        settings = settings_of(model)
        if keys is None:
            declared = (vars(base).get("__annotations__", ()) for base in model.__mro__)
            keys = [key for key in dict.fromkeys(chain.from_iterable(declared)) if key in settings]
            keys.sort(key=lambda key: settings[key].shape.has_tables)
        shown = [settings[key] for key in keys if not settings[key].is_fixed]
        return [(setting, Slot(table, setting.key, setting.default)) for setting in shown]

    def rows(self, slots: Sequence[tuple[Setting, Slot]]) -> QFormLayout:
        """Lay out each setting's caption, editor and help text."""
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
                layout.addRow(caption, row(editor, help_text[0] if help_text else STRETCH, grows=1))
            else:
                layout.addRow(caption, column(editor, *help_text, spacing=2))
        return layout

    def editor(self, setting: Setting, slot: Slot) -> QWidget:
        shape = setting.shape
        if shape.kind == "table":
            editor = self.form(slot, shape.models[0])
            if shape.is_optional:
                editor = _under_a_tick(setting, slot, editor)
        elif shape.has_tables:
            editor = RepeatedTables(self, setting, slot)
        else:
            editor = editor_for(setting, slot, self.hints)
        editor.setAccessibleName(setting.title)
        return self.remember(slot, editor)

    def remember(self, slot: Slot, widget: QWidget) -> QWidget:
        """Note that a widget edits a slot, so that `field_at` finds it. Returns the widget."""
        self._fields.append((slot, widget))
        return widget

    def strays(self, table: Slot | RootSlot, model: Model) -> QVBoxLayout:
        """Make a row with a Remove button for each key that the model does not know."""
        values, layout = table.get(), column()
        for key in values if isinstance(values, dict) else ():
            if key not in settings_of(model):
                layout.addWidget(self._stray(Slot(table, key)))
        return layout

    def _stray(self, slot: Slot) -> QWidget:
        def remove() -> None:
            slot.set(None)
            widget.hide()
            refit_around(widget)
            widget.deleteLater()

        message = Label().say(f"The file has “{slot.key}”, which is not a setting.", "bad")
        remover = button("Remove it", remove)
        widget = as_widget(row(message, STRETCH, remover))
        widget.setFocusProxy(remover)
        return self.remember(slot, widget)

    def fields(self) -> dict[KeyPath, QWidget]:
        self._fields = [(slot, field) for slot, field in self._fields if not sip.isdeleted(field)]
        return {slot.path: widget for slot, widget in self._fields}

    def field_at(self, path: KeyPath) -> QWidget | None:
        """Return the field of the value at `path`, or else of the nearest table around it."""
        fields = self.fields()
        paths = (path[:depth] for depth in range(len(path), 0, -1))
        return next((fields[prefix] for prefix in paths if prefix in fields), None)


def _under_a_tick(setting: Setting, slot: Slot, table: QWidget) -> QWidget:
    """Put an optional table's form under a tick. Unticking keeps its values, but saves none."""
    tick, kept = QCheckBox(setting.title), slot.get() or {}

    def switch(is_on: bool) -> None:
        nonlocal kept
        kept = slot.get() or kept
        slot.set(kept if is_on else None)
        table.setVisible(is_on)

    tick.setChecked(slot.get() is not None)
    table.setHidden(slot.get() is None)
    tick.toggled.connect(switch)
    widget = as_widget(column(tick, Label(setting.description, "help"), table, spacing=6))
    widget.setFocusProxy(tick)
    return widget
