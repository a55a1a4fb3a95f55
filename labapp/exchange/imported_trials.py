"""The trials of a recording that was not run with labapp, as a session's events."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange import trial_spans
from labapp.exchange.event_clock import CARRIED
from labapp.exchange.event_table import read_events
from labapp.exchange.labels import declared_conditions, label_trials
from labapp.exchange.marks import find_marks, trials_from_marks, without_strays, words
from labapp.exchange.options import ImportOptions
from labapp.exchange.own_files import own_events
from labapp.formats.recording import RecordedChannel, Recording
from labapp.store.events import Event, events_of_trials
from labapp.study.protocol import Protocol, SceneProtocol
from labapp.study.stimuli.manifest import NEUTRAL, Stimulus

MAX_IMPORTED_TRIALS = 20_000
_STORED = re.compile(
    r"trial|block|stimulus|condition|code|skipped|(valence|arousal)_(norm|self|rating)|"
    r"(onset|duration|response_time)_s"
)
_RESERVED = re.compile(
    rf"{_STORED.pattern}|participant|session|event|gap|flag|rejected|seen_before|late_frames|"
    r"answers|sound_file|refresh_rate_hz|(time|offset|end|cue|baseline_onset|baseline_offset)_s",
    re.I,
)


@dataclass(frozen=True)
class FoundTrials:
    """Events on the recording's clock, and where the onsets came from."""

    events: list[Event]
    source: str
    carried_columns: tuple[str, ...] = ()
    share_marked: float = 0.0  # of a table's rows


def find_trials(
    recording: Recording,
    channels: Mapping[str, Sequence[RecordedChannel]],
    protocol: Protocol,
    manifest: Mapping[str, Stimulus],
    who: tuple[str, int],
    options: ImportOptions,
    warnings: list[str],
) -> FoundTrials:
    if not (options.events or options.trials_from) and (own := own_events(recording)) is not None:
        if options.window_s or options.only or options.conditions:
            raise LabappError(
                "This file has its own trials. Leave out --window, --only and --condition."
            )
        return FoundTrials(own, "labapp's own events")
    marks, share_marked = find_marks(recording, channels), 0.0
    conditions = [*declared_conditions(protocol), *options.conditions]
    labelled = list(marks.values())
    if table := options.events or (not options.trials_from and recording.events):
        placed = read_events(table, recording, marks, who, options, warnings)
        source = table.name + (f", timed by the {placed.timed_by}" if placed.timed_by else "")
        labelled, share_marked = [placed.rows, *labelled], placed.share_marked
        rows = without_strays(placed.rows, options.only, conditions, warnings, are_rows=True)
    elif options.offset_s is not None or options.columns or options.scale or options.norm_scale:
        raise LabappError("--offset, --column and --scale describe an events table. Add --events.")
    else:
        rows, source = trials_from_marks(marks, options, conditions, warnings)
    if len(rows) > MAX_IMPORTED_TRIALS:
        raise LabappError(
            f"{source} would give {len(rows):,} trials, and the limit is {MAX_IMPORTED_TRIALS:,}. "
            "Name the labels of the trials with --only, or their source with --trials-from."
        )
    others = pd.concat([each[["onset_s", "label"]] for each in labelled or [rows]])
    rest = _rest_events(others.reset_index(drop=True))
    if rows.empty or (len(rest) == len(rows) and _rest_events(rows) == rest):
        if not rest and not options.trials_from:
            warnings.append(
                "Nothing marks a trial, so the session has no trials and counts as one period of "
                "rest. If it had trials, give their table with --events."
            )
        whole = {"rest_start": 0.0, "rest_end": recording.duration_s}
        return FoundTrials(rest or [{"event": e, "time_s": s} for e, s in whole.items()], source)
    rows = trial_spans.inside_signal(rows, recording, warnings)
    trials = label_trials(rows, protocol, manifest, options, warnings)
    if isinstance(protocol, SceneProtocol):
        trials = _timed_scenes(trials, others, recording, protocol, manifest, options, warnings)
    else:
        wanted_s = _wanted_s(trials, protocol, manifest, options)
        onsets_s = trials["onset_s"]
        trials["duration_s"] = trial_spans.without_overlap(
            onsets_s, wanted_s, onsets_s.shift(-1), recording, warnings
        )
    trials = trials.assign(trial=np.arange(1, len(trials) + 1))
    trials["block"] = _blocks(trials)
    names = {name: name.removeprefix(CARRIED) for name in trials if name.startswith(CARRIED)}
    names = {old: f"log_{new}" if _RESERVED.fullmatch(new) else new for old, new in names.items()}
    events = [*rest, *_trial_events(trials, names)]
    return FoundTrials(events, source, tuple(names.values()), share_marked)


def _wanted_s(
    trials: pd.DataFrame,
    protocol: Protocol,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
) -> pd.Series:
    """Each trial's length: by `--window`, the table or the light, the manifest, or the protocol."""
    if options.window_s is not None:
        return pd.Series(float(options.window_s), trials.index)
    listed_s = trials["stimulus"].map({name: clip.duration_s for name, clip in manifest.items()})
    wanted_s = trial_spans.stated_durations_s(trials).fillna(listed_s.astype(float))
    steps = {name: protocol.stimulus_step(name, 1).step for name in protocol.every_condition}
    planned_s = {name: sum(step.seconds) / 2 for name, step in steps.items() if step.seconds}
    if planned_s:
        wanted_s = wanted_s.fillna(wanted_s.median())
        wanted_s = wanted_s.fillna(trials["condition"].map(planned_s).astype(float))
        wanted_s = wanted_s.fillna(next(iter(planned_s.values())))
    if trials.empty or wanted_s.isna().any():
        raise LabappError(
            "How long each trial lasts is not known. Give an events table with a column "
            "duration_s, list the clips with `labapp stimuli clips`, or set one --window for all."
        )
    return wanted_s


def _blocks(trials: pd.DataFrame) -> pd.Series:
    """Only a table declares blocks. A trial that is in none is a block of its own."""
    given = trials.get("block", trials["trial"])
    if pd.api.types.is_integer_dtype(given) and given.is_monotonic_increasing:
        return given
    return (given != given.shift()).fillna(True).cumsum()


def _timed_scenes(
    trials: pd.DataFrame,
    others: pd.DataFrame,
    recording: Recording,
    protocol: SceneProtocol,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
    warnings: list[str],
) -> pd.DataFrame:
    """Each scene with its length, and with the neutral clip before it."""
    neutral = trials["label"].map(_is_baseline) | trials["stimulus"].map(
        lambda name: _is_baseline(name) or (name in manifest and manifest[name].set == NEUTRAL),
        na_action="ignore",
    ).eq(True)
    marked = [others["onset_s"][others["label"].map(_is_baseline)], trials["onset_s"][neutral]]
    baselines_s = np.append(-np.inf, np.unique(np.concatenate(marked)))
    trials = trials[~neutral].reset_index(drop=True)
    onsets_s = trials["onset_s"]
    wanted_s = _wanted_s(trials, protocol, manifest, options)
    last_marked_s = pd.Series(baselines_s[np.searchsorted(baselines_s, onsets_s) - 1])
    starts_s = trials.get("baseline_onset_s", last_marked_s)
    starts_s = starts_s.where(
        (starts_s > onsets_s.shift(fill_value=-np.inf)) & (starts_s < onsets_s)
    )
    next_s = starts_s.fillna(onsets_s).shift(-1)
    durations_s = trial_spans.without_overlap(onsets_s, wanted_s, next_s, recording, warnings)
    length_s = protocol.timing.baseline_s
    if starts_s.isna().any():
        warnings.append(
            f"{starts_s.isna().sum()} scenes have no mark for their neutral clip. Each one's "
            f"baseline is the {length_s:g} s before it, as far as no other scene played in them."
        )
        free_s = np.maximum(onsets_s - length_s, (onsets_s + durations_s).shift(fill_value=0.0))
        starts_s = starts_s.fillna(free_s.where(free_s <= onsets_s - 1))
    return trials.assign(
        duration_s=durations_s,
        baseline_onset_s=starts_s,
        baseline_offset_s=np.minimum(starts_s + length_s, onsets_s),
    )


def _is_baseline(label: str) -> bool:
    return re.match(r"(baseline|neutral)\d*\b(?!.*\b(end|offset|stop))", words(label)) is not None


def _rest_events(marks: pd.DataFrame) -> list[Event]:
    """Markers such as "rest start" and "rest end" bound the resting baseline."""
    names = marks["label"].map(words).str.extract(r"^rest(?:ing)? (start|end)$", expand=False)
    found = marks.assign(name=names).dropna(subset="name").drop_duplicates("name")
    return [{"event": f"rest_{row.name}", "time_s": row.onset_s} for row in found.itertuples()]


def _trial_events(trials: pd.DataFrame, carried: Mapping[str, str]) -> list[Event]:
    baselines = [
        {"event": name, "trial": trial, "time_s": time_s}
        for name in ("baseline_onset", "baseline_offset")
        if "baseline_offset_s" in trials
        for trial, time_s in trials.set_index("trial")[f"{name}_s"].dropna().items()
    ]
    stored = trials[[*filter(_STORED.fullmatch, trials), *carried]].rename(columns=carried)
    events = [*baselines, *events_of_trials(stored)]
    return sorted(events, key=lambda event: event["trial"])
