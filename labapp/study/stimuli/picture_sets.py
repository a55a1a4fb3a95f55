"""Choosing the most extreme pictures of each condition, and dealing them into matched sets."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from labapp.study.protocol import Condition, Protocol, Quadrants
from labapp.study.stimuli.manifest import PRACTICE, SPARE, Stimulus

MATCH_TOLERANCE = 0.05  # the largest difference between two sets' mean norms, in scale points
NEUTRAL_VALENCE = 5.0
_PICTURES_DEALT = 5000  # the most, over all attempts at matching one condition
_MAX_SWAPS_PER_PICTURE = 10
_LEAST_GAIN = 1e-9  # A smaller gain is a rounding error.


def condition_of(picture: Stimulus, protocol: Protocol) -> str:
    """Return the first condition that a picture's norms fit, or an empty text.

    Conditions with ranges are tried before those that have only classes.
    """
    conditions = sorted(protocol.every_condition.items(), key=lambda c: not _has_ranges(c[1]))
    return next((name for name, c in conditions if _fits(picture, c, protocol.quadrants)), "")


def _has_ranges(condition: Condition) -> bool:
    return bool(condition.norms.valence or condition.norms.arousal)


def _fits(picture: Stimulus, condition: Condition, limits: Quadrants) -> bool:
    """Whether a picture fits a condition. A range includes its ends; a class excludes its limit."""
    in_class = {
        None: True,
        "positive": picture.valence > limits.positive_above,
        "negative": picture.valence < limits.negative_below,
        "high": picture.arousal > limits.arousal_split,
        "low": picture.arousal < limits.arousal_split,
    }
    return all(
        ends[0] <= getattr(picture, axis) <= ends[1] if ends else in_class[getattr(condition, axis)]
        for axis, ends in condition.norms
    )


def _merit(picture: Stimulus, condition: Condition, limits: Quadrants) -> float:
    """Score how good an example of its condition a picture is. Higher is better.

    On an axis with a class, extreme ratings are best. On one with only a range, its middle is.
    """
    middles = {"valence": NEUTRAL_VALENCE, "arousal": limits.arousal_split}
    merit = 0.0  # A sum favours the corners; a straight-line distance would favour valence alone.
    for axis, ends in condition.norms:
        if getattr(condition, axis):
            merit += abs(getattr(picture, axis) - middles[axis])
        elif ends:
            merit -= abs(getattr(picture, axis) - sum(ends) / 2)
    return merit


def assign_sets(pictures: Sequence[Stimulus], protocol: Protocol) -> list[Stimulus]:
    """Give each picture its set, whatever the order of `pictures`.

    Each condition must have enough pictures. Those left over are spare, and the most neutral
    pictures outside the conditions are for practice.
    """
    chosen: list[Stimulus] = []
    spares: list[Stimulus] = []
    for name, condition in protocol.every_condition.items():
        needed = protocol.sessions * condition.count
        ranked = [picture for picture in pictures if picture.condition == name]
        ranked.sort(key=lambda p: (-_merit(p, condition, protocol.quadrants), p.stimulus))
        norms = np.array([(picture.valence, picture.arousal) for picture in ranked[:needed]])
        sets = _matched_sets(norms, protocol.sessions)
        chosen += [replace(p, set=str(number + 1)) for p, number in zip(ranked, sets, strict=False)]
        spares += [replace(picture, set=SPARE) for picture in ranked[needed:]]
    others = [picture for picture in pictures if not picture.condition] or spares
    mildest = sorted(
        others, key=lambda p: (abs(p.valence - NEUTRAL_VALENCE) + p.arousal / 2, p.stimulus)
    )
    practice = mildest[: protocol.sessions * protocol.design.practice_trials]
    return [
        *sorted(chosen, key=lambda picture: int(picture.set)),
        *(replace(picture, set=PRACTICE, condition="") for picture in practice),
        *(picture for picture in spares if picture not in practice),
    ]


def _matched_sets(norms: np.ndarray, set_count: int) -> np.ndarray:
    """Return a set's index for each picture, so that the sets' mean norms match.

    Pictures are dealt back and forth, and then swapped. Small sets can get stuck, and are then
    dealt again.
    """
    rounds, seats = np.divmod(np.arange(len(norms)), set_count)
    deal = np.where(rounds % 2, set_count - 1 - seats, seats)
    shuffler, tried = random.Random(0), []
    for _ in range(max(1, _PICTURES_DEALT // len(norms))):
        sets = _swapped(norms, deal.copy(), set_count)
        means = [norms[sets == number].mean(axis=0) for number in range(set_count)]
        tried.append((np.ptp(means, axis=0).max(), sets))
        if tried[-1][0] <= MATCH_TOLERANCE:
            break
        deal = deal[np.argsort([shuffler.random() for _ in deal])]
    return min(tried, key=lambda attempt: attempt[0])[1]


def _swapped(norms: np.ndarray, sets: np.ndarray, set_count: int) -> np.ndarray:
    """Keep making the swap that brings the sets' sums closest."""
    for _ in range(_MAX_SWAPS_PER_PICTURE * len(norms)):
        sums = np.array([norms[sets == number].sum(axis=0) for number in range(set_count)])[sets]
        best_gain, best_pair = _LEAST_GAIN, None
        for index in range(len(norms)):
            moved = norms[index] - norms
            gains = (moved * (sums[index] - sums - moved)).sum(axis=1)
            if gains.max() > best_gain:
                best_gain, best_pair = gains.max(), [index, int(gains.argmax())]
        if best_pair is None:
            break
        sets[best_pair] = sets[best_pair[::-1]]
    return sets


def balance(manifest: Sequence[Stimulus]) -> pd.DataFrame:
    """Tabulate each condition's mean norms, and the largest difference between two sets' means."""
    pictures = pd.DataFrame([vars(picture) for picture in manifest])
    in_sets = pictures[pictures["set"].str.isdecimal()]
    set_means = in_sets.groupby(["condition", "set"])[["valence", "arousal"]].mean()
    means = set_means.groupby("condition")
    table = means.mean().join((means.max() - means.min()).add_suffix("_difference"))
    table["pictures"] = in_sets["condition"].value_counts()
    spares = pictures["condition"][pictures["set"] == SPARE].value_counts()
    table["spare"] = spares.reindex(table.index, fill_value=0)
    return table.reset_index()
