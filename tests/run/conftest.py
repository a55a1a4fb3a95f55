import contextlib

import psutil
import pytest

from labapp.link import children
from labapp.link.run_folder import active_run_folders
from labapp.run.handle import Run
from labapp.run.preparation import RunRequest
from labapp.workflows.run_session import back_out, prepare_run, start_run
from testbed.standins import presenter
from testbed.standins.lsl_device import LslDevice


@pytest.fixture(autouse=True)
def quick_study(study, monkeypatch):
    """Runs use the windowless presenter, and none outlives its test."""
    presenter.write_quick_protocol(study)
    monkeypatch.setitem(children.MODULES, "presenter", presenter.MODULE)
    monkeypatch.setenv("PYTHONPATH", str(presenter.ROOT))
    yield
    for run_folder in active_run_folders(study):
        with contextlib.suppress(FileNotFoundError):
            back_out(Run(run_folder))


@pytest.fixture
def start(study):
    def start_checking(source="simulated", **options):
        return start_run(prepare_run(study, RunRequest("P01", "quick", source, **options)))

    return start_checking


@pytest.fixture
def command(study):
    started = []

    def start_command(*arguments):
        started.append(presenter.start_command(study, *arguments))
        return started[-1]

    yield start_command
    for process in started:
        with process, contextlib.suppress(psutil.Error):  # Leaving closes its pipe, and waits.
            process.kill()


@pytest.fixture
def device(study):
    """A ramp over real LSL, as the rig's one set-up."""
    made = []

    def make(**options):
        made.append(LslDevice(**options))
        if len(made) == 1:
            study.rig_file.write_text(made[0].rig_text(), encoding="utf-8")
        return made[-1]

    yield make
    for each in made:
        each.close()
