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
"""What a report leads with if the protocol names nothing. Blinks and ratings join them."""
MAIN_OF_PERIODS = ("rate", "rmssd", "level", "level-mean", "response-rate")
_BLINK = "blink-t"
_WORDS = {"rmssd": "RMSSD", "sdnn": "SDNN", "hf": "HF", "lf": "LF", "t": "T-score"}


@dataclass(frozen=True)
class Variable:
    """`name` is its column. An answer has no `role`."""

    name: str
    title: str
    unit: str
    definition: str
    role: str = ""
    is_main: bool = False

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def of_sheets(
    sheets: Iterable[tuple[Sheet, Mapping[str, str]]], of_periods: bool = False
) -> dict[str, Variable]:
    """Each sheet comes with its signals' units. A measure in several units names them all."""
    features: dict[str, Feature] = {}
    units: dict[str, dict[str, None]] = {}
    for sheet, of_signals in sheets:
        features |= sheet.features
        for name, feature in sheet.features.items():
            unit = feature.unit.replace(SIGNAL_UNIT, of_signals[feature.role])
            units.setdefault(name, {})[unit] = None
    variables = {}
    for name, feature in features.items():
        role, own = feature.role, name.removeprefix(f"{FEATURE_PREFIXES[feature.role]}-")
        words = (_WORDS.get(word, word) for word in own.split("-"))
        title = " ".join(("Heart" if role == "ecg" else TITLES[role], *words))
        main = MAIN_OF_PERIODS if of_periods else MAIN_MEASURES[REGISTRY[role].family]
        is_main = own in main or own.endswith(_BLINK)
        unit = re.sub(r"√\((\w+)\)", r"√\1", " or ".join(units[name]))
        variables[name] = Variable(name, title, unit, feature.definition, role, is_main)
    return variables


def prefixed(variable: Variable, kind: str) -> Variable:
    """A period's measure, apart from the trial's measure of the same name."""
    title = f"{variable.title} over the whole {kind}"
    return replace(variable, name=f"{kind}-{variable.name}", title=title)


def answers(
    trials: pd.DataFrame, protocols: Iterable[Protocol]
) -> Iterator[tuple[Variable, pd.Series]]:
    """Each answer as a number. A choice gives the share of the trials that have each label."""
    steps = {
        step.name: step
        for protocol in protocols
        for step in protocol.trial_steps
        if isinstance(step, Scale | Choice) and step.name in trials
    }
    for name, step in steps.items():
        title = name.replace("_", " ").capitalize()
        if isinstance(step, Scale):
            unit = f"{step.first} to {step.values[-1]}"
            about = Variable(name, title, unit, f"The answer to “{step.text}”", is_main=True)
            yield about, pd.to_numeric(trials[name], errors="coerce")
        else:
            labels = step.labels or step.keys
            for label in labels[: 1 if len(labels) == 2 else None]:
                yield _share(trials[name], name, label, f"{title}: {label}", True)
        yield from _number(trials, f"{name}_rt_s", f"{title}, response time", "s", False)
    for axis, label in (("valence", "positive"), ("arousal", "high")):
        rated = list(_number(trials, f"{axis}_rating", f"Rated {axis}", "0 to 1", True))
        yield from rated
        is_of_scale = any(getattr(step, "axis", None) == axis for step in steps.values())
        if (name := f"{axis}_self") in trials and not rated and not is_of_scale:
            yield _share(trials[name], name, label, f"{axis.capitalize()} rated {label}", True)
    yield from _number(trials, "response_time_s", "Response time of the rating", "s", False)


def _share(
    given: pd.Series, name: str, label: str, title: str, is_main: bool
) -> tuple[Variable, pd.Series]:
    texts = as_text(given).str.casefold()
    definition = f"1 where {name} is “{label}”, and 0 for another answer."
    about = Variable(f"{name}-{label}", title, "share", definition, is_main=is_main)
    return about, texts.eq(label.casefold()).astype(float).where(texts.notna())


def _number(
    trials: pd.DataFrame, name: str, title: str, unit: str, is_main: bool
) -> Iterator[tuple[Variable, pd.Series]]:
    if name in trials:
        about = Variable(name, title, unit, f"{title}.", is_main=is_main)
        yield about, pd.to_numeric(trials[name], errors="coerce")
