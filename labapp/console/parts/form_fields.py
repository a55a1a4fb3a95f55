"""Form fields, and reading what was typed into them."""

import re
from pathlib import Path
from typing import Literal

from PyQt6.QtWidgets import QFileDialog, QLineEdit, QSpinBox, QWidget

from labapp.console.parts.widgets import button, row
from labapp.errors import LabappError


class PathField(QWidget):
    """A field for a path that is typed, pasted or browsed for. `what` names it in messages."""

    def __init__(
        self, what: str, mode: Literal["open", "save", "folder"], start: Path | str = ""
    ) -> None:
        super().__init__()
        self._what, self._mode = what, mode
        self.edit = QLineEdit(str(start))
        self.edit.setAccessibleName(what)
        self.setFocusProxy(self.edit)
        self.setLayout(row(self.edit, button("Browse…", self._browse), spacing=6))

    def optional_path(self) -> Path | None:
        typed = self.edit.text().strip().strip('"')  # Windows' "Copy as path" adds quotes.
        return Path(typed).expanduser().absolute() if typed else None

    def path(self) -> Path:
        if path := self.optional_path():
            return path
        raise LabappError(f"Choose the {self._what}.")

    def _browse(self) -> None:
        caption, start = f"Choose the {self._what}", self.edit.text()
        if self._mode == "folder":
            chosen = QFileDialog.getExistingDirectory(self, caption, start)
        elif self._mode == "open":
            chosen, _ = QFileDialog.getOpenFileName(self, caption, start)
        else:
            chosen, _ = QFileDialog.getSaveFileName(self, caption, start)
        if chosen:
            self.edit.setText(str(Path(chosen)))
            self.edit.editingFinished.emit()


class OptionalCount(QSpinBox):
    """A field for a count that may be left open. It then shows the text `unset`."""

    def __init__(self, unset: str, most: int) -> None:
        super().__init__()
        self.setRange(0, most)
        self.setSpecialValueText(unset)

    def chosen(self) -> int | None:
        return self.value() or None


def typed_number(edit: QLineEdit, what: str) -> float | None:
    """Read a number with a decimal point or comma. An empty field returns None."""
    try:
        return float(edit.text().replace(",", ".")) if edit.text().strip() else None
    except ValueError:
        raise LabappError(f"{what} should be a number, or empty.") from None


def typed_list(edit: QLineEdit) -> list[str]:
    """Read terms that are separated by commas or semicolons."""
    return [term.strip() for term in re.split("[,;]", edit.text()) if term.strip()]


def typed_scale(edit: QLineEdit) -> tuple[float, float] | None:
    """Read the two ends of a rating scale, as in "1 to 9". An empty field returns None."""
    ends = re.findall(r"(?<!\d)-?\d+(?:\.\d+)?", edit.text())
    if edit.text().strip() and len(ends) != 2:
        raise LabappError("Give both ends of the rating scale, as in 1 to 9.")
    return (float(ends[0]), float(ends[1])) if ends else None


def line_edit(hint: str = "", text: str = "") -> QLineEdit:
    """Make a one-line text field, which shows `hint` while it is empty."""
    edit = QLineEdit(text)
    edit.setPlaceholderText(hint)
    return edit
