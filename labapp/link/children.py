"""Starting the recorder and the presenter so that they outlive their starter."""

import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Literal

from labapp.link.briefing import Briefing
from labapp.link.run_folder import RunFolder

Child = Literal["recorder", "presenter"]
MODULES: dict[Child, str] = {"recorder": "labapp.acquire", "presenter": "labapp.present"}
MOST_RESTARTS = 3  # of the recorder
if sys.platform == "win32":
    WITHOUT_TERMINAL = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    WITHOUT_TERMINAL = 0


def log_file(briefing: Briefing, child: Child) -> Path:
    name = f"{briefing.made_at:%Y-%m-%d_%H%M%S}_{briefing.record.participant}_{child}.log"
    return briefing.study.logs / name


def participant_of_log(path: Path) -> str:
    """Return the participant's code in a name from `log_file`, or "" for any other log."""
    named = re.fullmatch(rf"[\d-]+_\d+_(.+)_({'|'.join(MODULES)})\.log", path.name)
    return named[1] if named else ""


def python_command(module: str) -> list[str]:
    """Return the command that runs a module. -P keeps a lab's own scripts from shadowing ours."""
    return [sys.executable, "-u", "-P", "-X", "utf8", "-m", module]


def launch(child: Child, run_folder: RunFolder, briefing: Briefing) -> subprocess.Popen[bytes]:
    """Start the recorder or the presenter, out of reach of Ctrl-C and of a closing terminal."""
    briefing.study.logs.mkdir(exist_ok=True)
    with log_file(briefing, child).open("ab") as log:
        process = subprocess.Popen(
            [*python_command(MODULES[child]), str(run_folder.folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=WITHOUT_TERMINAL,
        )
    threading.Thread(target=process.wait, name=f"{child} reaper", daemon=True).start()
    return process
