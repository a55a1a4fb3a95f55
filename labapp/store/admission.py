"""Deciding whether a study may take a new session, and what its participant has already seen."""

import shutil
from contextlib import suppress
from pathlib import Path

from labapp.errors import LabappError
from labapp.store.listing import list_sessions
from labapp.store.raw_files import stored_events
from labapp.store.record import SessionRecord, read_record
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.study.stimuli.selection import History

MAX_SESSION_NUMBER = 999
_RESERVE_BYTES = 100_000_000


def check_admission(study: Study, record: SessionRecord) -> None:
    """Refuse a session that would overwrite another, follow a withdrawal or mix with rehearsals."""
    code = record.participant
    if not 1 <= record.session <= MAX_SESSION_NUMBER:
        raise LabappError(f"Sessions are numbered from 1 to {MAX_SESSION_NUMBER}.")
    check_not_withdrawn(study, code)
    folder = study.session_folder(code, record.protocol_name, record.session)
    if folder.exists():
        raise LabappError(
            f"{code} has a session {record.session} already, in {folder}, and a session is never "
            "overwritten. Choose another number, or void that session first."
        )
    earlier = [entry for entry in list_sessions(study, code, voided=True) if not entry.problem]
    if any(entry.rehearsal != record.rehearsal for entry in earlier):
        has = "real sessions" if record.rehearsal else "rehearsals"
        gets = "a rehearsal" if record.rehearsal else "a real session"
        raise LabappError(
            f"{code} has {has}, and this would be {gets}. The two are never mixed: "
            "use another participant code."
        )


def check_not_withdrawn(study: Study, code: str) -> None:
    if withdrawn_on := load_participant(study, code).withdrawn_on:
        raise LabappError(f"{code} withdrew on {withdrawn_on}, so no session can be added.")


def check_free_space(folder: Path, session_bytes: float = 0) -> None:
    """Require room for twice the session's size, because breaks and repairs make it longer."""
    needed, free = _RESERVE_BYTES + 2 * session_bytes, shutil.disk_usage(folder).free
    if free < needed:
        raise LabappError(
            f"The disk of {folder} has {free / 1e6:,.0f} MB free, and a session needs "
            f"{needed / 1e6:,.0f} MB. Make room, then start again."
        )


def participant_history(study: Study, code: str) -> History:
    """Return a participant's exclusions, and the stimuli that they saw under any protocol."""
    seen: set[str] = set()
    seen_in_voided: set[str] = set()
    for entry in list_sessions(study, code, voided=True):
        with suppress(LabappError):  # A damaged record must not cost today's session.
            (seen_in_voided if entry.void_reason else seen).update(_stimuli_shown(entry.folder))
    return History(load_participant(study, code).exclusions, seen, seen_in_voided)


def set_shift_for(study: Study, record: SessionRecord) -> int | None:
    """Return the stimulus set that a participant starts with, counted from 0.

    A new participant gets the set that the fewest people have started with. Returns None, which
    means the first set, if the study does not rotate its sets or began without rotating them.
    """
    shifts: dict[str, int | None] = {}
    for entry in list_sessions(study, protocol=record.protocol_name, voided=True):
        if not entry.problem and entry.rehearsal == record.rehearsal and entry.source != "import":
            shifts.setdefault(entry.participant, entry.set_shift)
    if record.participant in shifts:
        return shifts[record.participant]
    if None in shifts.values() or not record.protocol.design.rotate_sets:
        return None
    return min(range(record.protocol.sessions), key=list(shifts.values()).count)


def _stimuli_shown(folder: Path) -> set[str]:
    """Return the stimuli that a session showed, or all planned ones if its events are lost."""
    record = read_record(folder)
    plan = record.plan
    planned = {trial.stimulus for trial in (*plan.practice, *plan.trials)}
    if record.state == "complete" and plan.trials:
        return planned
    try:
        onsets = [event for event in stored_events(folder, record) if event["event"] == "onset"]
    except LabappError:
        return planned
    begun = {onset.get("trial") for onset in onsets if "stimulus" not in onset}
    shown = [*plan.practice, *(trial for trial in plan.trials if trial.trial in begun)]
    named = {onset["stimulus"] for onset in onsets if "stimulus" in onset}
    return {trial.stimulus for trial in shown} | named
