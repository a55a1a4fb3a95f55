"""The drop-down that says which of the study's protocols the console is working on."""

from PyQt6.QtWidgets import QHBoxLayout

from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import Label, drop_down, row


def protocol_choice(shell: Shell) -> QHBoxLayout:
    names = sorted(shell.study.protocol_files())
    box = drop_down(((name, name) for name in names), shell.protocol_name)
    box.setMinimumWidth(130)
    box.setAccessibleName("Protocol")
    box.activated.connect(lambda: shell.choose_protocol(box.currentData()))
    return row(Label("Protocol", "muted", wrap=False), box)
