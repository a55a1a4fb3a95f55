"""Defines `Measure` and `Feature`, and the functions that register and look up measures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from labapp.features.registry.measure_inputs import Values, Windows
from labapp.roles import FEATURE_PREFIXES, REGISTRY, Family, role_of
from labapp.study.scoring import OF_EACH_VALUE, Scoring

SIGNAL_UNIT = "unit of the signal"
MICROVOLTS = "µV"
"""The unit of EMG measures. EMG of an unknown unit is reported in `SIGNAL_UNIT` instead."""

Use = Literal["standard", "period", "probe", "paper"]
"""What a measure is taken over: every trial ("standard"), period or startle probe.

A "paper" measure appears only in the table of a published study.
"""
Scale = Literal["signed", "level", "response"]
"""A level is above 0, and a response is 0 or above. A signed measure gets no log or root."""
Compute = Callable[[Any, Windows, Scoring], Values]


@dataclass(frozen=True)
class Feature:
    """One column of a table: a measure of one channel, with its unit and definition."""

    name: str
    role: str
    unit: str
    definition: str
    set: str = ""
    scale: Scale = "signed"
    transforms: tuple[str, ...] = ()
    """The transforms that are still to be applied."""
    pool: str = ""
    """Columns of the same pool are standardised together."""


@dataclass(frozen=True)
class Measure:
    """One entry of the registry.

    `name` lacks the channel's prefix. `definition` may use the fields of `_terms`, in braces.
    `transforms_key` is the key of `[scoring]` that lists its transforms.
    """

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
        """Describe this measure's column for a role. `stimulus` is a word such as "picture"."""
        definition = self.definition.format(**_terms(scoring, stimulus))
        lacks_unit = self.unit == MICROVOLTS and signal_unit not in ("", REGISTRY[role].unit)
        unit = SIGNAL_UNIT if lacks_unit else self.unit
        chosen = getattr(scoring, self.transforms_key) if self.transforms_key else self.always
        unsuitable = OF_EACH_VALUE if self.scale == "signed" else ()
        steps = tuple(step for step in chosen if step not in unsuitable)
        name = self.column(role)
        return Feature(name, role, unit, definition, self.uses[0], self.scale, steps, pool=name)


_MEASURES: dict[tuple[Family, str], Measure] = {}


def measure(
    families: Family | tuple[Family, ...],
    name: str,
    unit: str,
    uses: tuple[Use, ...] = ("standard",),
    transforms_key: str = "",
    scale: Scale = "signed",
    always: tuple[str, ...] = (),
    definition: str = "",
) -> Callable[[Compute], Compute]:
    """Add the decorated function to the registry. The parameters are those of `Measure`.

    The function's docstring is the definition that users read in tables and reports, unless
    `definition` is given.
    """

    def add(compute: Compute) -> Compute:
        text = definition or " ".join((compute.__doc__ or "").split())
        entry = Measure(name, unit, text, compute, uses, transforms_key, scale, always)
        for family in families if isinstance(families, tuple) else (families,):
            if _MEASURES.setdefault((family, name), entry) is not entry:
                raise ValueError(f"Two measures of {family} are named {name}.")
        return compute

    return add


def measures_of(role: str, use: Use) -> list[Measure]:
    family = REGISTRY[role_of(role)].family
    entries = (entry for (of_family, _), entry in _MEASURES.items() if of_family == family)
    return [entry for entry in entries if use in entry.uses]


def measure_named(role: str, name: str) -> Measure:
    return _MEASURES[REGISTRY[role].family, name]


def features_of(roles: Iterable[str], use: Use, scoring: Scoring, stimulus: str) -> list[Feature]:
    return [
        entry.feature(role, scoring, stimulus) for role in roles for entry in measures_of(role, use)
    ]


def _terms(scoring: Scoring, stimulus: str) -> dict[str, str]:
    """Return the words that fill the fields of a definition, under this scoring."""

    def window(span_s: tuple[float, float] | None, otherwise: str) -> str:
        return "{:g} to {:g} s".format(*span_s) if span_s else otherwise

    whole, short = f"the {stimulus}", f"half, if the {stimulus} is under 6 s"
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
        "deceleration": window(scoring.heart_deceleration_s, f"0 to 3 s (or the first {short})"),
        "acceleration": window(scoring.heart_acceleration_s, f"3 to 6 s (or the second {short})"),
    }
