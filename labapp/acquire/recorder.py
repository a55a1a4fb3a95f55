"""The recorder, which owns a run's sources and state, and is the only writer of its session."""

import logging
import os
import threading
import time
from dataclasses import replace

from labapp.acquire.intake import Intake, make_sources
from labapp.acquire.presenter_watch import PresenterWatch
from labapp.acquire.pump import Pump
from labapp.acquire.run_ending import save_and_back_up
from labapp.acquire.run_state import RunState
from labapp.acquire.storage import Storage
from labapp.acquire.watch import ParticipantWatch, SignalWatch, preload_quality_checks
from labapp.errors import LabappError
from labapp.link.messages import (
    Command,
    Event,
    Hold,
    Phase,
    RecorderReport,
    Status,
    Steering,
    Update,
    Watch,
)
from labapp.link.run_folder import RunFolder
from labapp.link.server import Server
from labapp.store.admission import check_free_space
from labapp.store.record import EndState, now

TICK_S = 0.05  # A kill loses at most this much signal, plus the source's own delay.
LONGEST_RUN_S = 24 * 3600
_PRESENTER_STOPS_WITHIN_S = 2.0
_LAST_SAMPLES_WITHIN_S = 0.25
_UNWATCHED_CHECK_S = 5.0
_PRESENTER_EXITS_WITHIN_S = 5.0
_TELL_WITHIN_S = 5.0


class Recorder:
    """Records one run. The main thread runs `record`, and clients' threads call `_answer`."""

    def __init__(self, run_folder: RunFolder) -> None:
        self._run_folder = run_folder
        self._briefing = run_folder.read_briefing()
        self._now = self._briefing.clock().now
        self._lock = threading.Lock()
        self._phase: Phase = "connecting"
        self._problem = ""
        self._intake = Intake(self._briefing.record.speed)
        self._participant = ParticipantWatch(self._briefing)
        self._signals: SignalWatch | None = None
        self._state = RunState(self._briefing)
        self._storage: Storage | None = None
        self._notes: tuple[str, ...] = ()
        self._alarms: list[str] = []
        self._presenter = PresenterWatch()
        self._has_begun = self._is_stopping = self._gives_keyboard = False
        self._stop_due_s = float("inf")
        self._server: Server | None = None

    def stop(self) -> None:
        """Ask the run to stop. This is safe to call in a signal handler."""
        self._is_stopping = True

    def record(self) -> None:
        """Connect to the sources, record until the run ends, then save and back up."""
        try:
            self._participant.keep_reading()
            self._storage = storage = Storage(self._briefing)
            for event in storage.events_before_restart:
                self._state.note(event)
            if self._briefing.presenter_pid:
                self._begin()
            if storage.was_started and not storage.was_saved:
                self._open(storage)
            self._server = Server(self._run_folder, self._answer)
            if not storage.was_saved:
                self._connect(storage)
                self._run(storage)
        except (LabappError, OSError) as error:
            self._problem = str(error)
        self._save()

    def refuse(self, problem: str) -> None:
        """Note why this run cannot be recorded, for `say_goodbye` to pass on."""
        self._problem = problem

    def say_goodbye(self) -> None:
        """Stay until the clients have heard how the run ended."""
        self._phase = "ended"
        logging.info("The run has ended. %s", self._problem)
        server = self._server or Server(self._run_folder, self._answer)
        server.wait_until_clients_leave(_TELL_WITHIN_S)

    def _connect(self, storage: Storage) -> None:
        sources = make_sources(self._briefing, self._now)
        if self._briefing.rig.publish_lsl:
            self._intake.publish_over_lsl()
        pumps = [Pump(source, self._now, storage.check_streams_fit) for source in sources]
        self._intake.start(pumps)
        if self._has_begun:
            return  # After a restart, events must be stored whatever the sources do.
        while any(pump.streams is None for pump in pumps) and not self._is_stopping:
            if problem := next((pump.problem for pump in pumps if pump.problem), ""):
                raise LabappError(problem)
            time.sleep(0.01)
        check_free_space(self._briefing.study_root, self._intake.bytes_per_s * self._state.left_s)
        self._intake.check_labels()
        record = self._briefing.record
        if pumps and record.rehearsal and (lacking := self._intake.lacking(record.protocol.roles)):
            self._notes = (f"The source has no {lacking}, so this rehearsal goes without.",)
        preload_quality_checks()
        self._phase = "checking"

    def _run(self, storage: Storage) -> None:
        while time.monotonic() < self._stop_due_s:
            with self._lock:
                if not storage.is_open and self._presenter.report.events:
                    self._open(storage)
                storage.add_arrivals(self._intake.take())
                self._note_alarms()
                storage.flush()
                self._look_for_the_end()
            time.sleep(TICK_S)

    def _open(self, storage: Storage) -> None:
        record = self._briefing.record
        record.warnings = list(dict.fromkeys([*record.warnings, *self._notes]))
        record.started_at = now()
        storage.open(self._briefing)
        if storage.events_before_restart:
            self._add_event({"event": "restart", "time_s": self._now()})
        for stream in self._intake.streams:
            storage.add_stream(stream)

    def _note_alarms(self) -> None:
        """Store an event for each alarm that has begun or ended since the last tick."""
        alarms = self._current_alarms() if self._has_begun else []
        for name, texts, others in (
            ("alarm", alarms, self._alarms),
            ("alarm_over", self._alarms, alarms),
        ):
            for text in (text for text in texts if text not in others):
                logging.warning("%s: %s", name, text)
                self._add_event({"event": name, "label": text, "time_s": self._now()})
        self._alarms = alarms

    def _current_alarms(self) -> list[str]:
        of_sources = self._intake.alarms if self._phase in ("checking", "running") else []
        if self._signals and self._phase == "running":
            of_sources += self._signals.alarms
        of_disk = self._storage.alarm if self._storage else ""
        of_window = self._presenter.alarm(is_running=self._phase == "running")
        return list(filter(None, [*of_sources, of_disk, of_window]))

    def _look_for_the_end(self) -> None:
        if self._now() - self._briefing.clock_origin_s > LONGEST_RUN_S:
            self._problem, self._is_stopping = "The run was stopped after 24 hours.", True
        if self._participant.has_withdrawn:
            self._problem, self._is_stopping = "The participant has withdrawn.", True
        if not self._has_begun:
            is_abandoned = self._server and self._server.unattended_s > _UNWATCHED_CHECK_S
            if self._is_stopping or is_abandoned:
                self._end_within(0)
        elif self._presenter.report.has_ended or not self._presenter.is_alive:
            self._end_within(_LAST_SAMPLES_WITHIN_S)
        elif self._is_stopping or self._state.stopped:
            self._end_within(_PRESENTER_STOPS_WITHIN_S)

    def _end_within(self, wait_s: float) -> None:
        self._stop_due_s = min(self._stop_due_s, time.monotonic() + wait_s)

    def _save(self) -> None:
        with self._lock:
            self._phase = "saving"
        if not self._presenter.report.has_ended:
            self._presenter.dismiss(0)  # It hangs, perhaps with a picture on the screen.
        self._intake.stop()
        state = self._final_state()
        try:
            if storage := self._storage:
                storage.add_arrivals(self._intake.take())
                advice = save_and_back_up(storage, self._briefing, state)
                self._problem = f"{advice} {self._problem}".strip()
        except (LabappError, OSError) as error:
            self._problem = str(error)
        self._presenter.dismiss(_PRESENTER_EXITS_WITHIN_S)

    def _final_state(self) -> EndState:
        report = self._presenter.report
        if self._state.is_complete:
            return "complete"
        is_wanted = self._is_stopping or self._state.stopped
        if is_wanted or (report.has_ended and not report.problem) or not self._has_begun:
            return "stopped"
        died = "The participant's window closed unexpectedly."
        self._problem = self._problem or report.problem or f"{died} The logs folder may say why."
        return "interrupted"

    def _begin(self, pid: int | None = None) -> None:
        if self._has_begun:
            return
        self._briefing = self._run_folder.read_briefing()
        self._presenter.follow(self._briefing.presenter_pid or pid)
        self._has_begun = True
        self._signals = SignalWatch(self._briefing, self._intake, self._now)
        if self._phase in ("connecting", "checking"):
            self._phase = "running"

    def _add_event(self, event: Event) -> None:
        if new := self._state.note(event):
            if self._storage is not None:
                self._storage.add_event(new)
            self._intake.mark(new)

    def _answer(self, question: object) -> Steering | Update:
        with self._lock:
            if isinstance(question, RecorderReport):
                return self._answer_presenter(question)
            assert isinstance(question, Watch)
            return self._answer_watcher(question)

    def _obey(self, command: Command) -> None:
        if command.action == "begin":
            self._begin()
        elif command.action == "skip":
            self._presenter.ask_to_skip(command.time_s)
        elif command.action == "give_keyboard":
            self._gives_keyboard = True
        elif self._phase not in ("saving", "ended"):
            self._is_stopping |= command.action == "stop"
            if command.action == "go_on":
                self._go_on()
            label = command.label or None
            self._add_event({"event": command.action, "label": label, "time_s": command.time_s})

    def _go_on(self) -> None:
        self._participant.read()  # A pause is when an exclusion gets typed in.
        if self._signals and self._storage:
            self._signals.go_on()
            self._storage.go_on()

    def _is_held(self) -> bool:
        """Whether the run is paused by a fault that the experimenter must repair or accept."""
        has_no_study = self._storage is not None and self._storage.awaits_decision
        return has_no_study or (self._signals is not None and self._signals.holds)

    def _answer_presenter(self, report: RecorderReport) -> Steering:
        self._begin(report.pid)
        for command in report.commands:
            self._obey(command)
        storage, is_running = self._storage, self._phase == "running"
        is_taken = not report.events or bool(is_running and storage and storage.is_open)
        self._presenter.take(report if is_taken else replace(report, has_ended=False))
        stored = not report.events
        if report.events and is_taken and storage:
            for event in report.events:
                self._add_event(event)
            stored = storage.flush()
        skip = self._presenter.take_skip()
        stop = self._is_stopping or self._state.stopped or not is_running
        paused, alarms = self._state.paused or self._is_held(), tuple(self._alarms)
        gives_keyboard, self._gives_keyboard = self._gives_keyboard, False
        barred = self._participant.barred
        return Steering(stored, self._hold(), paused, skip, stop, barred, alarms, gives_keyboard)

    def _hold(self) -> Hold:
        if self._storage and self._storage.holds:
            return "disk"
        return "" if self._intake.is_flowing else "source"

    def _answer_watcher(self, watch: Watch) -> Update:
        for command in watch.commands:
            self._obey(command)
        pid, state = os.getpid(), self._state
        next_event, next_piece = watch.next_event, watch.next_piece
        if watch.recorder_pid != pid:
            next_event, next_piece = 0, None if next_piece is None else 0
        pieces = () if next_piece is None else self._intake.pieces_from(next_piece)
        status = Status(
            phase=self._phase,
            screen=self._presenter.report.screen,
            trial=state.trial,
            trials_done=len(state.finished),
            trials_planned=len(self._briefing.record.plan.trials),
            time_left_s=state.left_s / self._briefing.record.speed,
            last_rating=state.last_rating,
            paused=state.paused or self._is_held(),
            is_held=self._is_held(),
            folder=self._storage.folder if self._storage else None,
            alarms=tuple(self._current_alarms()),
            notes=self._notes,
            streams=self._intake.streams,
            problem=self._problem,
        )
        next_watch = Watch((), pid, len(state.events), self._intake.piece_count)
        return Update(status, tuple(state.events[next_event:]), pieces, next_watch)
