"""The place of one value among a file's values, which an editor reads and writes."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from labapp.study.shapes import KeyPath, Model, Setting, value_at

Values = dict[str, Any]
Offer = Callable[[Values], Mapping[Any, str]]
"""A function that takes a setting's table, and returns values to offer with their titles."""


@dataclass(frozen=True)
class FormHints:
    """What a form needs to know beyond the model. Settings are named as "file" or "Picture.file".

    `rare` settings are folded away until they have a value. `choices` offers the only values that a
    setting can have just now, and `suggestions` offers some likely ones. `folders` are paths that
    name a folder, not a file. `cards` are lists that are too wide for a row each. `new` returns the
    starting values of an added table.
    """

    rare: Collection[str] = ()
    choices: Mapping[str, Offer] = field(default_factory=dict)
    suggestions: Mapping[str, Offer] = field(default_factory=dict)
    folders: Collection[str] = ()
    cards: Collection[str] = ()
    new: Callable[[Model, list[Any]], Values] = lambda _model, _others: {}

    def is_rare(self, model: Model, setting: Setting) -> bool:
        names = {setting.key, f"{model.__name__}.{setting.key}"}
        return not setting.is_required and not names.isdisjoint(self.rare)


class RootSlot:
    """The top table of a file's values. A setting that nobody changes stays out of it."""

    path: KeyPath = ()

    def __init__(self, values: Values, changed: Callable[[], object]) -> None:
        self._values, self.changed = values, changed

    def get(self) -> Any:
        return self._values

    def container(self, _: type) -> Any:
        return self._values

    def tidy(self) -> None:
        """Do nothing, because the top table is never removed."""


class Slot:
    """The value under one key of a table or list, or its default if the key is missing."""

    def __init__(self, parent: "Slot | RootSlot", key: str | int, default: Any = None) -> None:
        self.parent, self.key, self.default = parent, key, default
        self.changed: Callable[[], object] = parent.changed
        self._was_stored = self._stored() is not None

    @property
    def path(self) -> KeyPath:
        return (*self.parent.path, self.key)

    @property
    def siblings(self) -> Values:
        return values if isinstance(values := self.parent.get(), dict) else {}

    @property
    def has_value(self) -> bool:
        """Whether a value is stored that differs from the default."""
        return self._stored() not in (None, self.default)

    def get(self) -> Any:
        return self.default if (value := self._stored()) is None else value

    def set(self, value: Any) -> None:
        """Store a value. None removes the key, so that its default applies."""
        container = self.parent.container(list if isinstance(self.key, int) else dict)
        if value is None or (value == self.default and not self._was_stored):
            container.pop(self.key, None)
            self.parent.tidy()
        else:
            container[self.key] = value
        self.changed()

    def container(self, kind: type) -> Any:
        """Return this slot's table or list for writing, and make it from the default if need be."""
        parent = self.parent.container(list if isinstance(self.key, int) else dict)
        if not isinstance(value_at(parent, (self.key,)), kind):
            is_of_kind = isinstance(self.default, kind)
            parent[self.key] = copy.deepcopy(self.default) if is_of_kind else kind()
        return parent[self.key]

    def tidy(self) -> None:
        """Remove a table that the file did not have, once it equals its default again."""
        if not self._was_stored and self.default is not None and self._stored() == self.default:
            self.parent.container(dict).pop(self.key, None)
            self.parent.tidy()

    def _stored(self) -> Any:
        return value_at(self.parent.get(), (self.key,))
