"""Changing a TOML file that people also edit, so that its comments and layout stay.

tomlkit edits the values under each header. The headers are handled here, because tomlkit gives a
comment above a header to the table before it, which would move or vanish with the wrong table.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from tomlkit.items import Array

from labapp.errors import LabappError

Values = dict[str, Any]


def rewritten(text: str, before: Values, after: Values) -> str:
    """Apply to `text` the changes that lead from `before` to `after`, and no others."""
    stored = tomllib.loads(text)
    wanted = _merged(stored, before, after)
    root = _sections(text if text.endswith("\n") or not text else f"{text}\n")
    _update(root, stored, wanted, is_root=True)
    result = "".join(root.lines(()))
    if not _is_valid_toml(result) or tomllib.loads(result) != wanted:
        raise LabappError("The file's layout is too unusual to be changed safely. Edit it by hand.")
    return result.lstrip("\n") if not text else result


def _merged(stored: Any, before: Any, after: Any) -> Any:
    """Return the file's `stored` values with what changed from `before` to `after`."""
    if not all(isinstance(value, dict) for value in (stored, before, after)):
        return after
    keys = [*stored, *after] if list(before) == list(after) else [*after, *stored]
    merged = {}
    for key in dict.fromkeys(keys):
        is_unchanged = repr(before.get(key)) == repr(after.get(key))  # The order counts too.
        if is_unchanged and key in stored:
            merged[key] = stored[key]
        elif not is_unchanged and key in after:
            merged[key] = _merged(stored.get(key, {}), before.get(key), after[key])
    return merged


@dataclass
class _Section:
    """One header of the file, with the text that belongs to it.

    `above` has the blank lines and the comment before the header, and `remark` is the rest of the
    header's line. A section whose `remark` is None has no header, like `conditions` in
    [conditions.neutral].
    """

    above: str = ""
    remark: str | None = None
    body: str = ""
    below: str = ""
    children: dict[str, "_Section | list[_Section]"] = field(default_factory=dict)

    def lines(self, path: tuple[str, ...], brackets: int = 1) -> list[str]:
        name = ".".join(tomlkit.key(key).as_string() for key in path)
        header = f"{'[' * brackets}{name}{']' * brackets}{self.remark}"
        lines = [self.above, "" if self.remark is None else header, self.body, self.below]
        for key, child in self.children.items():
            for section in child if isinstance(child, list) else [child]:
                lines += section.lines((*path, key), 2 if isinstance(child, list) else 1)
        return lines


def _is_valid_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _sections(text: str) -> _Section:
    """Split a file into a tree of sections."""
    root = section = _Section()
    lines: list[str] = []
    for line in (f"{bare}\n" for bare in text.split("\n")[:-1]):
        # Inside a long string or a list, a line may start with a bracket too.
        if line.lstrip().startswith("[") and _is_valid_toml("".join(lines)):
            comment = _take_last(lines, ("#",))
            above = _take_last(lines, ("",)) + comment
            _close(section, lines)
            section, lines = _open(root, line), []
            section.above = above
        else:
            lines.append(line)
    _close(section, lines)
    return root


def _take_last(lines: list[str], starts: Sequence[str]) -> str:
    """Remove and return the last lines that start with one of `starts`. "" means a blank line."""
    taken = ""
    while lines and lines[-1].strip()[:1] in starts and _is_valid_toml("".join(lines[:-1])):
        taken = lines.pop() + taken
    return taken


def _close(section: _Section, lines: list[str]) -> None:
    """Give a section its lines. Its last comments are kept apart: new keys go above them."""
    section.below = _take_last(lines, ("", "#")) if tomllib.loads("".join(lines)) else ""
    section.body = "".join(lines)


def _open(root: _Section, header: str) -> _Section:
    """Add the section that a header line names, and return it."""
    section, named = root, tomllib.loads(header)
    while isinstance(named, dict) and named:
        ((key, named),) = named.items()
        child: Any = section.children.setdefault(key, [] if isinstance(named, list) else _Section())
        if isinstance(named, list):
            child.append(_Section())
        section = child[-1] if isinstance(child, list) else child
    end = next(
        at for at in range(1, len(header) + 1) if "]" in header[:at] and _is_valid_toml(header[:at])
    )
    section.remark = header[end:]
    return section


def _is_table_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _update(section: _Section, old: Values, new: Values, is_root: bool = False) -> None:
    """Change a section and its children from the `old` values to the `new`."""
    body: Any = tomlkit.parse(section.body)
    lists_sections = is_root or section.remark is None
    gone, added = [key for key in old if key not in new], [key for key in new if key not in old]
    pairs = _pairs([old[key] for key in gone], [new[key] for key in added], pair_unlike=True)
    renamed = {} if is_root else {added[now]: gone[was] for now, was in pairs.items()}
    children: dict[str, _Section | list[_Section]] = {}
    for key, value in new.items():
        old_key = renamed.get(key, key)
        child = section.children.get(old_key)
        items = value if _is_table_list(value) else [value]
        is_table = isinstance(items[0], dict)
        is_deep = is_table and any(_is_table_list(v) for item in items for v in item.values())
        if is_table and not body.get(key) and (child or lists_sections or is_deep):
            body.pop(key, None)
            children[key] = _updated_child(child, old.get(old_key), value)
        elif key not in body or old[key] != value:
            _assign(body, key, old.get(key), value)
    for key in gone:
        body.pop(key, None)
    section.body, section.children = tomlkit.dumps(body), children
    if not is_root and section.remark is None and (body or not children):
        section.above, section.remark = "\n", "\n"


def _updated_child(child: Any, old: Any, new: Any) -> "_Section | list[_Section]":
    if isinstance(new, dict):
        is_kept = isinstance(child, _Section)
        has_own_values = not all(isinstance(v, dict) or _is_table_list(v) for v in new.values())
        section = child if is_kept else _Section("\n", "\n") if has_own_values else _Section()
        _update(section, old if is_kept else {}, new)
        return section
    pairs = _pairs(old, new) if isinstance(child, list) else {}
    sections = [child[pairs[at]] if at in pairs else _Section("\n", "\n") for at in range(len(new))]
    for at, section in enumerate(sections):
        _update(section, old[pairs[at]] if at in pairs else {}, new[at])
    return sections


def _pairs(old: Sequence[Any], new: Sequence[Any], pair_unlike: bool = False) -> dict[int, int]:
    """Map each new table's index to that of the old table that is most like it.

    With `pair_unlike`, tables that have nothing in common are paired too.
    """
    likeness = [
        (new_table != old_table, -alike, abs(new_index - old_index), new_index, old_index)
        for new_index, new_table in enumerate(new)
        for old_index, old_table in enumerate(old)
        if isinstance(new_table, dict) and isinstance(old_table, dict)
        if (alike := sum(old_table.get(key) == value for key, value in new_table.items()))
        or pair_unlike
    ]
    pairs: dict[int, int] = {}
    for *_, new_index, old_index in sorted(likeness):
        if new_index not in pairs and old_index not in pairs.values():
            pairs[new_index] = old_index
    return pairs


def _assign(table: Any, key: str | int, old: Any, new: Any) -> None:
    """Set one value. A list of tables is changed row by row, to keep the rows' comments."""
    if _is_table_list(old) and _is_table_list(new) and isinstance(rows := table[key], Array):
        kept = sorted(_pairs(old, new).values()) if len(new) < len(old) else range(len(old))
        for was in reversed(range(len(old))):
            if was not in kept:
                del rows[was]
        for at, row in enumerate(new):
            if at >= len(kept):
                rows.append(_item(row))
            elif row != old[kept[at]]:
                rows[at] = _item(row)
    else:
        if isinstance(old, dict) and not hasattr(table.get(key), "trivia"):
            table.pop(key, None)  # It was spread over several lines, as in norms.valence = ….
        table[key] = _item(new)


def _item(value: Any) -> Any:
    """Convert a value to a tomlkit item, laid out as a person would write it."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(_is_table_list(value) and len(value) > 1)
    if isinstance(value, str) and "\n" in value:
        lines = (tomlkit.string(line).as_string()[1:-1] for line in value.split("\n"))
        return tomlkit.value('"""\n' + "\n".join(lines) + '"""')  # TOML drops the first break.
    return tomlkit.item(value)
