"""Help's pages: offline, from a checkout or an installed copy, wherever labapp may write."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib

import pytest

from labapp.errors import LabappError
from labapp.manual import page_file, page_names
from labapp.manual.markdown_files import ROOT

OPENED_BY_HELP = (
    "index install first-study session-day results protocols stimuli hardware import-export "
    "backup review checklist"
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    for variable in ("LOCALAPPDATA", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "cäche"))
    return tmp_path / "cäche"


def test_each_page_of_help_is_there_and_loads_nothing_from_the_network(cache):
    assert set(OPENED_BY_HELP.split()) <= set(page_names())
    for name in page_names():
        file = page_file(name)
        page = file.read_text("utf-8")
        assert file.is_relative_to(cache) and "<h1" in page
        assert not re.search(r'src="\w*:?//|<script|<link|@import|url\(', page), name


def test_an_unknown_page_is_refused_with_the_names_that_exist():
    with pytest.raises(LabappError, match=r"no page “\.\./README”.*session-day"):
        page_file("../README")


def test_pages_are_written_once_and_again_when_one_has_gone():
    index = page_file("index")
    index.write_text("kept")
    assert page_file("Index").read_text() == "kept"
    page_file("backup").unlink()
    assert "<h1" in page_file("backup").read_text("utf-8")


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_folder(
    cache, tmp_path, monkeypatch
):
    cache.write_text("a file, where a folder is needed")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert "<h1" in page_file("index").read_text("utf-8")


def test_an_installed_copy_shows_its_own_pages_and_follows_an_upgrade(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(ROOT / "labapp", site / "labapp", ignore=shutil.ignore_patterns("__pycache__"))
    build = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]
    for source, target in build["targets"]["wheel"]["force-include"].items():
        copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copyfile
        copy(ROOT / source, site / target)
    script = "from labapp.manual import page_file; print(page_file('backup').read_bytes())"
    environment = os.environ | {"PYTHONPATH": str(site)}

    for heading in ("As installed", "After an upgrade"):
        (site / "labapp/manual/docs/backup.md").write_text(f"# {heading}")
        before = sorted(site.rglob("*"))
        page = subprocess.check_output(
            [sys.executable, "-B", "-c", script], cwd=site, env=environment
        )
        assert f">{heading}</h1>".encode() in page
        assert sorted(site.rglob("*")) == before
