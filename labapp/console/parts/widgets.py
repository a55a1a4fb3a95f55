"""The small parts that every view is built from. All of them show text as plain text."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import Qt, QUrl, pyqtSignal
from PyQt6.QtGui import QDesktopServices, QWheelEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from labapp.console.parts.theme import SIGNS, Tone

STRETCH = None
PAGE_MARGIN = 18
SIDE_WIDTH = 330

Part = QWidget | QLayout | None
Action = tuple[str, Callable[[], object]]
Box = TypeVar("Box", bound=QBoxLayout)
Present = TypeVar("Present")


def given(value: Present | None) -> Present:
    """Qt's accessors are typed as optional, even those that always give an object."""
    assert value is not None
    return value


class Label(QLabel):
    """`kind` is title, heading, lead, strong, section, muted, help or banner.

    An empty banner takes no room.
    """

    def __init__(self, text: str = "", kind: str = "", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setProperty("kind", kind)
        self.setText(text)
        if kind == "banner":
            self.hide()

    def say(self, text: str, tone: Tone | None = None) -> "Label":
        self.setText(f"{SIGNS[tone]}  {text}" if tone and text else text)
        if self.property("tone") != tone:
            self.setProperty("tone", tone)
            given(self.style()).polish(self)
        if self.property("kind") == "banner":
            # Showing a widget that has no parent yet would flash it as a window.
            if self.parent() or not text:
                self.setVisible(bool(text))
            else:
                self.setAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide, False)
        return self


class BigNumber(QWidget):
    """A large value under a small caption."""

    def __init__(self, caption: str) -> None:
        super().__init__()
        self.value = Label("–", "heading", wrap=False)
        self.setLayout(column(Label(caption, "muted", wrap=False), self.value, spacing=0))


class Bar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setRange(0, 1000)

    def show_share(self, share: float) -> None:
        self.setValue(round(1000 * min(max(share, 0), 1)))


class TableWidget(QTableWidget):
    """Read-only rows of text."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        given(self.verticalHeader()).hide()
        header = given(self.horizontalHeader())
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setResizeContentsPrecision(50)

    def fill(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        self.setColumnCount(len(header))
        self.setHorizontalHeaderLabels(header)
        self.setRowCount(len(rows))
        for y, cells in enumerate(rows):
            for x, cell in enumerate(cells):
                self.setItem(y, x, QTableWidgetItem(str(cell)))
        for x in range(len(header) - 1):
            self.resizeColumnToContents(x)
            self.setColumnWidth(x, self.columnWidth(x) + 12)


def button(text: str, pressed: Callable[[], object], kind: str = "") -> QPushButton:
    """`kind` is primary, danger, quiet or nothing."""
    made = QPushButton(text)
    made.setProperty("kind", kind)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: pressed())
    return made


def menu_button(text: str, actions: Iterable[Action], kind: str = "") -> QPushButton:
    opener = button(text, lambda: None, kind)
    menu = QMenu(opener)
    for title, act in actions:
        menu.addAction(title, act)
    opener.setMenu(menu)
    return opener


class DropDown(QComboBox):
    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """The wheel scrolls the page. It must not change a choice that happens to be under it."""
        given(event).ignore()


def choice(options: Iterable[tuple[str, object]], current: object = None) -> DropDown:
    """A drop-down of (text, value) pairs."""
    box = DropDown()
    for text, value in options:
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box


def row(*parts: Part, spacing: int = 10) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 10) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def _filled(box: Box, parts: Iterable[Part], spacing: int) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def form(*fields: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(10)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for caption, field in fields:
        label = Label(caption, wrap=False)
        first = field if isinstance(field, QWidget) else given(field.itemAt(0)).widget()
        label.setBuddy(first)
        layout.addRow(label, field)
    return layout


def holding(layout: QLayout, margin: int = 0) -> QWidget:
    widget = QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def card(*parts: Part, width: int | None = None) -> QFrame:
    frame = QFrame()
    frame.setProperty("kind", "card")
    layout = column(*parts)
    layout.setContentsMargins(16, 14, 16, 14)
    frame.setLayout(layout)
    if width:
        frame.setFixedWidth(width)
    return frame


def scrolling(*parts: Part) -> QScrollArea:
    """For text of any length, which must not push the buttons off a small screen."""
    area, content = QScrollArea(), holding(column(*parts, STRETCH))
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for layer in (content, given(area.viewport())):
        layer.setAutoFillBackground(False)
    return area


class View(QWidget):
    """One view of the main window: a title and its buttons, over a body."""

    holds_the_keyboard = False
    """During a run, the participant's keys arrive here too: no menu or message may take them."""
    locks_the_menus = False
    """So that changes which have not been saved are not left behind by accident."""

    def __init__(self, title: str = "", subtitle: str = "") -> None:
        super().__init__()
        self.title, self.subtitle = Label(title, "title"), Label(subtitle, "muted")

    def lay_out(self, buttons: Sequence[Part], *body: Part) -> None:
        """The last part of the body takes the spare height."""
        header = row(column(self.title, self.subtitle, spacing=2), *buttons)
        header.setStretch(0, 1)
        layout = column(header, *body, spacing=12)
        layout.setStretch(len(body), 1)
        layout.setContentsMargins(PAGE_MARGIN, 12, PAGE_MARGIN, 6)
        self.setLayout(layout)

    def may_close(self) -> bool:
        """A view that says no asks the user, and closes the window itself."""
        return True

    def leave(self) -> None:
        """Called once, when another view takes this one's place or the window closes."""


def open_in_desktop(path: Path) -> bool:
    return QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
