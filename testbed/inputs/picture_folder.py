"""Generated pictures of IAPS's size, with made-up norms."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image


def write_rated_pictures(folder: Path, per_quadrant: int = 100) -> Path:
    """Write pictures and their norms into a new folder, and return the path of the norms."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    corners = np.repeat([(2, 3), (2, 7), (8, 3), (8, 7), (5, 3)], [per_quadrant] * 4 + [10], axis=0)
    norms = pd.DataFrame(random.uniform(-0.9, 0.9, corners.shape) + corners)
    norms.set_axis(["valence", "arousal"], axis=1).to_csv(folder / "norms.csv", index_label="id")
    for number in norms.index:
        blotches = Image.fromarray(random.integers(0, 255, (24, 32, 3), dtype=np.uint8))
        blotches.resize((1024, 768), Image.Resampling.NEAREST).save(folder / f"{number}.jpg")
    return folder / "norms.csv"
