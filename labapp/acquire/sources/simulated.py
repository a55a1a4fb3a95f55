"""The `simulated` source: a model participant who responds to the run's events as they happen."""

from collections.abc import Callable, Iterable
from queue import SimpleQueue

import numpy as np

from labapp.acquire.source import PlayedSource
from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.ratings import bodily_affect
from labapp.study.script import Script


class SimulatedSource(PlayedSource):
    def __init__(
        self, script: Script, participant: str, session: int, now: Callable[[], float]
    ) -> None:
        self._script = script
        self._model = ModelParticipant(script.protocol.roles, participant, session)
        self._events: SimpleQueue[tuple[float, dict[str, object]]] = SimpleQueue()
        super().__init__(self._model.streams, now)

    def mark(self, time_s: float, event: dict[str, object]) -> None:
        self._events.put((time_s, event))  # Only the thread that reads may touch the model.

    def _samples_until(self, time_s: float) -> Iterable[np.ndarray]:
        while not self._events.empty():
            clock_s, event = self._events.get()
            self._react(clock_s - self._origin_s, event)
        return self._model.samples_until(time_s)

    def _react(self, time_s: float, event: dict[str, object]) -> None:
        if "sound_file" in event:  # A sound's event arrives just after the sound starts.
            self._model.hear(max(time_s, self._played_s))
        if event["event"] == "mark":
            self._model.obey(time_s, str(event.get("label")))
        if event["event"] == "onset":
            for trial in self._script.plan.trials:
                if trial.trial == event.get("trial"):
                    affect = bodily_affect(self._script, trial)
                    self._model.respond(time_s, trial.duration_s, affect)
