"""Measures of a facial muscle's EMG."""

from functools import partial
from typing import TYPE_CHECKING

from labapp.features.registry.course import add_course_statistics
from labapp.features.registry.measure import MICROVOLTS, SIGNAL_UNIT, measure
from labapp.features.registry.measure_inputs import THIRDS, Values, Windows
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.emg import Muscle

_emg_measure = partial(measure, "emg", transforms_key="emg_transforms")


def _level(muscle: "Muscle", windows: Windows) -> Values:
    level = windows.mean(muscle.envelope)
    return Values(level.numbers * muscle.microvolts_per_unit, level.reasons)


def _change_in_third(third: int, muscle: "Muscle", windows: Windows, scoring: Scoring) -> Values:
    window = windows.part(scoring.emg_window_s)
    part = window.part((window.duration_s * third / 3, window.duration_s * (third + 1) / 3))
    return _level(muscle, part).log().less(_level(muscle, windows.baseline).log())


for _third, (_name, _place) in enumerate(THIRDS.items()):
    _definition = (
        f"Natural log of the mean EMG envelope in the {_place} third of {{emg_window}} divided by "
        "that in the baseline."
    )
    _register = _emg_measure(f"change-{_name}", "log ratio", definition=_definition)
    _register(partial(_change_in_third, _third))


@_emg_measure("change", "log ratio")
def change(muscle: "Muscle", windows: Windows, scoring: Scoring) -> Values:
    """Natural log of the mean EMG envelope during {emg_window} divided by that in the baseline."""
    before = level_baseline(muscle, windows, scoring)
    return level_mean(muscle, windows, scoring).log().less(before.log())


@_emg_measure("level-mean", MICROVOLTS, scale="level")
def level_mean(muscle: "Muscle", windows: Windows, scoring: Scoring) -> Values:
    """Mean EMG envelope during {emg_window}."""
    return _level(muscle, windows.part(scoring.emg_window_s))


@_emg_measure("level-baseline", MICROVOLTS, scale="level")
def level_baseline(muscle: "Muscle", windows: Windows, _: Scoring) -> Values:
    """Mean EMG envelope in the baseline."""
    return _level(muscle, windows.baseline)


@_emg_measure("level-change", MICROVOLTS)
def level_change(muscle: "Muscle", windows: Windows, scoring: Scoring) -> Values:
    """Mean EMG envelope during {emg_window}, minus that in the baseline."""
    return level_mean(muscle, windows, scoring).less(level_baseline(muscle, windows, scoring))


@measure("emg", "level", MICROVOLTS, ("period",))
def level(muscle: "Muscle", windows: Windows, _: Scoring) -> Values:
    """Mean EMG envelope (the filtered and rectified EMG)."""
    return _level(muscle, windows)


@measure("emg", "energy", f"({SIGNAL_UNIT})²", ("paper",))
def energy(muscle: "Muscle", windows: Windows, _: Scoring) -> Values:
    """Mean square of the EMG above 20 Hz, without mains hum."""
    return windows.mean(muscle.power)


@measure("emg", "log-energy", "log ratio", ("paper",))
def log_energy(muscle: "Muscle", windows: Windows, scoring: Scoring) -> Values:
    """Natural log of the EMG's mean square. A change in it does not depend on the day's gain."""
    return energy(muscle, windows, scoring).log()


add_course_statistics(
    "emg", "envelope", SIGNAL_UNIT, "the EMG envelope", lambda x: x.envelope, ("mean", "std")
)
