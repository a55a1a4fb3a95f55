"""Pointing out what differs from a participant's last session."""

from collections.abc import Iterator
from typing import Any

from labapp.store.record import SessionRecord
from labapp.store.record_parts import RigAsRun
from labapp.study.rig import Rig
from labapp.study.setups import Setup
from labapp.study.shapes import KeyPath, Model, Place, Shape, in_words, place_of, value_at

_CHANGES_NAMED = 6
_LONGEST_QUOTED_VALUE = 40  # characters


def rig_as_run(rig: Rig, setup: Setup | None) -> RigAsRun:
    """Return the settings of the rig that affect a session's data, for its record."""
    general = rig.model_dump(mode="json", include={"mains_hz", "screen", "trigger"})
    return RigAsRun.model_validate(general | {"setup": setup and setup.model_dump(mode="json")})


def changes_since(earlier: SessionRecord, record: SessionRecord) -> list[str]:
    """Return a sentence each for changes in the protocol, the rig and the software."""
    old, new = (session.protocol.model_dump(mode="json") for session in (earlier, record))
    rigs = [session.rig.model_dump(mode="json") for session in (earlier, record)]
    for rig in rigs:  # laid out as in rig.toml, so that the rig's form can name each key
        rig["setups"] = {record.source: rig.pop("setup", None)}
    by_subject = {
        "protocol": changes_between(old, new, type(record.protocol)),
        "rig": changes_between(rigs[0], rigs[1], Rig),
        "software": changes_between(earlier.versions, record.versions),
    }
    return [
        f"The {subject} has changed since session {earlier.session} began: {changes}."
        for subject, changes in by_subject.items()
        if changes
    ]


def changes_between(old: Any, new: Any, model: Model | None = None) -> str:
    """Describe the first few differences, named as in the form for `model`. Empty if none."""
    changes = []
    for path in _differences(old, new, ()):
        holder = old if value_at(new, path) is None else new
        as_keyed = Place(path, (str(path[0]),), Shape("text"))
        place = place_of(model, holder, path) if model else as_keyed
        was, now = (in_words(value_at(settings, path), place.shape) for settings in (old, new))
        is_short = max(len(was), len(now)) <= _LONGEST_QUOTED_VALUE and "{" not in was + now
        is_quoted = is_short and was != now
        changes.append(f"“{place}” was {was} and is {now}" if is_quoted else f"“{place}” differs")
    if len(changes) > _CHANGES_NAMED:
        changes[_CHANGES_NAMED:] = [f"and {len(changes) - _CHANGES_NAMED} more"]
    return "; ".join(changes)


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[KeyPath]:
    """Yield the path of each value that differs. Tables of different kinds count as one value."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and (not path or _is_same_kind(old, new)):
        for name in old | new:
            yield from _differences(old.get(name), new.get(name), (*path, name))
    elif _are_as_many_tables(old, new):
        for at, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from _differences(old_item, new_item, (*path, at))
    else:
        yield path


def _is_same_kind(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return all(old.get(tag) == new.get(tag) for tag in ("step", "kind"))


def _are_as_many_tables(old: Any, new: Any) -> bool:
    are_lists = isinstance(old, list) and isinstance(new, list)
    return are_lists and len(old) == len(new) and isinstance(new[0], dict)
