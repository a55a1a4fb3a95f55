"""Measuring the sessions of a report, and the facts about them that all its sections share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from labapp.analysis.measuring import measure_in_parallel
from labapp.errors import LabappError
from labapp.features.comparable import why_not_comparable
from labapp.features.session_measures import Measures, Sheet, joined_table
from labapp.features.table import on_common_window
from labapp.progress import Progress
from labapp.store.listing import current_state
from labapp.store.record import SessionRecord, read_record
from labapp.wording import counted, listed

_MAX_CODES_IN_TITLE = 6
SESSION_KEYS = ["participant", "session"]


Kind = TypeVar("Kind", bound=Measures, covariant=True)


@dataclass(frozen=True)
class MeasuredSession(Generic[Kind]):
    """A session's record and measures, without its signals."""

    folder: Path
    record: SessionRecord
    state: str
    measures: Kind

    @property
    def keys(self) -> dict[str, object]:
        return {"participant": self.record.participant, "session": self.record.session}

    @property
    def name(self) -> str:
        return f"{self.record.participant}, session {self.record.session}"


Sessions = Sequence[MeasuredSession]


def measure_sessions(folders: Sequence[Path], progress: Progress) -> list[MeasuredSession]:
    """Measure the sessions in parallel, with their trials cut to a common length.

    Raises a `LabappError` if they cannot be pooled.
    """
    records = [read_record(folder) for folder in folders]
    measures = measure_in_parallel(folders, progress)
    if reason := next(why_not_comparable(folders, measures), None):
        raise LabappError(f"These sessions cannot be compared. {reason}")
    parts = zip(folders, records, on_common_window(folders, measures), strict=True)
    return [
        MeasuredSession(folder, record, current_state(folder, record.state), measured)
        for folder, record, measured in parts
    ]


def stacked(sessions: Sessions, part: str) -> pd.DataFrame:
    """Join one `part` of every session's measures, with the participant and session in front."""
    tables = [getattr(session.measures, part).assign(**session.keys) for session in sessions]
    table = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return table[[*SESSION_KEYS, *table.columns.drop(SESSION_KEYS)]]


def feature_table(sessions: Sessions) -> pd.DataFrame:
    return joined_table(x.measures.table for x in sessions if len(x.measures.table))


def without_trials(sessions: Sessions, trials: pd.DataFrame) -> list[MeasuredSession]:
    """Return the sessions without the measures of these trials, as if they had been skipped."""
    numbers = trials.groupby(SESSION_KEYS)["trial"].agg(list).to_dict()

    def without(part: object, dropped: list[int]) -> object:
        if isinstance(part, Sheet):
            return replace(part, table=without(part.table, dropped))
        if isinstance(part, pd.DataFrame) and "trial" in part:
            return part[~part["trial"].isin(dropped)].reset_index(drop=True)
        return part

    kept = []
    for session in sessions:
        if dropped := numbers.get(tuple(session.keys.values())):
            parts = {name: without(part, dropped) for name, part in vars(session.measures).items()}
            del parts["trials"]  # That table also lists the skipped trials.
            session = replace(session, measures=replace(session.measures, **parts))
        kept.append(session)
    return kept


def resumed_after_min(record: SessionRecord) -> list[float]:
    """Return how long after its start a session's recording was resumed, for each resumption.

    These are clock times, because the session's own time line shortens every break.
    """
    attached = record.provenance.attached_parts
    starts = [part.started_at for part in record.every_part if part.file not in attached]
    return [(start - starts[0]).total_seconds() / 60 for start in starts[1:]]


def subtitle(participants: Sequence[str], sessions: int) -> str:
    few = len(participants) <= _MAX_CODES_IN_TITLE
    who = listed(participants) if few else counted(len(participants), "participant")
    return f"{who}, {counted(sessions, 'session')}"


def rehearsal_mark(sessions: Sessions) -> str:
    if not any(session.record.rehearsal for session in sessions):
        return ""
    if all(session.record.origin == "simulated" for session in sessions):
        return (
            "Rehearsal: these data are simulated. They test the software, and say nothing about "
            "people."
        )
    return (
        "Rehearsal: these sessions were simulated, replayed or answered by the autopilot. The "
        "results say nothing about people."
    )


def sessions_by_day(sessions: Sessions) -> Counter[tuple[str, date]]:
    """Count each participant's sessions on each date. Simulated and undated ones do not count."""
    records = (session.record for session in sessions)
    recorded = [record for record in records if record.origin != "simulated" and record.is_dated]
    return Counter((record.participant, record.started_at.date()) for record in recorded)
