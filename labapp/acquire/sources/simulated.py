"""The `simulated` source: a model participant who responds to the run's events as they happen."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from labapp.acquire.source import Chunk, Source
from labapp.formats.streams import StreamInfo
from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.ratings import bodily_affect
from labapp.study.plan import PlannedTrial
from labapp.study.script import Script

_READ_EVERY_S = 0.05


class SimulatedSource(Source):
    def __init__(
        self, script: Script, participant: str, session: int, now: Callable[[], float]
    ) -> None:
        self._script, self._plan, self._now = script, script.plan, now
        self._model = ModelParticipant(script.protocol.roles, participant, session)
        self._onsets: SimpleQueue[tuple[float, PlannedTrial]] = SimpleQueue()
        self._requests: SimpleQueue[tuple[float, str]] = SimpleQueue()
        self._sounds_s: SimpleQueue[float] = SimpleQueue()
        self._closed = threading.Event()
        self._sample_counts = [0] * len(self._model.streams)
        self._model_time_s = 0.0
        self._origin_s = 0.0

    def open(self) -> list[StreamInfo]:
        self._closed.clear()
        self._origin_s = self._now() - self._model_time_s
        return self._model.streams

    def read(self) -> list[Chunk]:
        if self._closed.wait(_READ_EVERY_S):
            return []
        while not self._onsets.empty():
            onset_s, trial = self._onsets.get()
            affect = bodily_affect(self._script, trial)
            self._model.respond(onset_s - self._origin_s, trial.duration_s, affect)
        while not self._sounds_s.empty():  # A sound's event arrives just after the sound starts.
            self._model.hear(max(self._sounds_s.get() - self._origin_s, self._model_time_s))
        while not self._requests.empty():
            time_s, request = self._requests.get()
            self._model.obey(time_s - self._origin_s, request)
        self._model_time_s = self._now() - self._origin_s
        chunks = []
        for at, samples in enumerate(self._model.samples_until(self._model_time_s)):
            self._sample_counts[at] += len(samples)
            last_s = (self._sample_counts[at] - 1) / self._model.streams[at].nominal_rate_hz
            if len(samples):
                chunks.append(Chunk(at, samples, self._origin_s + last_s))
        return chunks

    def close(self) -> None:
        self._closed.set()

    def mark(self, time_s: float, event: dict[str, object]) -> None:
        if "sound_file" in event:
            self._sounds_s.put(time_s)
        if event["event"] == "mark":
            self._requests.put((time_s, str(event.get("label"))))
        if event["event"] == "onset":
            for trial in self._plan.trials:
                if trial.trial == event.get("trial"):
                    self._onsets.put((time_s, trial))
