"""Simulated feature tables whose days differ, with a planted effect or none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal

from labapp.analysis.pictures.picture_trials import CHANNELS, CLASSES
from labapp.features.picture_dictionary import HEADLINE_FEATURES


@dataclass(frozen=True)
class Recipe:
    """Sizes are in units of a feature's trial-to-trial noise."""

    features: int = 40
    informative: int = 4  # for valence, and as many others for arousal
    effect: float = 0.8  # the distance between the classes' means
    day_shift: float = 3.0
    day_scale: float = 0.3  # SD of the log of a day's gain
    drift: float = 0.0  # SD of a random walk over one day
    carry_over: float = 0.0  # correlation of the noise between neighbouring trials
    shared: float = 0.0  # share of the noise that comes from five common causes
    fickle: float = 0.0  # day-to-day SD of each effect, as a share of it
    heavy_tails: bool = False
    skewed: bool = False
    missing: float = 0.0
    rating_bias: float = 0.0  # share of trials rated positive and low whatever was shown
    days: int = 5
    blocks: int = 16
    block_length: int = 5
    with_channels: bool = False


def day_table(recipe: Recipe, seed: int, participant: str = "P01") -> pd.DataFrame:
    random = np.random.default_rng(seed)
    count = recipe.features
    effects = np.zeros((2, count))
    chosen = random.permutation(count)[: 2 * recipe.informative].reshape(2, -1)
    for row, columns in zip(effects, chosen, strict=True):
        sizes = random.uniform(0.5, 1.5, len(columns)) * random.choice([-1, 1], len(columns))
        row[columns] = recipe.effect * sizes
    loadings = random.standard_normal((5, count))
    loadings /= np.linalg.norm(loadings, axis=0)
    units = 10 ** random.uniform(-3, 3, count)
    prefixes = [f"{name}-" for name in CHANNELS[1:]] if recipe.with_channels else [""]
    names = [f"{prefixes[column % len(prefixes)]}f{column}" for column in range(count)]
    days = []
    for session in range(1, recipe.days + 1):
        quadrant = np.repeat(random.permutation(recipe.blocks) % 4, recipe.block_length)
        shown = np.column_stack([quadrant % 2, quadrant // 2])
        rated = np.where(random.random(shown.shape) < (0.05, 0.2), 1 - shown, shown)
        bias = recipe.rating_bias * random.uniform(0.5, 1.5)
        rated = np.where(random.random(shown.shape) < bias, (1, 0), rated)
        todays = effects * (1 + recipe.fickle * random.standard_normal(effects.shape))
        values = ((shown + rated) / 2 - 0.5) @ todays + _noise(recipe, loadings, len(shown), random)
        if recipe.skewed:
            values[:, ::2] = np.exp(values[:, ::2])
        values *= np.exp(recipe.day_scale * random.standard_normal(count))
        values += recipe.day_shift * random.standard_normal(count)
        values[random.random(values.shape) < recipe.missing] = np.nan
        trial = np.arange(len(shown))
        keys = {"participant": participant, "session": session, "trial": trial + 1}
        keys["block"] = trial // recipe.block_length + 1
        for (target, classes), codes in zip(CLASSES.items(), (*shown.T, *rated.T), strict=True):
            keys[target] = np.array(classes)[codes]
        days.append(pd.DataFrame(keys).join(pd.DataFrame(values * units, columns=names)))
    return pd.concat(days, ignore_index=True)


def with_standard_names(table: pd.DataFrame) -> pd.DataFrame:
    """The first features take the standard measures' names, and so their known directions."""
    return table.rename(columns={f"f{at}": name for at, name in enumerate(HEADLINE_FEATURES)})


def _noise(
    recipe: Recipe, loadings: np.ndarray, trials: int, random: np.random.Generator
) -> np.ndarray:
    lead_in = 30
    shape = (lead_in + trials, recipe.features)
    own = random.standard_t(2.5, shape) * 0.8 if recipe.heavy_tails else random.normal(size=shape)
    common = random.standard_normal((shape[0], len(loadings))) @ loadings
    noise = np.sqrt(1 - recipe.shared) * own + np.sqrt(recipe.shared) * common
    fresh = np.sqrt(1 - recipe.carry_over**2)
    noise = signal.lfilter([fresh], [1, -recipe.carry_over], noise, axis=0)[lead_in:]
    walk = np.cumsum(random.standard_normal(noise.shape), axis=0) * np.sqrt(6 / trials)
    return noise + recipe.drift * walk
