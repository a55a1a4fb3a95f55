"""The messages on a run's local connection. A client asks, and the recorder only answers."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from labapp.formats.streams import StreamInfo

Event = dict[str, Any]
"""An event as `labapp.store.events` describes it, with its `time_s` on the run clock."""

Phase = Literal["connecting", "checking", "running", "saving", "ended"]
Hold = Literal["", "paused", "source", "disk", "window", "recorder"]
"""Why the next trial must wait: a pause, a silent source, a full disk, a window that is covered or
lacks the keyboard, or no recorder. A lost lead pauses the run, so that it can be told to go on.
"""


@dataclass(frozen=True)
class Command:
    """An experimenter's command. If an answer is lost it is sent again, with the same `time_s`."""

    action: Literal["begin", "pause", "go_on", "skip", "stop", "mark", "give_keyboard"]
    time_s: float
    label: str = ""


@dataclass(frozen=True)
class RecorderReport:
    """What the presenter sends to the recorder.

    `has_ended` comes with the last events, and with a `problem` if the presenter failed.
    `unresponsive_s` is the time since the window last checked whether it must stop.
    """

    events: tuple[Event, ...] = ()
    commands: tuple[Command, ...] = ()
    screen: str = ""
    alarm: str = ""
    has_ended: bool = False
    problem: str = ""
    unresponsive_s: float = 0.0
    pid: int = field(default_factory=os.getpid)


@dataclass(frozen=True)
class Steering:
    """The recorder's answer to a `RecorderReport`.

    `stored` means that the report's events are on disk. The stimuli in `barred` are excluded, and
    must not be shown.
    """

    stored: bool
    hold: Hold = ""
    paused: bool = False
    skip: bool = False
    stop: bool = False
    barred: frozenset[str] = frozenset()
    alarms: tuple[str, ...] = ()
    gives_keyboard: bool = False


@dataclass(frozen=True)
class Watch:
    """What a console sends to the recorder: its commands, and where its updates should continue.

    `next_event` and `next_piece` count what it has had from the recorder `recorder_pid`. If
    `next_piece` is None, it gets no samples.
    """

    commands: tuple[Command, ...] = ()
    recorder_pid: int = 0
    next_event: int = 0
    next_piece: int | None = None


@dataclass(frozen=True)
class Piece:
    """Samples × channels of one stream, for display. `end_s` is when the last one arrived."""

    stream: StreamInfo
    samples: np.ndarray
    end_s: float


@dataclass(frozen=True)
class Status:
    """Where a run stands.

    `screen` is what the participant sees, and `trial` the last one begun. `last_rating` is the last
    `rating` event of a trial. `time_left_s` is an estimate, in real seconds. `alarms` last while
    their cause does; `notes` stay. `problem` says why a run that has ended did not end well.
    `is_held` says that a fault has paused it. `folder` is where the session is being saved.
    """

    phase: Phase = "connecting"
    screen: str = ""
    trial: int | None = None
    trials_done: int = 0
    trials_planned: int = 0
    time_left_s: float = 0.0
    last_rating: Event = field(default_factory=dict)
    paused: bool = False
    is_held: bool = False
    folder: Path | None = None
    alarms: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    streams: tuple[StreamInfo, ...] = ()
    problem: str = ""

    @property
    def summary(self) -> str:
        """The status as one line, which changes about once a trial."""
        if self.phase != "running":
            return self.phase.capitalize()
        if self.paused:
            return f"Paused after {self.trials_done} of {self.trials_planned} trials"
        if self.trial is None:
            return self.screen.capitalize() or "Opening the window"
        minutes = math.ceil(self.time_left_s / 60)
        return f"{self.trials_done} of {self.trials_planned} trials done, about {minutes} min left"


@dataclass(frozen=True)
class Update:
    """The recorder's answer to a `Watch`. Sending `next_watch` asks for what comes after it."""

    status: Status
    events: tuple[Event, ...]
    pieces: tuple[Piece, ...]
    next_watch: Watch
