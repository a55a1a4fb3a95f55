import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from testbed import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Not the developer's own file, whose known peers would be asked for streams.
os.environ["LSLAPICFG"] = str(Path(__file__).parents[1] / "testbed/standins/lsl_api.cfg")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real recordings and reference values in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def own_rescue_folder(tmp_path_factory, monkeypatch):
    """A run whose study has gone saves into the user's home folder. A test's must not."""
    monkeypatch.setenv("LABAPP_RESCUE", str(tmp_path_factory.getbasetemp() / "rescued"))


@pytest.fixture
def study(tmp_path):
    from labapp.study.folder import Study

    return Study.create(tmp_path / "my stüdy")


@pytest.fixture
def own_screen(monkeypatch):
    """For a window that takes no keys. Gives the screen's size where the test can choose it."""
    from testbed.standins.desktop import Desktop

    if sys.platform == "win32":
        yield None
        return
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        yield desktop.size


@pytest.fixture
def cli(study):
    """Run the real command line in the study folder, and check its exit code."""

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "labapp", *map(str, arguments)]
        done = subprocess.run(command, cwd=study.root, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done

    return run
