"""The scoring's transforms, which come last since some need all of a person's sessions."""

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

_NO_SPREAD = "too few different values to standardise by"


def needs_other_sessions(measures: Measures) -> bool:
    used = {name for each in measures.standard.features.values() for name in each.transforms}
    return measures.scoring.standardise_within == "person" and bool(used - set(OF_EACH_VALUE))


def transformed(measures: Measures, others: Sequence[Measures] = ()) -> Measures:
    """`others` are the person's other sessions. One with a channel in another unit is no guide."""
    sessions: list[Measures] = [measures, *others]
    pools: dict[str, list[pd.Series]] = defaultdict(list)
    for each in sessions:
        for name, feature in each.standard.features.items():
            if feature.transforms and each.units[feature.role] == measures.units.get(feature.role):
                pools[feature.pool].append(each.standard.table[name])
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
            values, reference = (_applied(step, feature, x, reference) for x in (values, reference))
        lost = table.loc[values.isna() & table[name].notna(), [sheet.missing.columns[0]]]
        if len(lost):
            missing.append(lost.assign(role=feature.role, feature=name, reason=_NO_SPREAD))
        table[name], features[name] = values, _described(feature, within)
    reasons = pd.concat(missing, ignore_index=True)
    return replace(sheet, table=table, features=features, missing=reasons)


def _applied(step: str, feature: Feature, values: pd.Series, reference: pd.Series) -> pd.Series:
    is_response = feature.scale == "response"  # It can be 0, and is never less.
    if step == "log":
        return np.log1p(values) if is_response else np.log(values.where(values > 0))
    if step == "sqrt":
        return np.sqrt(values)
    centre, spread = reference.mean(), reference.std()
    if step == "range":
        centre = 0 if is_response else reference.min()
        spread = reference.max() - centre
    scores = (values - centre) / (spread if spread > 0 else np.nan)
    return 50 + 10 * scores if step == "T" else scores


def _described(feature: Feature, within: str) -> Feature:
    unit, words, is_response = feature.unit, [], feature.scale == "response"
    for step in feature.transforms:
        unit, what = {
            "log": (f"ln(1 + {unit})", "the natural log of 1 more")
            if is_response
            else (f"ln({unit})", "its natural log"),
            "sqrt": (f"√({unit})", "its square root"),
            "range": (
                "share",
                f"as a share of the {within}'s {'largest' if is_response else 'range'}",
            ),
            "z": ("z", f"as a z-score within the {within}"),
            "T": ("T", f"as a T-score within the {within} (mean 50, SD 10)"),
        }[step]
        words.append(what)
    definition = f"{feature.definition} Then {', and then '.join(words)}."
    return replace(feature, unit=unit, definition=definition, transforms=())
