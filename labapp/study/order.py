"""Drawing the order of a session's blocks. The permutation tests draw theirs in the same way."""

import random
from collections.abc import Hashable, Sequence


def is_possible(counts: Sequence[int], longest_run: int) -> bool:
    """Whether the other conditions can break up the most frequent one's trials."""
    return max(counts) <= longest_run * (sum(counts) - max(counts) + 1)


def draw_order(
    conditions: Sequence[Hashable], longest_run: int | None, draw: random.Random
) -> list[int]:
    """Shuffle the indices of `conditions`, with at most `longest_run` of one condition in a row.

    With no limit, every order is equally likely. A limit that cannot be kept, as in a shortened
    session, is raised until it can.
    """
    order = list(range(len(conditions)))
    draw.shuffle(order)
    if longest_run is None:
        return order
    waiting: dict[Hashable, list[int]] = {}
    for place in order:
        waiting.setdefault(conditions[place], []).append(place)
    queues = list(waiting.values())
    counts = [len(queue) for queue in queues]
    while not is_possible(counts, longest_run):
        longest_run += 1
    order, last, run = [], -1, 0
    for remaining in range(len(conditions), 0, -1):
        # The most frequent condition must come next if the others could not break it up later.
        commonest = counts.index(max(counts))
        if counts[commonest] > longest_run * (remaining - counts[commonest]):
            chosen = commonest
        else:
            weights = counts.copy()
            if run == longest_run:
                weights[last] = 0
            (chosen,) = draw.choices(range(len(counts)), weights)
        last, run = chosen, run + 1 if chosen == last else 1
        counts[chosen] -= 1
        order.append(queues[chosen].pop())
    # The limit pushes a frequent condition towards the end. Reversing half the orders undoes it.
    return order[::-1] if draw.random() < 0.5 else order
