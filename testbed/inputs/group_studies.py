"""Simulated tables of trials for the statistics of conditions, with a planted effect or none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal

from labapp.analysis.conditions.observations import Observations

MEASURES = ("plain", "skewed", "sparse", "rating")


@dataclass(frozen=True)
class Layout:
    """Sizes are in units of the noise from trial to trial."""

    groups: tuple[int, ...] = (8, 5)
    conditions: int = 3
    sessions: int = 2
    blocks: int = 4  # of each condition, in a session
    block_size: int = 1
    effect: float = 0.0  # added to the first condition
    personal_effects: float = 0.3  # SD of people's own effects in the first condition, about 0
    drift: float = 1.0  # the fall over a session; as much again is a random walk
    lost_trials: float = 0.0
    lost_cells: float = 0.0
    lost_sessions: float = 0.0
    last_group_spread: float = 1.0


def random_layout(random: np.random.Generator) -> Layout:
    """Two or three unequal groups of unequal spread, with drift and every kind of gap."""
    return Layout(
        groups=tuple(random.integers(4, 21, random.integers(2, 4)).tolist()),
        conditions=int(random.integers(2, 5)),
        sessions=int(random.integers(1, 4)),
        blocks=int(random.integers(2, 7)),
        block_size=int(random.choice([1, 1, 3, 5])),
        personal_effects=random.uniform(0, 0.6),
        drift=random.uniform(0.5, 2),
        lost_trials=random.uniform(0, 0.2),
        lost_cells=random.uniform(0.02, 0.15),
        lost_sessions=random.uniform(0, 0.2),
        last_group_spread=random.uniform(0.6, 1.6),
    )


def study_table(layout: Layout, seed: int) -> pd.DataFrame:
    random, days = np.random.default_rng(seed), []
    groups = np.repeat(np.arange(len(layout.groups)), layout.groups)
    for person, group in enumerate(groups):
        level = random.normal(0, 2)
        effects = random.normal(0, layout.personal_effects, layout.conditions)
        effects /= np.arange(1, layout.conditions + 1)  # Unequal spreads break sphericity.
        effects[0] += layout.effect
        spread = layout.last_group_spread if group == groups[-1] else 1
        for session in range(1, layout.sessions + 1):
            if session == 1 or random.random() >= layout.lost_sessions:
                keys = {"participant": f"P{person:02d}", "group": f"g{group}", "session": session}
                shift = level + random.normal(-0.5 * session, 0.7)
                days.append(pd.DataFrame(keys | _day(layout, shift, spread, effects, random)))
    return pd.concat(days, ignore_index=True)


def _day(
    layout: Layout, shift: float, spread: float, effects: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    order = random.permutation(layout.conditions * layout.blocks) % layout.conditions
    shown = np.repeat(order, layout.block_size)
    time = np.arange(len(shown)) / len(shown)
    noise = signal.lfilter([1], [1, -0.4], random.normal(size=(len(MEASURES), len(shown))))
    walk = np.cumsum(random.normal(size=len(shown))) / np.sqrt(len(shown))
    values = shift + spread * (effects[shown] + noise + layout.drift * (walk - time))
    # A person's own effects would move the mean of a skewed measure, so these have none.
    bare = values - spread * effects[shown] + layout.effect * (shown == 0)
    values[1] = np.exp(bare[1] / 3).round(1)
    values[2, random.random(len(shown)) < 0.5] = np.nan
    values[3] = (5 + bare[3]).round().clip(1, 9)
    is_lost = (random.random(layout.conditions) < layout.lost_cells)[shown]
    values[:, is_lost | (random.random(len(shown)) < layout.lost_trials)] = np.nan
    labels = {"block": np.arange(len(shown)) // layout.block_size + 1}
    labels["condition"] = np.array(list("ABCDEFGHIJKL"))[shown]
    return labels | dict(zip(MEASURES, values, strict=True))


def observations(table: pd.DataFrame, within=("session",), between=("group",)) -> Observations:
    factors = dict.fromkeys(("participant", "session", "condition", *within, *between), "category")
    return Observations(table.astype(factors), [x for x in MEASURES if x in table], within, between)
