"""What a command has done: its headline, its warnings, and buttons to open what it wrote."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt

from labapp.console.parts.console_words import in_console_words
from labapp.console.parts.shell import Shell
from labapp.console.parts.theme import Tone
from labapp.console.parts.widgets import (
    Label,
    TableWidget,
    View,
    button,
    card,
    column,
    form,
    open_in_desktop,
    scrolling,
)
from labapp.console.work.menu_tasks import TaskResult

_MOST_WARNINGS = 12
_TONES: dict[str, Tone] = {"ok": "good", "warning": "warn", "failed": "bad"}


def show_result(shell: Shell, result: TaskResult) -> None:
    shell.show_page(ResultPage(shell, result))


class ResultPage(View):
    def __init__(self, shell: Shell, result: TaskResult) -> None:
        super().__init__(result.title, str(result.opens[0][1]) if result.opens else "")
        self.result, self._problem = result, Label(kind="banner")
        buttons = [
            button(text, partial(self._open, path), "" if at else "primary")
            for at, (text, path) in enumerate(result.opens)
        ]
        back = button("&Back", shell.go_home)
        lines = [Label(in_console_words(text), "lead") for text in result.lines]
        warnings = [in_console_words(text) for text in result.warnings]
        # Hundreds of separate banners would hold up the window.
        warnings[_MOST_WARNINGS:] = filter(None, ["\n".join(warnings[_MOST_WARNINGS:])])
        texts = [*lines, *(Label(kind="banner").say(text, "warn") for text in warnings)]
        for text in (*texts, self.subtitle):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        findings = form(
            *(
                (topic, Label().say(in_console_words(found), _TONES[verdict]))
                for verdict, topic, found in result.findings
            )
        )
        body = [card(scrolling(*texts, findings))]
        if result.rows:
            table = TableWidget(result.title)
            table.fill(result.header, result.rows)
            body = [card(scrolling(*texts) if warnings else column(*texts)), table]
        self.lay_out([back, *reversed(buttons)], self._problem, *body)
        self.setFocusProxy(buttons[0] if buttons else back)

    def _open(self, path: Path) -> None:
        if not open_in_desktop(path):
            self._problem.say(f"No program could be started for {path}. Open it by hand.", "warn")
