"""A run's signals as they arrive, with a verdict on each channel."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal

from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import drop_down, repeat_every
from labapp.console.plots.decimation import Zoomable
from labapp.console.plots.signal_lanes import Lane, LaneContents, Plot, Span, Traces
from labapp.console.work.session_tasks import EEG_ROWS
from labapp.console.work.worker import Failure, without_progress
from labapp.roles import JUDGED_ROLES, TITLES, in_order
from labapp.run.handle import Run
from labapp.run.signal_check import SignalCheck, judge_reading, read_signals

WINDOW_S = 20.0
_FRAME_MS = 28
_COVERED_FRAME_MS = 500
_FEWEST_FRAMES_PER_RENEWAL = 5
_JUDGE_EVERY_MS = 1000
_LAG_S = 0.25  # The right edge waits for samples that are on their way.


class LiveTraces(Traces):
    """Draws the last `WINDOW_S` seconds, and has the worker judge them once a second."""

    judged = pyqtSignal()

    def __init__(self, shell: Shell, run: Run) -> None:
        super().__init__(Plot())
        self._shell, self._run = shell, run
        self.origin_s = run.briefing.clock_origin_s
        self.doubted: set[str] = set()  # roles that failed the guided check
        self.spans: Sequence[Span] = ()
        self.check: SignalCheck | None = None
        self.awaits_first_verdict = True  # A failure to judge also ends the wait.
        self._signals: dict[str, Zoomable] = {}
        self._frames_drawn = 0
        self._is_judging = False
        self._first_eeg_row = 0
        self._eeg_names: list[str] = []
        self._frames = repeat_every(_FRAME_MS, self, self._draw)
        self._frames.setTimerType(Qt.TimerType.PreciseTimer)
        self._frames.start()  # The new type applies from the next start.
        repeat_every(_JUDGE_EVERY_MS, self, self._judge)

    def _draw(self) -> None:
        run, briefing = self._run, self._run.briefing
        if not self.plot.lanes:
            self._add_lanes()
            return
        # On one screen the participant's window covers ours, and needs the processor more.
        shares_screen = not (briefing.windowed or briefing.rig.screen.experimenter_screen)
        is_covered = shares_screen and run.has_begun and not self.isActiveWindow()
        interval_ms = _COVERED_FRAME_MS if is_covered else _FRAME_MS
        if interval_ms != self._frames.interval():
            self._frames.setInterval(interval_ms)
        # Joining a role's pieces takes longer than drawing them, so each frame renews one role.
        roles = list(self.plot.lanes)
        self._frames_drawn += 1
        if (turn := self._frames_drawn % max(len(roles), _FEWEST_FRAMES_PER_RENEWAL)) < len(roles):
            self._renew(roles[turn])
        end_s = run.now() - self.origin_s - _LAG_S * briefing.record.speed
        outlines = {
            role: signal.outline(end_s - WINDOW_S, end_s, self.plot.width())
            for role, signal in self._signals.items()
        }
        spans = [span for span in self.spans if span.end_s > end_s - WINDOW_S]
        self.plot.show_contents(LaneContents(end_s - WINDOW_S, end_s, outlines, spans))

    def _renew(self, role: str) -> None:
        """Fetch one role's latest samples from the run."""
        lag_s = _LAG_S * self._run.briefing.record.speed
        if trace := self._run.signals.recent(role, WINDOW_S + lag_s):
            first_row = self._first_eeg_row if role == "eeg" else 0
            rows = np.atleast_2d(trace.samples)[first_row : first_row + EEG_ROWS]
            first = round((trace.start_s - self.origin_s) * trace.rate)
            self._signals[role] = Zoomable(np.ascontiguousarray(rows), trace.rate, first)

    def _add_lanes(self) -> None:
        channels = [channel for stream in self._run.status.streams for channel in stream.channels]
        units = {channel.name: channel.unit for channel in channels if channel.name}
        names = self._eeg_names = [channel.label for channel in channels if channel.role == "eeg"]
        rows = {"eeg": names[:EEG_ROWS]}
        self.set_lanes({r: Lane(TITLES[r], units[r], rows.get(r, ())) for r in in_order(units)})
        if len(names) > EEG_ROWS:
            firsts = range(0, len(names), EEG_ROWS)
            pages = drop_down(
                (f"{n + 1} to {min(n + EEG_ROWS, len(names))} of {len(names)}", n) for n in firsts
            )
            pages.setAccessibleName("EEG channels shown")
            pages.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            pages.currentIndexChanged.connect(lambda: self._show_eeg_from(pages.currentData()))
            self.plot.lanes["eeg"].add(pages)

    def _show_eeg_from(self, first: int) -> None:
        self._first_eeg_row = first
        self.plot.lanes["eeg"].row_names = self._eeg_names[first : first + EEG_ROWS]
        self._renew("eeg")

    def _judge(self) -> None:
        run = self._run
        if self._is_judging or run.status.phase not in ("checking", "running"):
            return
        reading = read_signals(run)
        if reading.is_long_enough:
            self._is_judging = True
            task = without_progress(judge_reading, reading)
            self._shell.ask(self, task, self._show_verdicts, self._judging_failed)

    def _show_verdicts(self, check: SignalCheck) -> None:
        self._is_judging, self.check, self.awaits_first_verdict = False, check, False
        for role, lane in self.plot.lanes.items():
            if check.problems.get(role) or role in self.doubted:
                lane.verdict.say("Check this", "bad")
            elif role in check.hints:
                lane.verdict.say("Reversed?", "warn")
            else:
                lane.verdict.say("Good" if role in JUDGED_ROLES else "Arriving", "good")
        self.judged.emit()

    def _judging_failed(self, failure: Failure) -> None:
        self._is_judging, self.check, self.awaits_first_verdict = False, None, False
        for lane in self.plot.lanes.values():
            lane.verdict.say("Not judged", "warn")
        self._shell.tell_failure(failure)
