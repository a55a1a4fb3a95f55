"""The menu bar, whose entries are enabled only when they apply."""

from collections.abc import Callable

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QMenuBar

from labapp.console.parts.view import View
from labapp.console.parts.widgets import not_none

Condition = Callable[[], object]


def always() -> bool:
    return True


class Menus(QMenuBar):
    """A menu bar with a condition for each entry. `usually` is the condition if none is given."""

    def __init__(self, usually: Condition) -> None:
        super().__init__()
        self.entries: dict[str, QAction] = {}
        """Each entry by its text, without & and the final dots."""
        self._usually = usually
        self._conditions: dict[QAction, Condition] = {}
        self._usable_in_editors: set[QAction] = set()
        self._menus: list[QMenu] = []

    def start_menu(self, title: str) -> QMenu:
        """Add a menu, to which the following calls of `add` add their entries."""
        self._menus.append(not_none(self.addMenu(title)))
        return self._menus[-1]

    def add(
        self,
        text: str,
        keys: str,
        act: Callable[[], object],
        when: Condition | None = None,
        keeps_the_view: bool = False,
    ) -> None:
        """Add an entry. One that `keeps_the_view` can be used in an editor too."""
        action = not_none(self._menus[-1].addAction(text))
        action.setShortcut(keys)
        action.triggered.connect(lambda: act())
        self.entries[text.replace("&", "").rstrip("…")] = action
        self._conditions[action] = when or self._usually
        if keeps_the_view:
            self._usable_in_editors.add(action)

    def enable_for(self, view: View) -> None:
        """Enable the entries that apply. During a run none does, so no key can reach one."""

        def is_allowed(action: QAction) -> bool:
            is_locked = view.locks_the_menus and action not in self._usable_in_editors
            return not (view.holds_the_keyboard or is_locked)

        self.setEnabled(not view.holds_the_keyboard)
        for menu in self._menus:
            not_none(menu.menuAction()).setEnabled(any(map(is_allowed, menu.actions())))
        for action, condition in self._conditions.items():
            action.setEnabled(is_allowed(action) and bool(condition()))
