"""Opening a session folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.formats.xdf.xdf_reader import XdfFile
from labapp.roles import FEATURE_PREFIXES
from labapp.store.events import session_answers, trial_table
from labapp.store.identity import unlisted_raw_files
from labapp.store.listing import current_state
from labapp.store.raw_files import read_part
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_json import RECORD_FILE
from labapp.store.signal import Signal
from labapp.store.sound_onsets import time_sounds_by_recording
from labapp.store.timeline import build_timeline
from labapp.store.trial_flags import trial_flags
from labapp.wording import counted


@dataclass(frozen=True)
class Session:
    """One session of one participant, as `load_session` returns it.

    Every time is in seconds on one time line, whose 0 is the first sample.

    Attributes
    ----------
    folder : pathlib.Path
        The session's folder.
    record : SessionRecord
        The contents of session.json, such as `participant`, `session` and `notes`.
    state : str
        "complete", "stopped" or "interrupted", or "running" while it is being recorded.
    signals : dict of str to Signal
        The signals by role, such as "ecg". A channel of the role "other" is under its label.
    trials : pandas.DataFrame
        A row for each finished trial, without practice trials. `onset_s` and `duration_s` locate
        the trial, `gap` is true if samples are missing in it, and `flag` names any disturbance.
    events : pandas.DataFrame
        A row for each event, in the order written, with its `time_s` and its name in `event`.
    warnings : list of str
        A sentence for each thing that was missing from the raw files or damaged in them.

    Examples
    --------
    >>> import labapp
    >>> session = labapp.load_session("sessions/S01/iaps-01")
    >>> session.record.participant, session.record.session
    ('S01', 1)
    >>> len(session.trials), session.warnings
    (80, [])
    """

    folder: Path
    record: SessionRecord
    state: str
    signals: dict[str, Signal]
    trials: pd.DataFrame
    events: pd.DataFrame
    warnings: list[str]


def load_session(folder: Path | str) -> Session:
    """Read a session from its raw files, however it ended. Nothing on disk is changed.

    The raw files are verified against their checksums, and damaged chunks are left out with a
    warning. Each stream's true rate is fitted from its time stamps, and the events are moved onto
    the samples' time line. No sample is resampled or filtered. The recording of a resumed session
    follows the earlier one after a gap of 2 s.

    Parameters
    ----------
    folder : pathlib.Path or str
        The session's folder, such as "sessions/P01/iaps-01".

    Returns
    -------
    Session
        The signals, trials and events, with times in seconds from the first sample.

    Raises
    ------
    LabappError
        If the folder is not a session or was written by a newer labapp, if session.json is damaged,
        or if a raw file is missing or belongs to another session.

    Examples
    --------
    >>> import labapp
    >>> session = labapp.load_session("sessions/S01/iaps-01")
    >>> session.state
    'complete'
    >>> sorted(session.signals)
    ['cor', 'ecg', 'rsp', 'sc', 'zyg']
    """
    folder = Path(folder)
    record = read_record(folder)
    files = [read_part(folder, record, part) for part in record.parts]
    return assemble_session(folder, record, files)


def assemble_session(folder: Path, record: SessionRecord, files: Sequence[XdfFile]) -> Session:
    """Build a session from its record and its opened raw files, one for each of `record.parts`."""
    timeline = build_timeline(files, [part.delay_s for part in record.parts])
    for part, start_s in zip(record.parts, timeline.part_starts_s, strict=True):
        part.start_s = start_s
    unheard = time_sounds_by_recording(timeline.events, timeline.signals.get("audio"))
    record.answers = session_answers(timeline.events)
    trials = trial_table(timeline.events, record.plan)
    if record.protocol.trial and record.plan.trials:  # A column is there even if it is empty.
        absent = [name for name in record.protocol.trial_columns if name not in trials]
        trials[absent] = np.nan
    physiology = [signal for role, signal in timeline.signals.items() if role in FEATURE_PREFIXES]
    windows = trials[["onset_s", "duration_s"]].to_numpy()
    trials["gap"] = np.array([_has_gap(physiology, *window) for window in windows], dtype=bool)

    trials["flag"] = trial_flags(trials, timeline.events, record)
    survived_s = max((signal.duration_s for signal in timeline.signals.values()), default=0)
    warnings = [f"The stream {name} holds no samples." for name in timeline.empty_streams]
    if unheard:
        warnings.append(
            f"{counted(unheard, 'sound')} could not be found in the audio channel, and have the "
            "time that was scheduled. Check that they sounded, and the channel's cable."
        )
    warnings += map(str, timeline.other_rates)
    state = current_state(folder, record.state)
    if state != "running":
        warnings += [
            f"{part.file} was cut off or damaged. All its undamaged chunks were read: "
            f"the session holds {survived_s:.1f} s and {len(trials)} trials."
            for part, file in zip(record.parts, files, strict=True)
            if file.lost_bytes or not file.has_footers
        ]
        warnings += _listing_warnings(folder, record)
    if state == "complete" and len(trials) < record.trials_done:
        state = "interrupted"
    events = pd.DataFrame(timeline.events or {"time_s": [], "event": []})
    events = events[["time_s", *events.columns.drop("time_s")]]
    return Session(folder, record, state, timeline.signals, trials, events, warnings)


def _listing_warnings(folder: Path, record: SessionRecord) -> Iterator[str]:
    for part in record.parts:
        if part.was_unlisted:
            yield (
                f"{RECORD_FILE} had been replaced by an older copy, which did not list "
                f"{part.file}. That file is included; notes made since then may be missing."
            )
    for path in unlisted_raw_files(folder, {part.file for part in record.every_part}):
        yield (
            f"{path.name} is not used, because {RECORD_FILE} does not list it. If it is this "
            f"session's, restore {RECORD_FILE} from the backup."
        )


def _has_gap(signals: list[Signal], onset_s: float, duration_s: float) -> bool:
    if np.isnan(onset_s + duration_s):  # An attached recording misses the trial's start or end.
        return bool(signals)
    return any(np.isnan(signal.window(onset_s, duration_s)).any() for signal in signals)
