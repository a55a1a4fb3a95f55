"""How long work reports progress, and how it is cancelled."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the current step and the share done, from 0 to 1. It may raise `Cancelled`."""


def silent(step: str, share_done: float) -> None:
    """Report nothing."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback for a sub-task, whose 0 to 1 is `start` to `end` of the whole task."""
    return lambda step, share_done: progress(step, start + share_done * (end - start))
