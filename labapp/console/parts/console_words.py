"""How the console says dates, times and next steps."""

import re
from collections.abc import Mapping
from datetime import date

from labapp.roles import TITLES
from labapp.workflows.overview import UsableTrials

_MENU_ENTRIES = {
    "--recording": "Test recording",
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


def clock_time(seconds: float, digits: int = 0) -> str:
    minutes, rest_s = divmod(round(seconds, digits), 60)
    return f"{minutes:.0f}:{rest_s:0{2 + bool(digits) + digits}.{digits}f}"


def day_name(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}" + f" {day.year}" * (day.year != date.today().year)


def days_from_today(day: date) -> str:
    days = (day - date.today()).days
    if abs(days) <= 1:
        return ("yesterday", "today", "tomorrow")[days + 1]
    return f"in {days} days" if days > 0 else f"{-days} days ago"


def usable_lines(counts: UsableTrials) -> list[str]:
    return [f"{TITLES[role]}: {count} of {counts.shown}" for role, count in counts.by_role.items()]


def in_console_words(sentence: str, fields: Mapping[str, str] | None = None) -> str:
    """Workflows name commands and options; here those are menu entries and a form's `fields`."""
    places = _MENU_ENTRIES | dict(fields or {})

    def place(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return f"“{places[name]}”" if name in places else found[0]

    sentence = re.sub(r"\bin rig\.toml", "under “Study ▸ Rig”", sentence)
    return re.sub(r"`labapp (\w+)[^`]*`|(?<![\w/\\-])(--[a-z-]+)(?: [A-Z=]{4,})?", place, sentence)
