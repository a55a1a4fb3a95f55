"""A whole 80-trial session at true speed, through the MP150 stand-in, with the console open.

It takes 40 minutes, and needs Linux, a C compiler and a display.
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import Result
from labapp.formats.xdf.xdf_reader import read_xdf
from labapp.store.session import Session, load_session
from labapp.store.timeline import events_of_part
from labapp.study.folder import Study
from labapp.workflows.simulate import simulate
from labapp.workflows.stimuli import build_pictures
from testbed.inputs.picture_folder import write_rated_pictures
from testbed.standins import body
from testbed.standins.mp150 import Mp150StandIn
from testbed.standins.trigger_cable import TriggerCable

_CONSOLE = """
import sys
from pathlib import Path
from PyQt6.QtCore import QSettings, QTimer
from PyQt6.QtWidgets import QApplication
from labapp.console.app import show_window
from labapp.console.session.run_page import RunPage
from labapp.run.preparation import RunRequest
from labapp.workflows.run_session import prepare_run, start_run
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
app = QApplication(["labapp"])
window = show_window(app, Path(sys.argv[1]))
request = RunRequest("R01", source="mp150", autopilot=True, windowed=True)
run = start_run(prepare_run(window.study, request))
run.begin()
window.show_page(RunPage(window, run))
timer = QTimer()
timer.timeout.connect(lambda: run.status.phase == "ended" and app.exit())
timer.start(1000)
app.exec()
window.worker.close()
window.background.close()
"""
_PROCESSES = {"labapp.acquire": "recorder", "labapp.present": "presenter", _CONSOLE: "console"}
_LOOK_EVERY_S = 10


def run(scratch: Path) -> Iterator[Result]:
    study = Study.create(scratch / "study")
    build_pictures(study, write_rated_pictures(scratch / "pictures"), scratch / "pictures")
    simulate(study, "R01", sessions=1)  # From the second session on, the console predicts.
    unit = Mp150StandIn(scratch / "unit", ppm=100)
    with closing(TriggerCable(unit.set_code)) as cable:
        screen = "[screen]\nexperimenter_screen = true\n"
        rig = screen + cable.rig_text() + unit.rig_text(trigger_lines=True)
        study.rig_file.write_text(rig, encoding="utf-8")
        memory_mb = _watch(subprocess.Popen([sys.executable, "-c", _CONSOLE, study.root]))
    session = load_session(study.session_folder("R01", "iaps", 2))
    minutes = session.signals["ecg"].duration_s / 60
    beside = f"{session.state}, {minutes:.0f} minutes"
    yield Result("Trials stored", len(session.trials), "", beside, at_least=80)
    yield from _samples_and_onsets(session, unit)
    for name, series in memory_mb.items():
        settled, last = np.median(series[len(series) // 4 :][:9]), np.median(series[-9:])
        beside = f"{last - settled:+.0f} MB over the last three quarters"
        yield Result(f"Peak memory of the {name}", max(series), "MB", beside)


def _watch(console: subprocess.Popen) -> dict[str, list[float]]:
    memory_mb = defaultdict(list)
    while console.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(console.pid)
            for process in (parent, *parent.children(recursive=True)):
                for word in _PROCESSES.keys() & set(process.cmdline()):
                    memory_mb[_PROCESSES[word]].append(process.memory_info().rss / 1e6)
        time.sleep(_LOOK_EVERY_S)
    return memory_mb


def _samples_and_onsets(session: Session, unit: Mp150StandIn) -> Iterator[Result]:
    stored = np.column_stack([session.signals[role].samples for role in body.ROLES])
    # The unit ran before the session began, for less than the minute that its signals repeat in.
    played = unit.expected(len(stored) + len(unit.counts))
    first = int(np.abs(played[: len(unit.counts)] - stored[0]).sum(axis=1).argmin())
    wrong = ~np.isclose(stored, played[first : first + len(stored)], rtol=0, atol=1e-9)
    yield Result("Samples wrong or missing", wrong.sum(), "", f"of {stored.size:,}", at_most=0)

    trials, trigger = session.trials, session.signals["trigger"]
    events = events_of_part(read_xdf(session.folder / "recording.xdf"))
    flips_s = np.array([event["time_s"] for event in events if event["event"] == "onset"])
    onset_indices = np.rint(trials["onset_s"].to_numpy() * trigger.rate)
    errors_s = unit.time_s(unit.sample_numbers(1)[0] + first + onset_indices) - flips_s
    what = "Worst distance from a flip to the true time of its onset's sample"
    yield Result(what, 1000 * np.abs(errors_s).max(), "ms", "clock 100 ppm fast", at_most=1)
    rises = 1 + np.flatnonzero(np.diff(trigger.samples) > 0)
    same = trigger.samples[rises].tolist() == trials["code"].tolist()
    delays_ms = rises - onset_indices if same else np.full(1, np.nan)
    beside = f"worst {np.abs(delays_ms).max():.0f} ms, through a pseudo-terminal"
    yield Result("Trigger pulse after its onset, median", np.median(delays_ms), "ms", beside)
    late = f"{(trials['late_frames'] > 0).sum()} trials with a late frame"
    off_ms = 1000 * (trials["duration_s"] - 12).abs().max()
    yield Result("Worst error in a picture's 12 s", off_ms, "ms", late, at_most=1000 / 60)
