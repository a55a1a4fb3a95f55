"""Reading a TOML settings file into a form, and saving the form's changes back to it."""

import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from labapp.files import read_text, write_text
from labapp.study.toml_edit import rewritten
from labapp.study.toml_model import check_model, read_toml

Values = dict[str, Any]


def stored_values(path: Path) -> Values:
    """Return a file's values unchecked, so that a form can be used to correct wrong ones."""
    return read_toml(path) if path.exists() else {}


def changed_text(
    path: Path, model: type[BaseModel], before: Values, after: Values, first_text: str = ""
) -> str:
    """Return the file's text with the changes from `before` to `after`, checked by `model`.

    A file that does not exist yet starts from `first_text`.
    """
    if path.exists():
        read_toml(path)  # This raises a clear error if the file has been damaged meanwhile.
    text = read_text(path) if path.exists() else first_text
    text = rewritten(text, before, _in_usual_order(before, after, list(model.model_fields)))
    check_model(tomllib.loads(text), model, path)
    return text


def save_values(
    path: Path, model: type[BaseModel], before: Values, after: Values, first_text: str = ""
) -> None:
    """Write what differs between `before` and `after`, and keep the file's comments."""
    write_text(path, changed_text(path, model, before, after, first_text))


def set_aside(path: Path) -> Path:
    """Rename a settings file that cannot be read, to make room for a new one. Returns its path."""
    return path.rename(path.with_stem(f"{path.stem}-damaged-{datetime.now():%Y%m%d-%H%M%S}"))


def _in_usual_order(before: Values, after: Values, usual: list[str]) -> Values:
    """Keep the file's order of keys, and put a new key before the first that usually follows it."""
    keys = [key for key in before if key in after]
    for key in (key for key in after if key not in before):
        later = usual[usual.index(key) :] if key in usual else []
        is_table = isinstance(after[key], dict | list)
        follows = (k for k in keys if k in later and isinstance(after[k], dict | list) >= is_table)
        keys.insert(next(map(keys.index, follows), len(keys)), key)
    return {key: after[key] for key in keys}
