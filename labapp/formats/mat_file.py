"""Reading a MATLAB file with SciPy, in a child process.

One altered byte can make `scipy.io.loadmat` crash the interpreter. In a child process, that crash
becomes an error message. This module is also the child's program.
"""

import math
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from labapp.formats.recording import MAX_CHANNELS, MAX_SAMPLES

_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_NO_CRASH_DIALOG = 2  # Windows' SEM_NOGPFAULTERRORBOX


def read_variables(path: Path, wanted: Sequence[str]) -> dict[str, np.ndarray] | None:
    """Return the file's variables by name, or None if it is damaged. Unwanted ones are empty."""
    # Not multiprocessing, which would run the caller's script again. -P ignores the lab's scripts.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, path, *wanted],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=_NO_WINDOW,
    ) as child:
        assert child.stdout
        try:
            return pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            return None
        finally:
            child.kill()


def _load_with_scipy(path: str, wanted: Sequence[str]) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, whosmat

    with Path(path).open("rb") as file:
        # MATLAB writes text as UTF-16. SciPy would take it for UTF-8, and lose the µ of µS.
        codec = "utf-16-le" if file.read(128).endswith(b"IM") else "utf-16-be"
        listed = whosmat(file)
        for name, shape, kind in listed:
            limit = MAX_CHANNELS if kind in ("cell", "struct") else MAX_SAMPLES
            if name in wanted and math.prod(shape) > limit:
                raise ValueError(f"The size of {name} is damaged, and would fill the memory.")
        loaded = loadmat(file, variable_names=wanted, uint16_codec=codec)
    return {name: np.asarray(loaded.get(name, ())) for name, _, _ in listed}


if __name__ == "__main__":
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetErrorMode(_NO_CRASH_DIALOG)
    pickle.dump(_load_with_scipy(sys.argv[1], sys.argv[2:]), sys.stdout.buffer, protocol=5)
    sys.stdout.buffer.flush()
