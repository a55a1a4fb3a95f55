"""Refusing a real session that needs sound on a computer that has none."""

import subprocess
from pathlib import Path

from labapp.errors import LabappError
from labapp.link.children import WITHOUT_TERMINAL, python_command
from labapp.present.speaker import NO_DEVICE
from labapp.store.record import SessionRecord
from labapp.study.stimuli.assets import needs_sound

_ANSWERS_WITHIN_S = 60.0


def check_sound_device(record: SessionRecord, protocols: Path) -> None:
    """Try the sound device in a separate process, because its driver can crash or keep it open."""
    if record.rehearsal or not needs_sound(record.protocol, record.plan, protocols):
        return
    try:
        subprocess.run(
            python_command("labapp.present.speaker"),
            capture_output=True,
            check=True,
            timeout=_ANSWERS_WITHIN_S,
            creationflags=WITHOUT_TERMINAL,
        )
    except subprocess.SubprocessError:
        raise LabappError(NO_DEVICE) from None
