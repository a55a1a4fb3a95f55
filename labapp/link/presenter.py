"""The presenter's connection to the recorder. Only `close` blocks."""

import subprocess
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from labapp.link.children import MOST_RESTARTS, launch
from labapp.link.client import ANSWER_DUE_S, Client
from labapp.link.messages import Command, Event, Hold, RecorderReport, Steering
from labapp.link.run_folder import RunFolder, active_run_folder

GIVE_UP_S = 45.0  # long enough to bring a killed recorder back
_STARTER_RESTARTS_WITHIN_S = 5.0


def _taken(request: threading.Event) -> bool:
    """Clear a request, and return whether it was set."""
    if is_set := request.is_set():
        request.clear()
    return is_set


class PresenterLink(Client):
    """Sends the presenter's events to the recorder, and receives the experimenter's commands.

    Pass it the FOLDER of `python -m labapp.present FOLDER`. The session is created when the first
    event arrives, so send one as soon as the window is open. Set `screen` to a few words for what
    is shown, and `alarm` to a sentence while something, such as a trigger port, is wrong. The
    experimenter sees both.
    """

    def __init__(self, folder: Path) -> None:
        run_folder = RunFolder(folder)
        self.briefing = run_folder.read_briefing()
        self.now = self.briefing.clock().now
        self.screen = ""
        self.alarm = ""
        self._events: deque[Event] = deque()
        self._commands: deque[Command] = deque()
        self._steering = Steering(stored=False, hold="recorder")
        self._skip, self._keyboard = threading.Event(), threading.Event()
        self._problem: str | None = None  # a string once the presenter has ended
        self._looked_at_s: float | None = None
        self._recorders: list[subprocess.Popen[bytes]] = []
        super().__init__(run_folder)

    def send(self, time_s: float, event: Mapping[str, Any]) -> None:
        """Keep an event, and send it until the recorder has it on disk."""
        self._events.append({**event, "time_s": time_s})
        self._has_news.set()

    @property
    def hold(self) -> Hold:
        """Why the next trial must wait, if it must. Finish this trial, and wait in the blank."""
        if self.unanswered_s > ANSWER_DUE_S:
            return "recorder"
        return "paused" if self._is_paused() else self._steering.hold

    @property
    def must_stop(self) -> bool:
        """Whether the run was stopped or the recorder has gone for good.

        Check this often: the recorder reports a window that stops checking as frozen.
        """
        self._looked_at_s = time.monotonic()
        return self._steering.stop or self._closed.is_set()

    @property
    def alarms(self) -> tuple[str, ...]:
        """All of the run's alarms, as the recorder last reported them."""
        return self._steering.alarms

    def is_barred(self, stimulus: str) -> bool:
        """Whether a stimulus was excluded after the plan was drawn. Ask just before showing it."""
        return stimulus in self._steering.barred

    def mark(self, label: str) -> None:
        """Store a `mark` event for one of the experimenter's keys, such as the cough key."""
        self._commands.append(Command("mark", self.now(), label))
        self._has_news.set()

    def take_skip(self) -> bool:
        """Return True once for each skip. Call it before an onset too, to drop an old request."""
        return _taken(self._skip)

    def is_given_keyboard(self) -> bool:
        """Return True once each time the console asks the window to take the keyboard back."""
        return _taken(self._keyboard)

    def toggle_pause(self) -> None:
        """Pause the run, or let it go on if it is paused."""
        self._commands.append(Command("go_on" if self._is_paused() else "pause", self.now()))
        self._has_news.set()

    def close(self, problem: str = "") -> None:
        """End the run, and wait until every event is on disk.

        The session is complete if all its trials are finished. Otherwise it is stopped, or
        interrupted if there is a `problem`, which the experimenter is shown.
        """
        self._problem = problem
        self._has_news.set()
        self._closed.wait(GIVE_UP_S)

    def _is_paused(self) -> bool:
        waiting = [command for command in self._commands.copy() if command.action != "mark"]
        return waiting[-1].action == "pause" if waiting else self._steering.paused

    def _question(self) -> RecorderReport:
        problem = self._problem  # Read first, so that the end never overtakes an event.
        events, commands = tuple(self._events.copy()), tuple(self._commands.copy())
        unresponsive_s = time.monotonic() - self._looked_at_s if self._looked_at_s else 0.0
        has_ended = problem is not None
        return RecorderReport(
            events, commands, self.screen, self.alarm, has_ended, problem or "", unresponsive_s
        )

    def _take_answer(self, question: RecorderReport, answer: Steering) -> None:
        self._steering = answer
        if answer.skip:
            self._skip.set()
        if answer.gives_keyboard:
            self._keyboard.set()
        for _ in question.commands:
            self._commands.popleft()
        if answer.stored:
            for _ in question.events:
                self._events.popleft()
            if question.has_ended:
                self._closed.set()

    def _while_cut_off(self) -> None:
        last = self._steering
        self._steering = replace(last, stored=False, hold="recorder", skip=False)
        if self.run_folder.is_over or self.unanswered_s > GIVE_UP_S:
            self._closed.set()
        elif self.unanswered_s > _STARTER_RESTARTS_WITHIN_S:
            self._restart_recorder()

    def _restart_recorder(self) -> None:
        """Restart the recorder if the starter has not, so that the events kept here are saved."""
        is_starting = any(process.returncode is None for process in self._recorders)
        if is_starting or len(self._recorders) >= MOST_RESTARTS:
            return
        if not active_run_folder(self.briefing.study, self.briefing.record.participant):
            with suppress(OSError):
                self._recorders.append(launch("recorder", self.run_folder, self.briefing))
