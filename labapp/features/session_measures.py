"""`Measures` holds all that is measured in one session.

This module imports no detector, so that cached measures open quickly.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from labapp.features.picture_dictionary import FEATURES
from labapp.features.registry import Feature
from labapp.study.scoring import Scoring

KEYS = ("participant", "session", "trial", "block")
TARGETS = ("valence_norm", "arousal_norm", "valence_self", "arousal_self")
RATINGS = ("valence_rating", "arousal_rating")
WHOLE_RECORDING = "whole recording"
EVERY_FEATURE = "all"
"""Stands for all of a channel's features, in a table of the reasons for missing values."""


class CourseUnits(NamedTuple):
    """The units of a time course's `value` and `change` columns."""

    value: str
    change: str


class ResponseCount(NamedTuple):
    """How many trials or probes had a response, out of those that could be scored."""

    responses: int
    scored: int


@dataclass(frozen=True)
class Sheet:
    """A table of measures, with what its columns mean and why any of its values are missing."""

    table: pd.DataFrame
    """Keys and labels, and then the features."""
    features: dict[str, Feature]
    missing: pd.DataFrame
    """The reason for each missing value: the row's key, `role`, `feature` and `reason`."""


@dataclass(frozen=True)
class Measures(Sheet):
    """All that is measured in a session, whatever its protocol.

    The inherited `table` is the feature table. It has a row for each trial that was not skipped,
    and the columns of its kind of study.
    """

    standard: Sheet
    """The same trials, with every standard measure of each role, under the registry's names."""
    trials: pd.DataFrame
    """The session's own trial table, with conditions, ratings and skipped trials."""
    quality: pd.DataFrame
    """Whether each channel of each trial is usable, as `channel_flags.judge_trials` returns it."""
    courses: pd.DataFrame
    """Time bins of usable channels: `trial`, `role`, `time_s`, `value`, `change` from baseline."""
    course_units: dict[str, CourseUnits]
    """The units of each role's time course."""
    periods: Sheet
    """A row per named stretch: `period`, `kind`, `start_s`, `end_s`, `condition`."""
    probes: Sheet
    """A row per startle probe: its number as `probe`, `sound`, `time_s`, `trial`, `condition`."""
    beats: pd.DataFrame
    """Each interval between beats, with corrections: `role`, `start_s`, `end_s`."""
    responses: dict[str, ResponseCount]
    """How often the skin responded and the eye blinked, by role."""
    units: dict[str, str]
    """The unit of each recorded role."""
    rectified: list[str]
    """The muscles that were recorded as envelopes, and so were not filtered."""
    has_neutral_baselines: bool
    """Whether a trial's baseline is its neutral clip, and not the seconds before it."""
    corrections: dict[str, int]
    """How many corrections of each kind a reviewer made."""
    scoring: Scoring
    """The scoring that these measures follow."""
    stored_scoring: Scoring
    """The protocol's scoring at the time when the session was run or imported."""
    notes: list[str]
    """Sentences on what a reader should know, such as an inverted ECG."""
    window_s: float | None = field(default=None, kw_only=True)
    """The length that the trials were cut to, if they had to match other sessions' trials."""


def joined_table(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Stack several sessions' feature tables, with the columns in their usual order."""
    table = pd.concat(tables, ignore_index=True)
    usual = (*KEYS, "stimulus", "condition", *TARGETS, *RATINGS, *FEATURES, *table)
    return table[[name for name in dict.fromkeys(usual) if name in table]]
