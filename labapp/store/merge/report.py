"""The result of a backup or a restore."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from labapp.errors import LabappError, os_error_sentence
from labapp.store.set_aside import set_aside


@dataclass
class MergeReport:
    """What a merge did, and what it could not do.

    `verified` maps each session that now has a sound copy to that copy. `conflicts` describes where
    two versions differed and both were kept. `problems` describes what could not be copied.
    """

    target: Path
    is_backup: bool = True
    session_count: int = 0
    verified: dict[Path, Path] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if not self.session_count and self.problems:
            return "No session was copied."
        counts = f"{len(self.verified)} of {self.session_count}"
        return f"Sessions verified by checksum: {counts}. They are in {self.target}."

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Note an error as a problem and carry on, so that one bad file does not stop the rest."""
        try:
            yield
        except LabappError as error:
            self.problems.append(str(error))
        except OSError as error:
            self.note_error(error)

    def note_error(self, error: OSError) -> None:
        self.problems.append(os_error_sentence(error))

    def set_aside_damaged(self, path: Path) -> None:
        """Move a damaged file among the other versions, and note where it went."""
        self.conflicts.append(f"{path} was damaged, and is kept as {set_aside(path)}.")
