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
from labapp.store.listing import RECORD_FILE, current_state
from labapp.store.raw_files import read_part
from labapp.store.record import SessionRecord, read_record
from labapp.store.signal import Signal
from labapp.store.sound_onsets import time_sounds_by_recording
from labapp.store.timeline import build_timeline
from labapp.store.trial_flags import trial_flags
from labapp.wording import counted


@dataclass(frozen=True)
class Session:
    """Time 0 is the first sample. `trials` has a row for each finished trial, practice apart.

    `warnings` says what was missing from the raw files.
    """

    folder: Path
    record: SessionRecord
    state: str
    signals: dict[str, Signal]
    trials: pd.DataFrame
    events: pd.DataFrame
    warnings: list[str]


def load_session(folder: Path | str) -> Session:
    """Read a session from its raw files, however it ended. Nothing on disk is changed."""
    folder = Path(folder)
    record = read_record(folder)
    files = [read_part(folder, record, part) for part in record.parts]
    return assemble_session(folder, record, files)


def assemble_session(folder: Path, record: SessionRecord, files: Sequence[XdfFile]) -> Session:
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
            f"{part.file} was cut off or damaged. All its sound chunks were read: "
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
    listed = record.model_dump(include={"parts", "parts_before_attaching"})
    for path in unlisted_raw_files(folder, listed):
        yield (
            f"{path.name} is not used, since {RECORD_FILE} does not list it. If it is this "
            f"session's, restore {RECORD_FILE} from the backup."
        )


def _has_gap(signals: list[Signal], onset_s: float, duration_s: float) -> bool:
    if np.isnan(onset_s + duration_s):  # An attached recording misses the trial's start or end.
        return bool(signals)
    return any(np.isnan(signal.window(onset_s, duration_s)).any() for signal in signals)
