"""Finding the participant's screen by its name.

Qt knows the screens' names and pyglet does not, and the two list them in different orders. So a
screen is chosen among Qt's, and found among pyglet's by its corner. Run as a program, this module
prints Qt's list.
"""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from PyQt6.QtGui import QGuiApplication, QScreen

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.link.children import WITHOUT_TERMINAL, python_command
from labapp.study.rig import Screen


class Monitor(NamedTuple):
    """A screen's name and top left corner, which Qt gives in the system's own pixels."""

    name: str
    left: int
    top: int


def monitors() -> list[Monitor]:
    """List the screens of the running Qt application, with the main screen first."""
    screens = QGuiApplication.screens()
    names = [_lasting_name(screen) for screen in screens]
    return [
        Monitor(
            name if names.count(name) == 1 else screen.name(),
            screen.geometry().left(),
            screen.geometry().top(),
        )
        for name, screen in zip(names, screens, strict=True)
    ]


def _lasting_name(screen: QScreen) -> str:
    """Name a screen by its serial number, because Qt's numbering of twins can change."""
    if serial := screen.serialNumber().strip():
        return f"{re.sub(r' [(][0-9]+[)]$', '', screen.name())} {serial}"
    return screen.name()


def ask_for_monitors() -> list[Monitor]:
    """List the screens through another process: the presenter's own Qt is off screen."""
    answer = subprocess.check_output(
        python_command(__name__),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=WITHOUT_TERMINAL,
        timeout=60,
    )
    return [Monitor(*fields) for fields in json.loads(answer.splitlines()[-1])]


def chosen_monitor(screen: Screen, connected: Sequence[Monitor]) -> Monitor | None:
    """Return the monitor that the rig names, or None if it is not connected."""
    if screen.name:
        return next((m for m in connected if m.name.casefold() == screen.name.casefold()), None)
    return connected[screen.number] if screen.number < len(connected) else None


def index_among(corners: Sequence[tuple[int, int]], screen: Screen) -> int:
    """Return the index of the rig's screen among pyglet's `corners`.

    A missing screen is an error. Falling back to another could put stimuli on the experimenter's.
    """
    if len(corners) == 1 and not screen.name and screen.number == 0:
        return 0
    connected = ask_for_monitors()
    monitor = chosen_monitor(screen, connected)
    if monitor is None or (monitor.left, monitor.top) not in corners:
        names = ", ".join(f'"{other.name}"' for other in connected)
        wanted = f'"{screen.name}"' if screen.name else screen.number
        raise LabappError(
            f"There is no screen {wanted}: this computer has {names}. Connect the participant's "
            f"screen, or choose another {in_the_rig()}."
        )
    return corners.index((monitor.left, monitor.top))


if __name__ == "__main__":
    app = QGuiApplication(sys.argv)
    print(json.dumps(monitors()))
