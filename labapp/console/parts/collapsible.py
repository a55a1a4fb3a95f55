"""Keeping rarely used fields out of the way, and leading the user to a field that is wrong."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QScrollArea, QWidget

from labapp.console.parts.widgets import STRETCH, button, column, given, holding, row


class Fold(QWidget):
    """`content` is hidden until its `opener` is pressed."""

    def __init__(self, title: str, content: QWidget, opener_is_elsewhere: bool = False) -> None:
        super().__init__()
        self.opener = button(f"▸ {title}", lambda: None, "quiet")
        self.opener.setCheckable(True)
        above = [] if opener_is_elsewhere else [holding(row(self.opener, STRETCH))]
        self.setLayout(column(*above, content, spacing=6))
        folded = self if opener_is_elsewhere else content
        folded.hide()

        def switch(is_open: bool) -> None:
            self.opener.setText(f"{'▾' if is_open else '▸'} {title}")
            folded.setHidden(not is_open)

        self.opener.toggled.connect(switch)


def mark_wrong(field: QWidget, is_wrong: bool) -> None:
    target = field.focusProxy() or field
    if bool(target.property("wrong")) != is_wrong:
        target.setProperty("wrong", is_wrong)
        given(target.style()).polish(target)


def point_to(field: QWidget) -> None:
    """Unfold it, scroll to it, and give it the keyboard."""
    holder = field.parentWidget()
    while holder:
        if isinstance(holder, Fold):
            holder.opener.setChecked(True)
        elif isinstance(holder, QScrollArea):
            later = QTimer(field)  # once it has been laid out
            later.setSingleShot(True)
            later.timeout.connect(lambda area=holder: area.ensureWidgetVisible(field))
            later.start(30)
        holder = holder.parentWidget()
    field.setFocus(Qt.FocusReason.TabFocusReason)  # which selects its text
