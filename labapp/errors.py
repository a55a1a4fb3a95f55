"""The exceptions that front ends handle."""

import sys
from pathlib import PurePath

from labapp.controls import command

LONGEST_WINDOWS_FOLDER = 247  # characters; a file's path may have 12 more


class LabappError(ValueError):
    """A problem that the user can fix. The message says what happened and what to do next."""

    setting = ""
    """The name of the workflow's argument to change, if one would put it right."""

    @property
    def plain(self) -> str:
        """The message for someone who sees forms, and neither commands nor files."""
        return str(self)


class OptionError(LabappError):
    """A problem that one `setting` puts right. `as_typed` says how, on the command line.

    The console points to its own field for that setting instead.
    """

    def __init__(self, sentence: str, setting: str, as_typed: str) -> None:
        super().__init__(sentence, setting, as_typed)
        self.setting = setting

    def __str__(self) -> str:
        return f"{self.args[0]} {self.args[2]}"

    @property
    def plain(self) -> str:
        return self.args[0]


def restore_advice() -> str:
    """The last sentence of a message about a lost or damaged file."""
    return f"Get it back from the backup with {command('restore')}."


class Cancelled(Exception):
    """Raised by a progress callback to end the work that called it."""


def os_error_sentence(error: OSError) -> str:
    file = error.filename2 or error.filename  # The second is what a draft was to replace.
    if sys.platform == "win32" and isinstance(file, str | PurePath):
        if isinstance(error, PermissionError):
            return (
                f"{file} is open in another program, such as Excel, or you have no right to it. "
                "Close it there, and try again."
            )
        if len(str(error.filename)) > LONGEST_WINDOWS_FOLDER:  # Windows calls it "not found".
            return f"The path {file} is too long for Windows. Use a folder with a shorter one."
    where = f" ({file})" if file else ""
    return f"{error.strerror or error}{where}. Check the path, its rights and the disk."
