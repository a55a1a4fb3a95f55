"""Making sure that a session will fit on the disk."""

import shutil
from pathlib import Path

from labapp.errors import LabappError

RESERVE_BYTES = 100_000_000


def check_free_space(folder: Path, session_bytes: float = 0) -> None:
    """Require room for twice the session's size, because breaks and repairs make it longer."""
    needed, free = RESERVE_BYTES + 2 * session_bytes, shutil.disk_usage(folder).free
    if free < needed:
        raise LabappError(
            f"The disk of {folder} has {free / 1e6:,.0f} MB free, and a session needs "
            f"{needed / 1e6:,.0f} MB. Make room, then start again."
        )
