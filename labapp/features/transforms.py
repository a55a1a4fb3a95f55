"""Applies the scoring's transforms. They come last, as some need all of a person's sessions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from labapp.features.registry import Feature
from labapp.features.session_measures import Measures, Sheet
from labapp.study.scoring import OF_EACH_VALUE

AnySheet = TypeVar("AnySheet", bound=Sheet)

_T_MEAN, _T_SD = 50, 10
_NO_SPREAD = "too few different values to standardise by"


def needs_other_sessions(measures: Measures) -> bool:
    used = {name for column in measures.standard.features.values() for name in column.transforms}
    return measures.scoring.standardise_within == "person" and bool(used - set(OF_EACH_VALUE))


def transformed(measures: Measures, others: Sequence[Measures] = ()) -> Measures:
    """Apply the transforms. `others` are the person's other sessions, to standardise among.

    A session that has a channel in another unit is not used for that channel.
    """
    pools: dict[str, list[pd.Series]] = defaultdict(list)
    for other in (measures, *others):
        for name, feature in other.standard.features.items():
            if feature.transforms and other.units[feature.role] == measures.units.get(feature.role):
                pools[feature.pool].append(other.standard.table[name])
    references = {pool: pd.concat(columns) for pool, columns in pools.items()}

    def apply(sheet: AnySheet) -> AnySheet:
        return _transformed_sheet(sheet, references, measures.scoring.standardise_within)

    return replace(
        apply(measures), standard=apply(measures.standard), probes=apply(measures.probes)
    )


def _transformed_sheet(sheet: AnySheet, references: dict[str, pd.Series], within: str) -> AnySheet:
    if not any(feature.transforms for feature in sheet.features.values()):
        return sheet
    table, features, missing = sheet.table.copy(), dict(sheet.features), [sheet.missing]
    for name, feature in sheet.features.items():
        if not feature.transforms:
            continue
        values, reference = table[name], references.get(feature.pool, table[name])
        for step in feature.transforms:
            values = _applied(step, feature, values, reference)
            reference = _applied(step, feature, reference, reference)
        lost = table.loc[values.isna() & table[name].notna(), [sheet.missing.columns[0]]]
        if len(lost):
            missing.append(lost.assign(role=feature.role, feature=name, reason=_NO_SPREAD))
        table[name], features[name] = values, with_transforms_described(feature, within)
    reasons = pd.concat(missing, ignore_index=True)
    return replace(sheet, table=table, features=features, missing=reasons)


def _applied(step: str, feature: Feature, values: pd.Series, reference: pd.Series) -> pd.Series:
    """Apply one transform. `reference` has the values that it standardises by."""
    is_response = feature.scale == "response"  # A response can be 0, and is never negative.
    if step == "log":
        return np.log1p(values) if is_response else np.log(values.where(values > 0))
    if step == "sqrt":
        return np.sqrt(values)
    centre, spread = reference.mean(), reference.std()
    if step == "range":
        centre = 0 if is_response else reference.min()
        spread = reference.max() - centre
    scores = (values - centre) / (spread if spread > 0 else np.nan)
    return _T_MEAN + _T_SD * scores if step == "T" else scores


def with_transforms_described(feature: Feature, within: str) -> Feature:
    """Return the feature with its unit and definition as they are after its transforms."""
    unit, words, is_response = feature.unit, [], feature.scale == "response"
    for step in feature.transforms:
        if step == "log" and is_response:
            unit, what = f"ln(1 + {unit})", "1 is added and the natural log is taken"
        elif step == "log":
            unit, what = f"ln({unit})", "the natural log is taken"
        elif step == "sqrt":
            unit, what = f"√({unit})", "the square root is taken"
        elif step == "range":
            of_what = "largest value" if is_response else "range"
            unit, what = "share", f"it is expressed as a share of the {within}'s {of_what}"
        else:
            scale = f" (mean {_T_MEAN}, SD {_T_SD})" if step == "T" else ""
            unit, what = step, f"it is converted to a {step}-score within the {within}{scale}"
        words.append(what)
    definition = f"{feature.definition} Then {', and '.join(words)}."
    return replace(feature, unit=unit, definition=definition, transforms=())
