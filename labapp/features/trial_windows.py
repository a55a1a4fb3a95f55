"""Chooses the trials that are measured, and their windows and baselines."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labapp.features.registry import Windows
from labapp.store.session import Session
from labapp.study.scoring import Scoring


def analysed_trials(session: Session) -> pd.DataFrame:
    """Return the trials that were shown to their end."""
    trials = session.trials
    return trials[~trials["skipped"] & (trials["duration_s"] > 0)].reset_index(drop=True)


def neutral_spans_s(trials: pd.DataFrame) -> np.ndarray:
    """Return the start and end of each trial's neutral clip, or NaN if it had none."""
    spans_s = trials.reindex(columns=["baseline_onset_s", "baseline_offset_s"]).to_numpy(float)
    return np.where(spans_s[:, 1:] > spans_s[:, :1], spans_s, np.nan)


def has_neutral_baselines(session: Session) -> bool:
    """Whether the baselines are neutral clips. An import may lack the clips of its protocol."""
    if not session.record.protocol.has_neutral_clips:
        return False
    is_lacking = np.isnan(neutral_spans_s(analysed_trials(session))[:, 0])
    return bool(2 * is_lacking.sum() <= len(is_lacking))


def onsets_and_durations_s(session: Session) -> list[list[float]]:
    """Return the onset and the rounded duration of each analysed trial's stimulus."""
    windows = trial_windows(session, Scoring())
    return np.column_stack([windows.start_s, windows.duration_s]).tolist()


def trial_windows(session: Session, scoring: Scoring) -> Windows:
    """Return each analysed trial's window. Its baseline is its neutral clip or the time before."""
    trials = analysed_trials(session)
    onsets_s = trials["onset_s"].to_numpy()
    windows = Windows.after(onsets_s, trials["duration_s"].to_numpy(), scoring.baseline_s)
    every_s = np.sort(session.trials["onset_s"].dropna())
    steps_s = np.diff(every_s, prepend=-np.inf, append=np.inf)
    places = np.searchsorted(every_s, onsets_s)
    windows = replace(windows, spacing_s=np.minimum(steps_s[places], steps_s[places + 1]))
    if has_neutral_baselines(session):
        start_s, end_s = neutral_spans_s(trials).T
        return replace(windows, baseline_start_s=start_s, baseline_end_s=end_s)
    return windows
