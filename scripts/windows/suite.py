"""Running the tests on the Windows runtime."""

import subprocess
from pathlib import Path

from launch import ROOT

from windows.machine import CACHE, Machine, emptied
from windows.runtime import RUNTIME, TEST_TOOLS

_SOURCES = ROOT / "testbed/standins"


def run_tests(machine: Machine, arguments: list[str]) -> int:
    variables = {
        "PYTHONPATH": f"{machine.path(ROOT)};{machine.path(TEST_TOOLS)}",
        # So that the runtime stays as it was built, and the checkout's caches stay Linux's.
        "PYTHONPYCACHEPREFIX": machine.path(CACHE / "bytecode"),
        "NUMBA_CACHE_DIR": machine.path(CACHE / "numba"),
        "LABAPP_STAND_IN_DLLS": machine.path(build_stand_ins(machine)),
    }
    pytest: list[str | Path] = [RUNTIME / "python.exe", "-m", "pytest"]
    pytest += ["-o", "tmp_path_retention_policy=failed"]  # Nothing else empties Wine's Temp.
    try:
        machine.run([*pytest, *(arguments or ["-q"])], variables)
    except subprocess.CalledProcessError as failed:
        return failed.returncode
    return 0


def build_stand_ins(machine: Machine) -> Path:
    """Compile the stand-in DLLs. Like BIOPAC's, mpdev.dll needs one that needs the 2010 runtime."""
    folder = emptied(CACHE / "stand-ins")
    xerces = folder / "xerces-c_3_1.dll"
    machine.compile_dll(xerces, _SOURCES / "xerces.c", "-lmsvcr100")
    machine.compile_dll(folder / "mpdev.dll", _SOURCES / "mpdev.c", xerces)
    machine.compile_dll(folder / "inpoutx64.dll", _SOURCES / "inpout.c")
    return folder
