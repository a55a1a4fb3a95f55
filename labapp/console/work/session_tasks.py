"""The worker's side of the grid, a run and a review. As in `tasks`, heavy imports wait."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from labapp.console.plots.decimation import Zoomable
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.messages import Status
from labapp.link.recent_signals import RecentTrace
from labapp.link.run_folder import RunFolder, active_run_folders
from labapp.link.verdicts import Reading
from labapp.progress import Progress
from labapp.roles import in_order
from labapp.run.outcome import Outcome
from labapp.run.signal_check import SignalCheck, judge_reading
from labapp.study.folder import Study
from labapp.workflows.guided_steps import Finding, GuidedStep
from labapp.workflows.live_estimate import Estimate
from labapp.workflows.overview import Attendance, UsableTrials, attendance_of, usable_trials
from labapp.workflows.review_marks import Marks

EEG_ROWS = 8
_open: dict[str, Any] = {}  # the review and the predictor, between one task and the next


def attendances(study: Study, codes: Sequence[str], _: Progress) -> list[Attendance]:
    return [attendance_of(study, code) for code in codes]


def count_usable(folders: Sequence[Path], progress: Progress) -> dict[Path, UsableTrials | str]:
    """A session that cannot be read gives the reason instead."""
    counts: dict[Path, UsableTrials | str] = {}
    for folder in folders:
        progress("Counting usable trials", len(counts) / len(folders))
        try:
            counts[folder] = usable_trials(folder)
        except LabappError as error:
            counts[folder] = str(error)
    return counts


def runs_under_way(study: Study, _: Progress) -> dict[str, RunFolder]:
    found = {}
    for run_folder in active_run_folders(study):
        with suppress(OSError):  # It has ended just now.
            if (briefing := run_folder.read_briefing()).presenter_pid:
                found[briefing.record.participant] = run_folder
    return found


@dataclass(frozen=True)
class ArrivalFacts:
    briefing: Briefing
    headline: str
    warnings: tuple[str, ...]
    last_notes: str


def prepare(study: Study, request: dict[str, Any], progress: Progress) -> ArrivalFacts:
    from labapp.run.preparation import RunRequest
    from labapp.workflows.run_session import prepare_run

    prepared = prepare_run(study, RunRequest(**request), progress)
    notes = (prepared.previous or prepared.briefing.record).notes
    return ArrivalFacts(prepared.briefing, prepared.headline, prepared.warnings, notes)


def judge_live(reading: Reading, _: Progress) -> SignalCheck:
    return judge_reading(reading)


def judge_guided(
    traces: Mapping[str, RecentTrace], steps: Sequence[GuidedStep], mains_hz: float, _: Progress
) -> list[Finding]:
    from labapp.workflows.guided_check import judge_guided_check

    return judge_guided_check(traces, steps, mains_hz)


def learn_earlier_sessions(briefing: Briefing, progress: Progress) -> float:
    """Gives how many seconds before each onset the predictor needs."""
    from labapp.features.live_measures import LEAD_S
    from labapp.workflows.live_prediction import LivePrediction

    _open["predictor"] = LivePrediction(briefing, progress)
    return LEAD_S


def predict(traces: Mapping[str, RecentTrace], trial: Mapping, _: Progress) -> list[Estimate]:
    return _open["predictor"].after_trial(traces, trial)


def outcome(briefing: Briefing, status: Status, _: Progress) -> Outcome:
    return Outcome.of_run(briefing, status)


@dataclass(frozen=True)
class ReviewChannel:
    signal: Zoomable
    unit: str
    row_names: Sequence[str]


@dataclass(frozen=True)
class Reviewed:
    channels: dict[str, ReviewChannel]
    duration_s: float
    marks: Marks
    warnings: Sequence[str]


def open_review(folder: Path, progress: Progress) -> Reviewed:
    from labapp.workflows.review import Review

    review = _open["review"] = Review(folder, progress)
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
    """`action` names one of `Review`'s methods."""
    if "review" not in _open:
        raise LabappError("The review was cut off. Open the session again; no correction is lost.")
    getattr(_open["review"], action)(*arguments)
    return _open["review"].marks()


def close_review(folder: Path, _: Progress) -> None:
    """Free the session's memory, unless another review has taken its place already."""
    if "review" in _open and _open["review"].session.folder == folder:
        del _open["review"]
