"""The film study: content features beside bare decoding, the analysis, and its false alarms."""

import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np

from benchmarks.measure import Result, best_time_s, run_python
from labapp.analysis.scenes.rating_errors import validate
from labapp.analysis.scenes.regression import leave_one_out
from labapp.features.content.clip_content import content_features
from labapp.simulation.generated_clips import stand_in_clip
from labapp.study.folder import Study
from labapp.workflows.simulate import simulate
from testbed.inputs.film_clips import hiss, panned_shots, write_clip
from testbed.inputs.scene_references import scikit_learn_estimates, verdicts
from testbed.inputs.scene_viewers import made_up_viewers

FILMS = ((320, 180, 12), (640, 360, 12), (1280, 720, 6), (1920, 1080, 4))  # size and seconds


def run(scratch: Path) -> Iterator[Result]:
    yield from _content(scratch)
    yield from _regression()
    yield from _false_alarms()
    yield from _commands(scratch)


def _decode(path: Path, threads: str) -> None:
    with av.open(str(path)) as clip:
        clip.streams.video[0].thread_type = threads
        for _ in clip.decode(*clip.streams):
            pass


def _content(scratch: Path) -> Iterator[Result]:
    clips = {f"a stand-in of {s} s": stand_in_clip("scene", s, scratch) for s in (20, 200)}
    for width, height, seconds in FILMS:
        frames = panned_shots((width, height), seconds // 2, 50, (width / 320, 0))
        path = write_clip(scratch / f"{height}.mp4", frames, hiss, preset="veryfast")
        clips[f"{seconds} s of {height}p H.264 with AAC"] = path
    for name, path in clips.items():
        # In turns, so that a change in the machine's load falls on all. The faster decoder counts.
        decoders = [partial(_decode, path, threads) for threads in ("SLICE", "AUTO")]
        works = [partial(content_features, path), *decoders]
        times_s = np.array([[best_time_s(work, 1) for work in works] for _ in range(7)])
        ours_s, decoding_s = times_s[:, 0].min(), times_s[:, 1:].min()
        beside = f"{1000 * ours_s:.0f} ms, and {1000 * decoding_s:.0f} ms to decode"
        yield Result(f"Content of {name}", ours_s / decoding_s, "× decoding", beside, at_most=2)
    for name in list(clips)[:2]:
        tracemalloc.start()
        content_features(clips[name])
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Result(f"Memory for {name}, beside FFmpeg's own", peak_bytes / 2**20, "MiB")


def _regression() -> Iterator[Result]:
    viewer = made_up_viewers(0, effect=1)[0]
    features, valences = viewer.features("fusion").to_numpy(), viewer.ratings[:, 0]
    ours = leave_one_out(features, valences[None])[0][0]
    gap = np.abs(ours - scikit_learn_estimates(features, valences)).max()
    yield Result("Largest difference from scikit-learn's ARDRegression", gap, "", at_most=1e-6)
    theirs_s = best_time_s(lambda: scikit_learn_estimates(features, valences))
    ours_s = best_time_s(lambda: leave_one_out(features, valences[None]))
    beside = f"scikit-learn {1000 * theirs_s:.0f} ms"
    yield Result("Leave-one-out of one scale, 64 scenes", 1000 * ours_s, "ms", beside)
    for scenes in (64, 640):
        viewers = made_up_viewers(0, scenes=scenes, effect=1)
        time_s = best_time_s(lambda v=viewers: validate(v), 1)
        yield Result(f"Three sources with all their shuffles, {scenes} scenes", time_s, "s")


def _false_alarms() -> Iterator[Result]:
    for what, count, design in (
        ("no effect", 100, {}),
        ("no effect, 8 scenes", 100, {"scenes": 8}),
        ("no effect, days that differ", 30, {"day_effect": 1}),
        ("no effect, 4 people who agree, 32 scenes", 30, {"people": 4, "scenes": 32}),
        ("a planted effect", 10, {"effect": 1.5}),
    ):
        share = verdicts(range(count), **design).any(axis=1).mean()
        beside = f"{count} made-up studies"
        yield Result(
            f"Any source called better than the baseline: {what}", 100 * share, "%", beside
        )


def _commands(scratch: Path) -> Iterator[Result]:
    study = Study.create(scratch / "study")
    simulate(study, "F1", "scenes")
    stand_in_clip("unwatched", 20, scratch / "new")
    tag = ("tag", "F1", str(scratch / "new"), "--out", "tags.csv")
    for what, arguments in (
        ("`labapp analyze`, 64 scenes, making and decoding the stand-ins", ("analyze", "F1")),
        ("`labapp analyze` again", ("analyze", "F1")),
        ("`labapp tag`, one new clip", tag),
    ):
        start_s = time.perf_counter()
        run_python("-m", "labapp", *arguments, cwd=study.root)
        yield Result(what, time.perf_counter() - start_s, "s")
