"""Where systems differ in how they treat files."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from labapp import files, load_session
from labapp.errors import LabappError, os_error_sentence
from labapp.store.study_copy import backup_problem
from labapp.study import folder as study_folder
from labapp.study.folder import LONGEST_ROOT, Study
from testbed.standins import presenter
from testbed.standins.wine import wine_setting

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="tests Windows' own rules")
DRAFT_PREFIX = len(".draft-12345678-")


def folder_of_length(start, length):
    while (missing := length - len(str(start))) > 0:
        start /= "d" * (missing - 1 if missing < 60 else 40)
    return start


def run_two_trials(study, code="P01", protocol="quick"):
    presenter.write_quick_protocol(study)
    (study.protocols / "quick.toml").replace(study.protocols / f"{protocol}.toml")
    options = ["--protocol", protocol, "--source", "simulated", "--trials", 2]
    command = [sys.executable, "-m", presenter.MODULE, "run", code, "--study", study.root, *options]
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(presenter.ROOT)])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    subprocess.run(list(map(str, command)), env=environment, check=True)
    return load_session(study.session_folder(code, protocol, 1))


@pytest.mark.parametrize("is_offered", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, is_offered):
    calls = []

    def fcntl(_descriptor, command):
        if not is_offered:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        calls.append(command)

    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="full"))
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(files.os, "fsync", lambda _descriptor: calls.append("plain"))
    files.write_text(tmp_path / "a", "text")
    assert calls == ["full" if is_offered else "plain"]


def test_where_paths_are_short_a_study_fits_whole_or_is_refused(tmp_path_factory, monkeypatch):
    """Wine has no limit of its own, so the longest path is measured."""
    monkeypatch.setattr(study_folder, "has_short_paths", lambda: True)
    root = folder_of_length(tmp_path_factory.mktemp("p"), LONGEST_ROOT)
    study = Study.create(root)
    assert run_two_trials(study, "P" * 32, "q" * 32).state == "complete"
    longest = max(len(str(path)) for path in root.rglob("*") if "cache" not in path.parts)
    assert longest + 2 * DRAFT_PREFIX < 260  # A draft file may lie in a draft folder.
    for refuses in (Study.create, Study.open):
        with pytest.raises(LabappError, match="has 121 characters"):
            refuses(f"{root}x")
    assert "shorter path" in backup_problem(study, root.parent / ("b" * 20))


@pytest.fixture
def long_paths(monkeypatch):
    """Under Wine, what an administrator would do."""
    if "WINEPREFIX" not in os.environ:
        if files.has_short_paths():
            pytest.skip("needs long paths to be switched on")
        yield
        return
    from testbed.standins.long_paths import sitecustomize

    monkeypatch.setattr("ntpath._getfinalpathname", sitecustomize.final_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=";")
    assert files.has_short_paths()
    with wine_setting("HKLM/SYSTEM/CurrentControlSet/Control/FileSystem", "LongPathsEnabled", 1):
        yield


@on_windows
def test_with_long_paths_on_a_session_runs_beyond_260_characters(tmp_path, long_paths):
    assert run_two_trials(Study.create(folder_of_length(tmp_path, 300))).state == "complete"


@on_windows
def test_a_path_that_windows_calls_missing_is_called_too_long(tmp_path):
    path = str(folder_of_length(tmp_path, 300))
    assert "too long" in os_error_sentence(FileNotFoundError(errno.ENOENT, "No such file", path))


@on_windows
def test_a_table_or_report_that_is_open_elsewhere_is_named_and_left_whole(study, cli):
    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    out = study.root / "out"
    cli("simulate", "S01", "--sessions", 2, "--trials", 24)
    cli("features", "S01", "--out", out / "features.csv")
    cli("analyze", "--out", out / "report")
    before = contents()
    for held, command in (
        (out / "features.csv", ["features", "S01", "--out", out / "features.csv"]),
        (max(out.glob("report/*.csv")), ["analyze", "--out", out / "report"]),
        (out / "report/report.html", ["analyze", "--out", out / "report"]),
    ):
        with held.open("rb"):
            assert f"{held} is open in another program" in cli(*command, fails=True).stderr
        assert contents() == before
