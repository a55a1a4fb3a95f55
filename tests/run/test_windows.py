"""Terminals, windowless programs and open files, as Windows has them."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from labapp import load_session
from labapp.link.run_folder import active_run_folders
from labapp.workflows.run_session import attach_run
from testbed.standins import presenter
from testbed.standins.presenter import child_of, is_alive, sent_events
from testbed.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="tests Windows' own rules")

RUN = ("run", "P01", "--protocol", "quick", "--source", "simulated", "--autopilot", "--trials")
PYTHONW = Path(sys.executable).with_name("pythonw.exe")
# From a process of its own, since one that joins a terminal must leave its own.
JOIN_TERMINAL = (
    "import ctypes, sys; kernel = ctypes.windll.kernel32; kernel.FreeConsole(); "
    "assert kernel.AttachConsole(int(sys.argv[1])); kernel.SetConsoleCtrlHandler(None, True); "
)
PRESS_CTRL_C = "assert kernel.GenerateConsoleCtrlEvent(0, 0)"
CLOSE_WINDOW = "assert ctypes.windll.user32.PostMessageW(kernel.GetConsoleWindow(), 0x10, 0, 0)"


@pytest.fixture
def folder(study):
    return study.session_folder("P01", "quick", 1)


def in_a_terminal(study, trial_count, action):
    """Run in a terminal window, and do that to it after two trials. Gives all three processes."""
    command = [sys.executable, "-m", presenter.MODULE, *RUN, str(trial_count)]
    starter = psutil.Popen(command, cwd=study.root, creationflags=subprocess.CREATE_NEW_CONSOLE)
    wait_until(lambda: sum(event["event"] == "end" for event in sent_events(study)) >= 2)
    others = [child_of(starter, name) for name in ("recorder", "presenter")]
    subprocess.run([sys.executable, "-c", JOIN_TERMINAL + action, str(starter.pid)], check=True)
    return starter, others


def test_ctrl_c_stops_and_saves(study, folder):
    starter, others = in_a_terminal(study, 200, PRESS_CTRL_C)
    assert starter.wait(60) == 130
    record = load_session(folder).record
    assert (record.state, bool(record.read_back_at)) == ("stopped", True)
    wait_until(lambda: not any(map(is_alive, others)))


def test_a_run_outlives_its_closed_terminal(study, folder):
    starter, others = in_a_terminal(study, 40, CLOSE_WINDOW)
    starter.wait(60)
    assert sum(event["event"] == "end" for event in sent_events(study)) < 40
    wait_until(lambda: not any(map(is_alive, others)))
    record = load_session(folder).record
    assert (record.state, record.trials_done) == ("complete", 40)


def test_the_real_window_and_an_analysis_need_no_standard_streams(tmp_path):
    out = tmp_path / "demo"
    script = "import sys; assert sys.stdout is None; from labapp.cli import main; main()"
    command = [PYTHONW, "-c", script, "demo", "--out", out]
    subprocess.run(command, creationflags=subprocess.DETACHED_PROCESS, check=True)
    assert load_session(out / "sessions/DEMO-WINDOW/demo-01").state == "complete"
    assert list(out.glob("reports/*/report.html"))


def test_a_sessions_files_held_open_cost_no_trial(study, command, folder):
    starter = command(*RUN, 20)
    wait_until((folder / "events.tsv").exists)
    watcher = attach_run(study, "P01")
    with (folder / "events.tsv").open("rb"), (folder / "recording.xdf").open("rb"):
        assert "close the file" in wait_until(lambda: watcher.status.alarms)[0]
    watcher.detach()
    assert "complete, 20 of 20" in starter.communicate()[0]
    assert len((folder / "events.tsv").read_text("utf-8").splitlines()) == 21
    assert not load_session(folder).trials["gap"].any()
    wait_until(lambda: not active_run_folders(study))
