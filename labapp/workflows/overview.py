"""Who has had which session, and what is due. Quick: no raw file is opened for it."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from labapp.errors import LabappError
from labapp.store.cache import cached_for_session
from labapp.store.listing import SessionEntry, list_sessions, session_entry, session_folders
from labapp.study.folder import Study
from labapp.study.participants import Participant, load_participant
from labapp.study.protocol import Protocol


@dataclass(frozen=True)
class Visit:
    """A participant's next new session. A first one has no due date."""

    session: int
    due_on: date | None


@dataclass(frozen=True)
class Attendance:
    """A participant with their sessions under every protocol."""

    participant: Participant
    sessions: tuple[SessionEntry, ...]
    problem: str = ""
    is_rehearsal: bool = False

    @property
    def last_seen_on(self) -> date | None:
        return max((e.started_at.date() for e in self.sessions if e.started_at), default=None)

    def under(self, protocol_name: str) -> dict[int, SessionEntry]:
        return {entry.session: entry for entry in self.sessions if entry.protocol == protocol_name}

    def unfinished(self, protocol_name: str) -> SessionEntry | None:
        """The latest session, if it ended with trials left."""
        own = self.under(protocol_name)
        latest = own.get(max(own, default=0))
        is_open = latest and latest.is_unfinished and not self.participant.has_left
        return latest if is_open else None

    def next_visit(self, protocol_name: str, protocol: Protocol) -> Visit | None:
        own = self.under(protocol_name)
        last = max(own, default=0)
        if self.participant.has_left or self.problem or last >= protocol.sessions:
            return None
        last_at = own[last].started_at if own else None
        between = timedelta(days=protocol.days_between_sessions)
        return Visit(last + 1, last_at.date() + between if last_at else None)


def attendance_of(study: Study, code: str) -> Attendance:
    """A code stays a rehearsal's even if all its sessions have been voided."""
    every = list_sessions(study, code, voided=True)
    sessions = tuple(entry for entry in every if not entry.void_reason)
    is_rehearsal = any(entry.rehearsal for entry in every)
    try:
        return Attendance(load_participant(study, code), sessions, "", is_rehearsal)
    except LabappError as error:
        return Attendance(Participant(code=code), sessions, str(error), is_rehearsal)


def is_rehearsal_code(study: Study, code: str) -> bool:
    """One session tells, since real ones and rehearsals are never mixed."""
    entries = map(session_entry, session_folders(study.sessions / code))
    return next((entry.rehearsal for entry in entries if not entry.problem), False)


@dataclass(frozen=True)
class UsableTrials:
    """Of the trials shown to their end: how many are usable on each channel, and on all."""

    shown: int
    on_every_channel: int
    by_role: dict[str, int]


def usable_trials(folder: Path) -> UsableTrials:
    """Reads the raw files the first time, and again only after a change or a correction."""
    from labapp.features.table import current_scoring

    scoring = current_scoring(folder)

    def count() -> tuple[int, int, dict[str, int]]:
        from labapp.features.channel_flags import judge_trials
        from labapp.features.survey import survey_session
        from labapp.features.trial_windows import analysed_trials
        from labapp.store.session import load_session

        session = load_session(folder)
        quality = judge_trials(survey_session(session), scoring)
        by_role = quality.groupby("role", sort=False)["usable"].sum()
        everywhere = quality.groupby("trial")["usable"].all().sum()
        return len(analysed_trials(session)), int(everywhere), by_role.astype(int).to_dict()

    return UsableTrials(*cached_for_session(folder, "usable", count, scoring))
