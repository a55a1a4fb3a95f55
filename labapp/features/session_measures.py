"""Everything that is measured in one session. Imports no detector, so a cached one opens fast."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from labapp.features.picture_dictionary import FEATURES
from labapp.features.registry import Feature
from labapp.study.scoring import Scoring

KEYS = ("participant", "session", "trial", "block")
TARGETS = ("valence_norm", "arousal_norm", "valence_self", "arousal_self")
RATINGS = ("valence_rating", "arousal_rating")
WHOLE_RECORDING = "whole recording"


@dataclass(frozen=True)
class Sheet:
    """A table of measures, with what its columns mean and why any of its values are missing."""

    table: pd.DataFrame
    """Keys and labels, and then the features."""
    features: dict[str, Feature]
    missing: pd.DataFrame
    """The row's key, `role`, `feature`, `reason`. The feature is "all" for an excluded channel."""


@dataclass(frozen=True)
class Measures(Sheet):
    """What a session of any protocol gives.

    Its own `table` is the feature table, in the layout of its kind of study: a row per trial that
    was not skipped.
    """

    standard: Sheet
    """The same trials, with every standard measure of each role, under the registry's names."""
    trials: pd.DataFrame
    """The session's own trial table, with conditions, ratings and skipped trials."""
    quality: pd.DataFrame
    """`trial`, `role`, `usable`, `reasons`, `advice`, `correction`, `correction_reason`."""
    courses: pd.DataFrame
    """Time bins of usable channels: `trial`, `role`, `time_s`, `value`, `change` from baseline."""
    course_units: dict[str, tuple[str, str]]
    """Of each role's `value` and `change`."""
    periods: Sheet
    """A row per named stretch: `period`, `kind`, `start_s`, `end_s`, `condition`."""
    probes: Sheet
    """A row per startle probe: its number as `probe`, `sound`, `time_s`, `trial`, `condition`."""
    beats: pd.DataFrame
    """Each interval between beats, with corrections: `role`, `start_s`, `end_s`."""
    responses: dict[str, tuple[int, int]]
    """For skin and blinks, by role: how many responses came, and how many could be scored."""
    units: dict[str, str]
    """The unit of each recorded role."""
    rectified: list[str]
    """The muscles that were recorded as envelopes, and so were not filtered."""
    has_neutral_baselines: bool
    """Whether a trial's baseline is its neutral clip, and not the seconds before it."""
    corrections: dict[str, int]
    """How often a reviewer took each action."""
    scoring: Scoring
    """What these measures follow."""
    stored_scoring: Scoring
    """What the protocol said when the session was run or imported."""
    notes: list[str]
    """Sentences on what a reader should know, such as an inverted ECG."""
    window_s: float | None = field(default=None, kw_only=True)
    """What the trials were cut to, so that they compare with other sessions'."""


def joined_table(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Several sessions' feature tables as one, in the usual order of columns."""
    table = pd.concat(tables, ignore_index=True)
    usual = (*KEYS, "stimulus", "condition", *TARGETS, *RATINGS, *FEATURES, *table)
    return table[[name for name in dict.fromkeys(usual) if name in table]]
