"""Set this checkout up if need be, then run labapp.

    python scripts/launch.py demo          see it work
    python scripts/launch.py test          lint, type checks and tests (arguments go to pytest)
    python scripts/launch.py bench         the benchmarks, beside the peers
    python scripts/launch.py reference     write the manual's generated pages, in docs/reference/
    python scripts/launch.py installer     build the Windows installer, in dist/
    python scripts/launch.py test-windows  the tests on what that installs; under Wine on Linux
    python scripts/launch.py ...           any labapp command; none opens the console

It needs only the standard library of Python 3.8 or later.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
ON_WINDOWS = sys.platform == "win32"
PYTHON = VENV / ("Scripts/python.exe" if ON_WINDOWS else "bin/python")
UV_REQUIREMENT = "uv==0.14.0"
DEBIAN_PACKAGES = (
    "xvfb xauth xdotool libgl1 libgl1-mesa-dri libglx-mesa0 libglu1-mesa libegl1 libxcb-cursor0 "
    "libxkbcommon-x11-0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxcb-image0 "
    "libxcb-render-util0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libglib2.0-0"
)
TEST_PROCESSES = "3"  # for two cores, since the tests of a run spend half their time waiting
CHECKS = (
    ["-m", "ruff", "check"],
    ["-m", "ruff", "format", "--check"],
    ["-m", "mypy", "--platform", "linux"],
    ["-m", "mypy", "--platform", "win32", "--cache-dir", ".mypy_cache/win32"],
    ["-c", "from importlinter.cli import lint_imports_command as lint; lint()"],
)


def say(message: str) -> None:
    print(f"labapp: {message}", file=sys.stderr, flush=True)


def as_root(command: list[str]) -> list[str]:
    return command if sys.platform == "win32" or os.geteuid() == 0 else ["sudo", *command]


def missing_debian_packages(packages: str) -> list[str]:
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return []
    wanted = packages.split()
    if not PYTHON.exists() and importlib.util.find_spec("pip") is None and not shutil.which("uv"):
        wanted.append("python3-pip")
    # Newer releases rename a library, and list its old name as provided.
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    installed = " ".join(line for line in lines if line.startswith("installed ")).replace(",", " ")
    return sorted(set(wanted) - set(installed.split()))


def install_system_libraries(packages: str = DEBIAN_PACKAGES) -> None:
    missing = missing_debian_packages(packages)
    if not missing:
        return
    say(f"installing these system libraries with apt-get: {' '.join(missing)}")
    apt = as_root(["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
    try:
        subprocess.run([*apt, "update"], stdout=sys.stderr)
        install = [*apt, "install", "-y", "--no-install-recommends", *missing]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=True)
    except (OSError, subprocess.CalledProcessError):
        say("that failed, so windows may not open. Ask an administrator to install them.")


def find_uv() -> str:
    """Return the path of uv. If none is installed, put a copy inside the environment's folder."""
    folder = VENV / "bootstrap"
    own = folder / "bin" / ("uv.exe" if ON_WINDOWS else "uv")
    uv = shutil.which("uv")
    if uv is None and not own.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        command = [*pip, "--upgrade", "--target", str(folder), UV_REQUIREMENT]
        environment = {**os.environ, "PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0"}
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
    return uv or str(own)


def compile_ahead(*folders: Path) -> None:
    """Compile bytecode now, so that neither a first session nor each new process waits for it."""
    never_run = r"site-packages.*[\\/](tests|demos|examples)[\\/]"
    command = [str(PYTHON), "-m", "compileall", "-qq", "-j0", "-x", never_run, *map(str, folders)]
    subprocess.run(command, capture_output=True)


def install(name: str, *extra_arguments: str) -> None:
    """Install requirements/NAME.txt, unless neither they nor the checkout's path has changed."""
    requirements = f"requirements/{name}.txt"
    inputs = [(ROOT / file).read_bytes() for file in (requirements, "pyproject.toml")]
    fingerprint = hashlib.sha256(b"".join([*inputs, os.fsencode(ROOT)])).hexdigest()
    stamp = VENV / f"{name}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return
    say(f"installing {requirements} into {VENV}. This happens once.")
    uv = find_uv()
    if not PYTHON.exists():
        python = sys.executable if sys.version_info[:2] == (3, 11) else "3.11"
        create = [uv, "venv", "--quiet", "--allow-existing", "--python", python, str(VENV)]
        subprocess.run(create, cwd=ROOT, check=True)
    command = [uv, "pip", "install", "--quiet", "--python", str(PYTHON), "-r", requirements]
    if ON_WINDOWS:  # OneDrive refuses uv's hard links, and they then spoil uv's cache.
        command.append("--link-mode=copy")
    subprocess.run([*command, *extra_arguments], cwd=ROOT, check=True)
    compile_ahead(VENV, ROOT / "labapp")
    stamp.write_text(fingerprint)


def with_display(command: list[str]) -> list[str]:
    if sys.platform != "linux" or os.environ.get("DISPLAY") or not shutil.which("xvfb-run"):
        return command
    say("there is no display, so windows open on a virtual one (Xvfb).")
    return [
        "xvfb-run",
        "--auto-servernum",
        "--server-args=-screen 0 1366x768x24 -noreset",
        *command,
    ]


def call(command: list[str], folder: Path | None = None) -> int:
    # An editable install's path file is misread on Windows when the path has accents.
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    child = subprocess.Popen(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
    )
    # Ctrl-C reaches the child too, which must be left to save and stop in its own time.
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    status = child.wait()
    signal.signal(signal.SIGINT, before)
    return status


def test(arguments: list[str]) -> int:
    compile_ahead(ROOT / "labapp")
    checks = [] if arguments else [call([str(PYTHON), *check], ROOT) for check in CHECKS]
    pytest = [str(PYTHON), "-m", "pytest", *(arguments or ["-q", "-n", TEST_PROCESSES])]
    return call(with_display(pytest), ROOT) or int(any(checks))


def main(arguments: list[str]) -> int:
    first, rest = arguments[:1], arguments[1:]
    is_for_windows = first in (["installer"], ["test-windows"])
    install_system_libraries()
    try:
        install("pinned", "--editable", ".")
        if first == ["bench"]:
            install("peers", "--constraint", "requirements/pinned.txt")
        if is_for_windows:
            install("windows-build", "--constraint", "requirements/pinned.txt")
    except subprocess.CalledProcessError:
        say("the installation failed. Check the message above and your connection, then try again.")
        return 1
    if first == ["test"]:
        return test(rest)
    if first == ["bench"]:
        return call(with_display([str(PYTHON), "-m", "benchmarks", *rest]), ROOT)
    if first == ["reference"]:
        return call([str(PYTHON), "-m", "reference_pages"], ROOT / "scripts")
    if is_for_windows:
        return call([str(PYTHON), "-m", "windows", *arguments], ROOT / "scripts")
    labapp = [str(PYTHON), "-P", "-m", "labapp", *arguments]
    needs_no_viewer = first == ["demo"] or "--autopilot" in arguments
    return call(with_display(labapp) if needs_no_viewer else labapp)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
