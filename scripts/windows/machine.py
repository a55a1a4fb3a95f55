"""Where Windows programs run: on this computer, or on Linux under Wine."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs
from launch import ROOT

CACHE = platformdirs.user_cache_path("labapp-windows", appauthor=False)
HERE = Path(__file__).parent
Command = Sequence[str | Path]


class Machine:
    """Runs Windows programs directly, on a Windows computer."""

    def path(self, path: Path) -> str:
        """Return the path as a Windows program names it."""
        return str(path)

    def run(self, command: Command, variables: Mapping[str, str] = {}) -> None:
        """Run a Windows program in the checkout."""
        environment = os.environ | dict(variables)
        subprocess.run(command, cwd=ROOT, env=environment, check=True)

    def compile_dll(self, target: Path, *arguments: str | Path) -> None:
        gcc = _installed("gcc", "MinGW-w64")
        subprocess.run([gcc, "-O1", "-shared", "-o", target, *arguments], check=True)

    def makensis(self, *arguments: str | Path) -> None:
        subprocess.run([_installed("makensis", "NSIS"), *arguments], check=True)


def _installed(program: str, product: str) -> str:
    usual_folder = Path(os.environ.get("PROGRAMFILES(X86)", ""), product)
    found = shutil.which(program) or shutil.which(program, path=usual_folder)
    if found is None:
        raise SystemExit(f"This needs {product}. Install it, and put {program} on the path.")
    return found


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
