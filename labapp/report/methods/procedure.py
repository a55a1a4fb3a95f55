"""Who took part and what they were shown. For an import, only its events are known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import pandas as pd

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.named_columns import as_text
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.analysis.conditions.trial_table import EVERY_TRIAL, LEFT_OUT, SKIPPED
from labapp.report.number_text import percent, span
from labapp.report.session_overview import resumed_after_min
from labapp.store.record import SessionRecord
from labapp.study.protocol import Protocol
from labapp.study.steps.step import NOISE_S, WHITE_NOISE, Limited, Sound, Step
from labapp.wording import counted, listed, some_of

_MOST_NAMED = 12
_DAY_S = 86400
_STIMULI = {
    "picture": "[Name the pictures, and give the screen's size and distance.]",
    "clip": "[Name the films, and give the screen's size and the sound's level.]",
    "sound": "[Name the sounds.]",
}


def participants(records: Sequence[SessionRecord], findings: ConditionFindings) -> Iterator[str]:
    per_person = Counter(record.participant for record in records)
    apiece = f", {span(per_person.values())} each" if 1 < len(per_person) < len(records) else ""
    yield (
        f"The data are {counted(len(records), 'session')} from "
        f"{counted(len(per_person), 'participant')}{apiece} [ages, sex, recruitment, consent, "
        "ethics approval, and how the sample's size was decided]."
    )
    gaps_days = [
        abs((later.started_at - earlier.started_at).total_seconds()) / _DAY_S
        for earlier, later in pairwise(records)
        if earlier.participant == later.participant and earlier.is_dated and later.is_dated
    ]
    if (pairs := len(records) - len(per_person)) > len(gaps_days):
        yield "[Give the time between sessions.]"
    elif pairs:
        apart = f"{span(gaps_days)} days apart" if max(gaps_days) > 1.5 else "a day apart or less"
        yield f"A participant's sessions were {apart}."
    if resumed := sum(bool(resumed_after_min(record)) for record in records):
        yield f"The recording was interrupted and resumed in {counted(resumed, 'session')}."
    days = findings.trials.days.drop_duplicates(PERSON)
    if findings.participants and len(findings.participants) < len(per_person):
        yield f"After the exclusions below, {len(findings.participants):,} remained."
    for name in (x for x in findings.factors.between if x in days):
        sizes = as_text(days[days[PERSON].isin(findings.participants)][name]).fillna("not known")
        groups = (f"{level} (n = {n})" for level, n in sorted(sizes.value_counts().items()))
        yield f"The groups by {name} were {listed(groups)} [how people were assigned to them]."


def procedure(records: Sequence[SessionRecord], findings: ConditionFindings) -> Iterator[str]:
    trials, run = findings.trials.table, [record for record in records if record.plan.trials]
    if len(trials):
        yield from _counts(trials, findings.factors.within)
    if (compared := findings.comparisons.get("trial")) and compared.confounds:
        orders = dict.fromkeys(f"{x.later} later than {x.earlier}" for x in compared.confounds)
        yield f"Condition was confounded with time, with {some_of(orders, 3)} on average."
    if run and len(run) < len(records):
        yield f"labapp presented {len(run)} of the {len(records)} sessions, as follows."
    if run:
        versions = Counter(tuple(as_run(record)) for record in run)
        (usual, count), *_ = versions.most_common()
        yield from usual
        if count < len(run):
            yield f"[The protocol differed in {counted(len(run) - count, 'session')}: say how.]"
    if len(run) < len(records):
        imported = pd.DataFrame([(x.participant, x.session) for x in records if not x.plan.trials])
        yield from _as_imported(trials.merge(imported.set_axis([PERSON, SESSION], axis=1)))


def _counts(trials: pd.DataFrame, within: Sequence[str]) -> Iterator[str]:
    """Yield sentences on the numbers of trials that were really shown, whatever was planned."""
    days = [trials[PERSON], trials[SESSION]]
    total = span(trials.groupby(days).size())
    counts = pd.crosstab(days, trials[CONDITION])
    counts = counts[[x for x in counts if x != EVERY_TRIAL]]
    spans = {name: span(part) for name, part in counts.items()}
    if len(spans) < 2:
        yield f"A session had {total} trials."
    elif len(set(spans.values())) == 1 or len(spans) > _MOST_NAMED:
        names = listed(spans) if len(spans) <= _MOST_NAMED else some_of(spans, _MOST_NAMED)
        yield (
            f"A session had {total} trials, {span(counts.to_numpy().ravel())} in each of "
            f"{len(spans)} conditions: {names}."
        )
    else:
        parts = (f"{count} of the condition {name}" for name, count in spans.items())
        yield f"A session had {total} trials: {listed(parts)}."
    for name in (x for x in within if x != SESSION):
        by_level = trials.groupby(as_text(trials[name]), sort=False)
        parts = (
            f"{level} ({span(part.groupby(PERSON).size())} trials each, in "
            f"{counted(part[PERSON].nunique(), 'participant')})"
            for level, part in sorted(by_level, key=lambda pair: pair[1][SESSION].mean())
        )
        yield f"The levels of {name} were {listed(parts)}."


def as_run(record: SessionRecord) -> Iterator[str]:
    """Yield sentences on the procedure, from a session's stored protocol."""
    protocol, design = record.protocol, record.protocol.design
    if design.block_size > 1 and len(protocol.every_condition) > 1:
        order = f"Trials came in blocks of {design.block_size} from one condition, in random order"
    else:
        order = "Trials came in random order"
    if design.max_run and len(protocol.every_condition) > 1:
        order += f", with at most {design.max_run} of one condition in a row"
    yield f"{order}."
    if opening := [*protocol.opening_steps, *protocol.settling_steps]:
        yield from _steps("Before the trials came", opening, protocol)
    if count := len(record.plan.practice):
        yield f"Participants practised on {counted(count, 'trial')}; practice was not analysed."
    yield from _steps("Each trial had, in this order,", protocol.trial_steps, protocol)
    if 0 < design.break_every_trials < len(record.plan.trials):
        yield f"A self-paced break followed every {design.break_every_trials} trials."
    if protocol.after:
        yield from _steps("After the trials came", protocol.after, protocol)
    if record.plan.uses_stand_ins:
        yield "The stimuli were generated stand-ins."
    elif protocol.medium:
        if design.repeat_stimuli:
            yield "Stimuli could repeat."
        yield _STIMULI[protocol.medium]
    if record.origin == "recorded" and (psychopy := record.versions.get("psychopy")):
        yield f"The trials were presented by labapp with PsychoPy {psychopy}."


def _steps(start: str, steps: Sequence[Step], protocol: Protocol) -> Iterator[str]:
    parts = []
    for step in steps:
        about = [step.length_in_words(_seconds(step.seconds)), *_limits(step, protocol)]
        parts.append(f"{step.in_words} ({'; '.join(about)})")
    yield f"{start} {listed(parts)}."
    for step in steps:
        yield from (_sound(sound, step, protocol) for sound in step.sounds)
    if any(step.sounds for step in steps):
        yield "[Give the sound's level in dB, and how it was delivered.]"


def _sound(sound: Sound, step: Step, protocol: Protocol) -> str:
    length_s = sound.seconds or (NOISE_S if sound.file == WHITE_NOISE else None)
    what = "white noise" if sound.file == WHITE_NOISE else f"the sound {sound.file}"
    about = [sound.name, *([f"{1000 * length_s:,.0f} ms"] if length_s else [])]
    share = f", in {percent(sound.share)} of each condition's trials" if sound.share < 1 else ""
    return (
        f"At {_seconds(sound.at_s)} into {step.in_words} came {what} "
        f"({'; '.join([*about, *_limits(sound, protocol)])}){share}."
    )


def _limits(limited: Limited, protocol: Protocol) -> Iterator[str]:
    if limited.conditions:
        yield f"in {listed(limited.conditions)} trials"
    if limited.sessions:
        numbers = [protocol.sessions if number == "last" else number for number in limited.sessions]
        yield f"in session {listed(numbers)}"


def _seconds(ends_s: tuple[float, float] | None) -> str:
    if ends_s is None:
        return ""
    return f"{ends_s[0]:g} s" if ends_s[0] == ends_s[1] else "{:g} to {:g} s".format(*ends_s)


def _as_imported(trials: pd.DataFrame) -> Iterator[str]:
    """Yield what the events show. An import's window need not be the stimulus's duration."""
    if trials.empty or "onset_s" not in trials:
        yield "[Describe what the participants did.]"
        return
    steps_s = trials.groupby([PERSON, SESSION])["onset_s"].diff().dropna()
    if len(steps_s):
        low_s, middle_s, high_s = steps_s.quantile([0.25, 0.5, 0.75])
        yield (
            f"The median time from one onset to the next was {middle_s:.1f} s (quartiles "
            f"{low_s:.1f} and {high_s:.1f} s)."
        )
    yield (
        "[Another program presented the trials. Describe the stimuli, how long each was shown, "
        "their order and the task.]"
    )


def analysed_window(findings: ConditionFindings, cut_to_s: Sequence[float]) -> Iterator[str]:
    trials = findings.trials.table
    if "duration_s" in trials:
        lengths_s = trials["duration_s"][trials[LEFT_OUT] != SKIPPED].dropna()
        if len(lengths_s := lengths_s.clip(upper=min(cut_to_s, default=None))):
            yield (
                f"Each trial was analysed over {span(lengths_s, 1)} s from its onset, which is "
                "what “during” means below unless other times are given."
            )
