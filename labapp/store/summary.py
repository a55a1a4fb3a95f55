"""Writing what summarises a finished session: events.tsv, and the timing in session.json."""

from pathlib import Path

import pandas as pd

from labapp.formats.tables.write_table import write_csv
from labapp.store.checksums import take_checksums
from labapp.store.record import SessionRecord, now, write_record
from labapp.store.record_parts import SignalTiming, TimingSummary
from labapp.store.session import Session

EVENTS_FILE = "events.tsv"


def write_trials(folder: Path, trials: pd.DataFrame) -> None:
    write_csv(trials, folder / EVENTS_FILE, separator="\t", missing="n/a")


def seal_parts(folder: Path, record: SessionRecord) -> None:
    """Take the checksums of raw files that have none, as after a recorder was killed."""
    for part in record.every_part:
        if part.checksums is None and (path := folder / Path(part.file).name).is_file():
            part.checksums = take_checksums(path)


def write_summary(session: Session) -> None:
    """Write events.tsv and session.json for a session that has just been read back."""
    record = session.record
    seal_parts(session.folder, record)
    record.trials_done = len(session.trials)
    record.timing = timing_summary(session)
    record.read_back_at = now()
    write_trials(session.folder, session.trials)
    write_record(session.folder, record)


def timing_summary(session: Session) -> TimingSummary:
    trials = session.trials
    late = trials[trials["late_frames"].fillna(0) > 0]
    refresh_rates_hz = session.events.get("refresh_rate_hz")
    return TimingSummary(
        signals={
            role: SignalTiming(
                nominal_rate_hz=signal.nominal_rate or signal.rate,
                measured_rate_hz=signal.rate,
                gaps_s=[(round(start_s, 4), round(end_s, 4)) for start_s, end_s in signal.gaps_s()],
            )
            for role, signal in session.signals.items()
        },
        trials_with_gaps=trials["trial"][trials["gap"]].tolist(),
        refresh_rates_hz=[] if refresh_rates_hz is None else refresh_rates_hz.dropna().tolist(),
        frames_checked=bool(trials["late_frames"].notna().any()),
        late_frames_by_trial={str(t.trial): int(t.late_frames) for t in late.itertuples()},
    )
