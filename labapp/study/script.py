"""A planned session as lists of cues, which the presenter and the simulator both follow."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from labapp.study.plan import Plan, PlannedSound, PlannedTrial
from labapp.study.protocol import Protocol
from labapp.study.protocol.base_protocol import NamedStep
from labapp.study.protocol.placeholders import filled, length_fields, text_fields
from labapp.study.steps import Blank, Rest, SoundStep
from labapp.study.steps.step import Asking, Cue, Surroundings

_LEAD_IN_S = 2.0  # the baseline's blank, where trials do not end in a blank of their own
_PAGES_S = 60.0  # for reading the consent, instructions and debrief
_BREAK_S = 30.0  # a usual break


def gap_of(steps: Sequence[NamedStep]) -> NamedStep | None:
    """Return the plain blank that ends a trial, if it has one.

    The next trial is loaded during that blank, and a hold restarts it.
    """
    last = steps[-1]
    return last if isinstance(last.step, Blank) and not (last.step.sounds or last.name) else None


def practice_condition(protocol: Protocol, number: int) -> str:
    """Return the condition whose steps a practice trial uses. The conditions take turns."""
    conditions = list(protocol.every_condition)
    return conditions[(number - 1) % len(conditions)]


class Script:
    """The cues and texts of one session, from its protocol and its plan.

    `folder` holds the files that the protocol names. A rehearsal's `session` may be past the last.
    """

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
        """Return one of the protocol's `[texts]`, with its placeholders filled in."""
        more = {name: str(value) for name, value in fields.items()}
        return filled(getattr(self.protocol.texts, key), self._fields | more)

    def announcement(self, rest: Cue) -> str:
        """Return the text of the page before a rest."""
        length = length_fields("rest", (rest.timeout_s, rest.timeout_s))
        text = getattr(rest.step, "text", None) or self.protocol.texts.rest
        return filled(text, self._fields | length)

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
        """Return a trial's cues, without the gap after it, which lasts `trial.blank_s`."""
        condition = self._condition_of(trial)
        steps, around, cues = self._steps[condition], self.around, []
        for named in steps[:-1] if gap_of(steps) else steps:
            step, name, is_stimulus = named.step, named.name, named == self._stimuli[condition]
            if getattr(step, "neutral", False) and not trial.baseline_stimulus:
                continue
            seconds = trial.duration_s if is_stimulus else self._seconds(named, trial.step_seconds)
            if is_practice and seconds and (limit_s := getattr(step, "practice_s", None)):
                seconds = min(seconds, limit_s)
            sounds = _sounds_of(named, seconds, trial.sounds)
            cues.append(Cue(step, name, seconds, sounds, around, trial, is_stimulus, is_practice))
        return cues

    def lead_in_s(self, trial: PlannedTrial) -> float:
        """Return the length of the blank before a trial that follows a page or a hold."""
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
        for named in self.protocol.session_steps[first : first + count]:
            if named.step.is_in_session(self._session, self.protocol.sessions):
                seconds = self._seconds(named, self.plan.step_seconds)
                sounds = _sounds_of(named, seconds, self.plan.sounds)
                cues.append(Cue(named.step, named.name, seconds, sounds, self.around))
        return cues

    def _seconds(self, named: NamedStep, drawn_s: dict[int, float]) -> float | None:
        span = named.step.seconds
        return drawn_s.get(named.place, span[0] if span else named.step.length_s(self.plan.assets))


def last_event(cue: Cue) -> str | None:
    """Return the event that marks a rest or question as finished, so that a resume skips it."""
    return cue.step.events(cue.name)[-1] if isinstance(cue.step, Asking | Rest) else None


def sound_fields(cue: Cue, sound: PlannedSound, was_played: bool) -> dict[str, object]:
    """Return the fields of a sound's event.

    It has no code in practice, nor if the sound is the stimulus, which sends its trial's code.
    """
    is_stimulus = cue.is_stimulus and sound is cue.sounds[0] and isinstance(cue.step, SoundStep)
    code = None if cue.is_practice or is_stimulus else sound.code
    file = sound.file or (cue.trial.stimulus if cue.trial else "")
    return {"sound_file": file, "code": code, "sound_played": was_played}


def _sounds_of(
    named: NamedStep, seconds: float | None, sounds: Sequence[PlannedSound]
) -> tuple[PlannedSound, ...]:
    """Return a step's sounds. A sound step's own sound lasts as long as the step."""
    of_step = [sound for sound in sounds if sound.step == named.place]
    if isinstance(named.step, SoundStep):
        of_step[0] = of_step[0].model_copy(update={"seconds": seconds})
    return tuple(of_step)
