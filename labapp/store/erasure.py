"""Deleting one participant's data from one copy of a study."""

import re
import shutil
from pathlib import Path

from labapp.store.listing import session_folders
from labapp.store.locks import LOCK_FILE
from labapp.store.record_json import named_participant
from labapp.study.folder import Study
from labapp.study.participants import PARTICIPANT_FILE, Participant, write_participant


def belongs_to(folder: Path, code: str) -> bool:
    """Whether a participant's or session's folder belongs to `code`, as an original or a copy."""
    is_session = folder.parent.name != "sessions"
    if (named := named_participant(folder)) is not None and named.lower() == code.lower():
        return True
    # No code has a space or a dot, so "P01 (1)" and "P01.sync-conflict" can only be copies.
    home = folder.parent if is_session else folder
    return re.split("[ .(]", home.name)[0].lower() == code.lower()


def erase_from(study: Study, erased: Participant) -> None:
    """Delete all of a participant's data, and leave only the record `erased`.

    The record is written first, so that a merge cannot bring back data that were deleted.
    """
    own_home = study.participant_folder(erased.code)
    write_participant(own_home, erased)
    for home in study.participant_folders():
        if home == own_home:
            to_delete = [p for p in home.iterdir() if p.name not in (PARTICIPANT_FILE, LOCK_FILE)]
        elif belongs_to(home, erased.code):
            to_delete = [home]
        else:
            to_delete = [
                folder for folder in session_folders(home) if belongs_to(folder, erased.code)
            ]
        for path in to_delete:
            remove(path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
