"""The end of a run: saving the session, however long the disk takes, and backing it up."""

import time

from labapp.acquire.storage import Storage
from labapp.controls import command
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.store.record import EndState
from labapp.store.study_copy import back_up

_WAIT_FOR_DISK_S = 72 * 3600
_RETRY_EVERY_S = 0.5


def save_and_back_up(storage: Storage, briefing: Briefing, state: EndState) -> str:
    """Save the session and back it up. Returns advice if it was saved outside the study."""
    due_s = time.monotonic() + _WAIT_FOR_DISK_S
    while not storage.finish(state):
        if time.monotonic() > due_s:
            raise LabappError(f"The session could not be saved in {storage.folder}.")
        time.sleep(_RETRY_EVERY_S)
    if storage.is_rescued:
        return (
            f"The study's folder had gone, so the session is in {storage.folder}. Bring it "
            f"into the study with {command('restore')}, from {storage.folder.parents[2]}."
        )
    if (storage.is_open or storage.was_saved) and briefing.rig.backup:
        back_up(briefing.study, briefing.rig.backup, [storage.folder])
    return ""
