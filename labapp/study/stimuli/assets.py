"""Reading the files that a protocol's steps name: tables of items, sounds, pictures and clips."""

import re
from pathlib import Path
from typing import Any

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.study.plan import Assets, Item, Plan
from labapp.study.protocol import Protocol
from labapp.study.steps.scale import MAX_POINTS
from labapp.study.stimuli.media import checked_duration_s, has_sound_track

MAX_ITEMS = 1000
_COLUMNS = ("item", "text", "points", "first", "low", "high", "score", "reversed")
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "x"), True)
_YES_OR_NO |= dict.fromkeys(("no", "n", "false", "0", ""), False)


def load_assets(protocol: Protocol, folder: Path) -> Assets:
    """`folder` is the protocol's. Every file is decoded, so that none fails in mid-session."""
    checksums, durations_s, items = {}, {}, {}
    for what, name in dict.fromkeys(file for step in protocol.every_step for file in step.files()):
        path = folder / name
        if not path.is_file():
            raise LabappError(f"The protocol names {name}, and there is no such file in {folder}.")
        if what == "items":
            items[name] = read_items(path)
            continue
        checksums[name] = sha256_of(path)
        if (duration_s := checked_duration_s(path, what)) > 0:
            durations_s[name] = duration_s
    return Assets(checksums=checksums, durations_s=durations_s, items=items)


def read_items(path: Path) -> tuple[Item, ...]:
    """A row for each item. `score` may name several sums, with spaces between them."""
    from labapp.formats.tables.read_table import read_table

    table = read_table(path, text=_COLUMNS).astype(object).fillna("")
    if missing := [column for column in _COLUMNS[:3] if column not in table]:
        raise LabappError(f"{path} has no column named {missing[0]}. Add it.")
    if unknown := [column for column in table if column not in _COLUMNS and table[column].any()]:
        raise LabappError(
            f"{path} has a column {unknown[0]}, which is none of {', '.join(_COLUMNS)}. "
            "Rename or remove it."
        )
    if not 0 < len(table) <= MAX_ITEMS:
        raise LabappError(f"{path} should have 1 to {MAX_ITEMS} items.")
    items = tuple(_item(row, path) for row in table.to_dict("records"))
    scores = {score for item in items for score in item.scores}
    names = [name.casefold() for name in (*(item.item for item in items), *scores)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise LabappError(f"In {path}, two items or scores are named {twice[0]}. Rename one.")
    return items


def _item(row: dict[str, Any], path: Path) -> Item:
    cells = dict.fromkeys(_COLUMNS, "") | {name: str(cell).strip() for name, cell in row.items()}
    points, first = cells["points"], cells["first"] or "1"
    rules = {
        "item": (re.fullmatch(r"[\w.-]{1,40}", cells["item"]), "a short name without spaces"),
        "text": (0 < len(cells["text"]) <= 3000, "the question"),
        "points": (
            points.isdecimal() and 2 <= int(points) <= MAX_POINTS,
            f"from 2 to {MAX_POINTS}",
        ),
        "first": (first in ("0", "1"), "0 or 1"),
        "reversed": (cells["reversed"].lower() in _YES_OR_NO, "yes or no"),
    }
    for column, (holds, wanted) in rules.items():
        if not holds:
            raise LabappError(
                f"In {path}, the row of {cells['item'] or cells['text']!r:.50} has "
                f"{cells[column]!r:.50} for {column}. It should be {wanted}."
            )
    return Item(
        **{name: cells[name] for name in ("item", "text", "low", "high")},
        points=int(points),
        first=int(first),
        scores=tuple(re.findall(r"[\w.-]+", cells["score"])),
        reversed=_YES_OR_NO[cells["reversed"].lower()],
    )


def needs_sound(protocol: Protocol, plan: Plan, folder: Path) -> bool:
    """Whether the plan has a sound, or a clip with a sound track."""
    trials = (*plan.practice, *plan.trials)
    named = (file for step in protocol.every_step for file in step.files())
    clips = {folder / name for medium, name in named if medium == "clip"}
    clips |= {Path(trial.baseline_file) for trial in trials if trial.baseline_file}
    clips |= {Path(trial.file) for trial in trials if trial.file and protocol.medium == "clip"}
    has_sounds = bool(plan.sounds) or any(trial.sounds for trial in trials)
    return has_sounds or any(map(has_sound_track, clips))
