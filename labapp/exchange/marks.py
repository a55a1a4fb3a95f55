"""The marks in a recording that could be trial onsets: markers, trigger codes and light.

Marks are a table of `onset_s` and `label`, in order of time, perhaps with `code` and `duration_s`.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.matching import nearest_mark
from labapp.exchange.options import ImportOptions
from labapp.exchange.pulses import light_pulses, trigger_pulses
from labapp.formats.import_warnings import collect_warnings, warn
from labapp.formats.recording import RecordedChannel, Recording
from labapp.wording import some_of

TRIGGER, PHOTODIODE, MARKERS = "trigger", "photodiode", "markers"
NO_SOURCE = "none"
SAME_EVENT_S = 0.25  # Marks of one event from different sources lie closer than this.

_NO_TRIAL = re.compile(
    r"\b(ends?|stop|offset|fix|fixation|cross|rating|rated|response|rt|key|keypress|iti|isi|blank|"
    r"rest|baseline|pause|break|instructions?|practice)\b|^(start|begin)$|"
    r"\b(session|experiment|exp|block|recording|task|run) (start|begin)|"
    r"\b(start|begin) (of )?(session|experiment|exp|block|recording|task|run)\b"
)
_PERIOD_BOUND = "(?:rest|resting|baseline) (?:start|end)"
_OTHER_SCREEN = re.compile(
    r"(fix|fixation|fixation cross|rating|response|rt|iti|isi|blank|instructions?|practice|"
    rf"{_PERIOD_BOUND})[ \d]*"
)


def find_marks(
    recording: Recording, channels: Mapping[str, Sequence[RecordedChannel]]
) -> dict[str, pd.DataFrame]:
    """Return the marks by source: `trigger`, `photodiode`, and `markers` or each stream's name."""
    marks = {}
    for stream in dict.fromkeys(marker.stream for marker in recording.markers):
        markers = [m for m in recording.markers if m.stream == stream and not m.automatic]
        name = stream if stream not in ("", TRIGGER, PHOTODIODE) else MARKERS
        marks[name] = _marks([m.time_s for m in markers], [m.label for m in markers])
    if TRIGGER in channels:
        pulses = trigger_pulses(channels[TRIGGER][0])
        marks[TRIGGER] = _marks(pulses.times_s, map(str, pulses.codes)).assign(code=pulses.codes)
    if PHOTODIODE in channels:
        pulses = light_pulses(channels[PHOTODIODE][0])
        unlabelled = _marks(pulses.times_s, [""] * len(pulses.times_s))
        marks[PHOTODIODE] = unlabelled.assign(duration_s=pulses.durations_s)
    return {source: table for source, table in marks.items() if len(table)}


def chosen_sources(marks: dict[str, pd.DataFrame], wanted: str | None) -> dict[str, pd.DataFrame]:
    """Keep the sources of marks that `--trials-from` names, or all if it names none."""
    if wanted is None or (key := wanted.casefold()) == NO_SOURCE:
        return {} if wanted else marks
    chosen = {
        source: table
        for source, table in marks.items()
        if key == source.casefold() or (key == MARKERS and source not in (TRIGGER, PHOTODIODE))
    }
    if not chosen:
        raise LabappError(
            f"The recording has no marks from {wanted!r}. It has: {', '.join(marks) or 'none'}."
        )
    return chosen


def trials_from_marks(
    marks: dict[str, pd.DataFrame], options: ImportOptions, conditions: Collection[str]
) -> tuple[pd.DataFrame, str]:
    """Return the trials, and a description of their source.

    Labels come from the best-labelled marks, and times from the most exact ones.
    """
    sources = chosen_sources(marks, options.trials_from)
    if options.only:
        fitting = {s: t for s, t in sources.items() if is_wanted(t["label"], options.only).any()}
        if fitting:  # A photodiode has no labels, but can still time the trials.
            sources = {s: t for s, t in sources.items() if s == PHOTODIODE} | fitting
    streams = [source for source in sources if source not in (TRIGGER, PHOTODIODE)]
    streams.sort(key=lambda stream: -len(sources[stream]))
    if len(streams) > 1:
        counts = ", ".join(f'"{stream}" ({len(sources[stream])})' for stream in streams)
        example = f'"{streams[0]}"'
        raise LabappError(
            f"The recording has several sets of markers: {counts}. Say which set marks the trials "
            f"with {option('--trials-from', example)}."
        )
    order = [source for source in (*streams, TRIGGER, PHOTODIODE) if source in sources]
    if not order:
        return _marks([], []), "nothing"
    source, timed_by = order[0], ""
    with collect_warnings() as notes:  # They are dropped if these marks turn out not to be used.
        trials = without_strays(sources[source], options.only, conditions)
    for other in order[1:]:
        exact = sources[other]
        nearest = nearest_mark(exact["onset_s"].to_numpy(), trials["onset_s"].to_numpy())
        met = exact.iloc[nearest].set_axis(trials.index).drop(columns="label")
        close = (met["onset_s"] - trials["onset_s"]).abs() <= SAME_EVENT_S
        if 2 * close.sum() > len(trials) or (close.any() and 2 * close.sum() > len(exact)):
            trials = met.where(close).combine_first(trials)
            timed_by += f", timed by the {other}"
            if not close.all():
                missed_s = trials["onset_s"][~close]
                notes.append(f"The {other} misses the trials at {listed_times(missed_s)}.")
        elif source in streams and not (timed_by or options.only) and len(trials) <= 2 * len(exact):
            advice = f"To use them, set {option('--trials-from')} to markers."
            notes = [f"{len(trials)} markers are not used. {advice}"]
            source, trials = other, exact
        else:
            notes.append(f"The {other}'s {len(exact)} pulses fit no trials, and are not used.")
    warn(*notes)
    name = source if source in (TRIGGER, PHOTODIODE, MARKERS) else f"markers {source}"
    return trials, name + timed_by


def without_strays(
    marks: pd.DataFrame, only: Sequence[str], conditions: Collection[str], are_rows: bool = False
) -> pd.DataFrame:
    """Keep the marks that `--only` names, or else the declared conditions and likely stimuli.

    With `are_rows`, the marks are a table's rows. Those are trials unless their whole label names
    another screen, and if that label could be a condition, the user is asked.
    """
    labels = marks["label"]
    if only:
        if not (wanted := is_wanted(labels, only)).any():
            raise LabappError(
                f"{option('--only')} fits no label. The labels are {listed_labels(labels)}."
            )
        return marks[wanted]
    names_other_screen = _OTHER_SCREEN.fullmatch if are_rows else _NO_TRIAL.search
    stray = labels.map(lambda label: bool(names_other_screen(words(label)))).astype(bool)
    repeats = labels.map(labels.value_counts())
    # A picture may be called Cross or Key, but unlike a fixation cross it is shown only once.
    named = labels.str.contains(r"\.[A-Za-z]\w{2,3}$") | (labels == marks.get("stimulus", np.nan))
    stray &= ~named | (repeats > 1)
    if stray.all():
        return marks
    if not are_rows and named[~stray].mean() > 0.5:
        stray |= ~named
    elif not are_rows and (repeats[~stray] >= 4).mean() >= 0.8:
        stray |= ~named & (repeats == 1)
    declared = labels.str.casefold().isin([name.casefold() for name in conditions])
    stray &= ~declared
    # "ITI" or "blank" is a condition in some studies, unless the conditions are all declared.
    doubtful = stray & ~named & ~labels.map(words).str.match(_PERIOD_BOUND)
    if are_rows and doubtful.any() and not declared[~stray].all():
        raise LabappError(
            f"The table's rows called {listed_labels(labels[doubtful])} may be trials or other "
            f"screens. Its other rows are {listed_labels(labels[~stray])}. Name the labels of the "
            f"trials with {option('--only', 'LABEL,LABEL')}; * stands for all."
        )
    if stray.any():
        warn(
            f"Stray marks are not taken for trials: {listed_labels(labels[stray])}. "
            f"If some are trials, name the labels of all trials with {option('--only', 'LABEL')}."
        )
    return marks[~stray]


def is_wanted(labels: pd.Series, only: Sequence[str]) -> pd.Series:
    patterns = [part.strip().casefold() for entry in only for part in (entry, *entry.split(","))]
    folded = labels.fillna("").str.casefold()
    return folded.map(
        lambda label: any(label == p or fnmatchcase(label, p) for p in patterns)
    ).astype(bool)


def words(label: str) -> str:
    """Return a label as lower-case words, so that "restStart" and "REST_START" are the same."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", label).strip().lower()


def listed_labels(labels: pd.Series) -> str:
    counts = labels.value_counts()
    return some_of((f'"{label[:40]}" ({count})' for label, count in counts.items()), 8)


def listed_times(times_s: Iterable[float]) -> str:
    return some_of((f"{time_s:.3f} s" for time_s in times_s), 8)


def _marks(times_s: Iterable[float], labels: Iterable[str]) -> pd.DataFrame:
    columns = {"onset_s": np.fromiter(times_s, float), "label": pd.array(list(labels), dtype="str")}
    return pd.DataFrame(columns).sort_values("onset_s", kind="stable", ignore_index=True)
