"""The Windows Python that the installer holds and that the Windows tests run on."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from launch import ROOT, find_uv, say

from windows import conda, trim
from windows.machine import CACHE, HERE, Machine, emptied

BUILT = CACHE / "runtime"
RUNTIME = BUILT / "python"  # holds labapp's metadata, but not its code
TEST_TOOLS = BUILT / "test-tools"
LICENCES = BUILT / "licences"  # of Python and of the libraries that come with it
SITE = Path("Lib/site-packages")
_UNUSED_PARTS_OF_PYTHON = (
    *("conda-meta", "etc", "include", "libs", "Library", "Scripts", "Tools"),
    *("Lib/ensurepip", "Lib/idlelib", "Lib/tkinter", "Lib/turtledemo"),
)


def build_runtime(machine: Machine) -> None:
    """Build the trimmed Python, unless the pins, imports and scripts are unchanged."""
    imports = "\n".join(trim.imports_of_labapp())
    files = [ROOT / "requirements/pinned.txt", ROOT / "pyproject.toml", HERE / "conda.py"]
    files += [Path(__file__), HERE / "trim.py", HERE / "on_windows/list_loaded.py"]
    fingerprint = hashlib.sha256(b"".join([imports.encode(), *map(Path.read_bytes, files)]))
    stamp = BUILT / "fingerprint"
    if stamp.exists() and stamp.read_text() == fingerprint.hexdigest():
        return
    say(f"building the Windows runtime in {BUILT}. This happens when dependencies change.")
    emptied(BUILT)
    _install_python()
    install_wheels(RUNTIME, "-r", "requirements/pinned.txt", ".")
    site = RUNTIME / SITE
    for_tests = trim.with_requirements(["labapp"], site, "test", but_not_those_of="psychopy")
    # The test tools go first, since some libraries load pytest if they find it.
    _keep_packages(trim.with_requirements(["labapp"], site), for_tests)
    listing = BUILT / "loaded.txt"
    listing.write_text(imports, encoding="utf-8")
    machine.run([RUNTIME / "python.exe", "-I", "-B", HERE / "on_windows/list_loaded.py", listing])
    loaded = {RUNTIME / line for line in listing.read_text("utf-8").splitlines()}
    _keep_packages(trim.needed_packages(site, loaded), for_tests)
    trim.trim_inside_packages(RUNTIME, loaded)
    for folder in ("labapp", "bin"):  # The scripts in bin name the Python that installed them.
        shutil.rmtree(site / folder, ignore_errors=True)
    stamp.write_text(fingerprint.hexdigest())


def install_wheels(runtime: Path, *arguments: str) -> None:
    options = ["--quiet", "--no-deps", "--link-mode=copy", "--reinstall-package=labapp"]
    options += [f"--python={sys.executable}", "--python-platform=x86_64-pc-windows-msvc"]
    command = [find_uv(), "pip", "install", *options, f"--target={runtime / SITE}", *arguments]
    subprocess.run(command, cwd=ROOT, check=True)


def _install_python() -> None:
    for package in conda.fetch(conda.PYTHON, RUNTIME, CACHE / "conda"):
        for texts in package.glob("info/licenses"):  # SQLite, in the public domain, has none.
            shutil.copytree(texts, LICENCES / package.name.partition("-")[0])
    # Beside python.exe, a library is found whatever the path is, and by other libraries too.
    for library in (RUNTIME / "Library/bin").glob("*.dll"):
        library.replace(RUNTIME / library.name)
    for part in _UNUSED_PARTS_OF_PYTHON:
        shutil.rmtree(RUNTIME / part, ignore_errors=True)
    for cache in list(RUNTIME.rglob("__pycache__")):
        shutil.rmtree(cache)


def _keep_packages(names: set[str], for_tests: set[str]) -> None:
    """Remove every package but `names`. Those that the tests need move to their own folder."""
    site = RUNTIME / SITE
    files = {name: trim.files_of(package) for name, package in trim.packages_in(site).items()}
    kept = set().union(*(files[name] for name in names))
    for name in files.keys() - names:
        for file in filter(Path.exists, files[name] - kept):
            if name in for_tests:
                moved = TEST_TOOLS / file.relative_to(site)
                moved.parent.mkdir(parents=True, exist_ok=True)
                file.replace(moved)
            else:
                file.unlink()
    for folder in sorted(filter(Path.is_dir, site.rglob("*")), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()  # Python would still import it.
    say(f"left out of it: {', '.join(sorted(files.keys() - names))}.")
