"""Refusing a protocol that needs more stimuli than there are, with the ways out."""

from collections import Counter
from collections.abc import Sequence

from labapp.errors import LabappError, OptionError
from labapp.study.protocol import Protocol
from labapp.study.stimuli.manifest import Stimulus
from labapp.wording import counted, some_of

_MOST_NAMED = 4
_SPARE_SHARE = 0.1  # of a condition's stimuli, which a suggestion leaves for exclusions


def _needed(protocol: Protocol) -> dict[str, int]:
    """Return how many stimuli each condition needs, over all sessions."""
    conditions = protocol.every_condition.items()
    return {
        name: 1 if protocol.design.repeat_stimuli else protocol.sessions * condition.count
        for name, condition in conditions
        if protocol.stimulus_step(name, 1).step.medium
    }


def is_short(protocol: Protocol, stimuli: Sequence[Stimulus]) -> bool:
    counts = Counter(item.condition for item in stimuli)
    return any(counts[name] < needed for name, needed in _needed(protocol).items())


def refuse_shortfall(protocol: Protocol, *stages: Sequence[Stimulus]) -> None:
    """Refuse too few stimuli, and say what the user can change.

    The three `stages` are all listed stimuli, those not excluded, and those that also have a file.
    """
    listed, allowed, usable = (Counter(item.condition for item in stage) for stage in stages)
    needed = _needed(protocol)
    short = [name for name in needed if usable[name] < needed[name]]
    if not short:
        return
    sessions, block = protocol.sessions, protocol.design.block_size
    lines = ["There are too few stimuli:"]
    for name in short[:_MOST_NAMED]:
        losses = f"{listed[name]} listed, {listed[name] - allowed[name]} excluded"
        if lacking := allowed[name] - usable[name]:
            losses += f", {lacking} without a usable file"
        lines.append(
            f"  {name} has {usable[name]} ({losses}), and its sessions need {needed[name]}"
        )
    if others := short[_MOST_NAMED:]:
        lines.append(f"  {some_of(others)}: too few as well")
    lines.append("Ways out:")
    option = "--per-condition" if protocol.conditions else "--per-quadrant"
    as_typed = []
    # A suggestion leaves spares, or the first participant with an exclusion would be refused.
    kept = {name: int(usable[name] * (1 - _SPARE_SHARE)) for name in needed}
    if per_session := min(kept.values()) // sessions // block * block:
        lines.append(f"  - show {per_session} of each condition in a session")
        as_typed.append(f"{option} {per_session}")
    if fewer_sessions := min(kept[name] // protocol.every_condition[name].count for name in needed):
        lines.append(f"  - run {counted(fewer_sessions, 'session')}")
        as_typed.append(f"--sessions {fewer_sessions}")
    if not as_typed and (short_sessions := min(kept.values()) // block):
        lines.append(
            f"  - run {counted(short_sessions, 'session')}, with {block} of each condition in each"
        )
        as_typed.append(f"--sessions {short_sessions} {option} {block}")
    if any(listed[name] > usable[name] for name in short):
        lines.append("  - exclude less, or add the missing files")
    lines.append("  - add more, or widen the protocol's limits on the norms if it uses them")
    if not as_typed:
        raise LabappError("\n".join(lines))
    setting = "count" if per_session else "sessions"
    raise OptionError("\n".join(lines), setting, f"\nTo show fewer, add {' or '.join(as_typed)}.")
