"""Where the processes of a run meet: a folder that only this user can open.

It holds the briefing, the connection's key and, outside Windows, its socket. It is in the system's
temporary folder, since a study may be on a shared drive and a socket's path must be short.
"""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from labapp.files import write_text
from labapp.link.briefing import Briefing
from labapp.store.locks import is_being_written, writing
from labapp.study.folder import Study

_PREFIX = "labapp-run-"
_LONGEST_TEMP_PATH = 70  # leaves room within the 104 bytes that a socket's path may have
_POINTER_FILE = "run_folder.txt"


@dataclass(frozen=True)
class RunFolder:
    folder: Path

    @classmethod
    def create(cls, briefing: Briefing) -> "RunFolder":
        run_folder = cls(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_temporary_folder())))
        (run_folder.folder / "key").write_bytes(secrets.token_bytes(32))
        run_folder.write_briefing(briefing)
        return run_folder

    @property
    def address(self) -> str:
        if sys.platform == "win32":
            return rf"\\.\pipe\{self.folder.name}"
        return str(self.folder / "socket")

    @property
    def is_over(self) -> bool:
        return not (self.folder / "key").exists()

    def read_key(self) -> bytes:
        return (self.folder / "key").read_bytes()

    def read_briefing(self) -> Briefing:
        return Briefing.model_validate_json((self.folder / "briefing.json").read_bytes())

    def write_briefing(self, briefing: Briefing) -> None:
        write_text(self.folder / "briefing.json", briefing.model_dump_json())

    def end(self) -> None:
        """Tell every process that is left that the run is over."""
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def claim(self, study: Study, participant: str) -> Iterator[None]:
        """Be this participant's one run, from the signal check on, where a console can find it."""
        desk = _desk(study, participant)
        desk.mkdir(parents=True, exist_ok=True)
        with writing(desk):
            # A run whose processes were all killed has left its folder behind.
            left = _run_folder_named_at(desk)
            if left and left != self and left.folder.parent == self.folder.parent:
                left.end()
            write_text(desk / _POINTER_FILE, str(self.folder))
            yield


def active_run_folder(study: Study, participant: str) -> RunFolder | None:
    """The folder of this participant's run, if its recorder is alive."""
    desk = _desk(study, participant)
    return _run_folder_named_at(desk) if is_being_written(desk) else None


def active_run_folders(study: Study) -> list[RunFolder]:
    desks = sorted((study.logs / "running").glob("*"))
    return [run_folder for desk in desks if (run_folder := active_run_folder(study, desk.name))]


def run_folders_left_by(study: Study, participant: str) -> Iterator[RunFolder]:
    """Of this participant's runs, also killed ones, whose briefings still hold their notes."""
    for parent in {tempfile.gettempdir(), _temporary_folder()}:
        for run_folder in map(RunFolder, Path(parent).glob(f"{_PREFIX}*")):
            with suppress(OSError, ValueError):
                briefing = run_folder.read_briefing()
                is_ours = briefing.study == study or briefing.study_id == (study.id or None)
                if is_ours and briefing.record.participant.lower() == participant.lower():
                    yield run_folder


def _temporary_folder() -> str:
    temp = tempfile.gettempdir()
    fits = sys.platform == "win32" or len(os.fsencode(temp)) <= _LONGEST_TEMP_PATH
    return temp if fits else "/tmp"


def _desk(study: Study, participant: str) -> Path:
    return study.logs / "running" / participant.upper()


def _run_folder_named_at(desk: Path) -> RunFolder | None:
    with suppress(OSError, ValueError):
        folder = Path((desk / _POINTER_FILE).read_text(encoding="utf-8"))
        if folder.name.startswith(_PREFIX):
            return RunFolder(folder)
    return None
