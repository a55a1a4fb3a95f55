"""The stretch of signal that belongs to each imported trial, and to no other."""

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange.marks import listed_times
from labapp.formats.recording import Recording

DOUBLED_S = 0.5  # The same mark again within this is a bounce or a repeated message.
SHORTEST_STIMULUS_S = 1.0  # A shorter duration is that of a pulse or a flash.


def inside_signal(trials: pd.DataFrame, recording: Recording, warnings: list[str]) -> pd.DataFrame:
    """Trials in order of time, without those outside the signal or doubled. None is ever moved."""
    trials = trials.sort_values("onset_s", kind="stable")
    outside = ~trials["onset_s"].between(0, recording.duration_s, inclusive="left")
    where = f"outside the signal, which runs from 0 to {recording.duration_s:.1f} s"
    if 2 * outside.sum() > len(trials):
        raise LabappError(
            f"{outside.sum()} of {len(trials)} onsets lie {where}: "
            f"{listed_times(trials['onset_s'][outside])}. They may come from another recording or "
            "clock (see --offset), or be in another unit (say --column onset_ms=NAME)."
        )
    if outside.any():
        warnings.append(
            f"Onsets {where}, are left out: {listed_times(trials['onset_s'][outside])}."
        )
    trials = trials[~outside]
    names = trials.filter(["label", "stimulus"]).fillna("")
    doubled = (names == names.shift()).all(axis=1) & (trials["onset_s"].diff() < DOUBLED_S)
    if doubled.any():
        warnings.append(
            f"Doubled marks are counted once: {listed_times(trials['onset_s'][doubled])}."
        )
    trials = trials[~doubled].reset_index(drop=True)
    if (at_once := trials["onset_s"].diff() < 0.002).any():
        raise LabappError(
            f"Different trials start at the same time: {listed_times(trials['onset_s'][at_once])}. "
            "Remove the wrong ones, or name the labels of the trials with --only."
        )
    return trials


def stated_durations_s(trials: pd.DataFrame) -> pd.Series:
    durations_s = trials.get("duration_s", pd.Series(np.nan, trials.index))
    return durations_s.where(durations_s >= SHORTEST_STIMULUS_S)


def without_overlap(
    onsets_s: pd.Series,
    wanted_s: pd.Series,
    next_s: pd.Series,
    recording: Recording,
    warnings: list[str],
) -> pd.Series:
    """Windows that end before whatever comes next. Equal windows stay equal where they can."""
    room_s = (next_s - onsets_s).fillna(np.inf)
    overlaps = wanted_s > room_s + 0.02
    durations_s = wanted_s
    if overlaps.any():
        # One stray mark must not shorten every window, so rooms far below the usual do not count.
        usual_s = room_s[room_s >= 0.75 * room_s[np.isfinite(room_s)].median()].min()
        common_s = np.floor(usual_s * 10 + 1e-6) / 10
        if np.ptp(wanted_s) < 0.1 and 0 < common_s < wanted_s.min():
            durations_s = wanted_s.clip(upper=common_s)
            warnings.append(
                f"A window of {wanted_s.median():g} s would overlap the next trial in "
                f"{overlaps.sum()} of {len(onsets_s)} trials, so every window is cut to "
                f"{common_s:g} s. Give all sessions of a study the same one with --window."
            )
        if (still := durations_s > room_s + 0.02).any():
            warnings.append(
                f"The windows at {listed_times(onsets_s[still])} would overlap the next trial, "
                "and are cut short there. If some marks are no trials, name those that are "
                "with --only."
            )
    joins_s = np.append(np.sort(recording.joins_s), np.inf)
    to_join_s = joins_s[np.searchsorted(joins_s, onsets_s, side="right")] - onsets_s
    if (paused := durations_s > to_join_s).any():
        warnings.append(
            f"Recording was paused in the trials at {listed_times(onsets_s[paused])}; "
            "they end there."
        )
    if (late := onsets_s + durations_s.clip(upper=room_s) > recording.duration_s + 0.02).any():
        warnings.append(f"The signal ends during the trials at {listed_times(onsets_s[late])}.")
    return durations_s.clip(upper=np.minimum(room_s, to_join_s))
