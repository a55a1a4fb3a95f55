"""The participant's window, in whole runs. With no display, on Xvfb (software rendering)."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
import psutil
from PIL import Image

from benchmarks.measure import Result
from labapp.run.handle import Run
from labapp.run.preparation import RunRequest
from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.workflows.run_session import prepare_run, start_run
from testbed.standins.desktop import Desktop

FILM_RATE_HZ, FILM_S = 25, 8


def run(scratch: Path) -> Iterator[Result]:
    with ExitStack() as stack:
        if sys.platform == "linux" and "DISPLAY" not in os.environ:
            desktop = stack.enter_context(closing(Desktop((1366, 768))))
            stack.enter_context(patch.dict(os.environ, DISPLAY=desktop.name))
        study = Study.create(scratch / "study")
        Image.effect_noise((1024, 768), 40).convert("RGB").save(scratch / "picture.jpg")
        yield from _real_time(study, scratch / "picture.jpg")
        yield from _memory(study, scratch / "picture.jpg")
        yield from _film(study, _write_film(scratch / "film.mp4"))


def _begin(study: Study, request: RunRequest, count: int, **changes: object) -> Run:
    """Start a run that goes straight to `count` copies of its first trial."""
    prepared = prepare_run(study, request)
    record = prepared.briefing.record
    first = record.plan.trials[0].model_copy(update=changes)
    trials = tuple(first.model_copy(update={"trial": n}) for n in range(1, count + 1))
    record.plan = record.plan.model_copy(update={"trials": trials})
    prepared.briefing.past_events = frozenset({"introduced", "rest_end"})
    started = start_run(prepared)
    started.begin()
    return started


def _until(started: Run, screen: str | None = None, trials_done: int = 0) -> None:
    while screen not in (None, started.status.screen) or started.status.trials_done < trials_done:
        if started.wait(timeout_s=0.01):
            raise RuntimeError(f"The run ended early. {started.status.problem}")


def _real_time(study: Study, picture: Path) -> Iterator[Result]:
    request = RunRequest("B01", source="simulated", autopilot=True)
    started = _begin(study, request, 5, file=str(picture), duration_s=2.0, blank_s=0.5)
    begun_s, presenter = time.perf_counter(), psutil.Process(started.briefing.presenter_pid)
    _until(started, "resuming")
    yield Result("Window's first page after the start", time.perf_counter() - begun_s, "s")
    _until(started, "picture")
    begun_s, used_s = time.perf_counter(), sum(presenter.cpu_times()[:2])
    _until(started, trials_done=5)
    share = (sum(presenter.cpu_times()[:2]) - used_s) / (time.perf_counter() - begun_s)
    yield Result("Presenter during picture trials", 100 * share, "% of a core")
    started.wait()
    errors_s = load_session(started.briefing.session_folder).trials["duration_s"] - 2
    yield Result(
        "Worst error in a picture's duration", 1000 * errors_s.abs().max(), "ms", at_most=16.7
    )


def _memory(study: Study, picture: Path) -> Iterator[Result]:
    request = RunRequest("B02", source="simulated", autopilot=True, speed=50)
    started = _begin(study, request, 405, file=str(picture), duration_s=0.5, blank_s=0.5)
    presenter, sizes_mb = psutil.Process(started.briefing.presenter_pid), []
    for count in (40, 400):
        _until(started, trials_done=count)
        sizes_mb.append(presenter.memory_info().rss / 1e6)
    started.wait()
    yield Result(
        "Presenter's memory after 400 pictures of 1024 × 768",
        sizes_mb[1],
        "MB",
        beside=f"after 40: {sizes_mb[0]:.0f} MB",
        at_most=sizes_mb[0] + 20,
    )


def _film(study: Study, film: Path) -> Iterator[Result]:
    request = RunRequest("B03", "scenes", "simulated", autopilot=True)
    started = _begin(study, request, 1, file=str(film), baseline_stimulus="")
    started.wait()
    dropped = load_session(started.briefing.session_folder).trials["dropped_frames"].sum()
    yield Result(f"Dropped of {FILM_RATE_HZ * FILM_S} frames of 1080p H.264", dropped, "frames")


def _write_film(path: Path) -> Path:
    backdrop = np.asarray(Image.effect_noise((240, 135), 60).resize((1920, 1080)).convert("RGB"))
    with av.open(str(path), "w") as film:
        video = film.add_stream("h264", rate=FILM_RATE_HZ, options={"preset": "veryfast"})
        video.width, video.height = 1920, 1080
        for number in range(FILM_RATE_HZ * FILM_S):
            moved = np.roll(backdrop, 5 * number, axis=1)
            film.mux(video.encode(av.VideoFrame.from_ndarray(moved, format="rgb24")))
        film.mux(video.encode())
    return path
