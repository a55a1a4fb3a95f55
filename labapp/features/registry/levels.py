"""The mean, baseline and change of a slow level: skin conductance or skin temperature."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.measure import SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.roles import Family
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.traces import Trace


def add_level_measures(family: Family, trace_of: Callable[[Any], "Trace"]) -> None:
    @measure(family, "level-change", SIGNAL_UNIT)
    def change(found: Any, windows: Windows, scoring: Scoring) -> Values:
        """Mean level during the {stimulus}, minus the mean level in the baseline."""
        return mean(found, windows, scoring).less(baseline(found, windows, scoring))

    @measure(family, "level-mean", SIGNAL_UNIT, ("standard", "period"))
    def mean(found: Any, windows: Windows, _: Scoring) -> Values:
        """Mean level during the {stimulus}."""
        return windows.mean(trace_of(found))

    @measure(family, "level-baseline", SIGNAL_UNIT)
    def baseline(found: Any, windows: Windows, scoring: Scoring) -> Values:
        """Mean level in the baseline."""
        return mean(found, windows.baseline, scoring)


add_level_measures("temperature", lambda level: level)
add_course_statistics(
    "temperature", "level", SIGNAL_UNIT, "skin temperature", lambda level: level, ("slope",)
)
