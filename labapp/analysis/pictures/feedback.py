"""Winnow when only some trials' labels are revealed: at random, or when it is unsure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labapp.analysis.pictures.paper_strategies import repeat_last
from labapp.analysis.pictures.voting import vote_each
from labapp.analysis.scores import REPEAT_LAST

AT_RANDOM, WHEN_UNSURE = "at random", "if unsure"
RANDOM_SHARES = (0.0, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0)
UNSURE_MARGINS = (0.0, 0.25, 0.5, 0.75, 0.9, 0.99)
_RULES = {"W-PF": False, "W-PF-on-error": True}


class Rationed(NamedTuple):
    """One strategy's results with limited feedback. The arrays are labellings × trials."""

    strategy: str
    scope: str
    predicted: np.ndarray
    asked: np.ndarray


def at_random(share: float) -> str:
    return f"{AT_RANDOM}, {share:.0%}"


def when_unsure(margin: float) -> str:
    return f"{WHEN_UNSURE}, margin ≤ {margin:.0%}"


SCOPES = {
    AT_RANDOM: [at_random(share) for share in RANDOM_SHARES],
    WHEN_UNSURE: [when_unsure(margin) for margin in UNSURE_MARGINS],
}
"""The scopes of the scores, for each way of asking for feedback."""


def rationed_feedback(
    votes: Sequence[np.ndarray], labels: np.ndarray, days: Sequence[slice]
) -> Iterator[Rationed]:
    """Run Winnow with each amount of feedback. `votes` has labellings × members × trials by day."""

    def winnows(scope: str, revealed: np.ndarray, ask_up_to: float) -> Iterator[Rationed]:
        for strategy, on_error in _RULES.items():
            by_day = [
                vote_each(day_votes, revealed[:, rows], on_error, ask_up_to)
                for day_votes, rows in zip(votes, days, strict=True)
            ]
            yield Rationed(strategy, scope, *map(np.hstack, zip(*by_day, strict=True)))

    draw = np.concatenate([_spread_draw(day, rows) for day, rows in enumerate(days)])
    for share in RANDOM_SHARES:
        scope, revealed = at_random(share), np.where(draw < share, labels, np.int8(-1))
        yield from winnows(scope, revealed, 1.0)
        # Until the day's first label there is nothing to repeat, so it guesses one class.
        yield Rationed(REPEAT_LAST, scope, repeat_last(revealed, days).clip(0), revealed >= 0)
    for margin in UNSURE_MARGINS:
        yield from winnows(when_unsure(margin), labels, margin)


def _spread_draw(day: int, rows: slice) -> np.ndarray:
    """Return evenly spaced numbers from 0 to 1 in random order, so a share is met exactly."""
    count = rows.stop - rows.start
    return (np.random.default_rng([2, day]).permutation(count) + 0.5) / count
