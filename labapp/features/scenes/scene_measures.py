"""The measures of a film session. Imports no detector, so that cached ones open quickly."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labapp.features.session_measures import Measures


@dataclass(frozen=True)
class Excerpt:
    """One scene's raw signals, small enough to draw. Times count from the scene's onset."""

    trial: dict[str, Any]
    start_s: float
    outlines: dict[str, np.ndarray]
    """For each role, three rows: times, and the lowest and highest sample around each."""


@dataclass(frozen=True)
class SceneMeasures(Measures):
    excerpt: Excerpt | None
