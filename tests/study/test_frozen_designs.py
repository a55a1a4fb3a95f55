"""The four published protocols give the plans, screens and events that version 0.1.0 gave.

frozen_designs.json was written by that version, through these functions. Never write it anew.
"""

import json
from pathlib import Path

import pytest

from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.stimuli.stand_ins import stand_in_manifest
from labapp.workflows.simulate import simulate
from testbed.standins.display import VirtualRun, briefing

FROZEN = Path(__file__).with_name("frozen_designs.json")
NAMES = ("iaps", "iaps-mixed", "scenes", "recall")
PLANNED = (
    *("trial", "block", "stimulus", "condition", "valence_norm", "arousal_norm"),
    *("duration_s", "blank_s", "code", "baseline_stimulus"),
)


def line(values):
    return " ".join(f"{value:g}" if isinstance(value, float) else str(value) for value in values)


def plans(root, name):
    protocol = load_protocol(Study(root), name)
    manifest = [] if name == "recall" else stand_in_manifest(protocol)
    drawn = [make_plan(protocol, manifest, 1, 11), make_plan(protocol, manifest, 1, 12, None, 7)]
    trials = [trial for plan in drawn for trial in (*plan.practice, *plan.trials)]
    return [line(getattr(trial, key) for key in PLANNED) for trial in trials]


def presented(root, name):
    """Each screen and event, with the time since the one before."""
    short = {"scenes": {"baseline_s": 1}}.get(name, {})
    told = briefing(root, name, 3, timing=short, design={"break_every_trials": 2})
    plan = told.record.plan
    if name == "scenes":
        brief = tuple(trial.model_copy(update={"duration_s": 1}) for trial in plan.trials)
        told.record.plan = plan.model_copy(update={"trials": brief})
    run = VirtualRun(told).run()
    timed = ("time_s", "response_time_s", "late_frames", "dropped_frames", "warning")
    events = [
        (line(f"{k}={v}" for k, v in sorted(event.items()) if k not in timed), event["time_s"])
        for event in run.events
    ]
    return [
        [(what, round(now_s - then_s, 3)) for (what, now_s), (_, then_s) in zip(each[1:], each)]  # noqa: B905
        for each in (run.screens, events)
    ]


def simulated(root, name):
    (folder,) = simulate(Study.create(root), "S01", name, sessions=1, trials=3)
    session = load_session(folder)
    columns = [column for column in session.trials if column != "flag"]
    sums = [round(float(each.samples.sum(dtype=float)), 1) for each in session.signals.values()]
    return [line(columns), *map(line, session.trials[columns].to_numpy()), line(sums)]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("made", [plans, simulated])
def test_plans_and_simulated_sessions_are_as_released(tmp_path, name, made):
    assert made(tmp_path, name) == json.loads(FROZEN.read_bytes())[name][made.__name__]


@pytest.mark.parametrize("name", NAMES)
def test_screens_and_events_are_as_released(tmp_path, name, qapp):
    frozen = json.loads(FROZEN.read_bytes())[name]["presented"]
    for now, then in zip(presented(tmp_path, name), frozen, strict=True):
        assert [what for what, _ in now] == [what for what, _ in then]
        if name != "scenes":  # Its decoder runs in real time.
            assert [s for _, s in now] == pytest.approx([s for _, s in then], abs=0.02)
