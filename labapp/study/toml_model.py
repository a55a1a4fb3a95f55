"""Reading TOML files that people edit into pydantic models, with mistakes reported by key."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from labapp.errors import LabappError
from labapp.files import read_text

MAX_TOML_BYTES = 1_000_000
KeyPath = tuple[str | int, ...]
"""The keys that lead to a value. Positions in a list count from 0."""


class StrictModel(BaseModel):
    """A model that refuses unknown keys, so that a misspelt one never falls back to a default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        for key, value in values.items():
            field = cls.model_fields.get(key)
            if field is None and (close := difflib.get_close_matches(key, cls.model_fields, 1)):
                raise KeyMistake(key, f"is not a known key; did you mean {close[0]}?")
            if field and isinstance(value, bool) and field.annotation in (int, float):
                raise KeyMistake(key, "should be a number")
            if field:
                values[key] = _spelt_as_offered(value, _choices(field.annotation))
        return values


def _choices(annotation: Any) -> list[str]:
    """Return the texts that the Literals in an annotation allow."""
    if isinstance(annotation, str):  # one of a Literal's values
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _spelt_as_offered(value: Any, choices: list[str]) -> Any:
    """Correct the letter case of a choice: ECG becomes ecg, and mp160 becomes MP160."""
    if choices and isinstance(value, list):
        return [_spelt_as_offered(item, choices) for item in value]
    return next((choice for choice in choices if choice.lower() == str(value).lower()), value)


def _without_escapes(path: Path) -> Path:
    if not str(path).isprintable():
        raise ValueError("in double quotes, a backslash has another meaning; use 'single quotes'")
    return path


TypedPath = Annotated[Path, AfterValidator(_without_escapes)]


class KeyMistake(ValueError):
    """Raised by a model's validator to name the wrong key, relative to that model."""

    def __init__(self, key: str | KeyPath, problem: str) -> None:
        super().__init__(problem)
        self.path = (key,) if isinstance(key, str) else key


class Mistake(NamedTuple):
    """One wrong value in a file: where it is, and what is wrong with it."""

    path: KeyPath
    problem: str

    def __str__(self) -> str:
        keys = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in self.path)
        return f"{''.join(keys).lstrip('.') or 'the file'}: {self.problem}"


class FileMistakes(LabappError):
    """The mistakes in the `values` of a file that should fit `model`."""

    def __init__(
        self, file: Path, model: type[BaseModel], values: Any, mistakes: Sequence[Mistake]
    ) -> None:
        super().__init__(file, model, values, mistakes)
        self.file, self.model, self.values, self.mistakes = file, model, values, mistakes

    def __str__(self) -> str:
        return "\n  ".join([f"Correct these keys in {self.file}:", *map(str, self.mistakes)])

    @property
    def plain(self) -> str:
        return "\n".join([f"Correct this in “{self.file.stem}”:", *self.sentences])

    @property
    def sentences(self) -> list[str]:
        """A sentence for each mistake, which names the setting as a form does."""
        from labapp.study.shapes import in_form_words  # That module imports this one.

        return [in_form_words(self.model, self.values, *mistake) for mistake in self.mistakes]


Model = TypeVar("Model", bound=BaseModel)


def load_toml_model(path: Path, model: type[Model]) -> Model:
    return check_model(read_toml(path), model, path)


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_TOML_BYTES:
        raise LabappError(f"{path} is larger than 1 MB, so it cannot be a settings file.")
    try:
        return tomllib.loads(read_text(path))
    except RecursionError:
        raise LabappError(f"{path} is nested too deeply. Remove the extra brackets.") from None
    except ValueError as error:
        raise LabappError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def check_model(values: Mapping[str, Any], model: type[Model], path: Path) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise FileMistakes(path, model, values, _mistakes(error)) from None


def restore_model(values: Any, model: type[Model]) -> Model:
    """Rebuild a stored model. Its types must fit, but today's limits and rules are not applied."""
    if not isinstance(values, dict):
        raise ValueError("should be a table")
    fields: dict[str, Any] = {}
    for key, field in model.model_fields.items():
        if key in values:
            fields[key] = _restored(values[key], field.annotation)
        elif field.is_required():
            raise ValueError(f"{key} is missing")
    return model.model_construct(**fields)


def _restored(value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _restored(value, parts[0])
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        has_kinds = hasattr(kind, "model_for") and isinstance(value, dict)
        return restore_model(value, kind.model_for(value) if has_kinds else kind)  # type: ignore[attr-defined]
    if origin is tuple and parts[-1] is ... and isinstance(value, list):
        return tuple(_restored(item, parts[0]) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _restored(item, parts[1]) for key, item in value.items()}
    return _adapter(kind).validate_python(value)


_adapter = cache(TypeAdapter)


# Plain words for pydantic's error types, whose own messages are written for programmers.
_PROBLEMS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known key",
    "string_too_short": "is missing",
    "string_too_long": "can have {max_length} characters at most",
    "string_pattern_mismatch": "has a character that cannot be used",
    "too_short": "needs at least {min_length}",
    "too_long": "can have {max_length} at most",
    **dict.fromkeys(("model_type", "dict_type"), "should be a table"),
    **dict.fromkeys(("tuple_type", "list_type"), "should be a list"),
}
_SHOULD_BE = {
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "a whole number"),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "a number"),
    "greater_than_equal": "at least {ge:g}",
    "less_than_equal": "at most {le:g}",
}


def _mistakes(error: ValidationError) -> list[Mistake]:
    """Convert pydantic's errors. A list is not called too short if one of its entries is wrong."""
    details = error.errors()
    parents = {detail["loc"][:depth] for detail in details for depth in range(len(detail["loc"]))}
    return [_mistake(e) for e in details if not (e["type"] == "too_short" and e["loc"] in parents)]


def _mistake(detail: Mapping[str, Any]) -> Mistake:
    path, kind, facts = tuple(detail["loc"]), detail["type"], detail.get("ctx", {})
    cause = facts.get("error")
    if isinstance(cause, KeyMistake):
        path += cause.path
    if isinstance(cause, ValueError):
        return Mistake(path, str(cause))
    if kind in _PROBLEMS:
        return Mistake(path, _PROBLEMS[kind].format(**facts))
    problem = detail["msg"].removeprefix("Input ")
    if kind in _SHOULD_BE:
        problem = f"should be {_SHOULD_BE[kind].format(**facts)}"
    return Mistake(path, f"{problem} (it is {detail['input']!r:.60})")
