"""What the recorder costs, and whether it keeps every sample on a busy computer.

The presenter is the tests' windowless one. The devices are the tests' stand-ins: no BIOPAC unit.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

from benchmarks.measure import Result
from labapp.link import children
from labapp.run.handle import Run
from labapp.run.preparation import RunRequest
from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.workflows.run_session import back_out, prepare_run, start_run
from testbed.standins import presenter
from testbed.standins.lsl_device import LslDevice
from testbed.standins.mp150 import Mp150StandIn

ROLES = ("ecg", "cor", "zyg", "sc", "rsp")


@contextmanager
def recording(folder: Path, rig: str, **options) -> Iterator[tuple[Run, psutil.Process]]:
    """A run with 20-second trials, watched with live samples as the console watches it."""
    study = Study.create(folder)
    presenter.write_quick_protocol(study, trial_s=20, roles=ROLES)
    study.rig_file.write_text(rig, encoding="utf-8")
    with (
        mock.patch.dict(children.MODULES, presenter=presenter.MODULE),
        mock.patch.dict(os.environ, PYTHONPATH=str(presenter.ROOT)),
    ):
        run = start_run(prepare_run(study, RunRequest("B", "quick", autopilot=True, **options)))
        try:
            run.begin()
            presenter.wait_until(lambda: run.status.trial)
            yield run, presenter.child_of(psutil.Process(), "recorder")
        finally:
            back_out(run)


def cost(scratch: Path) -> Iterator[Result]:
    unit = Mp150StandIn(scratch / "unit")
    with recording(scratch / "cost", unit.rig_text()) as (run, recorder):
        share = recorder.cpu_percent(interval=22)
        beside = f"{recorder.memory_info().rss / 1e6:.0f} MB"
        yield Result("Recorder, 5 × 1000 Hz, watched", share, "% of a core", beside, at_most=5)
        unit.state.unplugged, unplugged_s = 1, time.monotonic()
        presenter.wait_until(lambda: run.status.alarms)
        yield Result("Silent source to alarm", time.monotonic() - unplugged_s, "s", at_most=2)
        stopped_s = time.monotonic()
    yield Result("Stop to saved, source silent", time.monotonic() - stopped_s, "s", at_most=5)


def memory(scratch: Path) -> Iterator[Result]:
    noise = np.random.default_rng(0).standard_normal((10_000, len(ROLES)))
    table, path = np.column_stack([np.arange(len(noise)), noise]), scratch / "noise.csv"
    np.savetxt(path, table, "%g", ",", header=",".join(["time_ms", *ROLES]), comments="")
    with recording(scratch / "memory", "", source=f"replay:{path}", speed=200) as (run, recorder):
        run.wants_samples = False
        sizes_mb, start_s = [], run.now()
        for minutes in (25, 85):  # At this speed, the viewers' buffer takes 17 minutes to fill.
            time.sleep((start_s + minutes * 60 - run.now()) / 200)
            sizes_mb.append(recorder.memory_info().rss / 1e6)
    beside = f"{sizes_mb[0]:.0f} MB before; 144 MB were stored"
    growth_mb = sizes_mb[1] - sizes_mb[0]
    yield Result("Memory growth over an hour, at 200× speed", growth_mb, "MB", beside, at_most=10)


def loss_under_load(scratch: Path, channel_count: int, rate_hz: int) -> Result:
    channels = [(f"E{number}", "EEG", "uV") for number in range(channel_count)]
    with closing(LslDevice(channels, rate_hz)) as device:
        rig = device.rig_text(channels='role = "eeg"')
        with recording(scratch / f"load-{channel_count}", rig) as (run, recorder):
            spin = [sys.executable, "-c", "while True: pass"]
            spinners = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 2)]
            try:
                share = recorder.cpu_percent(interval=12)
            finally:
                for spinner in spinners:
                    spinner.kill()
                    spinner.wait()
    samples = load_session(run.briefing.session_folder).signals["eeg"].samples
    ramp = samples[:, np.isfinite(samples[0])]
    wrong = np.abs(np.diff(ramp) - 1).max(axis=0).sum()
    return Result(
        f"Lost or repeated, {channel_count} × {rate_hz} Hz over LSL, every core busy",
        wrong + max(11 * rate_hz - ramp.shape[1], 0),
        "samples",
        f"of {ramp.shape[1]:,}; {share:.0f}% of a core",
        at_most=0,
    )


def run(scratch: Path) -> Iterator[Result]:
    yield from cost(scratch)
    yield from memory(scratch)
    yield loss_under_load(scratch, 16, 10_000)
    yield loss_under_load(scratch, 64, 1024)
