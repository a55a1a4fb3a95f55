"""A model's settings as a person sees them: their captions, and what each can hold.

Forms, messages and the manual read this, so a new setting needs no code outside its model.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined, to_jsonable_python

from labapp.roles import ROLES, TITLES
from labapp.study.steps import STEPS
from labapp.study.steps.step import Step
from labapp.study.toml_model import KeyPath

Kind = Literal[
    "tick",
    "number",
    "word",
    "text",
    "file",
    "path",
    "choice",
    "row",
    "list",
    "table",
    "named",
    "unknown",
]
Model = type[BaseModel]


@dataclass(frozen=True)
class Shape:
    """The kind of value that a setting holds, which decides its field in a form.

    A `tick` is true or false, a `word` is a number or a text, and a `file` lies beside the
    protocol. A `row` has a fixed number of `parts`. A `list` has any number of values of its one
    part. So has a `named`, each under a name that the user gives. A `table` is one of `models`.
    `longest` is the most characters that a text may have.
    """

    kind: Kind
    is_optional: bool = False
    choices: Mapping[Any, str] = field(default_factory=dict)
    parts: tuple["Shape", ...] = ()
    models: tuple[Model, ...] = ()
    longest: int | None = None
    is_range: bool = False

    @property
    def has_tables(self) -> bool:
        return bool(self.models) or any(part.models for part in self.parts)

    def model_for(self, values: Any) -> Model | None:
        """Return the model that `values` belong to. Several are told apart by `tag_of`."""
        if len(self.models) == 1:
            return self.models[0]
        given = values if isinstance(values, dict) else {}
        for model in self.models:
            key, value = tag_of(model)
            if str(given.get(key)).strip().lower() == value:
                return model
        return None


@dataclass(frozen=True)
class Setting:
    """One key of a model. `default` is as a file would have it.

    A setting that `is_fixed` is not for the user to change.
    """

    key: str
    title: str
    description: str
    shape: Shape
    default: Any
    is_required: bool
    is_fixed: bool


@cache
def settings_of(model: Model) -> dict[str, Setting]:
    """Return a model's settings, by key."""
    settings = {}
    for key, info in model.model_fields.items():
        shape = _shape_of(info.annotation, [info])
        default = None if info.default is PydanticUndefined else info.default
        is_fixed = len(shape.choices) == 1 or bool(_extras([info]).get("readOnly"))
        settings[key] = Setting(
            key,
            info.title or key.replace("_", " ").capitalize(),
            info.description or "",
            shape,
            _as_in_a_file(default),
            info.is_required(),
            is_fixed,
        )
    return settings


def _as_in_a_file(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, dict):
        return {key: _as_in_a_file(item) for key, item in value.items()}
    return to_jsonable_python(value)


def tag_of(model: Model) -> tuple[str, Any]:
    """Return the key and value that tell a model from its siblings, as in kind = "lsl"."""
    return next(
        (s.key, s.default) for s in settings_of(model).values() if len(s.shape.choices) == 1
    )


def title_of(model: Model) -> str:
    """Return a model's title, or an empty text if it has none."""
    return model.model_config.get("title") or ""


def _rules(notes: Iterable[Any]) -> Iterator[Any]:
    """Yield the annotations of a field, and the constraints inside each."""
    for note in notes:
        yield from (note, *note.metadata) if isinstance(note, FieldInfo) else (note,)


def _extras(notes: Iterable[Any]) -> dict[str, Any]:
    extras = (getattr(note, "json_schema_extra", None) or {} for note in _rules(notes))
    return {key: value for extra in extras for key, value in extra.items()}


def _shape_of(annotation: Any, notes: Sequence[Any] = ()) -> Shape:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _shape_of(parts[0], [*notes, *parts[1:]])
    if origin in (Union, UnionType):
        shapes = [_shape_of(part, notes) for part in parts if part is not NoneType]
        models = tuple(model for shape in shapes for model in shape.models)
        joined = Shape("table", models=models) if models else Shape("word")
        return replace(joined if shapes[1:] else shapes[0], is_optional=NoneType in parts)
    if origin is dict:
        return Shape("named", parts=(_shape_of(parts[1]),))
    if origin is list or (origin is tuple and parts[-1] is ...):
        return Shape("list", parts=(_shape_of(parts[0]),))
    if origin is tuple:
        return Shape("row", parts=tuple(map(_shape_of, parts)), is_range=parts == (float, float))
    return _plain_shape(annotation, notes)


def _plain_shape(annotation: Any, notes: Sequence[Any]) -> Shape:
    extras = _extras(notes)
    if titles := extras.get("choice_titles"):
        return Shape("choice", choices=titles)
    if get_origin(annotation) is Literal:
        values = get_args(annotation)
        capitalised = {value: str(value)[:1].upper() + str(value)[1:] for value in values}
        return Shape("choice", choices=dict(TITLES) if values == ROLES else capitalised)
    if issubclass(annotation, BaseModel):
        return Shape("table", models=tuple(STEPS.values()) if annotation is Step else (annotation,))
    if annotation is str:
        longest = next(filter(None, (getattr(n, "max_length", 0) for n in _rules(notes))), None)
        return Shape("file" if extras.get("format") == "file" else "text", longest=longest)
    kinds: dict[type, Kind] = {bool: "tick", int: "number", float: "number", Path: "path"}
    return Shape(kinds[annotation])


@dataclass(frozen=True)
class Place:
    """Where a value is in a form. `path` is as much of the wanted path as exists."""

    path: KeyPath
    captions: tuple[str, ...]
    shape: Shape

    def __str__(self) -> str:
        return ", ".join(self.captions)


def place_of(model: Model, values: Any, path: KeyPath) -> Place:
    """Locate a key in a form's words, such as “Each trial, no. 2 (Picture), Seconds”."""
    shape, value = Shape("table", models=(model,)), values
    reached: list[str | int] = []
    captions: list[str] = []
    for key in path:
        inner = shape.model_for(value) if shape.kind == "table" else None
        if inner and key in settings_of(inner):
            setting = settings_of(inner)[str(key)]
            shape, caption = setting.shape, "" if setting.is_fixed else setting.title
        elif inner and isinstance(value, dict) and key in value:
            shape, caption = Shape("unknown"), f"“{key}”"
        elif shape.kind == "named" and isinstance(value, dict) and key in value:
            shape, caption = shape.parts[0], str(key)
        elif shape.kind == "list" and isinstance(key, int):
            shape, caption = shape.parts[0], f"no. {key + 1}"
        else:
            continue  # Pydantic also names the member of a union that it tried.
        value = value_at(value, (key,))
        if isinstance(key, int) and shape.models[1:] and (member := shape.model_for(value)):
            caption += f" ({title_of(member)})"
        reached.append(key)
        if caption:
            captions.append(caption)
    return Place(tuple(reached), tuple(captions), shape)


def in_form_words(model: Model, values: Any, path: KeyPath, problem: str) -> str:
    """Word a mistake with the form's captions, in place of the file's keys and choices."""
    place = place_of(model, values, path)
    offered = [str(choice).lower() for choice in place.shape.choices]
    value = value_at(values, place.path)
    if place.shape.kind == "unknown":
        problem = "is no setting. Check its spelling in the file, or remove it"
    elif offered[1:] and value is not None and str(value).lower() not in offered:
        problem = f"{value!s:.40} is not among the choices"
    line = ": ".join(filter(None, (str(place), problem.rstrip("."))))
    return f"{line[:1].upper()}{line[1:]}."


def value_at(values: Any, path: KeyPath) -> Any:
    """Return the value at `path` in nested tables and lists, or None if there is none."""
    for key in path:
        if isinstance(values, list | tuple) and isinstance(key, int) and key < len(values):
            values = values[key]
        else:
            values = values.get(key) if isinstance(values, dict) else None
    return values


def in_words(value: Any, shape: Shape) -> str:
    """Return a value as a form shows it."""
    if value is None or value in ("", [], ()):
        return "empty"
    if isinstance(value, list | tuple) and shape.is_range:
        return " to ".join(dict.fromkeys(map(in_words, value, shape.parts)))
    if isinstance(value, list | tuple):
        return ", ".join(in_words(item, (shape.parts or (shape,))[0]) for item in value)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:.12g}"
    return shape.choices.get(value, value) if isinstance(value, str) else str(value)
