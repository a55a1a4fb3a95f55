"""Lists the events of a session that the model participant goes through without a window."""

from collections.abc import Sequence

from labapp.simulation.ratings import model_answer
from labapp.store.events import Event
from labapp.study.script import Script, sound_fields
from labapp.study.steps import Text
from labapp.study.steps.step import Answer, Asking, Cue

LEAD_IN_S = 5.0
_PAGE_S = 2.0


def simulate_events(script: Script, effect: float) -> tuple[list[Event], float]:
    """Return the events and the time of the session's end. Practice and breaks are left out."""
    walk, trials = _Walk(script, effect), script.plan.trials
    walk.outside_trials([*script.opening, *script.settling])
    walk.time_s += script.lead_in_s(trials[0])
    for trial in trials:
        cues = script.trial(trial)
        last = [cue for cue in cues if cue.records][-1]
        for cue in cues:
            walk.through(cue)
            if cue is last:
                walk.add(cue, "end")
        walk.time_s = round(walk.time_s, 3) + trial.blank_s
    walk.outside_trials(script.closing)
    return sorted(walk.events, key=lambda event: event["time_s"]), walk.time_s


class _Walk:
    """Goes through a script's cues, keeping the time and listing their events."""

    def __init__(self, script: Script, effect: float) -> None:
        self.events: list[Event] = []
        self.time_s = LEAD_IN_S
        self._script, self._effect = script, effect

    def add(self, cue: Cue, name: str, fields: Event | None = None, at_s: float = 0) -> None:
        event = {"event": name, "time_s": round(self.time_s + at_s, 3)} | (fields or {})
        self.events.append(event | ({"trial": cue.trial.trial} if cue.trial else {}))

    def outside_trials(self, cues: Sequence[Cue]) -> None:
        for cue in cues:
            if cue.events or not isinstance(cue.step, Text):
                self.through(cue)

    def through(self, cue: Cue) -> None:
        for sound in cue.sounds:
            self.add(cue, sound.name, sound_fields(cue, sound, was_played=False), sound.at_s)
        if isinstance(cue.step, Asking):
            answers: list[Answer] = []
            for question in cue.step.questions(cue):
                answers.append(model_answer(self._script, cue, question, self._effect))
                self.time_s += answers[-1].after_s
                for name, fields in cue.step.stored(cue, answers):
                    self.add(cue, name, fields if cue.trial else {"answers": fields})
            return
        names = ["onset", "offset"] if cue.is_stimulus else cue.step.events(cue.name)
        shown = {"stimulus": cue.trial.stimulus} if cue.trial and cue.is_stimulus else {}
        for name in names[:1]:
            self.add(cue, name, shown)
        self.time_s += _PAGE_S if cue.seconds is None else cue.seconds
        for name in names[1:]:
            self.add(cue, name)
