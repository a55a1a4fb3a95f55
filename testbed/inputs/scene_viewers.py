"""Made-up feature tables of film viewers, with a known effect or none."""

import numpy as np
import pandas as pd

from labapp.analysis.scenes.viewers import AXES, SOURCES, Viewer


def made_up_viewers(
    seed: int, people: int = 1, scenes: int = 64, effect: float = 0, day_effect: float = 0
) -> list[Viewer]:
    """People share their clips and largely agree about them. Features are correlated and have
    heavy tails. A day shifts both the ratings and the physiology by `day_effect`."""
    random = np.random.default_rng(seed)
    moods = random.standard_normal((scenes, 2))
    content = _features(random, "content", effect * moods)
    viewers = []
    for person in range(people):
        order, day = random.permutation(scenes), np.arange(scenes) // -(-scenes // 2)
        felt = moods[order] + 0.5 * random.standard_normal((scenes, 2))
        shift = day_effect * (day[:, None] - 0.5)
        ratings = np.round(4 + 1.6 * (felt + shift)).clip(0, 8) / 8
        keys = {"session": day + 1, "stimulus": [f"clip {number}" for number in order]}
        table = pd.DataFrame(keys | {f"{x}_rating": ratings[:, at] for at, x in enumerate(AXES)})
        physiology = _features(random, "physiology", effect * felt + 3 * shift)
        parts = [table, physiology, content.iloc[order].reset_index(drop=True)]
        viewers.append(Viewer(f"V{person}", AXES, pd.concat(parts, axis=1)))
    return viewers


def _features(random: np.random.Generator, source: str, planted: np.ndarray) -> pd.DataFrame:
    """The first two features carry what is `planted`."""
    count, names = len(planted), SOURCES[source]
    common = random.standard_normal((count, 4)) @ random.normal(0, 0.5, (4, len(names)))
    values = common + random.standard_t(4, (count, len(names)))
    values[:, :2] += planted
    return pd.DataFrame(values, columns=list(names))
