"""Each command through the menu, the command line and Python, on a usual and a ten-times input."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEventLoop
from PyQt6.QtWidgets import QApplication

from benchmarks.measure import Result, best_time_s
from labapp.console.importing import import_tasks
from labapp.console.work import menu_tasks
from labapp.console.work.jobs import Job, Worker
from labapp.console.work.protocol_tasks import StimuliRequest, build_stimuli
from labapp.console.work.worker import Task
from labapp.exchange.options import ImportOptions
from labapp.progress import silent
from labapp.simulation.model_participant import ModelParticipant
from labapp.study.folder import Study
from labapp.workflows.simulate import simulate
from testbed.inputs.film_clips import panned_shots, write_clip
from testbed.inputs.foreign_files import write_xdf
from testbed.inputs.picture_folder import write_rated_pictures

_LABAPP = (sys.executable, "-m", "labapp")
_SIZES = (1, 10)
_OWN = "picture-startle"


@dataclass(frozen=True)
class Command:
    """`task` is what the menu entry hands to the console's worker."""

    what: str
    arguments: tuple
    task: Task


def run(scratch: Path) -> Iterator[Result]:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, worker = QApplication.instance() or QApplication(["labapp"]), Worker()
    interfaces: dict[str, Callable[[Study, Command], object]] = {
        "Python": lambda _, command: command.task(silent),
        "menu": lambda _, command: _in_worker(worker, command.task),
        "command line": lambda study, command: _call(study, *_LABAPP, *command.arguments),
    }
    times_s: dict[str, dict[tuple[str, int], float]] = {}
    for size in _SIZES:
        inputs = _make_inputs(scratch / f"inputs-{size}", size)
        original = _make_study(scratch / f"study-{size}", size)
        for interface, do in interfaces.items():
            study = _copy_of(original, scratch / f"{interface}-{size}")
            for command in chain(_commands(study, inputs, size), _own_study(study, inputs, size)):
                start_s = time.perf_counter()
                do(study, command)
                times_s.setdefault(command.what, {})[interface, size] = (
                    time.perf_counter() - start_s
                )
    worker.close()
    app.processEvents()
    for what, taken_s in times_s.items():
        parts = (
            f"{name} {taken_s[name, 1]:.1f} and {taken_s[name, 10]:.1f} s" for name in interfaces
        )
        yield Result(what, max(taken_s[name, 1] for name in interfaces), "s", "; ".join(parts))
    yield from _start_up(study)


def _start_up(study: Study) -> Iterator[Result]:
    def best_s(*command: str) -> float:
        return best_time_s(partial(_call, study, *command), repeats=7)

    peer_s = best_s(sys.executable, "-c", "import sklearn")
    for argument in ("--help", "sessions"):
        ours_s = best_s(*_LABAPP, argument)
        beside = f"{ours_s:.2f} s; importing scikit-learn {peer_s:.2f} s"
        yield Result(f"`labapp {argument}`", ours_s / peer_s, "×", beside, at_most=1 / 3)


def _commands(study: Study, inputs: Path, size: int) -> Iterator[Command]:
    codes = [f"S{number}" for number in range(size)]
    table, bids = study.root / "f.csv", study.root / "bids"
    pictures, clips, recording = inputs / "pictures", inputs / "clips", inputs / "recording.xdf"
    norms = pictures / "norms.csv"
    yield Command(
        "`stimuli build`, 410 pictures",
        ("stimuli", "build", norms, "--images", pictures),
        partial(build_stimuli, study, StimuliRequest("iaps", "norms", pictures, norms=norms)),
    )
    yield Command(
        "`stimuli clips`, 6 clips of 30 s",
        ("stimuli", "clips", clips, "--per-session", 2),
        partial(build_stimuli, study, StimuliRequest("scenes", "clips", clips, count=2)),
    )
    yield Command(
        "`features`, two sessions of 40 trials",
        ("features", *codes, "--out", table),
        partial(menu_tasks.extract_features, study, codes, "iaps", table),
    )
    yield Command(
        "`analyze` after that",
        ("analyze", *codes),
        partial(menu_tasks.analyze, study, codes, "iaps", {}),
    )
    yield Command(
        "`export bids`, the same sessions",
        ("export", "bids", bids, "--include-rehearsals"),
        partial(menu_tasks.export_bids, study, bids, {"rehearsals": True}),
    )
    yield Command("`backup`, the same sessions", ("backup",), partial(menu_tasks.back_up, study))
    yield Command(
        "`inspect`, 20 minutes of XDF",
        ("inspect", recording),
        partial(import_tasks.preview, study, recording, "", ImportOptions(), 0),
    )
    yield Command(
        "`import`, the same file",
        ("import", recording, "I01"),
        partial(import_tasks.import_files, study, recording, "I01", ImportOptions()),
    )
    yield Command(
        "`simulate`, one session",
        ("simulate", "X01", "--sessions", size),
        partial(menu_tasks.simulate, study, "X01", "iaps", size),
    )


def _own_study(study: Study, inputs: Path, size: int) -> Iterator[Command]:
    """What a lab does with its own design. Each command needs those before it."""
    people, picked, raw = inputs / "people.csv", inputs / "picked", inputs / "raw"
    pattern, restored = raw / "{participant}_day{session}.xdf", Path(f"{study.root}-restored")
    backup = Path(f"{study.root}-backup", study.root.name)
    codes = [f"G{number}" for number in range(3 * size)]
    yield Command(
        "`restore`, the backup above",
        ("restore", backup, restored),
        partial(menu_tasks.restore, backup, restored),
    )
    yield Command(
        "`import` by a pattern, 3 people of 5 minutes",
        ("import", pattern, "--protocol", "iaps-mixed"),
        partial(
            import_tasks.import_files, study, pattern, "", ImportOptions(protocol="iaps-mixed")
        ),
    )
    yield Command(
        "`participants`, a table of 30",
        ("participants", people),
        partial(menu_tasks.read_participants, study, people, _OWN),
    )
    yield Command(
        "`stimuli pick`, 120 pictures",
        ("stimuli", "pick", picked, "--protocol", "picture-ratings"),
        partial(build_stimuli, study, StimuliRequest("picture-ratings", "folders", picked)),
    )
    for number, code in enumerate(codes):  # Not timed. Earlier, they would be exported too.
        simulate(study, code, _OWN, sessions=1, trials=18, seed=number)
    yield Command(
        "`analyze` a startle study, 3 people of 18 trials",
        ("analyze", *codes, "--protocol", _OWN),
        partial(menu_tasks.analyze, study, codes, _OWN, {}),
    )


def _make_study(folder: Path, size: int) -> Study:
    study = Study.create(folder)
    study.fields_file.write_text("[participant.age]\ntype = 'number'\n", encoding="utf-8")
    for number in range(size):
        simulate(study, f"S{number}", sessions=2, trials=40, seed=size)
    return study


def _copy_of(original: Study, folder: Path) -> Study:
    study = Study(shutil.copytree(original.root, folder))
    study.rig_file.write_text(f"backup = '{folder}-backup'\n", encoding="utf-8")
    Path(f"{folder}-backup").mkdir()
    return study


def _make_inputs(folder: Path, size: int) -> Path:
    write_rated_pictures(folder / "pictures", per_quadrant=100 * size)
    (folder / "clips").mkdir()
    clip = folder / "clips" / "neutral.mp4"
    write_clip(clip, panned_shots((640, 360), shots=10, frames_each=76, step_px=(2, 0)))
    for number in range(6 * size - 1):
        # Bytes after the end make each file another, without the cost of encoding it.
        clip.with_name(f"{number}.mp4").write_bytes(clip.read_bytes() + bytes(number + 1))
    _write_recording(folder / "recording.xdf", 1200 * size, seed=size)
    (folder / "raw").mkdir()
    for number in range(3 * size):
        _write_recording(folder / "raw" / f"R{number}_day1.xdf", 300, seed=100 + number)
    rows = (f"P{number},{20 + number % 40}\n" for number in range(30 * size))
    (folder / "people.csv").write_text("participant,age\n" + "".join(rows), encoding="utf-8")
    for number in range(120 * size):
        condition = folder / "picked" / ("pleasant", "neutral", "unpleasant")[number % 3]
        condition.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "pictures" / f"{number}.jpg", condition)
    return folder


def _write_recording(path: Path, length_s: int, seed: int) -> None:
    model = ModelParticipant(["ecg", "cor", "zyg", "sc", "rsp"], "bench", seed)
    samples = np.vstack([model.samples_until(end_s)[0] for end_s in range(10, length_s + 1, 10)])
    signal = (model.streams[0], samples, np.arange(len(samples)) / 1000)
    onsets_s = range(10, length_s - 20, 23)
    markers = [(float(at_s), ("positive", "negative")[at_s % 2]) for at_s in onsets_s]
    write_xdf(path, [signal], markers)


def _call(study: Study, *command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=study.root, capture_output=True, check=True)


def _in_worker(worker: Worker, task: Task) -> None:
    loop, failures = QEventLoop(), []
    worker.submit(
        Job(worker, task, lambda _: loop.quit(), lambda why: (failures.append(why), loop.quit()))
    )
    loop.exec()
    assert not failures, failures
