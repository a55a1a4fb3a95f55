"""Giving imported trials their conditions, ratings, and classes of valence and arousal."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.marks import listed_labels, words
from labapp.exchange.options import ImportOptions
from labapp.formats.import_warnings import warn
from labapp.study.protocol import Protocol
from labapp.study.stimuli.manifest import Stimulus

_CLASSES = {"valence": ("positive", "negative"), "arousal": ("high", "low")}
_EXACT_CLASSES = re.compile(r"(?P<valence>positive|negative)? ?(?P<arousal>high|low)?")
_MEDIA_FILE = re.compile(
    r"(?:.*[/\\])?(.+)\.(?:jpe?g|png|bmp|gif|tiff?|mp4|avi|mov|mkv|webm|wmv)", re.I
)


def declared_conditions(protocol: Protocol) -> dict[str, dict[str, str | None]]:
    """Return the protocol's conditions, each with its class of `valence` and of `arousal`."""
    return {name: c.model_dump(include={*_CLASSES}) for name, c in protocol.every_condition.items()}


def with_names(
    rows: pd.DataFrame, protocol: Protocol, manifest: Mapping[str, Stimulus], options: ImportOptions
) -> pd.DataFrame:
    """Add each trial's stimulus and condition, from its label, the options and the manifest."""
    stimulus, condition = _names(rows, manifest)
    condition = _renamed(condition, rows, options.conditions)
    condition = condition.fillna(_listed_conditions(stimulus, manifest))
    spelt = {name.casefold(): name for name in protocol.every_condition}
    condition = condition.str.casefold().map(spelt).astype("str").fillna(condition)
    return rows.assign(stimulus=stimulus, condition=condition)


def without_affect(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns of valence and arousal as the table wrote them."""
    return rows.drop(columns=rows.filter(regex="^(valence|arousal)").columns)


def with_ratings(rows: pd.DataFrame, options: ImportOptions) -> pd.DataFrame:
    """Replace the table's columns of valence and arousal by the ratings, from 0 to 1."""
    ratings = _scaled(rows, "ratings", "--scale", options.scale)
    return without_affect(rows).assign(**{f"{axis}_rating": r for axis, r in ratings.items()})


def with_classes(
    rows: pd.DataFrame, protocol: Protocol, manifest: Mapping[str, Stimulus], options: ImportOptions
) -> pd.DataFrame:
    """Add the ratings, and the classes of valence and arousal by the norms and by the ratings."""
    trials = with_ratings(rows, options)
    _ask_about_bare_numbers(rows, options)
    flag, scale = "--norm-scale", options.norm_scale
    if not scale and not any(f"{axis}_rating" in trials for axis in _CLASSES):
        flag, scale = "--scale", options.scale
    norms = _scaled(rows, "norms", flag, scale)
    condition, listed = rows["condition"], _listed_conditions(rows["stimulus"], manifest)
    declared, limits = declared_conditions(protocol), protocol.quadrants
    cuts = {
        "valence": (limits.positive_above, limits.negative_below),
        "arousal": (limits.arousal_split, limits.arousal_split),
    }
    for axis in _CLASSES:
        norm = _written_classes(rows, axis, f"{axis}_norm", axis)
        if axis in norms:  # The protocol's limits are on a scale of 1 to 9.
            norm = norm.fillna(_classify((1 + 8 * norms[axis]).round(9), *cuts[axis], axis))
        norm = norm.fillna(_classes(condition, axis, declared))
        trials[f"{axis}_norm"] = norm.fillna(_classes(listed, axis, declared))
        ratings = trials.get(f"{axis}_rating", pd.Series(np.nan, rows.index))
        written = _written_classes(rows, axis, f"{axis}_self", f"{axis}_rating")
        trials[f"{axis}_self"] = written.fillna(_classify(ratings, 0.5, 0.5, axis))
    classes = trials.filter(regex="^(valence|arousal)_(norm|self)$")
    if protocol.kind and classes.isna().all(axis=None):  # A lab's own study needs no classes.
        warn(
            "No trial has a class of valence or arousal, so the classifiers will not run. Classes "
            "come from the protocol, the manifest, or norms or ratings in the table of trials. Or "
            f"name a label after its class, with {option('--condition', 'LABEL=negative-high')}."
        )
    quadrant = trials["valence_norm"] + "-" + trials["arousal_norm"]
    return trials.assign(condition=condition.fillna(quadrant))


def _listed_conditions(stimuli: pd.Series, manifest: Mapping[str, Stimulus]) -> pd.Series:
    conditions = {name: item.condition or None for name, item in manifest.items()}
    return stimuli.map(conditions).astype("str")


def _names(rows: pd.DataFrame, manifest: Mapping[str, Stimulus]) -> tuple[pd.Series, pd.Series]:
    """Return each row's stimulus and condition.

    A label that names a file or a manifest entry is a stimulus. Any other label is a condition.
    """
    labels = rows["label"].astype("str").replace("", np.nan)
    is_code = pd.to_numeric(labels, errors="coerce") == rows.get("code", np.nan)
    is_file = labels.map(lambda name: _stimulus_id(name) != name, na_action="ignore").eq(True)
    is_stimulus = (is_file | labels.isin(list(manifest))) & ~is_code
    stimulus = rows.get("stimulus", labels.where(is_stimulus))
    condition = labels.where(labels != stimulus)
    return stimulus.map(_stimulus_id, na_action="ignore").astype("str"), condition


def _stimulus_id(name: str) -> str:
    match = _MEDIA_FILE.fullmatch(name)
    return match[1] if match else name


def _renamed(condition: pd.Series, trials: pd.DataFrame, names: Mapping[str, str]) -> pd.Series:
    renamed = {label.casefold(): name for label, name in names.items()}
    labels = trials["label"].str.casefold()
    if unused := set(renamed) - set(labels):
        has = listed_labels(trials["label"])
        problem = f"{option('--condition')} names {min(unused)!r}, but the labels are {has}."
        if len(unused) == len(renamed):
            raise LabappError(problem)
        warn(problem)
    return labels.map(renamed).astype("str").fillna(condition.astype("str"))


def _classes(
    names: pd.Series, axis: str, declared: Mapping[str, Mapping[str, str | None]]
) -> pd.Series:
    """Return each condition's class: by the protocol, or by a name such as Negative_high."""
    by_name = {name.casefold(): classes for name, classes in declared.items()}

    def class_of(name: str) -> str | None:
        classes = by_name.get(name.casefold()) or _EXACT_CLASSES.fullmatch(words(name))
        return classes[axis] if classes else None

    return names.map(class_of, na_action="ignore").astype("str")


def _written_classes(trials: pd.DataFrame, axis: str, *fields: str) -> pd.Series:
    """Return the classes from those of the `fields` that hold them as words."""
    classes = pd.Series(np.nan, trials.index, dtype="str")
    for field in trials.columns.intersection(fields):
        if not pd.api.types.is_numeric_dtype(trials[field]):
            classes = classes.fillna(_classes(trials[field], axis, {}))
    return classes


def _numbers(trials: pd.DataFrame, field: str) -> pd.Series | None:
    """Return a field's numbers, or None if it has none. PsychoPy writes 5 as 5, num_5 or ['5']."""
    if field not in trials:
        return None
    column = trials[field]
    if not pd.api.types.is_numeric_dtype(column):
        column = column.str.extract(r"^[\['\"]*(?:num_)?(-?\d+(?:[.,]\d+)?)[\]'\"]*$", expand=False)
        column = column.str.replace(",", ".")
    return column.astype(float) if column.notna().any() else None


def _ask_about_bare_numbers(trials: pd.DataFrame, options: ImportOptions) -> None:
    for axis in (axis for axis in _CLASSES if _numbers(trials, axis) is not None):
        name = options.columns.get(axis, axis)
        example = f'"{axis}_rating={name}" (or {axis}_norm)'
        raise LabappError(
            f"The numbers in column {name} may be the participant's ratings or the pictures' "
            f"norms. Say which with {option('--column', example)}."
        )


def _scaled(
    trials: pd.DataFrame,
    what: Literal["ratings", "norms"],
    flag: str,
    scale: tuple[float, float] | None,
) -> dict[str, pd.Series]:
    """Return each axis's ratings or norms, scaled from 0 to 1.

    `scale` has the two ends that the user gave, and `flag` names that option for the messages.
    """
    endings = ("norm",) if what == "norms" else ("self", "rating")  # The last one wins.
    by_axis = {
        axis: numbers
        for axis in _CLASSES
        for ending in endings
        if (numbers := _numbers(trials, f"{axis}_{ending}")) is not None
    }
    if not by_axis:
        return {}
    values = pd.concat(by_axis.values()).dropna()
    spread = f"The {what} run from {values.min():g} to {values.max():g}"
    if not scale:
        # Norms are published on 1 to 9 or 1 to 7. A lab's own ratings may be on any scale, and
        # people avoid its ends, so ratings from 1 to 9 may well be out of 10.
        if what == "norms" and values.min() >= 1 and 7 < values.max() <= 9:
            scale = 1, 9
        elif values.between(0, 1).all() and (values % 1).any():
            scale = 0, 1
        else:
            raise LabappError(
                f"{spread}, which does not show their scale. Give its two ends with "
                f"{option(flag, '1:9' if values.max() > 7 else '1:7')}."
            )
        warn(f"The {what} are read as {scale[0]} to {scale[1]}. {option(flag)} sets another scale.")
    low, high = scale
    if not values.between(low, high).all():
        raise LabappError(
            f"{spread}, outside the scale {low:g} to {high:g}. Empty the cells that stand for no "
            f"answer, or correct {option(flag)}."
        )
    return {axis: (numbers - low) / (high - low) for axis, numbers in by_axis.items()}


def _classify(values: pd.Series, above: float, below: float, axis: str) -> pd.Series:
    """Class the values over `above` and under `below`. Those between belong to neither class."""
    sides, (upper, lower) = pd.Series(np.nan, values.index, dtype="str"), _CLASSES[axis]
    return sides.mask(values > above, upper).mask(values < below, lower)
