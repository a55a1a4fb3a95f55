import os
import signal
import time
from functools import partial

import psutil
import pytest

from labapp.console.parts.task_dialogs import WaitingDialog
from labapp.console.work.log import LOG_FILE, log_folder
from labapp.files import atomic_file


def write_for_ever(path, progress):
    with atomic_file(path) as draft:
        draft.write_text("half", encoding="utf-8")
        while True:
            progress(f"Writing in {os.getpid()}", 0.5)
            time.sleep(0.02)


def divide_by_zero(_):
    return 1 / 0


def process_id(_):
    return os.getpid()


@pytest.fixture
def lab(console, tmp_path):
    return console(tmp_path)


def start(lab, task):
    results = []
    WaitingDialog(lab.window, "Working", task, results.append)
    return results


def start_writing(lab, folder):
    start(lab, partial(write_for_ever, folder / "out/table.csv"))
    lab.see("Writing in")
    return psutil.Process(int(lab.text().partition("Writing in ")[2].split()[0]))


def test_cancel_leaves_nothing_half_written_and_the_worker_ready(lab, tmp_path):
    worker = start_writing(lab, tmp_path)
    lab.press("Cancel")
    lab.wait(lambda: not lab.dialogs())
    assert list((tmp_path / "out").iterdir()) == []
    assert lab.wait(start(lab, process_id).copy) == [worker.pid]


def test_closing_the_window_ends_the_work_cleanly(lab, tmp_path):
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as when started in the background
    try:
        worker = start_writing(lab, tmp_path)
    finally:
        signal.signal(signal.SIGINT, handler)
    lab.window.close()
    lab.wait(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert list((tmp_path / "out").iterdir()) == []


def test_a_killed_worker_is_reported_and_replaced(lab, tmp_path):
    start_writing(lab, tmp_path).kill()
    lab.see("ended unexpectedly")
    lab.press("Cancel")
    assert lab.wait(start(lab, process_id).copy)


@pytest.mark.parametrize("in_worker", [True, False])
@pytest.mark.qt_no_exception_capture
def test_a_traceback_goes_to_the_log_and_a_sentence_to_the_screen(lab, in_worker):
    if in_worker:
        start(lab, divide_by_zero)
    else:
        lab.window.page.new_button.clicked.connect(divide_by_zero)
        lab.press("New study")
    lab.see("Something went wrong inside labapp")
    assert "ZeroDivisionError" not in lab.text()
    log = log_folder() / LOG_FILE
    assert "ZeroDivisionError" in log.read_text(encoding="utf-8")
    log.unlink()
