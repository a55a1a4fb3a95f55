"""Every measure of the body: one function each, with its name, unit and definition beside it.

A measure takes what the detector found in a channel, any windows with their baselines, and the
protocol's scoring. It gives a value for each window, or the reason why there is none. A role's
family chooses its measures. Importing this needs no SciPy, so a cached table opens fast.
"""

from labapp.features.registry import (  # noqa: F401
    breathing_measures,
    heart_measures,
    levels,
    muscle,
    skin_measures,
    startle,
)
from labapp.features.registry.measure import (
    SIGNAL_UNIT,
    Feature,
    Measure,
    features_of,
    measure_named,
    measures_of,
)
from labapp.features.registry.measure_inputs import Values, Windows

__all__ = [
    "SIGNAL_UNIT",
    "Feature",
    "Measure",
    "Values",
    "Windows",
    "features_of",
    "measure_named",
    "measures_of",
]
