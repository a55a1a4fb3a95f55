"""An accuracy drawn beside what permuted labels score."""

import numpy as np
from matplotlib.axes import Axes

from labapp.analysis.scores import Score
from labapp.report.drawing import GREY, PALE

CHANCE_BAND = "#cfd5dc"


def draw_beside_chance(
    panel: Axes, row: int, score: Score, colour: str, filled: bool = True
) -> None:
    """Draw a score and its interval, with a bar for the middle 90% of the permuted scores."""
    if not np.isnan(score.chance):
        low, high = 100 * np.nanpercentile(score.accuracies[1:], (5, 95))
        panel.barh(row, high - low, left=low, height=0.55, color=CHANCE_BAND)
        panel.plot(100 * score.chance, row, "|", color=GREY, markersize=10)
    panel.plot([100 * score.ci_low, 100 * score.ci_high], [row, row], color=colour, linewidth=1.1)
    inside = colour if filled else "white"
    panel.plot(100 * score.accuracy, row, "o", color=colour, markerfacecolor=inside, clip_on=False)
    panel.grid(axis="x", color=PALE)
    panel.set_axisbelow(True)
    panel.tick_params(axis="y", length=0)
