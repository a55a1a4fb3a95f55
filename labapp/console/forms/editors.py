"""An editor for each shape of plain value. Each writes to its slot as it is changed.

What cannot be read is stored as it was typed, and the model then says what is wrong with it.
"""

import csv
import io
import re
from collections.abc import Callable, Mapping
from typing import Any

from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from labapp.console.forms.slot import Hints, Slot
from labapp.console.parts.form_fields import PathField, line
from labapp.console.parts.widgets import STRETCH, Label, button, choice, column, given, holding, row
from labapp.study.shapes import Setting, Shape, value_at

_PAGE_CHARACTERS = 1000
_NUMBER_WIDTH = 70
_TICKS_ACROSS, _SHORT_CAPTION = 3, 18


def editor_for(setting: Setting, slot: Slot, hints: Hints) -> QWidget:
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
    """A decimal may have a comma, unless that could as well set off thousands."""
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
    """A click selects the number, since one is replaced far more often than it is edited."""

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
        lines = min(2 + len(text) // 70 + text.count("\n"), 14)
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
    box = QCheckBox(title.replace("&", "&&"))
    box.setChecked(slot.get() is True)
    box.toggled.connect(slot.set)
    return box


def _as_offered(value: Any, offered: Mapping[Any, str]) -> Any:
    return next((each for each in offered if str(each).lower() == str(value).lower()), value)


def _drop_down(slot: Slot, shape: Shape) -> QWidget:
    current = _as_offered(slot.get(), shape.choices)
    options: list[tuple[str, object]] = [(title, value) for value, title in shape.choices.items()]
    if (shape.is_optional or current is None) and None not in shape.choices:
        options.insert(0, ("None" if shape.is_optional else "Choose…", None))
    if current not in (value for _, value in options):
        options.append((str(current), current))
    box = choice(options, current)
    box.currentIndexChanged.connect(lambda: slot.set(box.currentData()))
    return box


def _open_choice(slot: Slot, shape: Shape, offered: Callable[[], Mapping[Any, str]]) -> QWidget:
    box = choice(())
    box.setEditable(True)
    box.setCompleter(None)  # It would turn a typed 500 into 5000.
    box.setInsertPolicy(box.InsertPolicy.NoInsert)
    box.setMinimumWidth(110)

    def offer_anew() -> None:
        box.blockSignals(True)
        box.clear()
        box.addItems(offered().values())
        box.setCurrentText(_shown(slot.get()))
        box.blockSignals(False)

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
    """Two numbers are a range, of which the second may be left out for a single value."""
    values = _as_list(slot.get())
    edits = [_line_for(value_at(values, (at,)), part) for at, part in enumerate(shape.parts)]
    is_pair = [part.kind for part in shape.parts] == ["number", "number"]

    def store() -> None:
        read = [_read(edit.text(), part) for edit, part in zip(edits, shape.parts, strict=True)]
        if all(each is None for each in read[is_pair:]):
            slot.set(read[0])
        else:
            slot.set(["" if each is None else each for each in read])

    for edit in edits:
        edit.textChanged.connect(store)
    between = Label("to" if shape.is_range else "", "muted", wrap=False)
    if shape.parts[0].kind == "text":
        return _group(holding(column(*edits, spacing=4)), edits[0])
    parts = (edits[0], between, edits[1], STRETCH) if is_pair else edits
    return _group(holding(row(*parts, spacing=6)), edits[0])


def _group(widget: QWidget, first: QWidget) -> QWidget:
    widget.setFocusProxy(first)
    return widget


def _list(setting: Setting, slot: Slot) -> QWidget:
    """Short things go on one line, with commas. Those that may be long get a line each."""
    part, values = setting.shape.parts[0], _as_list(slot.get())
    if part.kind == "choice" and setting.is_required:
        return _ticks(slot, part.choices)
    if part.longest:
        return _list_of_lines(setting, slot)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(map(_shown, values))
    shown = re.sub(r'("[^"]*")|,', lambda found: found[1] or ", ", text.getvalue().strip())
    edit = line("separated by commas", shown)

    def store(typed: str) -> None:
        cells = next(csv.reader([" ".join(typed.split())], skipinitialspace=True), [])
        slot.set([_read(cell, part) for cell in cells if cell.strip()])

    edit.textChanged.connect(store)
    return edit


def _list_of_lines(setting: Setting, slot: Slot) -> QWidget:
    def store(typed: str) -> None:
        slot.set([each.strip() for each in typed.rstrip().splitlines()])

    def browse() -> None:
        for file in QFileDialog.getOpenFileNames(edit, setting.title)[0]:
            edit.appendPlainText(file)

    edit = _lines("\n".join(map(_shown, _as_list(slot.get()))), 3, store)
    edit.setPlaceholderText("one on each line")
    if setting.shape.parts[0].kind != "file":
        return edit
    edit.setLineWrapMode(edit.LineWrapMode.NoWrap)
    return _group(holding(row(edit, column(button("Browse…", browse), STRETCH), spacing=6)), edit)


def _ticks(slot: Slot, offered: Mapping[Any, str]) -> QWidget:
    """A value that is not on offer is shown too, so that it can be taken out."""
    chosen = [_as_offered(_shown(each), offered) for each in _as_list(slot.get())]
    grid = QGridLayout()
    grid.setSpacing(4)
    longest = max(map(len, offered.values()), default=0)

    def toggle(value: Any, is_on: bool) -> None:
        chosen[:] = [each for each in chosen if each != value] + [value] * is_on
        slot.set(list(chosen))

    for at, value in enumerate(dict.fromkeys([*offered, *chosen])):
        box = QCheckBox(offered.get(value, str(value)).replace("&", "&&"))
        box.setChecked(value in chosen)
        box.toggled.connect(lambda is_on, value=value: toggle(value, is_on))
        grid.addWidget(box, *divmod(at, _TICKS_ACROSS if longest <= _SHORT_CAPTION else 1))
    widget = holding(grid)
    widget.setProperty("is_wide", True)
    return _group(widget, given(given(grid.itemAt(0)).widget())) if grid.count() else widget
