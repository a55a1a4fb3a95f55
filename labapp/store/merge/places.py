"""Finding a session's copy in the target of a merge, or else a free folder for the session."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence
from labapp.files import is_start_of
from labapp.store.identity import own_raw_files, session_id_of
from labapp.store.listing import CONFLICT_MARK, VOID_MARK, free_name, session_folders
from labapp.store.merge.merge_session import is_one_session
from labapp.store.record import SessionRecord, read_record
from labapp.study.folder import Study, session_folder_name


@dataclass
class StoredSession:
    """A session's folder and record. If `record` is None, `problem` says why it cannot be read."""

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
        """Whether labapp did not name the folder, as with a sync program's "P01 (1)"."""
        if self.record is None:
            return True
        name, _, rest = self.folder.name.lower().partition(".")
        proper = session_folder_name(self.record.protocol_name, self.record.session).lower()
        is_marked = f".{rest}".startswith((VOID_MARK, CONFLICT_MARK))
        is_home = self.folder.parent.name.lower() == self.record.participant.lower()
        return not (is_home and name == proper and (is_marked or not rest))


def stored_sessions(study: Study) -> list[StoredSession]:
    homes = study.participant_folders()
    return [StoredSession.read(folder) for home in homes for folder in session_folders(home)]


def is_copy_of(study: Study, other: Study) -> bool:
    """Whether two studies have the same id, or share a session."""

    def session_ids(copy: Study) -> set[str]:
        return {session.record.id for session in stored_sessions(copy) if session.record}

    return bool(study.id and study.id == other.id) or bool(session_ids(study) & session_ids(other))


def has_sessions(study: Study) -> bool:
    return any(map(session_folders, study.participant_folders()))


def same_path(study: Study, folder: Path) -> Path:
    """Return the path in `study` that matches a session folder of another copy."""
    home = folder.parent.name
    with suppress(LabappError):
        home = study.participant_code(home)
    return study.sessions / home / folder.name


def find_copy(
    incoming: StoredSession, place: Path, present: list[StoredSession], keeps_strays: bool
) -> StoredSession | None:
    """Return the copy of `incoming` among the `present` sessions, if there is one.

    `place` is the path in the target that matches the folder of `incoming`. With `keeps_strays`, a
    stray folder matches only the folder of the same name, so that a backup keeps it apart.
    """
    record = incoming.record
    assert record is not None

    def is_copy(session: StoredSession) -> bool:
        if session.record:
            return is_one_session(record, session.record)
        return session.folder == place and _may_hold(session.folder, incoming.folder, record)

    copies = list(filter(is_copy, present))
    if keeps_strays and incoming.is_stray:
        copies = [copy for copy in copies if copy.folder == place]
    elif keeps_strays:
        copies = [copy for copy in copies if copy.folder == place or not copy.is_stray]
    return min(copies, key=lambda copy: (copy.is_stray, copy.folder != place), default=None)


def _may_hold(folder: Path, source: Path, record: SessionRecord) -> bool:
    """Whether a folder with an unreadable record may be this session, by its first raw file."""
    for path in own_raw_files(folder).values():
        if session_id := session_id_of(path):
            return session_id == record.id
        return (source / path.name).exists() and is_start_of(path, source / path.name)
    return True


def place_for(study: Study, record: SessionRecord, folder: Path | None = None) -> Path:
    """Return a session's proper folder, or a marked one beside it if that is taken or voided.

    `folder` is where the session is now, if the study has it already.
    """
    proper = study.session_folder(record.participant, record.protocol_name, record.session)
    if not record.void_reason and (proper == folder or not proper.exists()):
        return proper
    mark = VOID_MARK if record.void_reason else CONFLICT_MARK
    if folder and folder.parent == proper.parent and folder.name.startswith(proper.name + mark):
        return folder
    return free_name(proper, mark)
