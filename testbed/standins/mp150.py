"""An MP150 at the real boundary: a C library that any process loads through the rig's `library`.

    unit = Mp150StandIn(folder, ppm=100)
    study.rig_file.write_text(unit.rig_text(), encoding="utf-8")
    ...  # labapp run P01 --source mp150
    expected = unit.expected(sample_count)

Its clock runs from `Mp150StandIn()` on, whether or not anyone records, and `time_s` says when each
sample was taken on LSL's clock. Give `set_code` to a `TriggerCable` to wire up lines D8 to D15.
"""

import ctypes
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from testbed.standins import body
from testbed.standins.libraries import copy_dlls, share

_SLOTS = 4096
_DOUBLES = "epoch_s rate_hz true_rate_hz stalled_until_s high_level light_delay_s"
_INTEGERS = (
    "changes starts loop_frames unit_type cable light_input "
    "connect_error daemon_error unplugged wedged sampling"
)


class _Unit(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_double) for name in _DOUBLES.split()),
        ("change_times_s", ctypes.c_double * _SLOTS),
        ("change_codes", ctypes.c_int64 * _SLOTS),
        ("first_samples", ctypes.c_int64 * _SLOTS),
        *((name, ctypes.c_int64) for name in _INTEGERS.split()),
    )


def _build_library(folder: Path) -> Path:
    if sys.platform == "win32":
        return copy_dlls(folder, "mpdev.dll", "xerces-c_3_1.dll")
    compiler = shutil.which("cc")
    if compiler is None or sys.platform != "linux":
        pytest.skip("the MP150 stand-in needs Linux and a C compiler")
    folder.mkdir(parents=True, exist_ok=True)
    source, library = Path(__file__).with_name("mpdev.c"), folder / "mpdev.so"
    options = ["-O1", "-shared", "-fPIC", "-lm", "-ldl"]
    subprocess.run([compiler, source, "-o", library, *options], check=True)
    return library


class Mp150StandIn:
    """Set fields of `state` at any time to cause faults:

    - `connect_error`: a code that connecting returns. `daemon_error`: one that ends the stream.
    - `unplugged`: reads block until acquisition is stopped, and connecting fails.
    - `wedged`: reads block even after that. `stalled_until_s`: samples are held back, not lost.
    - `light_input`, `light_delay_s`: a photodiode that follows the trigger lines.
    """

    def __init__(self, folder: Path, rate_hz: float = 1000.0, ppm: float = 100.0) -> None:
        self.library = _build_library(folder)
        self.counts = body.converter_counts(rate_hz)
        unit = _Unit(time.perf_counter(), rate_hz, rate_hz * (1 + ppm * 1e-6), high_level=5)
        unit.loop_frames, unit.unit_type, unit.cable = len(self.counts), 101, 11
        self.state = share(folder / "unit.bin", unit, self.counts.tobytes())

    def rig_text(self, name: str = "bench", trigger_lines: bool = False) -> str:
        channels = [
            f'{{ input = {number}, role = "{role}", amplifier = "{amplifier}", gain = {gain} }}'
            for number, role, amplifier, gain, _ in body.WIRING
        ]
        if self.state.light_input:
            channels.append(f'{{ input = {self.state.light_input}, role = "photodiode" }}')
        return (
            f"[[setups.{name}.sources]]\nkind = \"mp150\"\nlibrary = '{self.library}'\n"
            f"rate_hz = {self.state.rate_hz}\nchannels = [{', '.join(channels)}]\n"
            f"trigger_lines = {list(range(8, 16)) if trigger_lines else []}\n"
        )

    def sample_numbers(self, count: int, acquisition: int = -1) -> np.ndarray:
        """The first `count` samples of the latest acquisition, or of an earlier one."""
        return self.state.first_samples[: self.state.starts][acquisition] + np.arange(count)

    def expected(self, count: int, acquisition: int = -1) -> np.ndarray:
        return body.stored_values(self.counts, self.sample_numbers(count, acquisition))

    def time_s(self, sample_numbers: np.ndarray) -> np.ndarray:
        return self.state.epoch_s + sample_numbers / self.state.true_rate_hz

    def set_code(self, time_s: float, code: int) -> None:
        state = self.state
        state.change_times_s[state.changes], state.change_codes[state.changes] = time_s, code
        state.changes += 1
