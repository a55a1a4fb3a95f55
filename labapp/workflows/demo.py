"""`labapp demo`: a short session, a simulated study and its report, in about a minute."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from labapp.errors import LabappError
from labapp.files import write_text
from labapp.progress import Progress, portion, silent
from labapp.run.preparation import RunRequest
from labapp.store.listing import list_sessions
from labapp.study.folder import BUILT_IN_PROTOCOLS, Study
from labapp.workflows.analyze import analyze
from labapp.workflows.run_session import run_session
from labapp.workflows.simulate import simulate
from labapp.workflows.study_setup import init_study

_PROTOCOL, _SHOWN, _SIMULATED = "demo", "DEMO-WINDOW", "DEMO"
_SHORT_TIMING = {"picture_s": 3, "blank_s": 1, "rest_s": 3}
_SPEED = 2


@dataclass(frozen=True)
class Demo:
    report: Path
    summary: tuple[str, ...]


def run_demo(folder: Path, progress: Progress = silent) -> Demo:
    study = _demo_study(folder)
    request = RunRequest(
        _SHOWN, _PROTOCOL, "simulated", windowed=True, autopilot=True, trials=4, speed=_SPEED
    )
    shown = run_session(study, request, portion(progress, 0, 0.35))
    if shown.problem:
        raise LabappError(shown.problem)
    simulate(study, _SIMULATED, progress=portion(progress, 0.35, 0.45))
    analysis = analyze(study, [_SIMULATED], progress=portion(progress, 0.45, 1))
    return Demo(analysis.report, (shown.headline, *analysis.headline))


def _demo_study(folder: Path) -> Study:
    """Make or reset a study of the demo's own, so that the demo never adds to a lab's."""
    if folder.is_dir() and any(folder.iterdir()) and not _protocol_file(Study(folder)).exists():
        folder /= "labapp-demo"
    study = init_study(folder)
    for entry in list_sessions(study, voided=True):
        is_from_a_demo = entry.rehearsal and entry.participant in (_SHOWN, _SIMULATED)
        if is_from_a_demo and entry.state != "running":
            shutil.rmtree(entry.folder)
    protocol: Any = tomlkit.parse((BUILT_IN_PROTOCOLS / "iaps.toml").read_text("utf-8"))
    protocol["design"]["practice_trials"] = 1
    protocol["timing"].update(_SHORT_TIMING)
    write_text(_protocol_file(study), tomlkit.dumps(protocol))
    return study


def _protocol_file(study: Study) -> Path:
    return study.protocols / f"{_PROTOCOL}.toml"
