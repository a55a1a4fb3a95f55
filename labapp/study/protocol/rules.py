"""What a protocol must satisfy as a whole. Each refusal names the key to change."""

from collections.abc import Iterator, Sequence

from labapp.study.order import is_possible
from labapp.study.protocol.base_protocol import NamedStep, Protocol
from labapp.study.protocol.placeholders import FIELD, OF_THE_MOMENT, field_name, text_fields
from labapp.study.protocol.protocol_tables import MAX_TRIALS
from labapp.study.steps import Figures, Grid, SoundStep, Text
from labapp.study.steps.step import Limited, Step
from labapp.study.toml_model import KeyMistake
from labapp.wording import some_of

MAX_SOUND_NAMES = 50
# The events and columns that every session may have.
TAKEN_NAMES = frozenset(
    (
        *("participant", "session", "trial", "block", "stimulus", "condition", "code", "event"),
        *("onset", "offset", "end", "duration", "time", "response_time", "skipped", "seen_before"),
        *("valence_norm", "arousal_norm", "valence_self", "arousal_self", "late_frames", "flag"),
        *("gap", "excluded", "sound_file", "sound_played", "dropped_frames", "answers", "label"),
        *("consent", "introduced", "display", "pause", "go_on", "stop", "mark", "marker", "alarm"),
        *("alarm_over", "restart", "covered", "uncovered", "break", "baseline", "rating"),
    )
)


def check_protocol(protocol: Protocol) -> None:
    _check_conditions(protocol)
    _check_order(protocol)
    for key, step in _declared_steps(protocol):
        _check_step(protocol, key, step)
    for condition in protocol.every_condition:
        _check_names(protocol, protocol.steps_of(condition))
        is_limited = any(step.sessions for step in protocol.trial_steps)
        for session in range(1, 1 + (protocol.sessions if is_limited else 1)):
            _check_stimulus(protocol, condition, session)
    _check_names(protocol, protocol.session_steps)
    _check_sound_codes(protocol)
    if protocol.kind is None:  # In a published kind's file, braces have always been plain text.
        _check_texts(protocol)


def _declared_steps(protocol: Protocol) -> Iterator[tuple[str, Step]]:
    for part in ("before", "trial", "after"):
        for number, step in enumerate(getattr(protocol, part), 1):
            yield f"{part}[{number}]", step


def _key_of(protocol: Protocol, step: Step) -> str:
    return next((key for key, each in _declared_steps(protocol) if each is step), "trial")


def _check_conditions(protocol: Protocol) -> None:
    if not protocol.every_condition:
        raise KeyMistake("conditions", "is missing; a study needs at least one condition")
    if not protocol.trial_steps:
        raise KeyMistake("trial", "is missing; a trial needs at least one step")
    names = [name.casefold() for name in protocol.every_condition]
    for name in protocol.conditions:
        if not (0 < len(name) <= 40 and name.isprintable() and name == name.strip()):
            raise KeyMistake(f"conditions.{name}", "should have a name of 1 to 40 characters")
        if names.count(name.casefold()) > 1 or name.casefold() in ("practice", "spare"):
            raise KeyMistake(f"conditions.{name}", "has a name that is in use; choose another")
    if protocol.trial_count > MAX_TRIALS:
        raise KeyMistake("conditions", f"add up to more than {MAX_TRIALS} trials a session")
    if len({step.medium for step in protocol.trial_steps} - {None}) > 1:
        raise KeyMistake("trial", "can draw pictures, clips or sounds from its list, not several")


def _check_order(protocol: Protocol) -> None:
    size, longest = protocol.design.block_size, protocol.design.max_run
    counts = {name: condition.count for name, condition in protocol.every_condition.items()}
    for name, count in counts.items():
        if count % size:
            of_what = f"the {count} trials of {name or 'a session'}"
            raise KeyMistake("design.block_size", f"must divide {of_what}")
    if longest is not None and longest < size:
        raise KeyMistake("design.max_run", f"cannot be less than a block ({size})")
    if longest and not is_possible([count // size for count in counts.values()], longest // size):
        name = max(counts, key=counts.__getitem__)
        raise KeyMistake(
            "design.max_run",
            f"cannot be kept: there are too few other trials to break up the {counts[name]} of "
            f"{name or 'a session'}",
        )


def _check_step(protocol: Protocol, key: str, step: Step) -> None:
    is_in_trial = key.startswith("trial")
    if is_in_trial and not step.FITS_IN_TRIALS:
        raise KeyMistake(f"{key}.step", f"a {step.step} belongs before or after the trials")
    if not is_in_trial and step.medium:
        raise KeyMistake(f"{key}.file", "is missing; only a trial has a stimulus of its own")
    if not is_in_trial and (not step.FITS_OUTSIDE_TRIALS or getattr(step, "neutral", False)):
        raise KeyMistake(f"{key}.step", "belongs in a trial")
    _check_limits(protocol, key, step, is_in_trial)
    for number, sound in enumerate(step.sounds, 1):
        _check_limits(protocol, f"{key}.sounds[{number}]", sound, is_in_trial)
        if sound.share < 1 and not is_in_trial:
            raise KeyMistake(f"{key}.sounds[{number}].share", "has a meaning only in a trial")
    keys, controls = list(step.answer_keys()), dict(protocol.keys)
    for each in keys:
        if keys.count(each) > 1:
            raise KeyMistake(f"{key}.keys", f"has {each} twice")
        if meaning := next((n for n in ("stop", "skip", "pause") if controls[n] == each), None):
            raise KeyMistake(f"{key}.keys", f"{each} is already the key for {meaning}")


def _check_limits(protocol: Protocol, key: str, limited: Limited, is_in_trial: bool) -> None:
    for session in limited.sessions:
        if session != "last" and session > protocol.sessions:
            raise KeyMistake(f"{key}.sessions", f"has {session}, but there are {protocol.sessions}")
    if limited.conditions and not is_in_trial:
        raise KeyMistake(f"{key}.conditions", "has a meaning only in a trial")
    for name in limited.conditions:
        if name not in protocol.every_condition:
            known = some_of(protocol.every_condition, 10)
            raise KeyMistake(f"{key}.conditions", f"has {name}, which is none of {known}")


def _check_names(protocol: Protocol, steps: Sequence[NamedStep]) -> None:
    """No two steps may store under one name, or one would overwrite the other."""
    used: set[str] = set()
    for _, name, step in steps:
        stored = {*step.events(name), *step.columns(name)}
        stored |= {name} if isinstance(step, SoundStep) else set()
        stored |= {f"{axis}_self"} if (axis := getattr(step, "axis", None)) else set()
        own = [("name", name, stored)]
        for number, sound in enumerate(step.sounds, 1):
            own.append((f"sounds[{number}].name", sound.name, {sound.name, f"{sound.name}_s"}))
        for key, each, names in own:
            is_rating = key == "name" and isinstance(step, Grid | Figures)
            is_ours = each.removesuffix("_s") in TAKEN_NAMES or each.startswith("practice")
            if names & used or (is_ours and not is_rating):
                clash = min(names & used, default=each)
                raise KeyMistake(f"{_key_of(protocol, step)}.{key}", f"{clash} is in use already")
            used |= names


def _check_stimulus(protocol: Protocol, condition: str, session: int) -> None:
    candidates = protocol.stimulus_candidates(condition, session)
    of_what = f"a trial of {condition}" if condition else "a trial"
    if not candidates:
        raise KeyMistake("trial", f"{of_what} has no stimulus; add a picture, clip or sound step")
    key = _key_of(protocol, candidates[-1].step)
    if len(candidates) > 1:
        raise KeyMistake(
            f"{key}.onset",
            f"{of_what} has {len(candidates)} steps that could be its stimulus. Exactly one must "
            "draw on the list of stimuli, or else be marked as the stimulus",
        )
    if isinstance(candidates[0].step, Text) and not candidates[0].step.seconds:
        raise KeyMistake(f"{key}.seconds", "is missing; a trial's stimulus needs a length")


def _check_sound_codes(protocol: Protocol) -> None:
    sounds = [sound for step in protocol.every_step for sound in step.sounds]
    count = len(sounds) + sum(isinstance(step, SoundStep) for step in protocol.every_step)
    if count > MAX_SOUND_NAMES:
        raise KeyMistake("trial", f"has {count} sounds, and the limit is {MAX_SOUND_NAMES}")


def _check_texts(protocol: Protocol) -> None:
    known = {*text_fields(protocol), *OF_THE_MOMENT}
    texts = [
        (f"texts.{key}", getattr(protocol.texts, key)) for key in protocol.texts.model_fields_set
    ]
    for key, step in _declared_steps(protocol):
        texts += [(f"{key}.text", getattr(step, "text", None) or "")]
        texts += [(f"{key}.labels", label) for label in getattr(step, "labels", None) or ()]
    for key, text in texts:
        for name in FIELD.findall(text):
            is_of_rest = key == "texts.rest" and name in ("rest_s", "rest_min")
            if field_name(name) not in known and not is_of_rest:
                raise KeyMistake(
                    key, f"names {{{name}}}, which is none of: {', '.join(sorted(known))}"
                )
