"""The rules that span several tables of a protocol. Each refusal names the key to change."""

from collections.abc import Iterator, Sequence

from labapp.study.order import is_possible
from labapp.study.protocol.base_protocol import NamedStep, Protocol
from labapp.study.protocol.placeholders import PLACEHOLDER, RUN_TIME_FIELDS, field_name, text_fields
from labapp.study.protocol.protocol_tables import MAX_TRIALS
from labapp.study.steps import Figures, Grid, SoundStep, Text
from labapp.study.steps.step import Limited, Step
from labapp.study.toml_model import KeyMistake, KeyPath
from labapp.wording import some_of

MAX_SOUND_NAMES = 50
# labapp's own events and columns. No step, sound, field or manifest column may have these names.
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
    for path, step in _declared_steps(protocol):
        _check_step(protocol, path, step)
    varies_by_session = any(step.sessions for step in protocol.trial_steps)
    for condition in protocol.every_condition:
        _check_names(protocol, protocol.steps_of(condition))
        for session in range(1, 1 + (protocol.sessions if varies_by_session else 1)):
            _check_stimulus(protocol, condition, session)
    _check_names(protocol, protocol.session_steps)
    _check_sound_count(protocol)
    if protocol.kind is None:  # A published kind's texts may have braces as plain text.
        _check_texts(protocol)


def _declared_steps(protocol: Protocol) -> Iterator[tuple[KeyPath, Step]]:
    """Yield each step that the file lists, with its place in the file."""
    for part in ("before", "trial", "after"):
        for index, step in enumerate(getattr(protocol, part)):
            yield (part, index), step


def _path_of(protocol: Protocol, wanted: Step) -> KeyPath:
    """Return a step's place in the file. A published kind's own steps count as `trial`."""
    return next((path for path, step in _declared_steps(protocol) if step is wanted), ("trial",))


def _check_conditions(protocol: Protocol) -> None:
    if not protocol.every_condition:
        raise KeyMistake("conditions", "is missing; a study needs at least one condition")
    if not protocol.trial_steps:
        raise KeyMistake("trial", "is missing; a trial needs at least one step")
    names = [name.casefold() for name in protocol.every_condition]
    for name in protocol.conditions:
        if not (0 < len(name) <= 40 and name.isprintable() and name == name.strip()):
            raise KeyMistake(("conditions", name), "should have a name of 1 to 40 characters")
        if names.count(name.casefold()) > 1 or name.casefold() in ("practice", "spare"):
            raise KeyMistake(("conditions", name), "has a name that is in use; choose another")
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
            raise KeyMistake(("design", "block_size"), f"must divide {of_what}")
    if longest is not None and longest < size:
        raise KeyMistake(("design", "max_run"), f"cannot be less than a block ({size})")
    if longest and not is_possible([count // size for count in counts.values()], longest // size):
        name = max(counts, key=counts.__getitem__)
        raise KeyMistake(
            ("design", "max_run"),
            f"cannot be kept: there are too few other trials to break up the {counts[name]} of "
            f"{name or 'a session'}",
        )


def _check_step(protocol: Protocol, path: KeyPath, step: Step) -> None:
    is_in_trial = path[0] == "trial"
    if is_in_trial and not step.FITS_IN_TRIALS:
        raise KeyMistake((*path, "step"), f"a {step.step} belongs before or after the trials")
    if not is_in_trial and step.medium:
        raise KeyMistake((*path, "file"), "is missing; only a trial has a stimulus of its own")
    if not is_in_trial and (not step.FITS_OUTSIDE_TRIALS or getattr(step, "neutral", False)):
        raise KeyMistake((*path, "step"), "belongs in a trial")
    _check_limits(protocol, path, step, is_in_trial)
    for index, sound in enumerate(step.sounds):
        _check_limits(protocol, (*path, "sounds", index), sound, is_in_trial)
        if sound.share < 1 and not is_in_trial:
            raise KeyMistake((*path, "sounds", index, "share"), "has a meaning only in a trial")
    answer_keys = list(step.answer_keys())
    controls = {getattr(protocol.keys, action): action for action in ("stop", "skip", "pause")}
    for key in answer_keys:
        if answer_keys.count(key) > 1:
            raise KeyMistake((*path, "keys"), f"has {key} twice")
        if key in controls:
            raise KeyMistake((*path, "keys"), f"{key} is already the key for {controls[key]}")


def _check_limits(protocol: Protocol, path: KeyPath, limited: Limited, is_in_trial: bool) -> None:
    for session in limited.sessions:
        if session != "last" and session > protocol.sessions:
            raise KeyMistake(
                (*path, "sessions"), f"has {session}, but there are {protocol.sessions}"
            )
    if limited.conditions and not is_in_trial:
        raise KeyMistake((*path, "conditions"), "has a meaning only in a trial")
    for name in limited.conditions:
        if name not in protocol.every_condition:
            known = some_of(protocol.every_condition, 10)
            raise KeyMistake((*path, "conditions"), f"has {name}, which is none of {known}")


def _check_names(protocol: Protocol, steps: Sequence[NamedStep]) -> None:
    """Refuse two steps that store under one name, because one would overwrite the other."""
    used: set[str] = set()

    def claim(path: KeyPath, name: str, stored: set[str], may_be_built_in: bool = False) -> None:
        is_built_in = name.removesuffix("_s") in TAKEN_NAMES or name.startswith("practice")
        if stored & used or (is_built_in and not may_be_built_in):
            raise KeyMistake(path, f"{min(stored & used, default=name)} is in use already")
        used.update(stored)

    for _, name, step in steps:
        path, stored = _path_of(protocol, step), {*step.events(name), *step.columns(name)}
        if isinstance(step, SoundStep):
            stored.add(name)
        if axis := getattr(step, "axis", None):
            stored.add(f"{axis}_self")
        claim((*path, "name"), name, stored, may_be_built_in=isinstance(step, Grid | Figures))
        for index, sound in enumerate(step.sounds):
            claim((*path, "sounds", index, "name"), sound.name, {sound.name, f"{sound.name}_s"})


def _check_stimulus(protocol: Protocol, condition: str, session: int) -> None:
    candidates = protocol.stimulus_candidates(condition, session)
    of_what = f"a trial of {condition}" if condition else "a trial"
    if not candidates:
        raise KeyMistake("trial", f"{of_what} has no stimulus; add a picture, clip or sound step")
    path = _path_of(protocol, candidates[-1].step)
    if len(candidates) > 1:
        raise KeyMistake(
            (*path, "onset"),
            f"{of_what} has {len(candidates)} steps that could be its stimulus. Exactly one must "
            "draw on the list of stimuli, or else be marked as the stimulus",
        )
    if isinstance(candidates[0].step, Text) and not candidates[0].step.seconds:
        raise KeyMistake((*path, "seconds"), "is missing; a trial's stimulus needs a length")


def _check_sound_count(protocol: Protocol) -> None:
    sounds = [sound for step in protocol.every_step for sound in step.sounds]
    count = len(sounds) + sum(isinstance(step, SoundStep) for step in protocol.every_step)
    if count > MAX_SOUND_NAMES:
        raise KeyMistake("trial", f"has {count} sounds, and the limit is {MAX_SOUND_NAMES}")


def _check_texts(protocol: Protocol) -> None:
    known = {*text_fields(protocol), *RUN_TIME_FIELDS}
    texts: list[tuple[KeyPath, str]] = [
        (("texts", key), getattr(protocol.texts, key)) for key in protocol.texts.model_fields_set
    ]
    for path, step in _declared_steps(protocol):
        texts.append(((*path, "text"), getattr(step, "text", None) or ""))
        texts += [((*path, "labels"), label) for label in getattr(step, "labels", None) or ()]
    for path, text in texts:
        for name in PLACEHOLDER.findall(text):
            is_rest_length = path == ("texts", "rest") and name in ("rest_s", "rest_min")
            if field_name(name) not in known and not is_rest_length:
                raise KeyMistake(
                    path, f"names {{{name}}}, which is none of: {', '.join(sorted(known))}"
                )
