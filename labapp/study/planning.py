"""Drawing a session's plan from a protocol, a manifest and a seed."""

import random
from collections.abc import Sequence

from labapp.errors import LabappError
from labapp.study.order import draw_order
from labapp.study.plan import Assets, Plan, PlannedSound, PlannedTrial
from labapp.study.protocol import Protocol
from labapp.study.protocol.base_protocol import NamedStep
from labapp.study.script import gap_of, practice_condition
from labapp.study.steps import SoundStep
from labapp.study.steps.step import Audible, Sound
from labapp.study.steps.value_types import Span
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.stimuli.selection import History, Selection

TRIGGER_CODES = range(1, 256)


def make_plan(
    protocol: Protocol,
    manifest: Sequence[Stimulus],
    session: int,
    seed: int,
    history: History | None = None,
    trial_count: int | None = None,
    assets: Assets | None = None,
) -> Plan:
    """Draw the stimuli, order, lengths, sounds and trigger codes of one session.

    The same arguments always give the same plan. `trial_count` shortens the session. `assets` are
    needed if steps name files.
    """
    history, assets = history or History(), assets or Assets()
    size, max_run = protocol.design.block_size, protocol.design.max_run
    draw = random.Random(seed)
    selection = Selection(protocol, manifest, session, history)
    blocks = []
    for condition, count in _trial_counts(protocol, trial_count).items():
        chosen = selection.stimuli(condition, count, draw)
        blocks += [chosen[start : start + size] for start in range(0, count, size)]
    longest_run_of_blocks = max_run and max_run // size
    order = draw_order([block[0].condition for block in blocks], longest_run_of_blocks, draw)
    shown = [(number, item) for number, index in enumerate(order, 1) for item in blocks[index]]

    # Steps draw from a stream of their own, so that adding one does not change the order.
    steps = _StepDrawer(protocol, session, assets, random.Random(f"{seed} steps"))
    codes = _trigger_codes(len(shown), set(steps.sound_codes.values()), draw)
    trials = []
    for number, ((block, item), code) in enumerate(zip(shown, codes, strict=True), 1):
        facts = {"code": code, "seen_before": item.stimulus in history.seen_in_voided}
        trial = steps.trial(item, item.condition, number, block, draw)
        trials.append(trial.model_copy(update=facts | selection.baseline(number)))
    practice = [
        steps.trial(item, item.condition or practice_condition(protocol, number), number, 0, draw)
        for number, item in enumerate(selection.practice(), 1)
    ]
    outside_trials = [
        n for n in protocol.session_steps if n.step.is_in_session(session, protocol.sessions)
    ]
    return Plan(
        seed=seed,
        uses_stand_ins=any(not item.file for item in manifest),
        set_shift=history.set_shift,
        practice=tuple(steps.with_sounds(practice)),
        trials=tuple(steps.with_sounds(trials)),
        step_seconds=steps.lengths_s(outside_trials),
        sounds=tuple(steps.sounds(outside_trials, 1, "")[0]),
        assets=assets,
    )


def _trial_counts(protocol: Protocol, trial_count: int | None) -> dict[str, int]:
    """Return each condition's trials. A shortened session keeps their shares as well as it can."""
    full_count = protocol.trial_count
    wanted = full_count if trial_count is None else trial_count
    if wanted < 1:
        raise LabappError("A session needs at least one trial.")
    if wanted > full_count:
        raise LabappError(f"The protocol has {full_count} trials. Ask for that many or fewer.")
    shares = {n: divmod(c.count * wanted, full_count) for n, c in protocol.every_condition.items()}
    extra = wanted - sum(count for count, _ in shares.values())
    rounded_up = sorted(shares, key=lambda name: -shares[name][1])[:extra]
    return {name: count + (name in rounded_up) for name, (count, _) in shares.items()}


def _trigger_codes(count: int, taken: set[int], draw: random.Random) -> list[int]:
    """Draw the trials' codes at random, so that their sequence identifies the recording."""
    free = [code for code in TRIGGER_CODES if code not in taken]
    codes: list[int] = []
    while len(codes) < count:
        codes += draw.sample(free, len(free))
    return codes[:count]


class _StepDrawer:
    """Draws the steps' lengths, and which trials have which sounds."""

    def __init__(
        self, protocol: Protocol, session: int, assets: Assets, draw: random.Random
    ) -> None:
        self._protocol, self._session, self._assets, self._draw = protocol, session, assets, draw
        conditions = protocol.every_condition
        self._steps = {name: protocol.steps_of(name, session) for name in conditions}
        self._stimuli = {name: protocol.stimulus_step(name, session) for name in conditions}
        # Codes are given out over the whole protocol, so that a sound keeps one in all sessions.
        named = [*(n for c in conditions for n in protocol.steps_of(c)), *protocol.session_steps]
        audible: dict[str, Audible] = {}
        for _, name, step in named:
            if isinstance(step, SoundStep):
                audible[name] = step
            audible |= {sound.name: sound for sound in step.sounds}
        given = {source.code for source in audible.values()}
        free = (code for code in reversed(TRIGGER_CODES) if code not in given)
        self.sound_codes = {name: source.code or next(free) for name, source in audible.items()}

    def trial(
        self, item: Stimulus, condition: str, number: int, block: int, gap_draw: random.Random
    ) -> PlannedTrial:
        steps, stimulus = self._steps[condition], self._stimuli[condition]
        gap, classes = gap_of(steps), self._protocol.every_condition.get(item.condition)
        return PlannedTrial(
            trial=number,
            block=block,
            stimulus=item.stimulus,
            description=item.description,
            condition=item.condition,
            valence_norm=classes.valence if classes else None,
            arousal_norm=classes.arousal if classes else None,
            file=item.file,
            checksum=item.checksum,
            columns=item.columns,
            duration_s=self._duration_s(stimulus, item),
            blank_s=_drawn((gap and gap.step.seconds) or (0, 0), gap_draw),
            step_seconds=self.lengths_s([named for named in steps if named not in (stimulus, gap)]),
        )

    def _duration_s(self, stimulus: NamedStep, item: Stimulus) -> float:
        step = stimulus.step
        is_own_file = step.medium in ("clip", "sound")
        file_s = item.duration_s if is_own_file else step.length_s(self._assets)
        if step.seconds is None:
            return file_s or 0.0
        drawn_s = _drawn(step.seconds, self._draw)
        return min(drawn_s, file_s or drawn_s) if step.step == "clip" else drawn_s

    def lengths_s(self, steps: Sequence[NamedStep]) -> dict[int, float]:
        """Draw a length for each step that has a range, by the step's index."""
        spans = {named.place: named.step.seconds for named in steps}
        return {place: _drawn(s, self._draw) for place, s in spans.items() if s and s[0] != s[1]}

    def with_sounds(self, trials: list[PlannedTrial]) -> list[PlannedTrial]:
        groups: dict[str, list[int]] = {}
        for index, trial in enumerate(trials):
            condition = trial.condition or practice_condition(self._protocol, trial.trial)
            groups.setdefault(condition, []).append(index)
        for condition, places in groups.items():
            drawn = self.sounds(self._steps[condition], len(places), condition)
            for index, sounds in zip(places, drawn, strict=True):
                trials[index] = trials[index].model_copy(update={"sounds": tuple(sounds)})
        return trials

    def sounds(
        self, steps: Sequence[NamedStep], count: int, condition: str
    ) -> list[list[PlannedSound]]:
        """Draw the sounds of `count` trials of one condition. Returns a list for each trial."""
        drawn: list[list[PlannedSound]] = [[] for _ in range(count)]
        for place, name, step in steps:
            sounds = list(step.sounds)
            if isinstance(step, SoundStep):
                file = step.file or ""
                sounds.insert(0, Sound.model_construct(name=name, file=file, volume=step.volume))
            for sound in sounds:
                is_today = sound.is_in_session(self._session, self._protocol.sessions)
                share = sound.share if is_today and sound.is_in_condition(condition) else 0
                for index in self._draw.sample(range(count), int(share * count + 0.5)):
                    planned = PlannedSound(
                        **sound.model_dump(include={"name", "file", "seconds", "volume"}),
                        step=place,
                        at_s=_drawn(sound.at_s, self._draw),
                        code=self.sound_codes[sound.name],
                    )
                    drawn[index].append(planned)
        return drawn


def _drawn(span: Span, draw: random.Random) -> float:
    low, high = span
    drawn_s = round((low + high) / 2 + draw.uniform(-1, 1) * (high - low) / 2, 3)
    return low if low == high else drawn_s
