"""100 runs of `labapp run`, each killed at a random moment and then brought to its end.

The source replays a ramp, and the presenter is the tests' windowless one, which notes what it sent.
A trial counts as finished once the presenter has sent its end. It takes about five minutes.
"""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import Result
from labapp.link.clock import RunClock
from labapp.store.raw_files import read_part
from labapp.store.session import Session, load_session
from labapp.study.folder import Study
from testbed.standins import presenter

KILLS = 100
TRIALS = 6
RAMP_SAMPLES = 60_000
VICTIMS = ("recorder", "presenter", "starter", "all")


@dataclass(frozen=True)
class Aftermath:
    lost_trials: int
    lost_signal_s: float
    wrong_samples: int
    has_first_marker: bool
    ended_whole: bool


def kill_once(ramp: Path, number: int) -> Aftermath:
    study, victim = Study.create(ramp.parent / str(number)), VICTIMS[number % len(VICTIMS)]
    presenter.write_quick_protocol(study)
    folder = study.session_folder("K", "quick", 1)
    command = f"run K --protocol quick --autopilot --trials {TRIALS} --source".split()
    starter = presenter.start_command(study, *command, f"replay:{ramp}")
    presenter.wait_until(folder.exists)
    processes = {name: presenter.child_of(starter, name) for name in VICTIMS[:2]}
    processes["starter"] = starter
    time.sleep(random.Random(number).uniform(0, TRIALS * 0.3 + 0.6))  # into the saving too
    killed_s = RunClock().now()
    for name, process in processes.items():
        if victim in (name, "all"):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    starter.communicate()
    presenter.wait_until(lambda: not any(map(presenter.is_alive, processes.values())))

    sent, killed = presenter.sent_events(study), load_session(folder)
    finished = {event["trial"] for event in sent if event["event"] == "end"}
    lost_trials = len(finished - set(killed.trials["trial"]))
    lost_signal_s = _lost_signal_s(killed, killed_s, sent[0]["time_s"])
    if len(killed.trials) < TRIALS:
        presenter.start_command(study, *command, f"replay:{ramp}", "--resume").communicate()
    session = load_session(folder)
    steps = np.diff(session.signals["ecg"].samples)
    events = session.events["event"].tolist()
    return Aftermath(
        lost_trials,
        lost_signal_s,
        int((np.isfinite(steps) & (steps % RAMP_SAMPLES != 1)).sum()),
        "display" in events[: events.index("onset")],
        session.trials["trial"].tolist() == [*range(1, TRIALS + 1)]
        and events.count("end") == TRIALS,
    )


def _lost_signal_s(session: Session, killed_s: float, began_s: float) -> float:
    """From the last stored sample to the kill, unless the recording had been closed by then."""
    parts = session.record.parts
    first = read_part(session.folder, session.record, parts[0]) if parts else None
    if first and first.has_footers and len(first.streams) > 1:
        return 0.0
    if not first or len(first.streams) < 2 or not first.streams[1].samples.size:
        return killed_s - began_s
    ramp = first.streams[1]
    after_stamp_s = (ramp.samples.shape[1] - 1 - ramp.stamp_indices[-1]) / 1000
    return max(killed_s - float(ramp.stamps_s[-1] + after_stamp_s), 0.0)


def run(scratch: Path) -> Iterator[Result]:
    ramp = scratch / "ramp.csv"
    rows = (f"{number},{number}" for number in range(RAMP_SAMPLES))
    ramp.write_text("\n".join(["time_ms,ECG", *rows]), encoding="utf-8")
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(partial(kill_once, ramp), range(KILLS)))
    beside = f"{KILLS} kills: the recorder, the presenter, the starter or all three"
    lost_s = [each.lost_signal_s for each in runs]
    yield Result("Finished trials lost", sum(r.lost_trials for r in runs), "", beside, at_most=0)
    usual = f"median {np.median([each for each in lost_s if each]):.2f} s where any was"
    yield Result("Most signal lost before a kill", max(lost_s), "s", usual, at_most=0.25)
    yield Result("Wrong samples", sum(each.wrong_samples for each in runs), "", at_most=0)
    for what, count in {
        "Sessions with their first marker": sum(each.has_first_marker for each in runs),
        "Sessions that ended with each trial once": sum(each.ended_whole for each in runs),
    }.items():
        yield Result(what, count, f"of {KILLS}", at_least=KILLS)
