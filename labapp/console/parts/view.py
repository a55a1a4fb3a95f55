"""The base class of everything that fills the main window."""

from collections.abc import Sequence

from PyQt6.QtWidgets import QWidget

from labapp.console.parts.widgets import Label, Part, column, row

PAGE_MARGIN = 18  # pixels
SIDE_WIDTH = 330  # pixels, for the card at the side of a view


class View(QWidget):
    """One view of the main window: a title and its buttons, over a body."""

    help_page = "index"
    """The page of the manual that F1 opens."""
    holds_the_keyboard = False
    """True during a run, when the participant's keys can arrive here. Nothing may pop up then."""
    locks_the_menus = False
    """True in an editor, so that no menu entry can leave unsaved changes behind."""

    def __init__(self, title: str = "", subtitle: str = "") -> None:
        super().__init__()
        self.title, self.subtitle = Label(title, "title"), Label(subtitle, "muted")

    def lay_out(self, buttons: Sequence[Part], *body: Part) -> None:
        """Put the buttons beside the title, and the body below. Its last part takes spare room."""
        header = row(column(self.title, self.subtitle, spacing=2), *buttons, grows=0)
        layout = column(header, *body, spacing=12, grows=len(body))
        layout.setContentsMargins(PAGE_MARGIN, 12, PAGE_MARGIN, 6)
        self.setLayout(layout)

    def may_close(self) -> bool:
        """Return whether the window may close now.

        A view that returns False asks the user first, and then closes the window itself.
        """
        return True

    def leave(self) -> None:
        """Clean up. This is called once, when another view is shown or the window closes."""
