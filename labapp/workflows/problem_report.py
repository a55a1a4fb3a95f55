"""`labapp problem-report`: one text file that a lab can read, and then send with a question."""

import json
import os
import platform
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path

import psutil
import tomlkit

from labapp.errors import LabappError
from labapp.files import write_text
from labapp.link.children import participant_of_log
from labapp.progress import Progress, portion, silent
from labapp.study.folder import Study
from labapp.study.rig import load_rig
from labapp.workflows.doctor import doctor

WHAT_IT_HOLDS = (
    "It holds the versions, the rig, the system check and the latest logs, with no signals, notes "
    "or participant codes. Nothing was sent anywhere."
)
MOST_LOGS = 40
MOST_BYTES_OF_A_LOG = 50_000
# A code can outlive its participant's folder, in a log's name or in a path inside a log.
_CODE_IN_PATH = re.compile(r"(?:sessions|running)[\\/]+([A-Za-z0-9_-]+)")
# The keys of a session's or participant's record that hold what somebody typed.
_TYPED = re.compile("note|reason|covariate|override|exclu|field")
_SHORTEST_TYPED_TEXT = 4


def save_problem_report(
    study: Study, out: Path | None = None, progress: Progress = silent, logs: Path | None = None
) -> Path:
    """Write the report, with everything that identifies a person hidden. Returns its path.

    `logs` replaces the study's log folder, for a console that has no study open.
    """
    now = datetime.now()
    out = out or study.reports / f"problem-report-{now:%Y-%m-%d_%H%M%S}.txt"
    if out.exists():
        raise LabappError(f"{out} exists already. Name a new file.")
    sections = {"Rig": _rig(study), "System check": _system_check(study, portion(progress, 0, 0.9))}
    progress("Gathering the logs", 0.9)
    log_files = sorted((logs or study.logs).glob("*.log"), key=os.path.getmtime)
    sections |= {f"Log {file.name}": _end_of(file) for file in log_files[-MOST_LOGS:]}
    hide = _hider(study, log_files, "\n".join(sections.values()))
    parts = [f"labapp problem report, {now:%Y-%m-%d %H:%M}\n{WHAT_IT_HOLDS}"]
    parts += [f"== Versions ==\n{_versions()}"]
    parts += [hide(f"== {title} ==\n{text.strip()}") for title, text in sections.items()]
    write_text(out, "\n\n".join(parts) + "\n")
    return out.absolute()


def _versions() -> str:
    memory_gb = psutil.virtual_memory().total / 2**30
    packages = {f"{package.name} {package.version}" for package in metadata.distributions()}
    return (
        f"labapp {metadata.version('labapp')}\nPython {sys.version}\n"
        f"{platform.platform()}, {os.cpu_count()} cores, {memory_gb:.0f} GB\n"
        f"{', '.join(sorted(packages, key=str.lower))}"
    )


def _rig(study: Study) -> str:
    """Return the rig's settings without its comments, which could hold anything."""
    try:
        return tomlkit.dumps(load_rig(study.rig_file).model_dump(mode="json", exclude_none=True))
    except (LabappError, OSError) as error:
        return str(error)


def _system_check(study: Study, progress: Progress) -> str:
    try:
        checks = doctor(study, progress=progress).checks
    except (LabappError, OSError) as error:
        return f"Not run. {error}"
    return "\n".join(f"{check.verdict:9}{check.topic}: {check.text}" for check in checks)


def _end_of(log: Path) -> str:
    """Return the last lines of a log."""
    try:
        with log.open("rb") as file:
            if file.seek(max(0, log.stat().st_size - MOST_BYTES_OF_A_LOG)):
                file.readline()  # Half a line could hold half a code, which would not be hidden.
            return "\n".join(file.read().decode(errors="replace").splitlines())
    except OSError as error:
        return str(error)


def _hider(study: Study, log_files: list[Path], text: str) -> Callable[[str], str]:
    """Return a function that hides typed text, participant codes and the home folder in a text."""
    codes = {*study.participant_codes(), *_CODE_IN_PATH.findall(text)}
    codes |= set(filter(None, map(participant_of_log, log_files)))
    home = str(Path.home())
    hidden = {
        "[typed text]": {line for line in _typed_lines(study) if line in text},
        "[home]": {home, repr(home)[1:-1]},
        "[participant]": codes,
    }

    def hide(text: str) -> str:
        text = re.sub(r"input_value=.*", "input_value=[hidden]", text)  # pydantic quotes its input
        for label, secrets in hidden.items():
            if words := "|".join(map(re.escape, sorted(secrets, key=len, reverse=True))):
                text = re.sub(rf"(?<![^\W_])(?:{words})(?![^\W_])", label, text, flags=re.I)
        return text

    return hide


def _typed_lines(study: Study) -> Iterator[str]:
    """Yield each line that somebody typed into a participant's or a session's records."""

    def inside(value: object, is_typed: bool) -> Iterator[str]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from inside(item, is_typed or bool(_TYPED.search(key)))
        elif isinstance(value, list):
            yield from (line for item in value for line in inside(item, is_typed))
        elif isinstance(value, str) and is_typed:
            lines = map(str.strip, value.splitlines())
            yield from (line for line in lines if len(line) >= _SHORTEST_TYPED_TEXT)

    for record in (*study.sessions.glob("*/*.json"), *study.sessions.glob("*/*/*.json")):
        with suppress(OSError, ValueError):
            yield from inside(json.loads(record.read_bytes()), is_typed=False)
