"""How a message names a command or a setting: as it is typed, or as the console shows it.

A message is written once, for both front ends:

    f"Get it back with {command('restore')}."

The front end is kept in the environment, so that workers, the recorder and the presenter speak as
the program that started them. Call these when the message is made, never in a module's constant.
"""

import os

FRONT_END_VARIABLE = "LABAPP_FRONT_END"
CONSOLE = "console"

MENU_ENTRIES = {
    "backup": "Study ▸ Back up now",
    "doctor": "Help ▸ System check",
    "import": "Analysis ▸ Import a recording",
    "init": "Study ▸ New study",
    "participant": "Participant ▸ Record that they rejoin",
    "restore": "Study ▸ Restore from a backup",
    "sessions": "Study ▸ Participants",
    "stimuli": "Study ▸ Stimuli",
    "void": "Session ▸ Void",
    "watch": "Session ▸ Start, resume or watch",
}
FIELD_NAMES = {
    "--recording": "Test recording",
    # Of an import. Other commands have few options, and raise an `OptionError`.
    "--session": "Session",
    "--session-name": "Session names",
    "--events": "Table of trials",
    "--channel": "Channels",
    "--unit": "Channels",
    "--rate": "Rate in Hz",
    "--window": "Seconds in a trial",
    "--trials-from": "Onsets from",
    "--only": "Only these labels",
    "--condition": "Trials",
    "--column": "Columns",
    "--offset": "Table's time 0, in s",
    "--scale": "Rating scale",
    "--norm-scale": "Scale of the norms",
    "--replace": "Bring in anew",
}


def in_console() -> bool:
    """Whether the reader sees menus and forms, and neither commands nor options."""
    return os.environ.get(FRONT_END_VARIABLE) == CONSOLE


def command(name: str, arguments: str = "") -> str:
    """A command with its arguments, or the menu entry that does the same."""
    if in_console() and name in MENU_ENTRIES:
        return f"“{MENU_ENTRIES[name]}”"
    return f"`labapp {name} {arguments}`" if arguments else f"`labapp {name}`"


def option(flag: str, placeholder: str = "") -> str:
    """An option such as `--rate HZ`, or the form's field that does the same."""
    if in_console() and flag in FIELD_NAMES:
        return f"“{FIELD_NAMES[flag]}”"
    return f"{flag} {placeholder}".rstrip()


def in_the_rig() -> str:
    """Where the rig's settings are changed."""
    return "under “Study ▸ Rig”" if in_console() else "in rig.toml"
