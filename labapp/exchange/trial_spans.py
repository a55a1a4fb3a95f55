"""Deciding which span of the signal belongs to each imported trial, and to no other."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from labapp.controls import command, in_console, option
from labapp.errors import LabappError
from labapp.exchange.marks import listed_times
from labapp.exchange.options import ImportOptions
from labapp.formats.import_warnings import MissingChoice, warn
from labapp.formats.recording import Recording
from labapp.store.record import SessionRecord
from labapp.study.folder import DEFAULT_PROTOCOL
from labapp.study.stimuli.manifest import Stimulus
from labapp.wording import some_of

DOUBLED_S = 0.5  # The same mark again within this is a bounce or a repeated message.
SHORTEST_STIMULUS_S = 1.0  # A shorter duration is that of a pulse or a flash.
_SAME_TIME_S = 0.002
_SLACK_S = 0.02  # An overlap of about a frame is trimmed without a warning.


def inside_signal(trials: pd.DataFrame, recording: Recording) -> pd.DataFrame:
    """Sort trials by time, and drop those that are doubled or outside the signal. None is moved."""
    trials = trials.sort_values("onset_s", kind="stable")
    outside = ~trials["onset_s"].between(0, recording.duration_s, inclusive="left")
    where = f"outside the signal, which runs from 0 to {recording.duration_s:.1f} s"
    if 2 * outside.sum() > len(trials):
        raise LabappError(
            f"{outside.sum()} of {len(trials)} onsets lie {where}: "
            f"{listed_times(trials['onset_s'][outside])}. They may come from another recording or "
            f"clock (see {option('--offset')}), or be in another unit (see "
            f"{option('--column', 'onset_ms=NAME')})."
        )
    if outside.any():
        warn(f"Onsets {where}, are left out: {listed_times(trials['onset_s'][outside])}.")
    trials = trials[~outside]
    names = trials.filter(["label", "stimulus"]).fillna("")
    doubled = (names == names.shift()).all(axis=1) & (trials["onset_s"].diff() < DOUBLED_S)
    if doubled.any():
        warn(f"Doubled marks are counted once: {listed_times(trials['onset_s'][doubled])}.")
    trials = trials[~doubled].reset_index(drop=True)
    if (at_once := trials["onset_s"].diff() < _SAME_TIME_S).any():
        raise LabappError(
            f"Different trials start at the same time: {listed_times(trials['onset_s'][at_once])}. "
            f"Remove the wrong ones, or name the labels of the trials with {option('--only')}."
        )
    return trials


def with_wanted_lengths(
    trials: pd.DataFrame,
    record: SessionRecord,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
) -> pd.DataFrame:
    """Add each trial's length as `wanted_s`, and what gave it as `window_from`.

    That is `--window`, or else the table or photodiode, the manifest, or the protocol.
    """
    if options.window_s is not None:
        return trials.assign(wanted_s=float(options.window_s), window_from=option("--window"))
    listed_s = trials["stimulus"].map({name: clip.duration_s for name, clip in manifest.items()})
    stated_s = trials.get("duration_s", pd.Series(np.nan, trials.index))
    is_stated = stated_s >= SHORTEST_STIMULUS_S
    wanted_s = stated_s.where(is_stated).fillna(listed_s.astype(float))
    source = "the files" if is_stated.any() else "the list of stimuli"
    protocol = record.protocol
    steps = {name: protocol.stimulus_step(name, 1).step for name in protocol.every_condition}
    planned_s = {name: sum(step.seconds) / 2 for name, step in steps.items() if step.seconds}
    if planned_s and wanted_s.isna().all():
        wanted_s = trials["condition"].map(planned_s).astype(float)
        wanted_s = wanted_s.fillna(next(iter(planned_s.values())))
        source = f"the protocol {record.protocol_name}"
        _check_trials_follow_protocol(trials, wanted_s.median(), record, manifest, options)
    elif planned_s:
        wanted_s = wanted_s.fillna(wanted_s.median())
    if trials.empty or wanted_s.isna().any():
        raise MissingChoice(
            "How long each trial lasts is not known. Give an events table with a column "
            f"duration_s, list the clips with {command('stimuli', 'clips')}, or set one length "
            f"for all with {option('--window')}.",
            "window",
        )
    return trials.assign(wanted_s=wanted_s, window_from=source)


def _check_trials_follow_protocol(
    trials: pd.DataFrame,
    planned_s: float,
    record: SessionRecord,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
) -> None:
    """Ask for the trials' length unless they are the protocol's, whose time is then theirs."""
    protocol, name, conditions = record.protocol, record.protocol_name, trials["condition"]
    is_own = conditions.isin(list(protocol.every_condition)) | trials["stimulus"].isin([*manifest])
    if protocol.kind == "pictures":  # Its conditions are classes of valence and arousal.
        is_own |= trials.filter(regex="^(valence|arousal)_norm$").notna().any(axis=1)
    # A trigger code, or one label on every trial, says nothing about the conditions.
    is_named = conditions.notna() & pd.to_numeric(conditions, errors="coerce").isna()
    foreign = conditions[is_named & ~is_own & (conditions.nunique() > 1)]
    if len(foreign) > is_own.sum() and any(protocol.every_condition):
        why = f"it lacks these conditions: {some_of(sorted(set(foreign)), 4)}"
    else:
        # The console always names a protocol, and opens on the default one.
        is_chosen = name != DEFAULT_PROTOCOL or (options.protocol and not in_console())
        extra_count = len(trials) - sum(c.count for c in protocol.every_condition.values())
        has_its_count = 0 <= extra_count <= protocol.design.practice_trials
        has_its_shape = has_its_count and trials["onset_s"].diff().median() > planned_s
        if is_own.any() or is_chosen or has_its_shape:
            return
        why = "nothing shows that these trials are from that study"
    how = (
        "“Study ▸ New protocol”"
        if in_console()
        else "“Study ▸ New protocol” in the console, or as protocols/NAME.toml (see "
        f"{command('manual')}), and add --protocol NAME"
    )
    raise MissingChoice(
        f"The files do not say how long a trial lasts. Give that with "
        f"{option('--window', 'SECONDS')}. The {planned_s:g} s of the protocol {name} are not "
        f"used, because {why}. A study of your own is better imported under its own protocol, "
        f"or its report gets the title and analysis of “{protocol.title}”. Make one with {how}.",
        "window",
    )


def without_overlap(
    onsets_s: pd.Series, wanted_s: pd.Series, next_s: pd.Series, recording: Recording
) -> pd.Series:
    """Cut each window so that it ends by `next_s`. Equal windows stay equal where they can."""
    room_s = (next_s - onsets_s).fillna(np.inf)
    overlaps = wanted_s > room_s + _SLACK_S
    durations_s = wanted_s
    if overlaps.any():
        # One stray mark must not shorten every window, so unusually short intervals are ignored.
        usual_s = room_s[room_s >= 0.75 * room_s[np.isfinite(room_s)].median()].min()
        common_s = np.floor(usual_s * 10 + 1e-6) / 10
        if np.ptp(wanted_s) < 0.1 and 0 < common_s < wanted_s.min():
            durations_s = wanted_s.clip(upper=common_s)
            warn(
                f"A window of {wanted_s.median():g} s would overlap the next trial in "
                f"{overlaps.sum()} of {len(onsets_s)} trials, so every window is cut to "
                f"{common_s:g} s. Give all sessions the same length with {option('--window')}."
            )
        if (still := durations_s > room_s + _SLACK_S).any():
            warn(
                f"The windows at {listed_times(onsets_s[still])} would overlap the next trial, "
                "and are cut short there. If some marks are not trials, name those that are "
                f"with {option('--only')}."
            )
    joins_s = np.append(np.sort(recording.joins_s), np.inf)
    to_join_s = joins_s[np.searchsorted(joins_s, onsets_s, side="right")] - onsets_s
    if (paused := durations_s > to_join_s).any():
        times = listed_times(onsets_s[paused])
        warn(f"Recording was paused in the trials at {times}; they end there.")
    if (late := onsets_s + durations_s.clip(upper=room_s) > recording.duration_s + _SLACK_S).any():
        warn(f"The signal ends during the trials at {listed_times(onsets_s[late])}.")
    return durations_s.clip(upper=np.minimum(room_s, to_join_s))
