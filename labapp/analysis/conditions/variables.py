"""What can differ between conditions: the measures and the answers, with their names in words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from labapp.analysis.conditions.named_columns import as_text
from labapp.features.registry import SIGNAL_UNIT, Feature
from labapp.features.session_measures import Sheet
from labapp.roles import FEATURE_PREFIXES, REGISTRY, TITLES
from labapp.study.protocol import Protocol
from labapp.study.steps.choice import Choice
from labapp.study.steps.scale import Scale

MAIN_MEASURES = {
    "emg": ("change",),
    "skin": ("response-magnitude",),
    "ecg": ("rate-change",),
    "pulse": ("rate-change",),
    "breathing": ("rate-change",),
    "temperature": ("level-change",),
}
"""The measures that lead a report if the protocol names none. Blinks and ratings also lead."""
MAIN_OF_PERIODS = ("rate", "rmssd", "level", "level-mean", "response-rate")
_BLINK = "blink-t"
_WORDS = {"rmssd": "RMSSD", "sdnn": "SDNN", "hf": "HF", "lf": "LF", "t": "T-score"}


@dataclass(frozen=True)
class Variable:
    """A measure or an answer. `name` is its column, and an answer has no `role`."""

    name: str
    title: str
    unit: str
    definition: str
    role: str = ""
    is_main: bool = False
    is_scale: bool = False
    """Whether it is a rating, whose `unit` is the scale's range."""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def of_sheets(
    sheets: Iterable[tuple[Sheet, Mapping[str, str]]], of_periods: bool = False
) -> dict[str, Variable]:
    """Describe the measures of sheets, each of which comes with its signals' units.

    A measure whose unit differs between sheets names all of its units.
    """
    features: dict[str, Feature] = {}
    units: dict[str, dict[str, None]] = {}
    for sheet, of_signals in sheets:
        features |= sheet.features
        for name, feature in sheet.features.items():
            unit = feature.unit.replace(SIGNAL_UNIT, of_signals[feature.role])
            units.setdefault(name, {})[unit] = None
    variables = {}
    for name, feature in features.items():
        role, short_name = feature.role, name.removeprefix(f"{FEATURE_PREFIXES[feature.role]}-")
        words = (_WORDS.get(word, word) for word in short_name.split("-"))
        title = " ".join(("Heart" if role == "ecg" else TITLES[role], *words))
        main = MAIN_OF_PERIODS if of_periods else MAIN_MEASURES[REGISTRY[role].family]
        is_main = short_name in main or short_name.endswith(_BLINK)
        unit = re.sub(r"√\((\w+)\)", r"√\1", " or ".join(units[name]))
        variables[name] = Variable(name, title, unit, feature.definition, role, is_main)
    return variables


def prefixed(variable: Variable, kind: str) -> Variable:
    """Name a period's measure so that it differs from the same measure of a trial."""
    title = f"{variable.title} over the whole {kind}"
    return replace(variable, name=f"{kind}-{variable.name}", title=title)


def answers(
    trials: pd.DataFrame, protocols: Iterable[Protocol]
) -> Iterator[tuple[Variable, pd.Series]]:
    """Yield each answer as a column of numbers. A choice becomes 0 or 1 for each of its labels."""
    steps = {
        step.name: step
        for protocol in protocols
        for step in protocol.trial_steps
        if isinstance(step, Scale | Choice) and step.name in trials
    }
    for name, step in steps.items():
        title = name.replace("_", " ").capitalize()
        if isinstance(step, Scale):
            unit, definition = f"{step.first} to {step.values[-1]}", f"The answer to “{step.text}”"
            variable = Variable(name, title, unit, definition, is_main=True, is_scale=True)
            yield variable, pd.to_numeric(trials[name], errors="coerce")
        else:
            labels = step.labels or step.keys
            for label in labels[: 1 if len(labels) == 2 else None]:
                yield _share(trials[name], name, label, f"{title}: {label}")
        yield from _number(trials, f"{name}_rt_s", f"{title}, response time")
    for axis, label in (("valence", "positive"), ("arousal", "high")):
        rated = list(_number(trials, f"{axis}_rating", f"Rated {axis}", is_rating=True))
        yield from rated
        is_of_scale = any(getattr(step, "axis", None) == axis for step in steps.values())
        if (name := f"{axis}_self") in trials and not rated and not is_of_scale:
            yield _share(trials[name], name, label, f"{axis.capitalize()} rated {label}")
    yield from _number(trials, "response_time_s", "Response time of the rating")


def _share(given: pd.Series, name: str, label: str, title: str) -> tuple[Variable, pd.Series]:
    texts = as_text(given).str.casefold()
    definition = f"1 where {name} is “{label}”, and 0 for another answer."
    variable = Variable(f"{name}-{label}", title, "share", definition, is_main=True)
    return variable, texts.eq(label.casefold()).astype(float).where(texts.notna())


def _number(
    trials: pd.DataFrame, name: str, title: str, is_rating: bool = False
) -> Iterator[tuple[Variable, pd.Series]]:
    """Yield a rating or a response time, if the trials have that column."""
    if name in trials:
        unit = "0 to 1" if is_rating else "s"
        variable = Variable(name, title, unit, f"{title}.", is_main=is_rating, is_scale=is_rating)
        yield variable, pd.to_numeric(trials[name], errors="coerce")
