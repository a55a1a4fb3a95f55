"""Keeping rarely used fields out of the way, and leading the user to a field that is wrong."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QScrollArea, QWidget

from labapp.console.parts.widgets import STRETCH, as_widget, button, column, delayed, restyle, row

_LAYOUT_MS = 30  # for a field that was just unfolded to get its place


class Fold(QWidget):
    """A widget whose `content` is hidden until its `opener` button is pressed."""

    def __init__(self, title: str, content: QWidget, opener_is_elsewhere: bool = False) -> None:
        super().__init__()
        self.opener = button(f"▸ {title}", lambda: None, "quiet")
        self.opener.setCheckable(True)
        above = [] if opener_is_elsewhere else [as_widget(row(self.opener, STRETCH))]
        self.setLayout(column(*above, content, spacing=6))
        folded = self if opener_is_elsewhere else content
        folded.hide()

        def switch(is_open: bool) -> None:
            self.opener.setText(f"{'▾' if is_open else '▸'} {title}")
            folded.setHidden(not is_open)

        self.opener.toggled.connect(switch)


def refit_around(widget: QWidget) -> None:
    """Lay out all that holds a widget anew, from the inside out, after it was hidden or shown.

    Qt's nested forms otherwise keep stale heights, which clips their wrapped hints.
    """
    holder = widget.parentWidget()
    while holder:
        holder.updateGeometry()
        if layout := holder.layout():
            layout.invalidate()
            layout.activate()
        holder = holder.parentWidget()


def mark_wrong(field: QWidget, is_wrong: bool) -> None:
    """Colour a field as wrong, or remove that colour."""
    target = field.focusProxy() or field
    if bool(target.property("wrong")) != is_wrong:
        restyle(target, "wrong", is_wrong)


def point_to(field: QWidget) -> None:
    """Unfold a field, scroll to it, and give it the keyboard."""
    holder = field.parentWidget()
    while holder:
        if isinstance(holder, Fold):
            holder.opener.setChecked(True)
        elif isinstance(holder, QScrollArea):
            delayed(_LAYOUT_MS, field, partial(holder.ensureWidgetVisible, field)).start()
        holder = holder.parentWidget()
    field.setFocus(Qt.FocusReason.TabFocusReason)  # This reason also selects its text.
