"""An import's preview as plain values, which a window can hold without loading pandas."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class PreviewTrace:
    title: str
    unit: str
    samples: np.ndarray
    rate_hz: float


class PreviewChannel(NamedTuple):
    selector: str  # how to name the channel to `--channel`
    label: str
    unit: str


class PreviewTrial(NamedTuple):
    onset_s: float
    duration_s: float
    name: str


@dataclass
class ImportPreview:
    """What an import found. The fields of the steps after a `problem` stay empty."""

    channels: list[PreviewChannel] = field(default_factory=list)
    roles: dict[str, list[str]] = field(default_factory=dict)
    traces: list[PreviewTrace] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    """The conditions that the protocol declares."""
    labels: dict[str, int] = field(default_factory=dict)
    """Each label of the table or the marks, with the number of times that this file has it."""
    labels_used: set[str] = field(default_factory=set)
    trials: list[PreviewTrial] = field(default_factory=list)
    onsets_from: str = ""
    window: str = ""
    warnings: list[str] = field(default_factory=list)
    problem: str = ""
    setting: str = ""
    """The choice that would solve the problem, as in `MissingChoice`."""
