"""Key presses under the names that a protocol uses."""

import sys
from typing import Any

_KEYPAD_WITHOUT_NUM_LOCK = {
    "insert": "0",
    "end": "1",
    "down": "2",
    "pagedown": "3",
    "next": "3",
    "left": "4",
    "begin": "5",
    "clear": "5",
    "right": "6",
    "home": "7",
    "up": "8",
    "pageup": "9",
    "prior": "9",
}
_X_NUMBER_ROW = dict(enumerate("1234567890", 10))  # by key code


def key_name(driver_name: str) -> str:
    """Return a key's name: the same on the number row and the keypad, with Num Lock on or off."""
    name = driver_name.lower().removeprefix("num_").replace("_", "")
    return "return" if name == "enter" else _KEYPAD_WITHOUT_NUM_LOCK.get(name, name)


def mend_keys(window: Any) -> None:
    """Make a pyglet window on X report keys as it does on Windows and macOS."""
    if sys.platform != "linux":
        return
    from pyglet.window.xlib import XkbSetDetectableAutoRepeat

    # Without this, a held key would answer the next question too. pyglet asks X to mark repeats
    # on its first connection only, and PsychoPy opens another.
    XkbSetDetectableAutoRepeat(window.display._display, 1, None)
    as_typed = window._event_text_symbol

    def with_digits(event: Any) -> tuple[str | None, int]:
        """On French and Czech keyboards, the number row types digits only with Shift."""
        text, symbol = as_typed(event)
        digit = _X_NUMBER_ROW.get(event.xkey.keycode)
        return text, ord(digit) if digit else symbol

    window._event_text_symbol = with_digits
