"""A screen, a clock and a recorder's link in virtual time, so that an hour runs in a moment."""

import math
import os
import sys
from collections import deque
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PyQt6.QtWidgets import QApplication

from labapp.link.briefing import Briefing
from labapp.present.flow import present_session
from labapp.present.scene import Scene
from labapp.present.stage import Stage, Stopped
from labapp.store.events import trial_table
from labapp.store.record import SessionRecord
from labapp.study.folder import Study
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.stand_ins import stand_in_manifest


class Flip(NamedTuple):
    time_s: float
    scene: Scene
    image: np.ndarray | None


def briefing(root: Path, name="iaps", trials=4, *, timing=None, design=None, **fields) -> Briefing:
    """Return the briefing of a short rehearsal of a built-in protocol, on autopilot."""
    protocol = load_protocol(Study(root), name)
    design = {"practice_trials": 1} | (design or {})
    protocol = protocol.model_copy(
        update={
            "timing": protocol.timing.model_copy(update={"rest_s": 3} | (timing or {})),
            "design": protocol.design.model_copy(update=design),
        }
    )
    manifest = [] if name == "recall" else stand_in_manifest(protocol)
    record = SessionRecord(
        participant="R01",
        protocol_name=name,
        session=1,
        rehearsal=True,
        source="simulated",
        protocol=protocol,
        plan=make_plan(protocol, manifest, 1, seed=7, trial_count=trials),
    )
    return Briefing(study_root=root, record=record, **({"autopilot": True} | fields))


def own_briefing(study, name, text, trials=None, session=1, seed=7, **fields) -> Briefing:
    """Write a protocol's `text` into the study, and return the briefing of its rehearsal."""
    (study.protocols / f"{name}.toml").write_text(text, encoding="utf-8")
    protocol = load_protocol(study, name)
    assets = load_assets(protocol, study.protocols)
    record = SessionRecord(
        participant="R01",
        protocol_name=name,
        session=session,
        rehearsal=True,
        source="simulated",
        protocol=protocol,
        plan=make_plan(protocol, stand_in_manifest(protocol), session, seed, None, trials, assets),
    )
    return Briefing(study_root=study.root, record=record, **({"autopilot": True} | fields))


class NotedSpeaker:
    """A speaker that notes when each sound was asked for, started and closed."""

    rate_hz, lead_s = 8000, 0.1

    def __init__(self, run):
        self.run, self.asked_s, self.starts_s, self.stops_s = run, [], [], []

    def voice(self, track):
        def start(in_s):
            self.asked_s.append(self.run.time_s)
            self.starts_s.append(self.run.time_s + in_s)

        def close():
            self.stops_s.append(self.run.time_s)

        return SimpleNamespace(start=start, close=close, lateness_s=0.0)

    def close(self):
        pass


@cache
def _start_qt_with_widgets():
    """The presenter's own Qt application has no widgets, and a later test may need some."""
    if sys.platform == "linux" and "DISPLAY" not in os.environ:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    return QApplication.instance() or QApplication(["labapp"])


class VirtualRun:
    """The window, the clock and the link in one. With `rate_hz` None, flips wait for nothing."""

    size = (160, 100)
    speed, later, speaker = 1.0, None, None
    is_covered, has_keyboard, alarms, barred = False, True, (), ()

    def __init__(self, briefing, rate_hz=60, load_s=0.0):
        self.briefing, self.rate_hz, self.load_s = briefing, rate_hz, load_s
        self.time_s, self.flip_count = 100.0, 0
        self.scene, self.image, self.changes = Scene(), None, []
        self.events, self.screens, self.loads = [], [], []
        self.alarm = self.hold = ""
        self.must_stop = self.skip_asked = self.was_stopped = False
        self._script = deque()

    def on(self, screen, after_s, action, times=1):
        """Press a key or call a function, this long after the screen's next `times`-th showing.

        Steps run in order. With `screen` None, the time counts from the step before.
        """
        self._script.append([screen, after_s, action, times, math.inf])
        return self

    def run(self, trigger=None):
        _start_qt_with_widgets()
        try:
            with patch("labapp.present.flow.open_speaker", lambda: self.speaker):
                present_session(Stage(self, self, self, trigger))
        except Stopped:
            self.was_stopped = True
        assert not self._script, f"never happened: {self._script}"
        return self

    @property
    def trials(self):
        return trial_table(self.events, self.briefing.record.plan)

    def times_s(self, name):
        return [event["time_s"] for event in self.events if event["event"] == name]

    @property
    def screen_names(self):
        return [name for name, _ in self.screens]

    # The clock.
    def now(self):
        return self.time_s

    def sleep(self, duration_s):
        self.time_s += duration_s + 1e-5
        assert self.time_s < 5000, f"stuck on {self.screen}"

    # The window.
    def swap(self):
        self.image, self.later = self.later, self.image

    def load(self, image, pixel_aspect=1, for_later=False):
        self.loads.append((self.time_s, self.scene))
        setattr(self, "later" if for_later else "image", image)
        self.sleep(self.load_s)

    def flip(self, on_flip):
        self.sleep(0.0003)
        if self.rate_hz:
            self.time_s = math.ceil(self.time_s * self.rate_hz) / self.rate_hz
        self.flip_count += 1
        last, image = self.changes and self.changes[-1], self.image if self.scene.image else None
        if not last or last.scene != self.scene or last.image is not image:
            self.changes.append(Flip(self.time_s, self.scene, image))
        on_flip()

    def inputs(self):
        if self._script and self.time_s >= self._script[0][-1]:
            action = self._script.popleft()[2]
            if self._script and self._script[0][0] is None:
                self._script[0][-1] = self.time_s + self._script[0][1]
            if callable(action):
                action(self)
            else:
                return action if isinstance(action, list) else [action]
        return []

    # The link.
    @property
    def screen(self):
        return self.screens[-1][0]

    @screen.setter
    def screen(self, name):
        self.screens.append((name, self.time_s))
        if self._script and self._script[0][0] == name:
            step = self._script[0]
            step[3] -= 1
            if step[3] == 0:
                step[-1] = self.time_s + step[1]

    def send(self, time_s, event):
        self.events.append({key: value for key, value in event.items() if value is not None})
        self.events[-1]["time_s"] = time_s

    def is_barred(self, stimulus):
        return stimulus in self.barred

    def mark(self, label):
        self.send(self.time_s, {"event": "mark", "label": label})

    def is_given_keyboard(self):
        return False

    def take_skip(self):
        asked, self.skip_asked = self.skip_asked, False
        return asked

    def toggle_pause(self):
        self.hold = "" if self.hold else "paused"
