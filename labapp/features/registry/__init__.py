"""Every measure of the body, as one function with its name and unit beside it.

A measure takes what a detector found in one channel, some `Windows` and the protocol's scoring.
It returns `Values`: a number for each window, or NaN and the reason why there is none.
`measures_of`, `measure_named` and `features_of` look measures up by role.

To add a measure, decorate a function with `measure.measure` in the module of its signal:
`heart_measures`, `skin_measures`, `breathing_measures`, `muscle` or `startle`. `levels` and
`course` make the measures that several signals share. The function's docstring is the definition
that users read, and fields such as {stimulus} in it are filled from the protocol.

Importing this package must not import SciPy, so that a cached table opens quickly.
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
