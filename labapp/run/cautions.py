"""Checks before a session: missing signals or sound, a visit that is too soon, or no backup."""

import subprocess
from pathlib import Path

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.children import WITHOUT_TERMINAL, python_command
from labapp.present.speaker import NO_DEVICE
from labapp.roles import TITLES
from labapp.store.record import SessionRecord, now
from labapp.store.study_copy import backup_problem
from labapp.study.setups import Setup
from labapp.study.stimuli.assets import needs_sound
from labapp.wording import listed

_SPEAKER_ANSWERS_WITHIN_S = 60.0


def check_roles(record: SessionRecord, setup: Setup | None) -> list[str]:
    """Refuse a set-up that lacks a signal of the protocol. For a rehearsal, return a warning."""
    # Another program's channels need not be listed: its file will say what they are.
    if setup is None or setup.is_external:
        return []
    if not (missing := [TITLES[role] for role in record.protocol.roles if role not in setup.roles]):
        return []
    problem = (
        f"The protocol {record.protocol_name} needs {listed(missing)}, which the set-up "
        f"{record.source} lacks. Add the channels {in_the_rig()}, or take those signals out of "
        "the protocol."
    )
    if not record.rehearsal:
        raise LabappError(problem)
    return [problem]


def check_sound_device(record: SessionRecord, protocols: Path) -> None:
    """Try the sound device in a separate process, because its driver can crash or keep it open."""
    if record.rehearsal or not needs_sound(record.protocol, record.plan, protocols):
        return
    try:
        subprocess.run(
            python_command("labapp.present.speaker"),
            capture_output=True,
            check=True,
            timeout=_SPEAKER_ANSWERS_WITHIN_S,
            creationflags=WITHOUT_TERMINAL,
        )
    except subprocess.SubprocessError:
        raise LabappError(NO_DEVICE) from None


def schedule_warnings(previous: SessionRecord) -> list[str]:
    planned_days = previous.protocol.days_between_sessions
    if planned_days and previous.started_at.astimezone().date() == now().date():
        return [
            f"{previous.participant} had session {previous.session} today, and the protocol puts "
            f"{planned_days} days between sessions. Check the participant's code."
        ]
    return []


def backup_warnings(briefing: Briefing) -> list[str]:
    backup = briefing.rig.backup
    problem = backup_problem(briefing.study, backup) if backup else ""
    return [problem] if problem else []
