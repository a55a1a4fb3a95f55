"""How a session ended, for the experimenter to read before the electrodes come off."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from labapp.controls import command
from labapp.link.briefing import Briefing
from labapp.link.messages import Status
from labapp.roles import TITLES
from labapp.store.listing import current_state
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_parts import BackupRecord
from labapp.wording import listed


@dataclass(frozen=True)
class Outcome:
    """The result of a run. `record` is None if nothing was recorded. `problem` names a failure."""

    folder: Path
    record: SessionRecord | None = None
    state: str = "not started"
    problem: str = ""

    @classmethod
    def of_session(cls, folder: Path, problem: str = "") -> "Outcome":
        record = read_record(folder)
        return cls(folder, record, current_state(folder, record.state), problem)

    @classmethod
    def of_run(cls, briefing: Briefing, status: Status) -> "Outcome":
        """Read what an ended run left on disk."""
        folder = status.folder or briefing.session_folder
        if folder.exists() and briefing.own_parts(read_record(folder)):
            return cls.of_session(folder, status.problem)
        return cls(folder, problem=status.problem)

    @property
    def can_go_on(self) -> bool:
        return self.state in ("stopped", "interrupted")

    @property
    def is_saved(self) -> bool:
        """Whether the session has been read back. Only then does it count as saved."""
        return self.record is not None and self.record.read_back_at is not None

    @property
    def next_date(self) -> date | None:
        """The day on which the next session is due, if this one is complete and not the last."""
        record = self.record
        if record is None or record.session >= record.protocol.sessions or self.state != "complete":
            return None
        return record.started_at.date() + timedelta(days=record.protocol.days_between_sessions)

    @property
    def headline(self) -> str:
        if self.record is None:
            return "Nothing was recorded."
        trials = f"{self.record.trials_done} of {len(self.record.plan.trials)} trials"
        if self.state == "interrupted":
            return (
                f"Keep the electrodes on: the session was interrupted after {trials}, and can be "
                f"resumed. What was recorded is in {self.folder}."
            )
        saved = "Saved and read back" if self.is_saved else "NOT read back"
        summary = f"{saved}: {self.folder} ({self.state}, {trials})."
        return f"{summary} To resume it, keep the electrodes on." if self.can_go_on else summary

    @property
    def details(self) -> list[str]:
        """Sentences on timing, the backup and what comes next."""
        record = self.record
        if record is None:
            return []
        lines = _timing_lines(record) if self.is_saved else []
        lines.append(_backup_line(record.backup))
        if self.state != "complete":
            lines.append(
                "With the electrodes still on, it can be resumed today. "
                "It can also be kept as it is, or voided and repeated."
            )
        elif self.next_date:
            lines.append(f"Session {record.session + 1} is due on {self.next_date:%A %Y-%m-%d}.")
        return lines


def _timing_lines(record: SessionRecord) -> list[str]:
    timing, restarts = record.timing, [f"{part.started_at:%H:%M:%S}" for part in record.parts[1:]]
    roles_by_text: dict[str, list[str]] = {}
    for role, signal in timing.signals.items():
        gaps_s = [end_s - start_s for start_s, end_s in signal.gaps_s]
        rates = f"{signal.measured_rate_hz:.7g} Hz measured, {signal.nominal_rate_hz:.7g} nominal"
        # A break between two raw files is shortened on the session's time line.
        total = "" if restarts else f", {sum(gaps_s):.1f} s in all"
        gaps = f"gaps: {len(gaps_s)}{total}" if gaps_s else "no gaps"
        roles_by_text.setdefault(f"{rates}; {gaps}", []).append(TITLES[role])
    lines = [f"{', '.join(roles)}: {text}." for text, roles in roles_by_text.items()]
    if restarts:
        lines.append(f"The recording broke off, and began again at {listed(restarts)}.")
    if not timing.signals:
        lines.append(
            f"The session holds no signals. Attach its recording with {command('import')}."
        )
    if with_gaps := timing.trials_with_gaps:
        lines.append(f"Trials flagged for a gap: {', '.join(map(str, with_gaps))}.")
    if timing.frames_checked:
        lines.append(f"Trials with late frames: {len(timing.late_frames_by_trial)}.")
    return lines


def _backup_line(backup: BackupRecord) -> str:
    if backup.problem:
        return f"{'NO WHOLE BACKUP' if backup.verified_at else 'NO BACKUP'}. {backup.problem}"
    if backup.verified_at:
        return f"Backup verified by checksum: {backup.folder}."
    return "No backup was made."
