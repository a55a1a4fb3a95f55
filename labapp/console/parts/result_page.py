"""The view of a finished task: its headline, its warnings, and buttons to open what it wrote."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt

from labapp.console.parts.other_programs import open_in_desktop
from labapp.console.parts.shell import Shell
from labapp.console.parts.theme import Tone
from labapp.console.parts.view import View
from labapp.console.parts.widgets import Label, TableWidget, button, card, column, form, scrolling
from labapp.console.work.menu_tasks import TaskResult
from labapp.errors import LabappError

_MOST_WARNINGS = 12
_TONES: dict[str, Tone] = {"ok": "good", "warning": "warn", "failed": "bad"}


def show_result(shell: Shell, result: TaskResult) -> None:
    shell.show_page(ResultPage(shell, result))


class ResultPage(View):
    def __init__(self, shell: Shell, result: TaskResult) -> None:
        super().__init__(result.title, str(next(iter(result.opens.values()), "")))
        self.result, self.help_page = result, result.help_page
        self._problem = Label(kind="banner")
        buttons = [
            button(text, partial(self._open, path), "" if at else "primary")
            for at, (text, path) in enumerate(result.opens.items())
        ]
        back = button("&Back", shell.go_home)
        lines = [Label(text, "lead") for text in result.lines]
        warnings = list(result.warnings)
        # Hundreds of separate banners would hold up the window.
        warnings[_MOST_WARNINGS:] = filter(None, ["\n".join(warnings[_MOST_WARNINGS:])])
        texts = [*lines, *(Label(kind="banner").say(text, "warn") for text in warnings)]
        for text in (*texts, self.subtitle):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        rows = [(row.topic, Label().say(row.text, _TONES[row.verdict])) for row in result.findings]
        body = [card(scrolling(*texts, form(*rows)))]
        if result.rows:
            table = TableWidget(result.title)
            table.fill(result.header, result.rows)
            body = [card(scrolling(*texts) if warnings else column(*texts)), table]
        self.lay_out([back, *reversed(buttons)], self._problem, *body)
        self.setFocusProxy(buttons[0] if buttons else back)

    def _open(self, path: Path) -> None:
        try:
            open_in_desktop(path)
        except LabappError as error:
            self._problem.say(error.plain, "warn")
