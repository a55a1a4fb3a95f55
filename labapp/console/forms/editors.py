"""A widget for each shape of plain value. Each writes to its slot as it is changed.

Text that cannot be read is stored as it was typed, so that the model can say what is wrong.
"""

import csv
import re
from collections.abc import Callable, Mapping
from typing import Any

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from labapp.console.forms.slot import FormHints, Slot
from labapp.console.parts.form_fields import PathField, line_edit
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    as_widget,
    button,
    column,
    drop_down,
    literal,
    not_none,
    row,
)
from labapp.study.shapes import Setting, Shape, value_at

_PAGE_CHARACTERS = 1000  # A text that may be this long gets a box of several lines.
_CHARACTERS_PER_LINE, _MOST_LINES = 70, 14
_NUMBER_WIDTH = 70  # pixels
_TICKS_ACROSS, _SHORT_CAPTION = 3, 18  # Ticks share a row if no caption has more characters.


def editor_for(setting: Setting, slot: Slot, hints: FormHints) -> QWidget:
    shape, key = setting.shape, setting.key
    if key in hints.choices:
        offered = hints.choices[key](slot.siblings)
        if shape.kind == "list":
            return _ticks(slot, offered)
        return _drop_down(slot, Shape("choice", shape.is_optional, offered))
    if key in hints.suggestions:
        return _open_choice(slot, shape, lambda: hints.suggestions[key](slot.siblings))
    if shape.kind in ("file", "path"):
        return _path(slot, PathField(setting.title, "folder" if key in hints.folders else "open"))
    if shape.kind == "tick":
        return _tick(slot, setting.title)
    if shape.kind == "list":
        return _list(setting, slot)
    return {"choice": _drop_down, "row": _row}.get(shape.kind, _typed)(slot, shape)


def _shown(value: Any) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _read(text: str, shape: Shape) -> Any:
    """Turn typed text into a value. A decimal comma is accepted, unless it could mean thousands."""
    text = text.strip()
    if shape.kind in ("number", "word") and re.fullmatch(r"-?[0-9]{1,15}", text):
        return int(text)
    is_decimal = re.fullmatch(r"-?[0-9]{0,15}[.,][0-9]+", text)
    if shape.kind == "number" and is_decimal and not re.fullmatch(r"[1-9]\d?\d?,\d{3}", text):
        return float(text.replace(",", "."))
    return text or None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class _NumberLine(QLineEdit):
    """A field in which a click selects the number, because it is usually replaced whole."""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if self.hasSelectedText():
            super().mousePressEvent(event)
        else:
            self.selectAll()


def _line_for(value: Any, shape: Shape) -> QLineEdit:
    edit = (_NumberLine if shape.kind == "number" else QLineEdit)(_shown(value))
    edit.setCursorPosition(0)
    if shape.kind == "number":
        edit.setFixedWidth(_NUMBER_WIDTH)
    return edit


def _typed(slot: Slot, shape: Shape) -> QWidget:
    if (shape.longest or 0) >= _PAGE_CHARACTERS:
        text = _shown(slot.get())
        lines = min(2 + len(text) // _CHARACTERS_PER_LINE + text.count("\n"), _MOST_LINES)
        page = _lines(text, lines, lambda typed: slot.set(typed.strip() or None))
        page.setProperty("is_wide", True)
        return page
    edit = _line_for(slot.get(), shape)
    edit.setPlaceholderText(_shown(slot.default))
    edit.textChanged.connect(lambda text: slot.set(_read(text, shape)))
    return edit


def _lines(text: str, count: int, changed: Callable[[str], object]) -> QPlainTextEdit:
    edit = QPlainTextEdit(text)
    edit.setTabChangesFocus(True)
    edit.setFixedHeight(count * edit.fontMetrics().lineSpacing() + 14)
    edit.textChanged.connect(lambda: changed(edit.toPlainText()))
    return edit


def _tick(slot: Slot, title: str) -> QWidget:
    box = QCheckBox(literal(title))
    box.setChecked(slot.get() is True)
    box.toggled.connect(slot.set)
    return box


def _as_offered(value: Any, offered: Mapping[Any, str]) -> Any:
    """Return the offered value that differs from `value` only in letter case, or else `value`."""
    return next((known for known in offered if str(known).lower() == str(value).lower()), value)


def _drop_down(slot: Slot, shape: Shape) -> QWidget:
    current = _as_offered(slot.get(), shape.choices)
    options: list[tuple[str, object]] = [(title, value) for value, title in shape.choices.items()]
    if (shape.is_optional or current is None) and None not in shape.choices:
        options.insert(0, ("None" if shape.is_optional else "Choose…", None))
    if current not in (value for _, value in options):
        options.append((str(current), current))
    box = drop_down(options, current)
    box.currentIndexChanged.connect(lambda: slot.set(box.currentData()))
    return box


def _open_choice(slot: Slot, shape: Shape, offered: Callable[[], Mapping[Any, str]]) -> QWidget:
    """Make a drop-down of suggestions, in which any other value can be typed."""
    box = drop_down(())
    box.setEditable(True)
    box.setCompleter(None)  # It would turn a typed 500 into 5000.
    box.setInsertPolicy(box.InsertPolicy.NoInsert)
    box.setMinimumWidth(110)

    def offer_anew() -> None:
        with QSignalBlocker(box):
            box.clear()
            box.addItems(offered().values())
            box.setCurrentText(_shown(slot.get()))

    offer_anew()
    box.opening.connect(offer_anew)
    box.currentTextChanged.connect(lambda text: slot.set(_read(text, shape)))
    return box


def _path(slot: Slot, field: PathField) -> QWidget:
    field.edit.setText(_shown(slot.get()) if slot.has_value else "")
    field.edit.setPlaceholderText(_shown(slot.default))
    field.edit.textChanged.connect(lambda text: slot.set(text.strip().strip('"') or None))
    return field


def _row(slot: Slot, shape: Shape) -> QWidget:
    """Make a field for each part of a tuple. In a pair of numbers, the second may stay empty."""
    values = _as_list(slot.get())
    edits = [_line_for(value_at(values, (at,)), part) for at, part in enumerate(shape.parts)]
    is_pair = [part.kind for part in shape.parts] == ["number", "number"]

    def store() -> None:
        read = [_read(edit.text(), part) for edit, part in zip(edits, shape.parts, strict=True)]
        if all(value is None for value in (read[1:] if is_pair else read)):
            slot.set(read[0])
        else:
            slot.set(["" if value is None else value for value in read])

    for edit in edits:
        edit.textChanged.connect(store)
    between = Label("to" if shape.is_range else "", "muted", wrap=False)
    if shape.parts[0].kind == "text":
        return _group(as_widget(column(*edits, spacing=4)), edits[0])
    parts = (edits[0], between, edits[1], STRETCH) if is_pair else edits
    return _group(as_widget(row(*parts, spacing=6)), edits[0])


def _group(widget: QWidget, first: QWidget) -> QWidget:
    widget.setFocusProxy(first)
    return widget


def _list(setting: Setting, slot: Slot) -> QWidget:
    """Make a list's editor: one line with commas for short values, or a line each for long ones."""
    part, values = setting.shape.parts[0], _as_list(slot.get())
    if part.kind == "choice" and setting.is_required:
        return _ticks(slot, part.choices)
    if part.longest:
        return _list_of_lines(setting, slot)
    edit = line_edit("separated by commas", ", ".join(_quoted(_shown(value)) for value in values))

    def store(typed: str) -> None:
        cells = next(csv.reader([" ".join(typed.split())], skipinitialspace=True), [])
        slot.set([_read(cell, part) for cell in cells if cell.strip()])

    edit.textChanged.connect(store)
    return edit


def _quoted(text: str) -> str:
    """Quote a value that has a comma or a quotation mark, as CSV does."""
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\n]', text) else text


def _list_of_lines(setting: Setting, slot: Slot) -> QWidget:
    def store(typed: str) -> None:
        slot.set([text.strip() for text in typed.rstrip().splitlines()])

    def browse() -> None:
        for file in QFileDialog.getOpenFileNames(edit, setting.title)[0]:
            edit.appendPlainText(file)

    edit = _lines("\n".join(map(_shown, _as_list(slot.get()))), 3, store)
    edit.setPlaceholderText("one on each line")
    if setting.shape.parts[0].kind != "file":
        return edit
    edit.setLineWrapMode(edit.LineWrapMode.NoWrap)
    return _group(as_widget(row(edit, column(button("Browse…", browse), STRETCH), spacing=6)), edit)


def _ticks(slot: Slot, offered: Mapping[Any, str]) -> QWidget:
    """Make a tick for each offered value, and for any other stored one so that it can go."""
    chosen = [_as_offered(_shown(stored), offered) for stored in _as_list(slot.get())]
    grid = QGridLayout()
    grid.setSpacing(4)
    longest = max(map(len, offered.values()), default=0)

    def toggle(value: Any, is_on: bool) -> None:
        chosen[:] = [other for other in chosen if other != value]
        if is_on:
            chosen.append(value)
        slot.set(list(chosen))

    for at, value in enumerate(dict.fromkeys([*offered, *chosen])):
        box = QCheckBox(literal(offered.get(value, str(value))))
        box.setChecked(value in chosen)
        box.toggled.connect(lambda is_on, value=value: toggle(value, is_on))
        grid.addWidget(box, *divmod(at, _TICKS_ACROSS if longest <= _SHORT_CAPTION else 1))
    widget = as_widget(grid)
    widget.setProperty("is_wide", True)
    return _group(widget, not_none(not_none(grid.itemAt(0)).widget())) if grid.count() else widget
