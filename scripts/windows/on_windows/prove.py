"""Use labapp on the trimmed Python, and note what Numba compiled, for the installer to repeat."""

import contextlib
import pickle
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from numba.extending import is_jitted

import labapp
from labapp.cli import app
from labapp.manual import page_file

# The demo opens the participant's real window.
COMMANDS = """
demo --out .
doctor --source simulated --seconds 3 --windowed
features DEMO --out features.csv
export bids bids --include-rehearsals
inspect sessions/DEMO/iaps-01/recording.xdf
simulate FILMS --protocol scenes
analyze FILMS
simulate RECALL --protocol recall --trials 90
analyze RECALL
"""
CONSOLE = """
from pathlib import Path
from PyQt6.QtWidgets import QApplication
from labapp.console.app import show_window
app = QApplication([])
window = show_window(app, Path())
app.processEvents()
assert not window.grab().isNull()
window.close()
"""


def use_labapp() -> None:
    subprocess.run([sys.executable, "-c", CONSOLE], check=True, timeout=300)
    print(f"The manual is at {page_file('index')}", flush=True)
    for command in COMMANDS.strip().splitlines():
        print(f"labapp {command}", flush=True)
        if app(command.split(), standalone_mode=False):
            sys.exit("That command failed.")


def note_kernels() -> None:
    """Store what Numba compiled. Importing every module also shows that none lacks a library."""
    kernels = []
    for found in pkgutil.walk_packages(labapp.__path__, "labapp."):
        for name, each in vars(import_module(found.name)).items():
            if is_jitted(each) and each.py_func.__module__ == found.name:
                kernels += [(found.name, name, signature) for signature in each.signatures]
                if not each.signatures:
                    print(f"Not run here, so compiled at first use: {found.name}.{name}")
    Path(sys.prefix, "kernels.pickle").write_bytes(pickle.dumps(kernels))


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    scratch = tempfile.TemporaryDirectory(prefix="a stüdy ", ignore_cleanup_errors=True)
    with scratch as folder, contextlib.chdir(folder):
        use_labapp()
    note_kernels()
