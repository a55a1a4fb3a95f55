"""The worker's tasks for the grid of participants, a run and a review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from labapp.console.plots.decimation import Zoomable
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.recent_signals import RecentTrace
from labapp.progress import Progress
from labapp.roles import in_order
from labapp.study.folder import Study
from labapp.workflows.guided_steps import Finding, GuidedStep
from labapp.workflows.live_estimate import Estimate
from labapp.workflows.overview import Attendance, UsableTrials, attendance_of, usable_trials
from labapp.workflows.review_marks import Marks

if TYPE_CHECKING:
    from labapp.workflows.live_prediction import LivePrediction
    from labapp.workflows.review import Review

EEG_ROWS = 8  # channels shown at once

# The worker keeps these from one task to the next.
_review: "Review | None" = None
_predictor: "LivePrediction | None" = None


@dataclass(frozen=True)
class SessionCounts:
    """The usable trials of sessions by folder, and why any others could not be read."""

    usable: dict[Path, UsableTrials] = field(default_factory=dict)
    problems: dict[Path, str] = field(default_factory=dict)


def attendances(study: Study, codes: Sequence[str], _: Progress) -> list[Attendance]:
    return [attendance_of(study, code) for code in codes]


def count_usable(folders: Sequence[Path], progress: Progress) -> SessionCounts:
    counts = SessionCounts()
    for done, folder in enumerate(folders):
        progress("Counting usable trials", done / len(folders))
        try:
            counts.usable[folder] = usable_trials(folder)
        except LabappError as error:
            counts.problems[folder] = str(error)
    return counts


@dataclass(frozen=True)
class ArrivalFacts:
    """A prepared run, with what the arrival view shows of it."""

    briefing: Briefing
    headline: str
    warnings: tuple[str, ...]
    last_notes: str


def prepare(study: Study, progress: Progress, **request: Any) -> ArrivalFacts:
    """Prepare a run from the fields of a `RunRequest`, a class too slow for the window to load."""
    from labapp.run.preparation import RunRequest
    from labapp.workflows.run_session import prepare_run

    prepared = prepare_run(study, RunRequest(**request), progress)
    notes = (prepared.previous or prepared.briefing.record).notes
    return ArrivalFacts(prepared.briefing, prepared.headline, prepared.warnings, notes)


def judge_guided(
    traces: Mapping[str, RecentTrace], steps: Sequence[GuidedStep], mains_hz: float, _: Progress
) -> list[Finding]:
    from labapp.workflows.guided_check import judge_guided_check

    return judge_guided_check(traces, steps, mains_hz)


def learn_earlier_sessions(briefing: Briefing, progress: Progress) -> float:
    """Train the live predictor, and return how many seconds it needs before each onset."""
    from labapp.features.live_measures import LEAD_S
    from labapp.workflows.live_prediction import LivePrediction

    global _predictor
    _predictor = LivePrediction(briefing, progress)
    return LEAD_S


def predict(traces: Mapping[str, RecentTrace], trial: Mapping, _: Progress) -> list[Estimate]:
    assert _predictor is not None
    return _predictor.after_trial(traces, trial)


@dataclass(frozen=True)
class ReviewChannel:
    signal: Zoomable
    unit: str
    row_names: Sequence[str]


@dataclass(frozen=True)
class Reviewed:
    """A session as the review draws it."""

    channels: dict[str, ReviewChannel]
    duration_s: float
    marks: Marks
    warnings: Sequence[str]


def open_review(folder: Path, progress: Progress) -> Reviewed:
    from labapp.workflows.review import Review

    global _review
    review = _review = Review(folder, progress)
    signals, channels = review.session.signals, {}
    for role in in_order(signals):
        signal = signals[role]
        rows, names = np.atleast_2d(signal.samples), []
        if role == "eeg":
            spread = np.linspace(0, len(rows) - 1, min(len(rows), EEG_ROWS)).round().astype(int)
            rows, names = rows[spread], [signal.channel_names[at] for at in spread]
        zoomable = Zoomable(np.ascontiguousarray(rows, np.float32), signal.rate).with_levels()
        channels[role] = ReviewChannel(zoomable, signal.unit, names)
    duration_s = max(signal.duration_s for signal in signals.values())
    return Reviewed(channels, duration_s, review.marks(), review.session.warnings)


def correct(action: str, arguments: tuple, _: Progress) -> Marks:
    """Call the method of the open `Review` that `action` names, and return the new marks."""
    if _review is None:
        raise LabappError("The review was cut off. Open the session again; no correction is lost.")
    getattr(_review, action)(*arguments)
    return _review.marks()


def close_review(folder: Path, _: Progress) -> None:
    """Free the session's memory, unless another review has already taken its place."""
    global _review
    if _review and _review.session.folder == folder:
        _review = None
