"""Finds where the raw signals fail the quality check. This does not depend on the scoring."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from labapp.features.detections import Detections
from labapp.features.trial_windows import analysed_trials, has_neutral_baselines, neutral_spans_s
from labapp.roles import JUDGED_ROLES
from labapp.signals.quality import GAP, Problem, judge_quality
from labapp.signals.spans import merged
from labapp.store.session import Session
from labapp.store.signal import Signal

JUDGED_BEFORE_S = 2.0
"""A trial is judged as one stretch from this long before its onset, whatever its baseline."""
MAX_PIECE_S = 12.0
"""The time between trials is judged in equal pieces of at most this length.

Periods and long windows reach into that time. A piece that fails is judged again in halves, so that
a fault costs no more time than it must.
"""


@dataclass(frozen=True)
class Faults:
    """The faults of one channel. Each array has rows of start and end."""

    of_trials: list[tuple[Problem, ...]]
    """The problems of each analysed trial."""
    between_trials_s: dict[Problem, np.ndarray]
    gaps_s: np.ndarray


def find_faults(session: Session, detections: Detections) -> dict[str, Faults]:
    spans_s = judged_spans_s(session)
    return {
        role: _of_role(role, session, detections, spans_s)
        for role in JUDGED_ROLES
        if role in session.signals
    }


def judged_spans_s(session: Session) -> np.ndarray:
    """Return the stretches that trials are judged on, as trials × stretches × (start, end).

    Where the baselines are neutral clips, a trial has two stretches. A missing clip's is NaN.
    """
    trials = analysed_trials(session)
    onsets_s = trials["onset_s"].to_numpy()
    ends_s = onsets_s + trials["duration_s"].to_numpy()
    if has_neutral_baselines(session):
        return np.stack([neutral_spans_s(trials), np.column_stack([onsets_s, ends_s])], axis=1)
    return np.column_stack([onsets_s - JUDGED_BEFORE_S, ends_s])[:, None]


def _of_role(role: str, session: Session, detections: Detections, spans_s: np.ndarray) -> Faults:
    signal = session.signals[role]

    def judged(start_s: float, end_s: float) -> tuple[Problem, ...]:
        return judge_span(role, signal, detections, start_s, end_s, session.record.mains_hz)

    def judged_together(stretches_s: list[list[float]]) -> tuple[Problem, ...]:
        verdicts = (judged(start_s, end_s) for start_s, end_s in stretches_s if end_s > start_s)
        return tuple(dict.fromkeys(chain.from_iterable(verdicts)))

    of_trials = [judged_together(stretches_s) for stretches_s in spans_s.tolist()]
    between: dict[Problem, list[tuple[float, float]]] = defaultdict(list)
    if role in detections.by_role:
        for start_s, end_s in _pieces_between(spans_s, signal.duration_s):
            # Gaps are left out here, because `gaps_s` has their exact times.
            for problem in (problem for problem in judged(start_s, end_s) if problem != GAP):
                halves_s = pairwise((start_s, (start_s + end_s) / 2, end_s))
                failed_s = [half_s for half_s in halves_s if set(judged(*half_s)) - {GAP}]
                between[problem] += failed_s or [(start_s, end_s)]
    pieces_s = {problem: np.array(spans) for problem, spans in between.items()}
    return Faults(of_trials, pieces_s, np.reshape(signal.gaps_s(), (-1, 2)))


def _pieces_between(spans_s: np.ndarray, duration_s: float) -> Iterator[tuple[float, float]]:
    judged_s = merged(spans_s[np.isfinite(spans_s).all(axis=2)]).clip(0, duration_s)
    for start_s, end_s in np.concatenate([[0], judged_s.ravel(), [duration_s]]).reshape(-1, 2):
        count = math.ceil((end_s - start_s) / MAX_PIECE_S)
        yield from pairwise(np.linspace(start_s, end_s, count + 1).tolist())


def judge_span(
    role: str,
    signal: Signal,
    detections: Detections,
    start_s: float,
    end_s: float,
    mains_hz: float | None,
) -> tuple[Problem, ...]:
    """Judge one stretch of a recorded signal, as the live check would."""
    if end_s <= 0:  # The stretch was over before the recording began.
        return (GAP,)
    start_s = max(start_s, 0)
    samples = signal.window(start_s, end_s - start_s)
    if role == "eeg" and detections.eeg_rows:
        samples = samples[detections.eeg_rows]
    return judge_quality(role, samples, signal.rate, signal.unit, mains_hz)
