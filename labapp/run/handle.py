"""Watching and steering a run. A thread talks to the recorder, so only `wait` blocks."""

import math
import subprocess
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.children import MOST_RESTARTS, launch, log_file
from labapp.link.client import ANSWER_DUE_S, Client
from labapp.link.clock import RunClock
from labapp.link.messages import Command, Event, Status, Update, Watch
from labapp.link.recent_signals import LiveSignals
from labapp.link.run_folder import RunFolder, active_run_folder
from labapp.store.record_parts import SignalCheckRecord

_NO_RECORDER = "The recorder is not answering. The next trial waits until it is back."


class Run(Client):
    """A handle on a run, which restarts the recorder if it dies.

    A run goes from "connecting" to "checking" by itself, and waits there for `begin` or `stop`.
    `status`, `events` and `signals` keep themselves up to date, and are cheap to read. Times are on
    the run clock, `now()`. Clear `wants_samples` if nothing shows the signals.
    """

    def __init__(
        self, run_folder: RunFolder, recorder: subprocess.Popen[bytes] | None = None
    ) -> None:
        self.briefing = run_folder.read_briefing()
        self.now = self.briefing.clock().now
        self.signals = LiveSignals(self.briefing.record.speed)
        self.wants_samples = True
        self.listening_since_s = math.inf  # when this handle first heard of connected sources
        self._recorder = recorder
        self._restarts = 0  # since the last finished trial
        self._status = Status(trials_planned=len(self.briefing.record.plan.trials))
        self._events: list[Event] = []
        self._commands: deque[Command] = deque()
        self._watch = Watch(next_piece=0)
        self._status_changed = threading.Condition()
        super().__init__(run_folder)

    @classmethod
    def start(cls, briefing: Briefing) -> "Run":
        """Start the recorder. No session is made, and no number used up, before `begin`."""
        briefing = briefing.model_copy(update={"clock_origin_s": RunClock().now()})
        run_folder = RunFolder.create(briefing)
        try:
            return cls(run_folder, launch("recorder", run_folder, briefing))
        except BaseException:
            run_folder.end()
            raise

    @property
    def status(self) -> Status:
        status = self._status
        if status.phase in ("checking", "running") and self.unanswered_s > ANSWER_DUE_S:
            return replace(status, alarms=(_NO_RECORDER,))
        return status

    @property
    def events(self) -> list[Event]:
        """The run's events so far, in order. Earlier ones never change."""
        return self._events.copy()

    @property
    def has_begun(self) -> bool:
        return self.briefing.presenter_pid is not None

    def begin(
        self,
        covariates: Mapping[str, str | float | None] | None = None,
        notes: str = "",
        signal_check: SignalCheckRecord | None = None,
    ) -> None:
        """Open the participant's window. The arguments are stored with the session."""
        if self.has_begun or self._status.phase != "checking":
            raise LabappError(self._status.problem or "The run is not waiting to begin.")
        record = self.briefing.record
        record.covariates |= covariates or {}
        record.notes = "\n".join(dict.fromkeys(filter(None, (record.notes, notes.strip()))))
        if signal_check:
            record.signal_check = record.signal_check.followed_by(signal_check)
        self.briefing.presenter_pid = launch("presenter", self.run_folder, self.briefing).pid
        self.run_folder.write_briefing(self.briefing)
        self._send(Command("begin", self.now()))

    def pause(self) -> None:
        """Pause the run once the current trial has finished."""
        self._send(Command("pause", self.now()))

    def go_on(self) -> None:
        self._send(Command("go_on", self.now()))

    def skip(self) -> None:
        self._send(Command("skip", self.now()))

    def give_keyboard(self) -> None:
        """Have the participant's window take the focus."""
        self._send(Command("give_keyboard", self.now()))

    def mark(self, label: str) -> None:
        """Store a `mark` event, such as a cough, at this moment."""
        self._send(Command("mark", self.now(), label))

    def stop(self) -> None:
        """Remove the picture and save. Before `begin`, back out and leave nothing behind."""
        self._send(Command("stop", self.now()))

    def wait(self, *phases: str, timeout_s: float | None = None) -> bool:
        """Wait for one of `phases`, or for the end. Returns False if the time ran out first."""
        with self._status_changed:
            return self._status_changed.wait_for(
                lambda: self._status.phase in (*phases, "ended"), timeout_s
            )

    def detach(self) -> None:
        """Stop watching. A run that has begun goes on, and saves itself."""
        self._closed.set()

    def _send(self, command: Command) -> None:
        self._commands.append(command)
        self._has_news.set()

    def _question(self) -> Watch:
        next_piece = (self._watch.next_piece or 0) if self.wants_samples else None
        return replace(self._watch, commands=tuple(self._commands.copy()), next_piece=next_piece)

    def _take_answer(self, question: Watch, answer: Update) -> None:
        for _ in question.commands:
            self._commands.popleft()
        events = answer.events
        if answer.next_watch.recorder_pid != question.recorder_pid:
            events = tuple(event for event in events if event not in self._events)
        self._events += events
        self.signals.add(answer.pieces)
        if answer.status.phase != "connecting":
            self.listening_since_s = min(self.listening_since_s, self.now())
        self._watch = answer.next_watch
        if answer.status.trials_done > self._status.trials_done:
            self._restarts = 0
        self._set_status(answer.status)

    def _set_status(self, status: Status) -> None:
        with self._status_changed:
            self._status = status
            self._status_changed.notify_all()
        if status.phase == "ended":
            self._closed.set()
            self.run_folder.end()

    def _while_cut_off(self) -> None:
        briefing = self.briefing
        if self._recorder is not None and self._recorder.returncode is None:
            return
        if active_run_folder(briefing.study, briefing.record.participant) == self.run_folder:
            return
        if self.run_folder.is_over:
            self._set_status(replace(self._status, phase="ended", alarms=()))
        elif self._restarts < MOST_RESTARTS:
            self._restarts += 1
            self._recorder = launch("recorder", self.run_folder, briefing)
        else:
            problem = f"The recorder kept failing. Its log is {log_file(briefing, 'recorder')}."
            self._set_status(replace(self._status, phase="ended", alarms=(), problem=problem))
