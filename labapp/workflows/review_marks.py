"""What a review draws over the signals. Imports no detector, so that the console stays quick."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class ShownTrial:
    """A trial's place. `condition` includes its stimulus and rating, to be hidden together."""

    trial: int
    start_s: float
    end_s: float
    skipped: bool
    condition: str


@dataclass(frozen=True)
class Flag:
    """Something for the reviewer to look at. With a `trial`, it concerns that whole trial."""

    start_s: float
    end_s: float
    role: str
    reason: str
    advice: str
    trial: int | None = None
    usable: bool = True


@dataclass(frozen=True)
class HeartMarks:
    """The beats after corrections, and the rate from each one to the next."""

    beats_s: np.ndarray
    edited_s: np.ndarray
    rates_bpm: np.ndarray


@dataclass(frozen=True)
class ResponseMarks:
    """The skin responses after corrections. Those that set a trial's amplitude are `is_scored`."""

    feet_s: np.ndarray
    peaks_s: np.ndarray
    is_drawn: np.ndarray
    is_scored: np.ndarray


@dataclass(frozen=True)
class ProbeMark:
    """A startle probe, with a `verdict` that says how it was scored.

    `blink_s` has the onset and peak of its blink, if there was one. `envelope` has a value for each
    millisecond from `envelope_start_s`.
    """

    time_s: float
    verdict: str
    is_rejected: bool
    blink_s: tuple[float, ...]
    envelope_start_s: float
    envelope: np.ndarray


class ExperimenterNote(NamedTuple):
    """A mark that the experimenter made during the run, such as "cough"."""

    time_s: float
    label: str


class DrawnPeriod(NamedTuple):
    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Marks:
    """Everything that is drawn over one session. `corrections` counts those that are stored."""

    trials: tuple[ShownTrial, ...]
    notes: tuple[ExperimenterNote, ...]
    flags: tuple[Flag, ...]
    hearts: dict[str, HeartMarks]
    breaths_s: dict[str, np.ndarray]
    responses: dict[str, ResponseMarks]
    probes: tuple[ProbeMark, ...]
    periods: tuple[DrawnPeriod, ...]
    corrections: int
