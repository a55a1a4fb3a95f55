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
_KEY_FILE = "key"
_KEY_BYTES = 32
_BRIEFING_FILE = "briefing.json"
_POINTER_FILE = "run_folder.txt"


@dataclass(frozen=True)
class RunFolder:
    """The private temporary folder of one run."""

    folder: Path

    @classmethod
    def create(cls, briefing: Briefing) -> "RunFolder":
        run_folder = cls(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_temporary_folder())))
        (run_folder.folder / _KEY_FILE).write_bytes(secrets.token_bytes(_KEY_BYTES))
        run_folder.write_briefing(briefing)
        return run_folder

    @property
    def address(self) -> str:
        if sys.platform == "win32":
            return rf"\\.\pipe\{self.folder.name}"
        return str(self.folder / "socket")

    @property
    def is_over(self) -> bool:
        return not (self.folder / _KEY_FILE).exists()

    def read_key(self) -> bytes:
        return (self.folder / _KEY_FILE).read_bytes()

    def read_briefing(self) -> Briefing:
        return Briefing.model_validate_json((self.folder / _BRIEFING_FILE).read_bytes())

    def write_briefing(self, briefing: Briefing) -> None:
        write_text(self.folder / _BRIEFING_FILE, briefing.model_dump_json())

    def end(self) -> None:
        """Tell every process that is left that the run is over."""
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def claim(self, study: Study, participant: str) -> Iterator[None]:
        """Register this as the participant's only run, so that a console can find it."""
        claim = claim_folder(study, participant)
        claim.mkdir(parents=True, exist_ok=True)
        with writing(claim):
            # A run whose processes were all killed has left its folder behind.
            left = _run_folder_named_at(claim)
            if left and left != self and left.folder.parent == self.folder.parent:
                left.end()
            write_text(claim / _POINTER_FILE, str(self.folder))
            yield


def active_run_folder(study: Study, participant: str) -> RunFolder | None:
    """Return the folder of a participant's run, if its recorder is alive."""
    claim = claim_folder(study, participant)
    return _run_folder_named_at(claim) if is_being_written(claim) else None


def active_run_folders(study: Study) -> list[RunFolder]:
    claims = sorted((study.logs / "running").glob("*"))
    return [run_folder for claim in claims if (run_folder := active_run_folder(study, claim.name))]


def run_folders_left_by(study: Study, participant: str) -> Iterator[RunFolder]:
    """Yield the folders of a participant's runs. Even a killed run's briefing holds their notes."""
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


def claim_folder(study: Study, participant: str) -> Path:
    """Return the folder in the study that a participant's run locks, and that points to the run."""
    return study.logs / "running" / participant.upper()


def _run_folder_named_at(claim: Path) -> RunFolder | None:
    with suppress(OSError, ValueError):
        folder = Path((claim / _POINTER_FILE).read_text(encoding="utf-8"))
        if folder.name.startswith(_PREFIX):
            return RunFolder(folder)
    return None
