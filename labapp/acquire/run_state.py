"""A run's progress. It follows from the events, so a restarted recorder can rebuild it."""

import json

from labapp.link.briefing import Briefing
from labapp.link.messages import Event
from labapp.store.events import encode_event, without_time
from labapp.study.script import last_event


class RunState:
    """The events so far, the finished trials, and whether the run is paused or stopped."""

    def __init__(self, briefing: Briefing) -> None:
        self.events: list[Event] = []
        self.finished = set(briefing.finished_trials)
        self.trial: int | None = None
        self.last_rating: Event = {}
        self.paused = False
        self.stopped = False
        self._known: set[tuple[float, str]] = set()
        self._has_begun_trials = bool(self.finished)
        script = briefing.script()
        self._before_s, self._after_s = script.before_s, script.after_s
        self._trials_s = {trial.trial: script.trial_s(trial) for trial in script.plan.trials}
        closing_events = filter(None, map(last_event, script.closing))
        self._still_due = set(closing_events) - briefing.past_events
        self.left_s = self._estimate_left_s()

    @property
    def is_complete(self) -> bool:
        """Whether every trial is finished, and every rest and question after the trials."""
        return self._trials_s.keys() <= self.finished and not self._still_due

    def note(self, event: Event) -> Event | None:
        """Take an event in. Returns it as it will be stored, or None if it is a repeat."""
        time_s = float(event["time_s"])
        text = encode_event(without_time(event))
        if (time_s, text) in self._known:
            return None
        self._known.add((time_s, text))
        event = json.loads(text) | {"time_s": time_s}
        self.events.append(event)
        name = event["event"]
        if name in ("pause", "go_on"):
            self.paused = name == "pause"
        self.stopped |= name == "stop"
        self._has_begun_trials |= "trial" in event
        self._still_due.discard(name)
        if "trial" in event:
            self.trial = event["trial"]
            if name == "rating" or f"{name}_rt_s" in event:
                self.last_rating = event
            elif name == "end":
                self.finished.add(event["trial"])
        self.left_s = self._estimate_left_s()
        return event

    def _estimate_left_s(self) -> float:
        """Estimate the time left on the run clock, without breaks."""
        left_s = sum(s for trial, s in self._trials_s.items() if trial not in self.finished)
        return left_s + self._after_s + (0 if self._has_begun_trials else self._before_s)
