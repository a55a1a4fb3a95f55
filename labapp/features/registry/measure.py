"""What the registry knows of a measure, and how one is added and looked up."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from labapp.features.registry.measure_inputs import Values, Windows
from labapp.roles import FEATURE_PREFIXES, REGISTRY, TITLES, Family, role_of
from labapp.study.scoring import OF_EACH_VALUE, Scoring

SIGNAL_UNIT = "unit of the signal"
MICROVOLTS = "µV"
"""An EMG that came without a unit stays in the signal's."""

Use = Literal["standard", "period", "probe", "paper"]
"""Every trial gets the standard measures, and every named period and startle probe its own.

The others serve the tables of the published studies.
"""
Scale = Literal["signed", "level", "response"]
"""A level is above 0, and a response can be 0 too. A signed measure takes no log or root."""
Compute = Callable[[Any, Windows, Scoring], Values]


@dataclass(frozen=True)
class Feature:
    """One column of a table."""

    name: str
    role: str
    unit: str
    definition: str
    set: str = ""
    scale: Scale = "signed"
    transforms: tuple[str, ...] = ()
    """Those that are still to be applied."""
    pool: str = ""
    """Columns of the same pool are standardised together."""


@dataclass(frozen=True)
class Measure:
    """`name` lacks the channel's prefix. `definition` can name the fields that `_terms` gives.

    `transforms_key` is the key of `[scoring]` that transforms it.
    """

    families: tuple[Family, ...]
    name: str
    unit: str
    definition: str
    compute: Compute
    uses: tuple[Use, ...]
    transforms_key: str
    scale: Scale
    always: tuple[str, ...]
    """Transforms that are part of the measure itself."""

    def column(self, role: str) -> str:
        return f"{FEATURE_PREFIXES[role]}-{self.name}"

    def feature(self, role: str, scoring: Scoring, stimulus: str, signal_unit: str = "") -> Feature:
        """`stimulus` is the word for what the window holds, such as "picture"."""
        definition = self.definition.format(title=TITLES[role], **_terms(scoring, stimulus))
        lacks_unit = self.unit == MICROVOLTS and signal_unit not in ("", REGISTRY[role].unit)
        unit = SIGNAL_UNIT if lacks_unit else self.unit
        chosen = getattr(scoring, self.transforms_key) if self.transforms_key else self.always
        steps = tuple(x for x in chosen if self.scale != "signed" or x not in OF_EACH_VALUE)
        name = self.column(role)
        return Feature(name, role, unit, definition, self.uses[0], self.scale, steps, pool=name)


_MEASURES: dict[tuple[Family, str], Measure] = {}


def measure(
    families: Family | tuple[Family, ...],
    name: str,
    unit: str,
    definition: str,
    uses: tuple[Use, ...] = ("standard",),
    transforms_key: str = "",
    scale: Scale = "signed",
    always: tuple[str, ...] = (),
) -> Callable[[Compute], Compute]:
    """Add the decorated function to the registry."""
    own = families if isinstance(families, tuple) else (families,)

    def add(compute: Compute) -> Compute:
        entry = Measure(own, name, unit, definition, compute, uses, transforms_key, scale, always)
        for family in own:
            if _MEASURES.setdefault((family, name), entry) is not entry:
                raise ValueError(f"Two measures of {family} are named {name}.")
        return compute

    return add


def measures_of(role: str, use: Use) -> list[Measure]:
    family = REGISTRY[role_of(role)].family
    return [each for (own, _), each in _MEASURES.items() if own == family and use in each.uses]


def measure_named(role: str, name: str) -> Measure:
    return _MEASURES[REGISTRY[role].family, name]


def features_of(roles: Iterable[str], use: Use, scoring: Scoring, stimulus: str) -> list[Feature]:
    return [each.feature(x, scoring, stimulus) for x in roles for each in measures_of(x, use)]


def _terms(scoring: Scoring, stimulus: str) -> dict[str, str]:
    def window(span_s: tuple[float, float] | None, otherwise: str) -> str:
        return "{:g} to {:g} s".format(*span_s) if span_s else otherwise

    whole, short = f"the {stimulus}", f"half of a {stimulus} under 6 s"
    skin_window = window(scoring.skin_window_s, "")
    if scoring.skin_past_end_s is not None:
        skin_window += f" (at most {scoring.skin_past_end_s:g} s after the {stimulus}'s end)"
    return {
        "stimulus": stimulus,
        "skin_window": skin_window,
        "skin_from": f"{scoring.skin_window_s[0]:g}",
        "skin_to": f"{scoring.skin_window_s[1]:g}",
        "skin_threshold": f"{scoring.skin_threshold_us:g} µS",
        "blink_window": "{:g} to {:g} ms".format(*(1000 * s for s in scoring.blink_onset_s)),
        "blink_peak": f"{1000 * scoring.blink_peak_s:g} ms",
        "emg_window": window(scoring.emg_window_s, whole),
        "heart_window": window(scoring.heart_window_s, whole),
        "deceleration": window(scoring.heart_deceleration_s, f"0 to 3 s (the first {short})"),
        "acceleration": window(scoring.heart_acceleration_s, f"3 to 6 s (the second {short})"),
    }
