"""An import's preview as plain values, which a window can hold without loading pandas."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class PreviewTrace:
    title: str
    unit: str
    samples: np.ndarray
    rate_hz: float


@dataclass
class ImportPreview:
    """Whatever comes after a `problem` stays empty."""

    channels: list[tuple[str, str, str]] = field(default_factory=list)
    """How to name each to `--channel`, its label and its unit."""
    roles: dict[str, list[str]] = field(default_factory=dict)
    traces: list[PreviewTrace] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    """Those that the protocol declares."""
    labels: dict[str, int] = field(default_factory=dict)
    labels_used: set[str] = field(default_factory=set)
    trials: list[tuple[float, float, str]] = field(default_factory=list)
    """The onset, length and name of each."""
    onsets_from: str = ""
    warnings: list[str] = field(default_factory=list)
    problem: str = ""
