"""Telling a result from chance: permutations of whole blocks, p-values and t intervals."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from labapp.study.order import draw_order

PERMUTATIONS = 199
MORE_PERMUTATIONS = 800
"""Added when a result beats nearly all of the first permutations, so that p can reach 0.001."""
_CLEAR_P = 0.01
SIGNIFICANCE = 0.05
UPPER_QUANTILE = 1 - SIGNIFICANCE / 2
"""The upper end of a two-sided 95% interval."""
_RUNS_Z = 4.0  # standard errors by which repeats must exceed those of a random order


class LimitedOrder(NamedTuple):
    """The planned order of a session whose protocol limits how long a run of one condition is."""

    conditions: Sequence[str]
    block_size: int
    longest_run: int


def with_permutations(
    labels: np.ndarray,
    days: Sequence[slice],
    blocks: Sequence[slice],
    count: int = PERMUTATIONS,
    numbers: np.ndarray | None = None,
    limits: Mapping[int, LimitedOrder] | None = None,
) -> np.ndarray:
    """Return the true labels in row 0, then `count` rows in which blocks have swapped labels.

    A block's labels move together, to a block of the same length on the same day, because those are
    the orders that the protocol could have drawn. If the trials' `numbers` show that a block is
    short only because trials are missing, it swaps as the block that was planned, and a missing
    trial takes its neighbour's label. A day whose index is in `limits` gets its orders from the
    planner itself.

    The labels seed the draws, so the same data always give the same permutations. Asking for
    `MORE_PERMUTATIONS` gives new draws.
    """
    seed = zlib.crc32(np.ascontiguousarray(labels).tobytes(), int(count == MORE_PERMUTATIONS))
    random = np.random.default_rng(seed)
    source = np.tile(np.arange(len(labels)), (count + 1, 1))
    for place, day in enumerate(days):
        if limits and place in limits and numbers is not None:
            draw = Random(int(random.integers(2**62)))
            source[1:, day] = day.start + _redrawn_rows(limits[place], numbers[day], count, draw)
            continue
        day_blocks = [block for block in blocks if day.start <= block.start < day.stop]
        for slots, is_there in _swapping_sets(day_blocks, numbers):
            orders = random.permuted(np.tile(np.arange(len(slots)), (count, 1)), axis=1)
            source[1:, slots[is_there]] = slots[orders][:, is_there]
    return labels[source]


def _redrawn_rows(order: LimitedOrder, numbers: np.ndarray, count: int, draw: Random) -> np.ndarray:
    """Draw `count` new orders, and return for each the rows whose labels the trials take.

    A planned trial that has no row is replaced by another trial of its condition.
    """
    conditions, size = np.array(order.conditions), order.block_size
    places = numbers.astype(int) - 1
    row_of = np.array([np.argmax(conditions[places] == name) for name in conditions])
    row_of[places] = np.arange(len(places))
    of_blocks = conditions[::size].tolist()
    longest_run = order.longest_run // size
    blocks = np.array([draw_order(of_blocks, longest_run, draw) for _ in range(count)])
    return row_of[blocks[:, places // size] * size + places % size]


def _swapping_sets(
    blocks: Sequence[slice], numbers: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each set of blocks that may swap: blocks × rows, and a mask of the real trials."""
    if numbers is not None and (planned := _planned_places(blocks, numbers)):
        length, places = planned
        slots = np.empty((len(blocks), length), dtype=int)
        is_there = np.zeros(slots.shape, dtype=bool)
        for at, (block, present) in enumerate(zip(blocks, places, strict=True)):
            nearest = present.searchsorted(np.arange(length)).clip(max=len(present) - 1)
            slots[at] = block.start + nearest
            is_there[at, present] = True
        yield slots, is_there
        return
    starts_by_length = defaultdict(list)
    for block in blocks:
        starts_by_length[block.stop - block.start].append(block.start)
    for length, starts in starts_by_length.items():
        yield np.add.outer(starts, np.arange(length)), np.ones((len(starts), length), dtype=bool)


def _planned_places(
    blocks: Sequence[slice], numbers: np.ndarray
) -> tuple[int, list[np.ndarray]] | None:
    """Return the planned block length, and each trial's place in its block.

    Returns None unless trials 1, 2, 3… were planned to fill blocks of one length.
    """
    lengths = [block.stop - block.start for block in blocks]
    length = max(lengths)
    cells, places = zip(*(np.divmod(numbers[block] - 1, length) for block in blocks), strict=True)
    is_regular = (
        lengths.count(length) > 1
        and all(cell[0] == cell[-1] for cell in cells)
        and len({cell[0] for cell in cells}) == len(blocks)
        and not (np.concatenate(places) % 1).any()
    )
    return (length, [block_places.astype(int) for block_places in places]) if is_regular else None


def comes_in_runs(labels: np.ndarray) -> bool:
    """Whether a label follows itself far more often than in any random order."""
    counts, steps = np.unique(labels, return_counts=True)[1], len(labels) - 1
    if steps < 1 or len(counts) < 2:
        return False
    share = (counts * (counts - 1)).sum() / (steps * (steps + 1))
    excess = np.count_nonzero(labels[1:] == labels[:-1]) - steps * share
    return bool(excess > _RUNS_Z * np.sqrt(steps * share * (1 - share)))


def chance_level(scores: np.ndarray) -> float:
    """Return the mean of the first `PERMUTATIONS` permuted scores, or NaN if there are none."""
    permuted = scores[1 : PERMUTATIONS + 1]
    permuted = permuted[~np.isnan(permuted)]
    return float(permuted.mean()) if len(permuted) else np.nan


def p_value(scores: np.ndarray) -> float:
    """Return the one-sided p-value of `scores[0]` against the permuted scores that follow it.

    It is (b + 1) / (n + 1), where b of the n permuted scores are at least as high. A permutation
    that could not be scored counts as one of the b.
    """
    if np.isnan(scores[0]):
        return np.nan
    return float(np.mean(~(scores < scores[0] - 1e-12)))


def is_clear(scores: np.ndarray) -> bool:
    """Whether p is small enough to add `MORE_PERMUTATIONS`.

    Stopping early at a larger p keeps the test exact.
    """
    return len(scores) == PERMUTATIONS + 1 and p_value(scores) <= _CLEAR_P


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values by Holm's step-down method.

    A NaN stays NaN, and does not count as a test.
    """
    # statsmodels has this, but runs the garbage collector on every call.
    corrected = np.array(p_values, dtype=float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def critical_t(df: ArrayLike) -> np.ndarray:
    """Return the number of standard errors that make half of a 95% t interval."""
    return stdtrit(df, UPPER_QUANTILE)


def mean_and_sd(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the count, mean and standard deviation along the first axis, ignoring NaN."""
    count = (~np.isnan(values)).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=0) / count
        variance = np.nansum((values - mean) ** 2, axis=0) / (count - 1)
    return count, mean, np.sqrt(np.where(count > 1, variance, np.nan))


def accuracy(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the share of right predictions along the last axis, or NaN if none can be scored.

    A trial whose label or prediction is -1 is not scored.
    """
    scored = (predicted >= 0) & (labels >= 0)
    with np.errstate(invalid="ignore"):
        return (scored & (predicted == labels)).sum(axis=-1) / scored.sum(axis=-1)


def balanced_accuracy(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the mean of the two classes' accuracies, or NaN if a class is absent."""
    per_class = [accuracy(predicted, np.where(labels == kind, kind, -1)) for kind in (0, 1)]
    return np.mean(per_class, axis=0)
