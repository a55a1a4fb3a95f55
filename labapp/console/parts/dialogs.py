"""The base class of dialogs, and a few simple ones.

No dialog runs an event loop of its own, so live traces and alarms go on behind it.
"""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QDialog, QLineEdit, QWidget

from labapp.console.parts.collapsible import point_to
from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.other_programs import HELP_KEY, open_manual
from labapp.console.parts.widgets import STRETCH, Label, Part, button, column, not_none, row
from labapp.console.work.worker import Failure, failure_of
from labapp.errors import LabappError


class Dialog(QDialog):
    """A dialog with an action button and Cancel.

    A subclass ends its `__init__` with `present`, and overrides `submit`. If `submit` raises a
    `LabappError`, the dialog stays open and shows the reason.
    """

    help_page = ""
    """The page of the manual that F1 and a Help button open. Most dialogs have none."""

    def __init__(self, parent: QWidget, title: str, action: str, kind: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        behind = not_none(parent.window()).windowHandle()
        no_focus = Qt.WindowType.WindowDoesNotAcceptFocus
        if behind and behind.flags() & no_focus:  # The keyboard is the participant's.
            self.setWindowFlag(no_focus)
            self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.problem = Label(kind="banner")
        self.action = button(action, lambda: self._attempt(self.submit), kind)
        self.cancel = button("Cancel", self.reject)
        # Enter must never confirm what cannot be undone.
        (self.cancel if kind == "danger" else self.action).setDefault(True)
        self._above_buttons: list[QWidget] = [self.problem]
        self.settings: dict[str, tuple[str, QWidget]] = {}
        """The caption and field of each setting that an `OptionError` may point to."""

    def present(self, *parts: Part, width: int = 520) -> None:
        """Lay the parts out between the title and the buttons, and show the dialog."""
        buttons = row(STRETCH, self.cancel, self.action)
        if self.help_page:
            helper = button("Help", lambda: self._attempt(partial(open_manual, self.help_page)))
            buttons.insertWidget(0, helper)
            QShortcut(QKeySequence(HELP_KEY), self).activated.connect(helper.click)
        heading = Label(self.windowTitle(), "heading")
        layout = column(heading, *parts, *self._above_buttons, buttons, spacing=12)
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        layout.activate()
        self.setMinimumWidth(width)
        self.resize(width, layout.totalHeightForWidth(width))
        self.open()
        self._select_first_field()

    def _select_first_field(self) -> None:
        """If the dialog starts with a line of text, select it, so that typing replaces it."""
        field = not_none(self.nextInFocusChain())
        while field is not self:
            takes_tab = field.focusPolicy() & Qt.FocusPolicy.TabFocus
            if takes_tab and field.isEnabled() and field.isVisible():
                if isinstance(field, QLineEdit):
                    field.setFocus()
                    field.selectAll()
                return
            field = not_none(field.nextInFocusChain())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Where Enter may not confirm, keep it from throwing away what was just typed."""
        is_enter = not_none(event).key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.cancel.isDefault() and isinstance(self.focusWidget(), QLineEdit):
            self.problem.say(f"Nothing is done until you press “{self.action.text()}”.", "warn")
            self.fit()
        else:
            super().keyPressEvent(event)

    def submit(self) -> None:
        """Do what the action button stands for."""
        self.accept()

    def done(self, result: int) -> None:
        had_focus = self.isActiveWindow()
        super().done(result)
        if had_focus:  # Not every desktop hands the keyboard back.
            not_none(self.parentWidget()).activateWindow()

    def show_problem(self, sentence: str) -> None:
        self.problem.say(sentence, "bad")
        self.fit()

    def _attempt(self, act: Callable[[], object]) -> None:
        self.problem.say("")
        try:
            act()
        except LabappError as error:
            self._show_failure(failure_of(error))

    def _show_failure(self, failure: Failure) -> None:
        if failure.setting in self.settings:
            caption, field = self.settings[failure.setting]
            point_to(field)
            self.show_problem(f"{failure.sentence}\nSee “{caption}” above.")
        else:
            self.show_problem(failure.sentence)

    def fit(self) -> None:
        """Resize the dialog to the height that its contents need now."""
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))


class QuestionDialog(Dialog):
    """Asks before a risky step, and calls `then` if the user agrees. Enter cancels."""

    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, then: Callable[[], object]
    ) -> None:
        super().__init__(parent, title, action, "danger")
        self.accepted.connect(then)
        self.present(Label(text))
        self.cancel.setFocus()  # A participant's space bar may arrive here.


class Notice(Dialog):
    """A message with an OK button."""

    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent, title, "OK")
        self.cancel.hide()
        self.present(Label(text))


class ReasonDialog(Dialog):
    """Asks for a reason that is stored with the data, and refuses an empty one."""

    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, then: Callable[[str], object]
    ) -> None:
        super().__init__(parent, title, action)
        self._then = then
        self.reason = line_edit("Reason")
        self.reason.setAccessibleName("Reason")
        self.present(Label(text), self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        reason = self.reason.text().strip()
        if not reason:
            raise LabappError("Give a reason. It is stored with the session.")
        self.accept()
        self._then(reason)
