"""Putting the installer together, after proving that what it holds works."""

import io
import os
import shutil
import time
import tomllib
import zipfile
from importlib.resources import files
from pathlib import Path, PureWindowsPath

from launch import ROOT, say

from labapp.console.parts.icon import draw_icon
from labapp.manual.html_pages import write_site
from windows import trim
from windows.licences import write_licences
from windows.machine import CACHE, HERE, Machine, emptied
from windows.runtime import RUNTIME, SITE, install_wheels

WORK = CACHE / "installer"
STAGE = WORK / "stage"  # what the installed folder will hold
_LONGEST_PATH = 259
_ROOM_FOR_DRAFTS = 30  # Python and Numba write their caches under longer names first.
# With this file, Python ignores PYTHONPATH, PYTHONHOME and the registry.
_SEARCH_PATH = ".\nDLLs\nLib\nLib/site-packages\nimport site\n"
_COMMAND = "if __name__ == '__main__':\n    from labapp.cli import main\n\n    main()\n"


def build_installer(machine: Machine) -> Path:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    emptied(WORK)
    python = _stage_python()
    write_site(STAGE / "manual")
    write_licences(STAGE / "licences", python / SITE)
    _write_commands(STAGE / "bin", version)
    draw_icon().save(STAGE / "labapp.ico")

    say("compiling the Python files.")
    machine.run([python / "python.exe", HERE / "on_windows/compile_all.py"])
    say("proving that what is left works.")
    (WORK / "imports.txt").write_text("\n".join(trim.imports_of_labapp()), encoding="utf-8")
    machine.run(
        [python / "python.exe", "-B", HERE / "on_windows/list_loaded.py", WORK / "imports.txt"]
    )
    machine.run([python / "python.exe", HERE / "on_windows/prove.py"])
    longest = max(len(str(path.relative_to(STAGE))) for path in STAGE.rglob("*"))
    for kernel in list(python.rglob("*.nb[ci]")):
        kernel.unlink()  # It is compiled for this processor. The installer compiles for the lab's.

    say("packing.")
    installer = ROOT / "dist" / f"labapp-{version}-windows.exe"
    installer.parent.mkdir(exist_ok=True)
    settings = {
        "VERSION": version,
        "STAGE": STAGE,
        "REMOVALS": _write_removals(WORK / "removals.nsh"),
        "LONGEST_FOLDER": _LONGEST_PATH - _ROOM_FOR_DRAFTS - longest,
        "OUT": (draft := installer.with_suffix(".draft")),
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    machine.makensis("-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, HERE / "labapp.nsi")
    draft.replace(installer)
    installed_mb = sum(path.stat().st_size for path in STAGE.rglob("*") if path.is_file()) / 1e6
    say(f"{installer.stat().st_size / 1e6:.0f} MB, which install as {installed_mb:.0f} MB.")
    shutil.rmtree(WORK)
    return installer


def _stage_python() -> Path:
    python = STAGE / "python"
    shutil.copytree(RUNTIME, python)
    install_wheels(python, ".")
    shutil.rmtree(python / SITE / "bin")
    for origin in (python / SITE).glob("labapp-*.dist-info/direct_url.json"):
        origin.unlink()  # It names the folder of the build.
    shutil.copyfile(HERE / "on_windows/finish.py", python / "finish.py")
    shutil.copyfile(HERE / "on_windows/sitecustomize.py", python / "sitecustomize.py")
    (python / "python311._pth").write_text(_SEARCH_PATH, encoding="ascii")
    # NSIS rounds a file's time to two seconds, and bytecode is used only if that time is the same.
    even_s = time.time() // 2 * 2
    for source in python.rglob("*.py"):
        os.utime(source, (even_s, even_s))
    return python


def _write_commands(folder: Path, version: str) -> None:
    """Write .exe launchers as pip does. A batch file would ask a question after each Ctrl-C."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", _COMMAND)
    launcher = (files("distlib") / "t64.exe").read_bytes()
    program = launcher + rb"#!<launcher_dir>\..\python\python.exe" + b"\r\n" + script.getvalue()
    folder.mkdir()
    for name in ("labapp", f"labapp-{version}"):
        (folder / f"{name}.exe").write_bytes(program)


def _write_removals(path: Path) -> Path:
    """Write the uninstaller's list of files, so that it spares whatever else is in the folder."""
    lines = []
    for found in sorted(STAGE.rglob("*"), reverse=True):
        name = str(PureWindowsPath(found.relative_to(STAGE))).replace("$", "$$")
        if found.name == "__pycache__":
            lines.append(rf'RMDir /r "$INSTDIR\{name}"')
        elif found.parent.name != "__pycache__":
            lines.append(rf'{"RMDir" if found.is_dir() else "Delete"} "$INSTDIR\{name}"')
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
