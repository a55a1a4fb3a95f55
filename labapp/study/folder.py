"""`Study`: where things are in a study's folder, and the names that they may have."""

import json
import os
import re
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from labapp.controls import command
from labapp.errors import LabappError
from labapp.files import has_short_paths, write_text

DEFAULT_PROTOCOL = "iaps"
LONGEST_ROOT = 120  # characters, where paths end at 259. The files inside need the rest.

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the protocols inside the package; a checkout has them beside it.
BUILT_IN_PROTOCOLS = next(
    folder for folder in (_PACKAGE / "protocols", _PACKAGE.parent / "protocols") if folder.is_dir()
)

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def checked_name(name: str, what: str) -> str:
    """Return `name`, or refuse it if it could not be a folder's name on every system."""
    if not _NAME.fullmatch(name):
        raise LabappError(
            f"{name!r:.50} cannot be a {what}. Use up to 32 letters (A to Z), digits, - and _, "
            "starting with a letter or digit."
        )
    if _RESERVED_ON_WINDOWS.fullmatch(name):
        raise LabappError(f"Windows reserves the name {name}. Choose another {what}.")
    return name


def depth_problem(root: Path) -> str:
    """Say why `root` is too long a path for Windows, or return an empty text.

    Past its limit, Windows reports that a file is not there, so sessions would go unseen.
    """
    if len(str(root)) <= LONGEST_ROOT or not has_short_paths():
        return ""
    return (
        f"The path {root} has {len(str(root))} characters, and on Windows a study's may have "
        f"{LONGEST_ROOT}. Use a folder with a shorter path, or have an administrator switch on "
        '"Enable Win32 long paths".'
    )


def _checked_root(root: Path | str) -> Path:
    resolved = Path(root).resolve()
    if problem := depth_problem(resolved):
        raise LabappError(problem)
    return resolved


@dataclass(frozen=True)
class Study:
    """A study's folder, and the paths of everything in it."""

    root: Path

    @classmethod
    def open(cls, root: Path | str) -> "Study":
        """Open the study that is or holds the folder `root`.

        A folder that is in no study is opened as a study of its own.
        """
        if not _checked_root(root).is_dir():
            raise LabappError(f"There is no study folder {root}. Make one with {command('init')}.")
        here = cls(Path(root).resolve())
        # A parent needs a stronger sign than one folder named protocols or sessions.
        enclosing = (
            study
            for study in map(cls, here.root.parents)
            if study.id_file.is_file()
            or study.rig_file.is_file()
            or (study.protocols.is_dir() and study.sessions.is_dir())
        )
        return here if here.exists else next(enclosing, here)

    @classmethod
    def create(cls, root: Path | str) -> "Study":
        """Make the folders and copy in the built-in protocols. Existing files are kept."""
        study = cls(_checked_root(root))
        for folder in (study.protocols, study.manifests, study.sessions):
            folder.mkdir(parents=True, exist_ok=True)
        for protocol in BUILT_IN_PROTOCOLS.glob("*.toml"):
            if not (study.protocols / protocol.name).exists():
                shutil.copyfile(protocol, study.protocols / protocol.name)
        study.ensure_id()
        return study

    @property
    def exists(self) -> bool:
        return self.protocols.is_dir() or self.sessions.is_dir() or self.rig_file.is_file()

    @property
    def id_file(self) -> Path:
        return self.root / "study.json"

    @property
    def id(self) -> str:
        """An id that every copy of the study shares, whatever its folder's name, or else empty."""
        try:
            return checked_name(json.loads(self.id_file.read_bytes())["id"], "study's id")
        except (OSError, ValueError, KeyError, TypeError):
            return ""

    def ensure_id(self) -> None:
        if not self.id_file.exists():
            write_text(self.id_file, json.dumps({"id": uuid.uuid4().hex}))

    @property
    def rig_file(self) -> Path:
        return self.root / "rig.toml"

    @property
    def fields_file(self) -> Path:
        return self.root / "study.toml"

    @property
    def protocols(self) -> Path:
        return self.root / "protocols"

    @property
    def manifests(self) -> Path:
        return self.root / "stimuli_manifest"

    @property
    def sessions(self) -> Path:
        return self.root / "sessions"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def stand_in_clips(self) -> Path:
        return self.cache / "clips"

    def protocol_files(self) -> dict[str, Path]:
        """Return each protocol's file by its name. The study's copy replaces a built-in one.

        A sync program's "iaps (conflicted copy).toml" is left out.
        """
        folders = (BUILT_IN_PROTOCOLS, self.protocols)
        return {
            path.stem: path
            for folder in folders
            for path in sorted(folder.glob("*.toml"))
            if _NAME.fullmatch(path.stem)
        }

    def manifest_file(self, name: str) -> Path:
        return self.manifests / f"{checked_name(name, 'manifest name')}.csv"

    def participant_folders(self) -> list[Path]:
        """Return every folder in sessions/, even one like a sync program's "P01 (1)"."""
        return sorted(self.sessions.glob("[!.]*/"))

    def participant_codes(self) -> list[str]:
        return [path.name for path in self.participant_folders() if _NAME.fullmatch(path.name)]

    def participant_code(self, typed: str) -> str:
        """Return a typed code as the study spells it: p01 finds P01 on any file system."""
        checked_name(typed, "participant code")
        # Only matching names are checked on disk, because a listing calls this for every code.
        names = os.listdir(self.sessions) if self.sessions.is_dir() else ()  # noqa: PTH208
        known = (name for name in names if name.lower() == typed.lower())
        return min((name for name in known if (self.sessions / name).is_dir()), default=typed)

    def participant_folder(self, code: str) -> Path:
        return self.sessions / self.participant_code(code)

    def session_folder(self, code: str, protocol_name: str, session: int) -> Path:
        name = checked_name(protocol_name, "protocol name")
        return self.participant_folder(code) / session_folder_name(name, session)


def session_folder_name(protocol: str, session: int) -> str:
    return f"{protocol}-{session:02d}"
