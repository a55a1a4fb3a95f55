"""What every benchmark shares: a result row, a timer, a child Python and the yardstick F."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from scipy import signal


@dataclass(frozen=True)
class Result:
    """One measured figure. `beside` names what it is compared with, with that figure."""

    what: str
    value: float
    unit: str
    beside: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def meets_target(self) -> bool:
        too_high = self.at_most is not None and not self.value <= self.at_most
        too_low = self.at_least is not None and not self.value >= self.at_least
        return not (too_high or too_low)


def best_time_s(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, which is the one least disturbed by other programs."""
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def run_python(*arguments: object, cwd: Path | None = None) -> bytes:
    """What a fresh interpreter prints. Raises if it fails."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True).stdout


def analyze(study: Path, *participants: str) -> tuple[float, float, float]:
    """`labapp analyze`'s wall and processor seconds, and its process tree's peak memory in GiB."""
    command = [sys.executable, "-m", "labapp", "analyze", *participants, "--study", str(study)]
    start_s, peak, processor_s = time.perf_counter(), 0, 0.0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in tree))
            processor_s = max(processor_s, sum(sum(each.cpu_times()[:4]) for each in tree))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start_s, processor_s, peak / 2**30


@cache
def filter_pass_s() -> float:
    """F: one order-4 `sosfiltfilt` pass over 60 minutes of five channels at 1000 Hz."""
    session = np.random.default_rng(0).standard_normal((5, 3_600_000))
    sections = signal.butter(4, 40, fs=1000, output="sos")
    return best_time_s(lambda: signal.sosfiltfilt(sections, session), repeats=5)
