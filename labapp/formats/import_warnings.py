"""Gathering the warnings of one import, from however deep in the code they arise.

    with collect_warnings() as warnings:
        warn("The file is cut off.")

Each thread has its own list, so imports that run side by side never mix their warnings.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from labapp.errors import LabappError

_collected: ContextVar[list[str]] = ContextVar("import warnings")


class MissingChoice(LabappError):
    """The files leave something open that changes the results, so the user must choose.

    `setting` is "window", or the role that needs a channel. The console leads to that field.
    """

    def __init__(self, sentence: str, setting: str) -> None:
        super().__init__(sentence)
        self.setting = setting


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield the list that `warn` adds to. An inner block keeps its warnings from an outer one."""
    warnings: list[str] = []
    token = _collected.set(warnings)
    try:
        yield warnings
    finally:
        _collected.reset(token)


def warn(*sentences: str) -> None:
    """Add warnings. Raises `LookupError` outside `collect_warnings`, so that none is ever lost."""
    _collected.get().extend(sentences)
