"""A planned session as one list of cues. Whatever needs its time line walks this."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from labapp.study.plan import Plan, PlannedSound, PlannedTrial
from labapp.study.protocol import Protocol
from labapp.study.protocol.base_protocol import NamedStep
from labapp.study.protocol.placeholders import filled, length_fields, text_fields
from labapp.study.steps import Blank, Rest, SoundStep
from labapp.study.steps.step import Asking, Cue, Surroundings

_LEAD_IN_S = 2.0  # for a baseline, where the trial does not end in a blank
_PAGES_S = 60.0  # for reading the consent, instructions and debrief
_BREAK_S = 30.0


def gap_of(steps: Sequence[NamedStep]) -> NamedStep | None:
    """A plain blank at a trial's end. The next trial is loaded in it, and a hold restarts it."""
    last = steps[-1]
    return last if isinstance(last.step, Blank) and not (last.step.sounds or last.name) else None


def practice_condition(protocol: Protocol, number: int) -> str:
    """A practice stimulus has no condition. Its steps are those of each condition in turn."""
    conditions = list(protocol.every_condition)
    return conditions[(number - 1) % len(conditions)]


class Script:
    """`folder` has the protocol's own files. A rehearsal's `session` may be past the last."""

    def __init__(self, protocol: Protocol, plan: Plan, session: int, folder: Path = Path()) -> None:
        self.protocol, self.plan = protocol, plan
        self._session = (session - 1) % protocol.sessions + 1
        self._fields = text_fields(protocol) | {"session": str(session)}
        self._fields |= dict.fromkeys(("trials", "total"), str(len(plan.trials)))
        self.around = Surroundings(
            protocol.texts,
            protocol.keys,
            partial(filled, fields=self._fields),
            folder,
            plan.assets,
            plan.uses_stand_ins,
        )
        self._steps = {c: protocol.steps_of(c, self._session) for c in protocol.every_condition}
        self._stimuli = {c: protocol.stimulus_step(c, self._session) for c in self._steps}

    def text(self, key: str, **fields: object) -> str:
        """One of the protocol's `[texts]`, with its numbers and keys filled in."""
        more = {name: str(value) for name, value in fields.items()}
        return filled(getattr(self.protocol.texts, key), self._fields | more)

    def announcement(self, rest: Cue) -> str:
        own = length_fields("rest", (rest.timeout_s, rest.timeout_s))
        text = getattr(rest.step, "text", None) or self.protocol.texts.rest
        return filled(text, self._fields | own)

    @cached_property
    def opening(self) -> list[Cue]:
        return self._around_trials(0, len(self.protocol.opening_steps))

    @cached_property
    def settling(self) -> list[Cue]:
        first = len(self.protocol.opening_steps)
        return self._around_trials(first, len(self.protocol.settling_steps))

    @cached_property
    def closing(self) -> list[Cue]:
        first = len(self.protocol.opening_steps) + len(self.protocol.settling_steps)
        return self._around_trials(first, len(self.protocol.after))

    def trial(self, trial: PlannedTrial, is_practice: bool = False) -> list[Cue]:
        """Without the gap after it, which lasts `trial.blank_s`."""
        condition = self._condition_of(trial)
        steps, cues = self._steps[condition], []
        for each in steps[:-1] if gap_of(steps) else steps:
            is_stimulus = each == self._stimuli[condition]
            if getattr(each.step, "neutral", False) and not trial.baseline_stimulus:
                continue
            seconds = trial.duration_s if is_stimulus else self._seconds(each, trial.step_seconds)
            if is_practice and seconds and (limit_s := getattr(each.step, "practice_s", None)):
                seconds = min(seconds, limit_s)
            sounds = _sounds_of(each, seconds, trial.sounds)
            cues.append(
                Cue(
                    each.step,
                    each.name,
                    seconds,
                    sounds,
                    self.around,
                    trial,
                    is_stimulus,
                    is_practice,
                )
            )
        return cues

    def lead_in_s(self, trial: PlannedTrial) -> float:
        """The blank before a trial that follows a page or a hold, and not another trial."""
        last = self._steps[self._condition_of(trial)][-1].step
        return sum(last.seconds) / 2 if isinstance(last, Blank) and last.seconds else _LEAD_IN_S

    def trial_s(self, trial: PlannedTrial, is_practice: bool = False) -> float:
        return sum(cue.usual_s for cue in self.trial(trial, is_practice)) + trial.blank_s

    @property
    def before_s(self) -> float:
        practice_s = sum(self.trial_s(trial, is_practice=True) for trial in self.plan.practice)
        return practice_s + sum(cue.usual_s for cue in (*self.opening, *self.settling))

    @property
    def after_s(self) -> float:
        return sum(cue.usual_s for cue in self.closing)

    @property
    def length_s(self) -> float:
        """An estimate of the whole session, with usual times for answers, pages and breaks."""
        trials, every = self.plan.trials, self.protocol.design.break_every_trials
        breaks_s = (len(trials) - 1) // every * _BREAK_S if every else 0
        return _PAGES_S + self.before_s + sum(map(self.trial_s, trials)) + breaks_s + self.after_s

    def _condition_of(self, trial: PlannedTrial) -> str:
        is_known = trial.condition in self._steps
        return trial.condition if is_known else practice_condition(self.protocol, trial.trial)

    def _around_trials(self, first: int, count: int) -> list[Cue]:
        cues = []
        for each in self.protocol.session_steps[first : first + count]:
            if each.step.is_in_session(self._session, self.protocol.sessions):
                seconds = self._seconds(each, self.plan.step_seconds)
                sounds = _sounds_of(each, seconds, self.plan.sounds)
                cues.append(Cue(each.step, each.name, seconds, sounds, self.around))
        return cues

    def _seconds(self, each: NamedStep, drawn_s: dict[int, float]) -> float | None:
        span = each.step.seconds
        return drawn_s.get(each.place, span[0] if span else each.step.length_s(self.plan.assets))


def last_event(cue: Cue) -> str | None:
    """The event that says that a step outside the trials need not be repeated after a resume."""
    return cue.step.events(cue.name)[-1] if isinstance(cue.step, Asking | Rest) else None


def sound_fields(cue: Cue, sound: PlannedSound, was_played: bool) -> dict[str, object]:
    """Of a sound's event. A practice trial sends no codes, and a stimulus has its trial's."""
    is_stimulus = cue.is_stimulus and sound is cue.sounds[0] and isinstance(cue.step, SoundStep)
    code = None if cue.is_practice or is_stimulus else sound.code
    file = sound.file or (cue.trial.stimulus if cue.trial else "")
    return {"sound_file": file, "code": code, "sound_played": was_played}


def _sounds_of(
    each: NamedStep, seconds: float | None, sounds: Sequence[PlannedSound]
) -> tuple[PlannedSound, ...]:
    """A sound step's own sound lasts as long as the step."""
    own = [sound for sound in sounds if sound.step == each.place]
    if isinstance(each.step, SoundStep):
        own[0] = own[0].model_copy(update={"seconds": seconds})
    return tuple(own)
