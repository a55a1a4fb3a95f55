"""The exceptions that the command line and the console turn into messages."""

import sys
from pathlib import PurePath

from labapp.controls import command

LONGEST_WINDOWS_FOLDER = 247  # characters; a file's path may have 12 more


class LabappError(ValueError):
    """A problem that you can fix, such as a missing file or a mistake in a protocol.

    The message says what happened and what to do next. It is a `ValueError`, so code that catches
    those catches it too. The disk's own troubles arrive as `OSError`.

    Attributes
    ----------
    setting : str
        The name of the argument to change, if changing one would solve the problem. Else empty.
    plain : str
        The message as the console shows it, without the command line's advice on options.

    Examples
    --------
    >>> import labapp
    >>> try:
    ...     labapp.load_session("sessions/S01/no-such-session")
    ... except labapp.LabappError as error:
    ...     print("no-such-session" in str(error))
    True
    """

    setting = ""

    @property
    def plain(self) -> str:
        """The message for the console, whose user sees forms and no options."""
        return str(self)


class OptionError(LabappError):
    """A problem that changing one `setting` solves. `as_typed` says how on the command line.

    The console leaves that advice out, and points to its own field for the setting.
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
    """Word an error of the operating system as a message that says what to do."""
    file = error.filename2 or error.filename  # When a draft is renamed, the second is the target.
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
