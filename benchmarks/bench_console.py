"""The console: start-up, frame rates, and the longest that any action holds up the window."""

import gc
import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PyQt6.QtWidgets import QApplication, QDialog

from benchmarks.measure import Result, best_time_s
from labapp.console.analysis.review_page import ReviewPage, open_review
from labapp.console.app import show_window
from labapp.console.main_window import MainWindow
from labapp.console.parts.result_page import ResultPage
from labapp.console.session.check_page import CheckPage
from labapp.console.session.live_traces import WINDOW_S
from labapp.run.preparation import RunRequest
from labapp.store.finished_session import write_session
from labapp.store.session import load_session
from labapp.store.signal import Signal
from labapp.study.folder import Study
from labapp.workflows.run_session import back_out, prepare_run, start_run
from labapp.workflows.run_steps import ArrivalAnswers
from labapp.workflows.simulate import simulate

# Both programs end at their first paint.
_UNTIL_PAINTED = """
import os, sys
from PyQt6.QtCore import QEvent, QObject, QSettings, QTimer
from PyQt6.QtWidgets import QApplication
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, os.getcwd())
class Ender(QObject):
    def eventFilter(self, _, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
def until_painted(app, run=QApplication.exec):
    app.installEventFilter(Ender(app))
    run()
QApplication.exec = until_painted
"""
_EMPTY = (
    "import pyqtgraph as pg; app = pg.mkQApp(); plot = pg.PlotWidget(); plot.show(); app.exec()"
)
_LABAPP = "from labapp.cli import main; main()"
_DIALOGS = ("New protocol", "Add a participant", "Import a recording", "Stimuli", "Export as BIDS")


class Watch(QObject):
    """Notes the longest time for which the event loop did not turn, and each new frame painted."""

    def __init__(self) -> None:
        super().__init__()
        self.longest_ms = 0.0
        self.frames: set[float] = set()

    def eventFilter(self, viewport: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.frames.add(viewport.parent().contents.end_s)
        return False

    def during(self, act: Callable[[], object], until: Callable[[], object]) -> float:
        loop, timer = QEventLoop(), QTimer()
        start_s = last_s = time.perf_counter()

        def turn() -> None:
            nonlocal last_s
            now_s = time.perf_counter()
            self.longest_ms, last_s = max(self.longest_ms, 1000 * (now_s - last_s)), now_s
            if until() or now_s - start_s > 90:
                loop.quit()

        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(turn)
        timer.start(5)
        act()
        loop.exec()
        timer.stop()
        assert until(), "the console never got there"
        return time.perf_counter() - start_s

    def for_a_while(self, duration_s: float, act: Callable[[], object] = lambda: None) -> float:
        end_s = time.perf_counter() + duration_s
        return self.during(act, lambda: time.perf_counter() > end_s)

    def result(self, what: str) -> Result:
        return Result(f"Longest hold-up: {what}", self.longest_ms, "ms", at_most=100)


def start_qt(scratch: Path) -> QApplication:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    return QApplication.instance() or QApplication(["labapp"])


def run(scratch: Path) -> Iterator[Result]:
    app = start_qt(scratch)
    study = Study.create(scratch / "study")
    sessions = simulate(study, "P01", sessions=2)
    crowds = {count: _crowd(scratch, sessions[0], count) for count in (20, 200)}
    yield _start_up(crowds[200])
    gc.freeze()
    for count, crowd in crowds.items():
        yield from _opening(app, crowd, count)
    window = show_window(app, study.root)
    try:
        yield from _menus(window)
        for folder in _short_and_long(study):
            yield from _review(window, folder)
        yield from _live(window, RunRequest("R01", source="simulated"), "five channels")
        recall = RunRequest("R02", "recall", f"replay:{_dense_eeg(study)}")
        yield from _live(window, recall, "64 EEG channels at 1024 Hz and three others")
    finally:
        window.close()
        sys.excepthook = sys.__excepthook__


def _crowd(scratch: Path, session: Path, count: int) -> Study:
    """Make a study of session records alone, because the grid must open without raw files."""
    study = Study.create(scratch / f"crowd-{count}")
    record = json.loads((session / "session.json").read_bytes()) | {"rehearsal": False}
    for person in range(count):
        for number in range(1, 6):
            folder = study.sessions / f"P{person:03d}" / f"iaps-{number:02d}"
            folder.mkdir(parents=True)
            own = {"participant": folder.parent.name, "session": number, "id": uuid.uuid4().hex}
            (folder / "session.json").write_text(json.dumps(record | own, indent=1), "utf-8")
    return study


def _start_up(study: Study) -> Result:
    def time_s(program: str) -> float:
        command = [sys.executable, "-c", _UNTIL_PAINTED + program]
        return best_time_s(lambda: subprocess.run(command, cwd=study.root, check=True), repeats=5)

    ours_s, empty_s = time_s(_LABAPP), time_s(_EMPTY)
    beside = f"{ours_s:.2f} s; an empty PyQt6 and pyqtgraph program {empty_s:.2f} s"
    return Result("`labapp` until its window is painted", ours_s / empty_s, "×", beside, at_most=3)


def _opening(app: QApplication, study: Study, count: int) -> Iterator[Result]:
    window, watch = show_window(app, study.root.parent), Watch()
    watch.for_a_while(0.2)
    first_s = watch.during(lambda: window.open_study(study.root), lambda: window.page.grid.rows)
    all_s = first_s + watch.during(lambda: None, lambda: window.page.is_loaded)
    window.close()
    what = f"{count} participants × 5 sessions: first screen of the grid"
    yield Result(what, first_s, "s", f"every row {all_s:.2f} s", at_most=1)
    yield watch.result(f"loading {count} participants")


def _menus(window: MainWindow) -> Iterator[Result]:
    watch = Watch()
    watch.during(lambda: None, lambda: len(window.page.grid.usable) == 2)
    for name in (*_DIALOGS, "Start, resume or watch", "Run the analysis"):
        watch.for_a_while(0.3, window.entries[name].trigger)
        (dialog,) = filter(QDialog.isVisible, window.findChildren(QDialog))
        if name != "Run the analysis":
            dialog.reject()
    yield watch.result("opening each dialog")
    watch = Watch()
    watch.during(lambda: None, dialog.people.count)
    watch.during(dialog.action.click, lambda: isinstance(window.page, ResultPage))
    yield watch.result("an analysis, to its result")


def _short_and_long(study: Study) -> list[Path]:
    text = (study.protocols / "iaps.toml").read_text("utf-8")
    text = text.replace("pictures_per_quadrant = 20", "pictures_per_quadrant = 40")
    (study.protocols / "long.toml").write_text(text, "utf-8")
    (short,) = simulate(study, "P02", sessions=1, trials=4)
    (hour,) = simulate(study, "P03", "long", sessions=1, trials=152)
    return [short, hour]


def _review(window: MainWindow, folder: Path) -> Iterator[Result]:
    watch, before = Watch(), window.page

    def is_open() -> bool:
        return isinstance(window.page, ReviewPage) and window.page is not before

    watch.during(lambda: open_review(window, folder), is_open)
    watch.for_a_while(0.2)
    plot = window.page.plot
    name = f"{plot.duration_s / 60:.0f} minutes of five channels"
    edit = ("ecg", float(plot.marks.hearts["ecg"].beats_s[99]))
    edit_s = watch.during(
        lambda: plot.edit_wanted.emit("delete_beat", edit), lambda: plot.marks.corrections
    )
    rates = {}
    for width_s in (2, 20, 120, plot.duration_s / 4, plot.duration_s * 0.9):
        start_s = time.perf_counter()
        for view_s in np.linspace(0, plot.duration_s - width_s, 40):
            plot.show_view(view_s, width_s)
            QApplication.processEvents()
        rates[width_s] = 40 / (time.perf_counter() - start_s)
    worst_s = min(rates, key=rates.get)
    beside = f"the slowest of five zooms, with {worst_s:.0f} s in view"
    yield Result(f"Panning through {name}", rates[worst_s], "frames/s", beside, at_least=30)
    yield Result(f"A beat edit in {name}, stored and judged anew", edit_s, "s")
    yield watch.result(f"opening and editing {name}")


def _live(window: MainWindow, request: RunRequest, name: str) -> Iterator[Result]:
    run = start_run(prepare_run(window.study, request))
    try:
        watch, page = Watch(), CheckPage(window, run, "Benchmark", ArrivalAnswers())
        window.show_page(page)
        watch.for_a_while(WINDOW_S)  # until the traces fill the plot
        page.traces.plot.viewport().installEventFilter(watch)
        start_cpu_s = time.process_time()
        elapsed_s = watch.for_a_while(5)
        beside = f"{(time.process_time() - start_cpu_s) / elapsed_s:.0%} of a core"
        rate = len(watch.frames) / elapsed_s
        yield Result(f"Live traces, {name}", rate, "frames/s", beside, at_least=30)
        yield watch.result(f"live traces, {name}")
    finally:
        back_out(run)


def _dense_eeg(study: Study) -> Path:
    """A recording to replay, with the most EEG that a recall session may have."""
    (folder,) = simulate(study, "P04", "recall", sessions=1, trials=3)
    session = load_session(folder)
    noise = np.random.default_rng(0).normal(0, 10, (64, 30 * 1024)).astype(np.float32)
    eeg = Signal(noise, 1024.0, "µV", tuple(f"E{number}" for number in range(64)))
    record = session.record.model_copy(update={"session": 2, "parts": []})
    dense = write_session(study, record, session.signals | {"eeg": eeg}, [])
    return next(dense.folder.glob("*.xdf"))
