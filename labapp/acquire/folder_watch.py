"""Keeping a run's raw file on disk, even if the study's folder is moved or deleted meanwhile."""

import logging
import shutil
import time
from contextlib import suppress
from pathlib import Path

from labapp.errors import LabappError
from labapp.store.locks import remove_if_empty
from labapp.store.record_json import RECORD_FILE, read_session_id
from labapp.store.rescue import rescue_study
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study

_SETTLE_S = 1.0  # time for a move of the folder to finish, before anything is written again
_TELL_FOR_S = 5.0


class Whereabouts:
    """Notices that the raw file has gone, and writes it again in the study or a rescue folder.

    `look` decides where the file belongs. It may wait for a disk, so call it on the thread that
    syncs. `move` then carries the decision out.
    """

    def __init__(self, writer: SessionWriter, study_id: str) -> None:
        self._writer, self._home, self._study_id = writer, writer.folder, study_id
        self._refuge = rescue_study(study_id).sessions / self._home.parent.name / self._home.name
        self._wanted: Path | None = None
        self._wanted_since_s = 0.0
        self._put_back_s = -_TELL_FOR_S
        self._is_accepted = False

    @property
    def is_rescued(self) -> bool:
        """Whether the session is being saved outside the study."""
        return self._writer.folder != self._home

    @property
    def is_move_due(self) -> bool:
        return self._wanted is not None and time.monotonic() > self._wanted_since_s + _SETTLE_S

    @property
    def holds(self) -> bool:
        """Whether the next trial must wait."""
        return bool(self.alarm) and not (self.is_rescued and self._is_accepted)

    @property
    def alarm(self) -> str:
        if self.is_rescued:
            return (
                f"The session's folder {self._home} has gone. Everything is being saved in "
                f"{self._writer.folder} instead. Put the study back, or go on as it is."
            )
        if self._wanted is not None or time.monotonic() < self._put_back_s + _TELL_FOR_S:
            return (
                f"The recording in {self._home} was moved or replaced, and is being written again "
                "in full. Leave the study where it is, and pause any program that syncs it."
            )
        return ""

    def accept(self) -> None:
        """Let the run go on without the study's folder, as the experimenter has decided."""
        self._is_accepted = self.is_rescued

    def look(self) -> None:
        wanted = None
        if self.is_rescued or not self._writer.is_in_place:
            wanted = self._home if self._is_home_there() else self._refuge
            if wanted == self._writer.folder and self._writer.is_in_place:
                wanted = None
        if wanted != self._wanted:
            self._wanted, self._wanted_since_s = wanted, time.monotonic()

    def move(self, is_forced: bool = False) -> None:
        """Write the raw file where it belongs. `is_forced` rewrites a file that is in place."""
        wanted = self._wanted or (self._writer.folder if is_forced else None)
        if wanted is None:
            return
        was_rescued = self.is_rescued
        logging.warning("Writing the recording again, in %s", wanted)
        self._wanted_since_s = time.monotonic()  # so that a failure is not tried again at once
        self._writer.write_again(wanted)
        self._wanted = None
        if not was_rescued and not self.is_rescued:
            self._put_back_s = time.monotonic()
        elif not self.is_rescued:
            shutil.rmtree(self._refuge, ignore_errors=True)
            for folder in self._refuge.parents[:4]:  # up to the folder of all rescued studies
                remove_if_empty(folder)

    def _is_home_there(self) -> bool:
        """Whether the session's folder is in its study, and no other session has taken its name.

        The study's id is checked because our own last write may have recreated an empty path.
        """
        with suppress(OSError):
            has_study = Study(self._home.parents[2]).id == self._study_id
            if has_study and (self._home / RECORD_FILE).exists():
                with suppress(LabappError):
                    return read_session_id(self._home) == self._writer.record.id
                return True
        return False
