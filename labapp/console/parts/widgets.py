"""Small widgets and layouts. They show all text as plain text, never as HTML."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QWheelEvent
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
"""In a row or column, an empty space that takes up the spare room."""

Part = QWidget | QLayout | None
Action = tuple[str, Callable[[], object]]
Box = TypeVar("Box", bound=QBoxLayout)
Present = TypeVar("Present")


def not_none(value: Present | None) -> Present:
    """Return a value that cannot be None. Qt's accessors are typed as optional even then."""
    assert value is not None
    return value


def literal(text: str) -> str:
    """Escape text for a button or menu, where Qt would take & to mark a shortcut."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects by, and apply the style again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        not_none(widget.style()).polish(widget)


def repeat_every(interval_ms: int, owner: QObject, act: Callable[[], object]) -> QTimer:
    """Start a timer that calls `act` again and again, for as long as `owner` exists."""
    timer = QTimer(owner)
    timer.timeout.connect(act)
    timer.start(interval_ms)
    return timer


def delayed(delay_ms: int, owner: QObject, act: Callable[[], object]) -> QTimer:
    """Make a timer that calls `act` once, `delay_ms` after its latest `start()`."""
    timer = QTimer(owner)
    timer.setSingleShot(True)
    timer.setInterval(delay_ms)
    timer.timeout.connect(act)
    return timer


class Label(QLabel):
    """A text whose `kind` is title, heading, lead, strong, section, muted, help or banner.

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
        """Show a text, with the sign and colour of a tone if one is given. Returns the label."""
        self.setText(f"{SIGNS[tone]}  {text}" if tone and text else text)
        restyle(self, "tone", tone)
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
    """A thin progress bar."""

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
        not_none(self.verticalHeader()).hide()
        header = not_none(self.horizontalHeader())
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
    """Make a button that calls `pressed`. Its `kind` is primary, danger, quiet or empty."""
    push_button = QPushButton(text)
    push_button.setProperty("kind", kind)
    push_button.setAutoDefault(False)
    push_button.clicked.connect(lambda: pressed())
    return push_button


def menu_button(text: str, actions: Iterable[Action], kind: str = "") -> QPushButton:
    """Make a button that opens a menu of (text, function) pairs."""
    opener = button(text, lambda: None, kind)
    menu = QMenu(opener)
    for title, act in actions:
        menu.addAction(title, act)
    opener.setMenu(menu)
    return opener


class DropDown(QComboBox):
    """A drop-down that emits `opening` before it shows its list."""

    opening = pyqtSignal()

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """Leave the wheel to the page, so that scrolling never changes a choice."""
        not_none(event).ignore()


def drop_down(options: Iterable[tuple[str, object]], current: object = None) -> DropDown:
    """Make a drop-down of (text, value) pairs, with the value `current` selected."""
    box = DropDown()
    for text, value in options:
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box


def row(*parts: Part, spacing: int = 10, grows: int | None = None) -> QHBoxLayout:
    """Lay parts out from left to right. The part at index `grows` takes the spare width."""
    return _filled(QHBoxLayout(), parts, spacing, grows)


def column(*parts: Part, spacing: int = 10, grows: int | None = None) -> QVBoxLayout:
    """Lay parts out from top to bottom. The part at index `grows` takes the spare height."""
    return _filled(QVBoxLayout(), parts, spacing, grows)


def _filled(box: Box, parts: Iterable[Part], spacing: int, grows: int | None) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    if grows is not None:
        box.setStretch(grows, 1)
    return box


def form(*fields: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Lay out (caption, field) pairs in rows. An & in a caption marks its shortcut key."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(10)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for caption, field in fields:
        label = Label(caption, wrap=False)
        first = field if isinstance(field, QWidget) else not_none(field.itemAt(0)).widget()
        label.setBuddy(first)
        layout.addRow(label, field)
    return layout


def as_widget(layout: QLayout, margin: int = 0) -> QWidget:
    """Wrap a layout in a widget."""
    widget = QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def card(*parts: Part, width: int | None = None) -> QFrame:
    """Put parts into a column with a rounded frame."""
    frame = QFrame()
    frame.setProperty("kind", "card")
    layout = column(*parts)
    layout.setContentsMargins(16, 14, 16, 14)
    frame.setLayout(layout)
    if width:
        frame.setFixedWidth(width)
    return frame


def scrolling(*parts: Part) -> QScrollArea:
    """Put parts into a scrolling column, so that long text cannot push buttons off the screen."""
    area, content = QScrollArea(), as_widget(column(*parts, STRETCH))
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for layer in (content, not_none(area.viewport())):
        layer.setAutoFillBackground(False)
    return area
