"""Pointing out what differs from a participant's last session."""

from collections.abc import Iterator
from typing import Any

from labapp.store.record import SessionRecord
from labapp.store.record_parts import RigAsRun
from labapp.study.rig import Rig
from labapp.study.setups import Setup
from labapp.study.shapes import KeyPath, Model, Place, Shape, in_words, place_of, value_at

_CHANGES_NAMED = 6


def rig_as_run(rig: Rig, setup: Setup | None) -> RigAsRun:
    """The part of the rig that bears on a session's data."""
    general = rig.model_dump(mode="json", include={"mains_hz", "screen", "trigger"})
    return RigAsRun.model_validate(general | {"setup": setup and setup.model_dump(mode="json")})


def changes_since(earlier: SessionRecord, record: SessionRecord) -> list[str]:
    old, new = (each.protocol.model_dump(mode="json") for each in (earlier, record))
    rigs = [each.rig.model_dump(mode="json") for each in (earlier, record)]
    for rig in rigs:  # laid out as in rig.toml, so that the rig's form can name each key
        rig["setups"] = {record.source: rig.pop("setup", None)}
    found = {
        "protocol": changes_between(old, new, type(record.protocol)),
        "rig": changes_between(rigs[0], rigs[1], Rig),
        "software": changes_between(earlier.versions, record.versions),
    }
    return [
        f"The {what} has changed since session {earlier.session} began: {changes}."
        for what, changes in found.items()
        if changes
    ]


def changes_between(old: Any, new: Any, model: Model | None = None) -> str:
    """The first few, each named as the form of its `model` names it. Empty if there are none."""
    changes = []
    for path in _differences(old, new, ()):
        holder = old if value_at(new, path) is None else new
        place = (
            place_of(model, holder, path) if model else Place(path, (str(path[0]),), Shape("text"))
        )
        was, now = (in_words(value_at(each, path), place.shape) for each in (old, new))
        is_short = max(len(was), len(now)) <= 40 and was != now and "{" not in was + now
        changes.append(f"“{place}” was {was} and is {now}" if is_short else f"“{place}” differs")
    if len(changes) > _CHANGES_NAMED:
        changes[_CHANGES_NAMED:] = [f"and {len(changes) - _CHANGES_NAMED} more"]
    return "; ".join(changes)


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[KeyPath]:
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
