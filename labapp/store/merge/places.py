"""Finding, in a study, the copy of a session that comes from another; or else a place for it."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence
from labapp.files import is_start_of
from labapp.store.identity import own_raw_files, session_id_of
from labapp.store.listing import CONFLICT_MARK, session_folders
from labapp.store.merge.merge_session import is_one_session
from labapp.store.record import SessionRecord, read_record
from labapp.study.folder import Study, session_folder_name

_VOID_MARK = ".void-"


@dataclass
class StoredSession:
    """`record` is None if it cannot be read, and `problem` then says why."""

    folder: Path
    record: SessionRecord | None
    problem: str = ""

    @classmethod
    def read(cls, folder: Path) -> "StoredSession":
        try:
            return cls(folder, read_record(folder))
        except LabappError as error:
            return cls(folder, None, str(error))
        except OSError as error:
            return cls(folder, None, os_error_sentence(error))

    @property
    def is_stray(self) -> bool:
        """In a folder that labapp did not name, such as a sync program's "P01 (1)"."""
        if self.record is None:
            return True
        name, _, rest = self.folder.name.lower().partition(".")
        proper = session_folder_name(self.record.protocol_name, self.record.session).lower()
        is_marked = f".{rest}".startswith((_VOID_MARK, CONFLICT_MARK))
        is_home = self.folder.parent.name.lower() == self.record.participant.lower()
        return not (is_home and name == proper and (is_marked or not rest))


def stored_sessions(study: Study) -> list[StoredSession]:
    homes = study.participant_folders()
    return [StoredSession.read(folder) for home in homes for folder in session_folders(home)]


def is_copy_of(study: Study, other: Study) -> bool:
    """Studies that were made apart are copies of each other once they share a session."""

    def session_ids(of: Study) -> set[str]:
        return {session.record.id for session in stored_sessions(of) if session.record}

    return bool(study.id and study.id == other.id) or bool(session_ids(study) & session_ids(other))


def has_sessions(study: Study) -> bool:
    return any(map(session_folders, study.participant_folders()))


def same_path(study: Study, folder: Path) -> Path:
    """Where `study` would have another copy's session folder, if it kept its name."""
    home = folder.parent.name
    with suppress(LabappError):
        home = study.participant_code(home)
    return study.sessions / home / folder.name


def find_copy(
    incoming: StoredSession, place: Path, present: list[StoredSession], keeps_strays: bool
) -> StoredSession | None:
    """The session in `present` that is the same as `incoming`, which `place` is the path of."""
    record = incoming.record
    assert record is not None
    copies = [
        each
        for each in present
        if (
            is_one_session(record, each.record)
            if each.record
            else each.folder == place and _may_hold(each.folder, incoming.folder, record)
        )
    ]
    if keeps_strays and incoming.is_stray:
        copies = [each for each in copies if each.folder == place]
    elif keeps_strays:
        copies = [each for each in copies if each.folder == place or not each.is_stray]
    return min(copies, key=lambda each: (each.is_stray, each.folder != place), default=None)


def _may_hold(folder: Path, source: Path, record: SessionRecord) -> bool:
    """With its record unreadable, a folder's first raw file says which session it is."""
    for path in own_raw_files(folder).values():
        if session_id := session_id_of(path):
            return session_id == record.id
        return (source / path.name).exists() and is_start_of(path, source / path.name)
    return True


def place_for(study: Study, record: SessionRecord, folder: Path | None = None) -> Path:
    """A session's proper folder, or one beside it if that is taken. `folder` is where it is now."""
    proper = study.session_folder(record.participant, record.protocol_name, record.session)
    if not record.void_reason and (proper == folder or not proper.exists()):
        return proper
    mark = _VOID_MARK if record.void_reason else CONFLICT_MARK
    if folder and folder.parent == proper.parent and folder.name.startswith(proper.name + mark):
        return folder
    return free_name(proper, mark)


def free_name(folder: Path, mark: str = CONFLICT_MARK) -> Path:
    names = (folder.with_name(f"{folder.name}{mark}{number}") for number in count(1))
    return next(name for name in names if not name.exists())
