"""The keys of a protocol, rig.toml and study.toml, from the models that read those files."""

import inspect
import json
from collections.abc import Iterator

from labapp.roles import ROLES
from labapp.study.participant_fields import StudyFields
from labapp.study.protocol import Protocol
from labapp.study.protocol.kinds import KINDS
from labapp.study.rig import Rig
from labapp.study.shapes import Model, Setting, Shape, settings_of, tag_of
from labapp.study.steps import STEPS
from labapp.study.steps.step import Sound, Step
from reference_pages.markdown_blocks import code, escaped, table

_HEADERS = ("Key", "Value", "Default", "Name in the console, and meaning")
_KINDS_OF_VALUE = {
    "tick": "`true` or `false`",
    "number": "number",
    "word": "number or text",
    "text": "text",
    "file": "file beside the protocol",
    "path": "path",
}
_LIMITS = {"ge": "from {:,}", "gt": "above {:,}", "le": "up to {:,}", "lt": "below {:,}"}
_LONGEST_DEFAULT = 40
_STEP_LISTS = ("before", "trial", "after")


def protocol_keys_page() -> Iterator[str]:
    yield "# Protocol keys"
    yield (
        "These are all the keys of a protocol file. [Protocols](../protocols.md) explains how they "
        "work together, and has an example. Times are in seconds."
    )
    yield "## At the top of the file"
    yield _table_of(Protocol, leave_out=("kind",))
    for setting in settings_of(Protocol).values():
        if setting.key not in _STEP_LISTS:
            yield from _tables_inside(setting, "", "##")
    yield "## Steps"
    yield (
        "`[[before]]`, `[[trial]]` and `[[after]]` each hold one step, and `step` says which kind. "
        "Every step takes these keys, unless its own table below says otherwise."
    )
    yield _table_of(Step, leave_out=("step",))
    for name, step in STEPS.items():
        yield f'### `step = "{name}"`'
        yield escaped(inspect.getdoc(step) or "")
        yield _table_of(step, Step)
    yield "### `sounds`"
    yield _table_of(Sound)
    yield from _published_kinds()


def _published_kinds() -> Iterator[str]:
    yield "## The published studies"
    yield "`kind` at the top of the file adds these keys, or changes their defaults."
    for name, kind in KINDS.items():
        yield f'### `kind = "{name}"`'
        for key, setting in settings_of(kind).items():
            usual = settings_of(Protocol).get(key)
            if setting.shape.models and setting != usual:
                yield f"#### `[{key}]`"
                yield _table_of(setting.shape.models[0], usual.shape.models[0] if usual else None)


def rig_keys_page() -> Iterator[str]:
    yield "# Rig and study keys"
    yield (
        "`rig.toml` describes the lab's equipment; see [Hardware](../hardware.md). `study.toml` "
        "says what is noted of [participants and days](../protocols.md#participant-fields)."
    )
    yield "## rig.toml"
    yield _table_of(Rig)
    for setting in settings_of(Rig).values():
        yield from _tables_inside(setting, "", "###")
    yield "## study.toml"
    yield "`[participant.NAME]` and `[daily.NAME]` each describe one field, with the same keys."
    yield _table_of(settings_of(StudyFields)["participant"].shape.parts[0].models[0])


def _tables_inside(setting: Setting, parent: str, level: str) -> Iterator[str]:
    """Yield a section for each TOML table that a setting holds, and for the tables in those."""
    shape, path = setting.shape, f"{parent}{setting.key}"
    if shape.kind == "named":
        path += ".NAME"
    header = f"[[{path}]]" if shape.kind == "list" else f"[{path}]"
    models = (shape.parts[0] if shape.parts else shape).models
    for model in models:
        member = ' with `{} = "{}"`'.format(*tag_of(model)) if len(models) > 1 else ""
        yield f"{level} {code(header)}{member}"
        yield _table_of(model)
        for inner in settings_of(model).values():
            yield from _tables_inside(inner, f"{path}.", "####" if member else "###")


def _table_of(model: Model, base: Model | None = None, leave_out: tuple[str, ...] = ()) -> str:
    """Return a table of a model's keys, without those that it has unchanged from `base`."""
    inherited = settings_of(base) if base else {}
    rows = [
        (code(key), _value(model, setting), _default(setting), _meaning(setting))
        for key, setting in settings_of(model).items()
        if key not in leave_out and len(setting.shape.choices) != 1
        if setting != inherited.get(key)
    ]
    return table(_HEADERS, rows)


def _value(model: Model, setting: Setting) -> str:
    """Say what a key can hold, with its limits."""
    rules = model.model_fields[setting.key].metadata
    limits = [
        words.format(getattr(rule, name))
        for name, words in _LIMITS.items()
        for rule in rules
        if getattr(rule, name, None) is not None
    ]
    kind = " ".join([_kind_of_value(setting.shape), *limits])
    longest = next((rule.max_length for rule in rules if getattr(rule, "max_length", 0)), None)
    unit = "" if setting.shape.parts else " characters"
    return f"{kind}, at most {longest:,}{unit}" if longest else kind


def _kind_of_value(shape: Shape) -> str:
    if shape.has_tables:
        return "tables (below)" if shape.parts else "table (below)"
    if tuple(shape.choices) == ROLES:
        return "[role](measures.md#roles)"
    if "space" in shape.choices:
        return "[key](../protocols.md#keys)"
    if shape.choices:
        return ", ".join(code(json.dumps(choice)) for choice in shape.choices)
    if shape.is_range:
        return "`[from, to]`"
    if shape.kind == "row":
        return f"list of {len(shape.parts)}: {_kind_of_value(shape.parts[0])}"
    if shape.parts:
        return f"list: {_kind_of_value(shape.parts[0])}"
    return _KINDS_OF_VALUE[shape.kind]


def _default(setting: Setting) -> str:
    if setting.is_required:
        return "required"
    if setting.shape.has_tables or setting.default in (None, "", []):
        return ""
    as_typed = json.dumps(setting.default, ensure_ascii=False)
    is_long_text = isinstance(setting.default, str) and len(as_typed) > _LONGEST_DEFAULT
    return "an English text" if is_long_text else code(as_typed)


def _meaning(setting: Setting) -> str:
    return f"**{setting.title}**. {escaped(setting.description)}"
