"""Who has had which session, what is due next, and how many trials are usable."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from labapp.errors import LabappError
from labapp.store.cache import cached_for_session
from labapp.store.listing import SessionEntry, list_sessions, session_entry, session_folders
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participants import Participant, load_participant
from labapp.study.protocol import Protocol


@dataclass(frozen=True)
class Visit:
    """A participant's next new session. It has a due date only if it follows a dated session."""

    session: int
    due_on: date | None


@dataclass(frozen=True)
class Attendance:
    """A participant with their sessions under every protocol, except voided sessions.

    `problem` says why the participant's record cannot be read, if it cannot. `undated` has the
    folders of the imported sessions whose recordings do not say when they were made.
    """

    participant: Participant
    sessions: tuple[SessionEntry, ...]
    problem: str = ""
    is_rehearsal: bool = False
    undated: frozenset[Path] = frozenset()

    def day_of(self, entry: SessionEntry) -> date | None:
        """Return the day on which a session was recorded, if that is known."""
        return (
            entry.started_at.date()
            if entry.started_at and entry.folder not in self.undated
            else None
        )

    @property
    def last_seen_on(self) -> date | None:
        """The day of the latest session. It is unknown if any session is undated."""
        return (
            None
            if self.undated
            else max(filter(None, map(self.day_of, self.sessions)), default=None)
        )

    def under(self, protocol_name: str) -> dict[int, SessionEntry]:
        """Return the participant's sessions of one protocol, by session number."""
        return {entry.session: entry for entry in self.sessions if entry.protocol == protocol_name}

    def unfinished(self, protocol_name: str) -> SessionEntry | None:
        """Return the participant's latest session, if it ended with trials left to run."""
        sessions_run = self.under(protocol_name)
        latest = sessions_run.get(max(sessions_run, default=0))
        is_open = latest and latest.is_unfinished and not self.participant.has_left
        return latest if is_open else None

    def next_visit(self, protocol_name: str, protocol: Protocol) -> Visit | None:
        """Return the participant's next session, or None if no more are due."""
        sessions_run = self.under(protocol_name)
        last = max(sessions_run, default=0)
        if self.participant.has_left or self.problem or last >= protocol.sessions:
            return None
        last_on = self.day_of(sessions_run[last]) if sessions_run else None
        between = timedelta(days=protocol.days_between_sessions)
        return Visit(last + 1, last_on + between if last_on else None)


def attendance_of(study: Study, code: str) -> Attendance:
    """Read a participant's record and list their sessions, without opening a raw file.

    A code still counts as a rehearsal if all its sessions have been voided.
    """
    with_voided = list_sessions(study, code, voided=True)
    sessions = tuple(entry for entry in with_voided if not entry.void_reason)
    is_rehearsal = any(entry.rehearsal for entry in with_voided)
    undated = frozenset(entry.folder for entry in sessions if _is_undated(entry))
    try:
        return Attendance(load_participant(study, code), sessions, "", is_rehearsal, undated)
    except LabappError as error:
        return Attendance(Participant(code=code), sessions, str(error), is_rehearsal, undated)


def _is_undated(entry: SessionEntry) -> bool:
    with suppress(LabappError):  # A damaged record is reported when the session is counted.
        return entry.source == "import" and not read_record(entry.folder).is_dated
    return False


def is_rehearsal_code(study: Study, code: str) -> bool:
    """Return whether a participant code belongs to rehearsals.

    The first readable session decides, because a code never has both real sessions and rehearsals.
    """
    entries = map(session_entry, session_folders(study.sessions / code))
    return next((entry.rehearsal for entry in entries if not entry.problem), False)


@dataclass(frozen=True)
class UsableTrials:
    """How many trials were shown to their end, and how many of those are usable."""

    shown: int
    on_every_channel: int
    by_role: dict[str, int]


def usable_trials(folder: Path) -> UsableTrials:
    """Count a session's usable trials.

    The result is cached, so the raw files are read again only after a change or a correction.
    """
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
