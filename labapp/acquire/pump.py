"""Reading a source on its own threads, so that a blocked or failed read delays nothing else."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from labapp.acquire.source import Chunk, Source
from labapp.errors import LabappError
from labapp.formats.streams import StreamInfo

ALARM_AFTER_S = 1.5
RECONNECT_AFTER_S = 5.0  # A short stall's samples often still come, unless we reconnect.
_RETRY_EVERY_S = 0.5
_LOOK_EVERY_S = 0.1
_CLOSE_WITHIN_S = 2.5
_IDLE_WAIT_S = 0.002
_SILENT_PERIODS = 3  # A slow stream is silent only once it has missed this many samples.
_JOINABLE_S = 0.01  # Chunks whose stamps disagree by more may have a gap between them.


@dataclass(frozen=True)
class Arrival:
    """A chunk of a stream, and when it arrived on the run clock."""

    stream: StreamInfo
    chunk: Chunk
    arrived_s: float


class Pump:
    """Opens a source and reads it, and opens it again whenever it fails or falls silent.

    `streams` is None until the source first opens, and `problem` says why the last attempt failed.
    `accept` is called with the first streams, and may refuse them with a LabappError.
    """

    def __init__(
        self,
        source: Source,
        now: Callable[[], float],
        accept: Callable[[list[StreamInfo]], None] = lambda streams: None,
    ) -> None:
        self.source = source
        self.streams: list[StreamInfo] | None = None
        self.problem = ""
        self._now, self._accept = now, accept
        self._arrivals: deque[Arrival] = deque()
        self._heard_s: dict[int, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="source", daemon=True)
        self._thread.start()

    @property
    def alarm(self) -> str:
        if self.problem:
            return f"{self.problem} Reconnecting."
        silent = ", ".join(stream.name for stream in self._silent_streams())
        return f"No samples arrive from {silent}. Check its power and its cables." if silent else ""

    def take(self) -> list[Arrival]:
        """Return what has arrived since the last call, in as few chunks as keep its timing."""
        taken: list[Arrival] = []
        last_of_stream: dict[int, int] = {}
        for _ in range(len(self._arrivals)):
            arrival = self._arrivals.popleft()
            at = last_of_stream.get(arrival.chunk.stream_index)
            if at is not None and (joined := _joined(taken[at], arrival)):
                taken[at] = joined
            else:
                last_of_stream[arrival.chunk.stream_index] = len(taken)
                taken.append(arrival)
        return taken

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(_CLOSE_WITHIN_S)

    def _silent_streams(self) -> list[StreamInfo]:
        now_s = time.monotonic()
        return [
            stream
            for at, stream in enumerate(self.streams or ())
            if stream.nominal_rate_hz
            and now_s - self._heard_s[at]
            > max(ALARM_AFTER_S, _SILENT_PERIODS / stream.nominal_rate_hz)
        ]

    def _keep_open(self) -> None:
        while not self._stopped.is_set():
            lost = threading.Event()
            self._attempt(self._open_and_watch, lost)
            lost.set()
            self._attempt(lambda _: self.source.close(), lost)
            self._stopped.wait(_RETRY_EVERY_S)

    def _attempt(self, work: Callable[[threading.Event], None], lost: threading.Event) -> None:
        """Run `work`. If it fails, note the problem and set `lost`, which ends this connection."""
        try:
            work(lost)
        except Exception as error:  # An unexpected error in a driver must not end the recording.
            if not lost.is_set():
                is_known = isinstance(error, LabappError)
                problem = str(error) if is_known else f"The source failed ({error!r})."
                if problem != self.problem:
                    logging.warning(problem, exc_info=not is_known)
                self.problem = problem
            lost.set()

    def _open_and_watch(self, lost: threading.Event) -> None:
        """Open the source and start reading. Return when it is lost, stopped or silent too long."""
        streams = self.source.open()
        if self.streams is None:
            self._accept(streams)
            self._heard_s = dict.fromkeys(range(len(streams)), time.monotonic())
        elif streams != self.streams:
            raise LabappError("The source came back with other channels or rates. Set them back.")
        self.streams = streams
        threading.Thread(target=self._attempt, args=[self._read, lost], daemon=True).start()
        if self.problem and not lost.wait(_RETRY_EVERY_S):  # By then, samples are flowing again.
            self.problem = ""
        # Looks are counted, not timed, so a freeze of this process is not blamed on the source.
        silent_looks = 0
        while not (lost.wait(_LOOK_EVERY_S) or self._stopped.is_set()):
            silent_looks = silent_looks + 1 if self._is_all_silent(streams) else 0
            if silent_looks * _LOOK_EVERY_S > RECONNECT_AFTER_S - ALARM_AFTER_S:
                return

    def _is_all_silent(self, streams: list[StreamInfo]) -> bool:
        return 0 < len(self._silent_streams()) == sum(s.nominal_rate_hz > 0 for s in streams)

    def _read(self, lost: threading.Event) -> None:
        """Queue chunks until `lost` is set. Each stream's first chunk is marked as after a gap."""
        streams = self.streams or []
        not_yet_heard = set(range(len(streams)))
        while not lost.is_set():
            chunks = [chunk for chunk in self.source.read() if len(chunk.samples)]
            if not chunks or lost.wait(0):
                lost.wait(_IDLE_WAIT_S)
                continue
            for chunk in chunks:
                at = chunk.stream_index
                marked = replace(chunk, after_gap=True) if at in not_yet_heard else chunk
                not_yet_heard.discard(at)
                self._arrivals.append(Arrival(streams[at], marked, self._now()))
                self._heard_s[at] = time.monotonic()


def _joined(first: Arrival, second: Arrival) -> Arrival | None:
    """Join two arrivals, unless that would lose timing. Large chunks are quicker to load."""
    earlier, later = first.chunk, second.chunk
    if later.after_gap or later.clock_offset_s is not None:
        return None
    stamps_s: float | np.ndarray
    if isinstance(earlier.stamps_s, np.ndarray) and isinstance(later.stamps_s, np.ndarray):
        stamps_s = np.concatenate([earlier.stamps_s, later.stamps_s])
    else:
        due_s = float(earlier.stamps_s) + len(later.samples) / first.stream.nominal_rate_hz
        if abs(later.stamps_s - due_s) > _JOINABLE_S:
            return None
        stamps_s = min(due_s, float(later.stamps_s))  # whichever arrival was less late
    samples = np.concatenate([earlier.samples, later.samples])
    chunk = replace(earlier, samples=samples, stamps_s=stamps_s)
    return Arrival(first.stream, chunk, second.arrived_s)
