"""The installer's steps that are done in Python: `finish.py warm-up`, `path-on` or `path-off`."""

import ctypes
import os
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

assert sys.platform == "win32"

import winreg  # noqa: E402

COMMANDS_FOLDER = str(Path(sys.prefix).parent / "bin")
_ALL_WINDOWS, _SETTING_CHANGED, _SKIP_HUNG_ONES = 0xFFFF, 0x1A, 2


def warm_up() -> None:
    """Compile for this computer's processor, list its fonts, and see that the libraries load."""
    for module, name, signature in pickle.loads(Path(sys.prefix, "kernels.pickle").read_bytes()):
        getattr(import_module(module), name).compile(signature)
    for module in ("matplotlib.font_manager", "PyQt6.QtWidgets"):
        import_module(module)
    import_module("labapp.link.lsl_config").load_lsl()


def set_path(is_on: bool) -> None:
    """Add this version's commands to the user's path, or remove them.

    They go last, so that `labapp` still means the version that a study began with. This is done in
    Python because NSIS would cut the path off at 1,024 characters.
    """
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        path, kind = "", winreg.REG_EXPAND_SZ
        with suppress(FileNotFoundError):
            path, kind = winreg.QueryValueEx(key, "Path")
        folders = path.split(";") if path else []
        others = [x for x in folders if os.path.normcase(x) != os.path.normcase(COMMANDS_FOLDER)]
        if is_on == (others != folders):
            return
        wanted = [*others, COMMANDS_FOLDER] if is_on else others
        winreg.SetValueEx(key, "Path", 0, kind, ";".join(wanted))
    ctypes.windll.user32.SendMessageTimeoutW(
        _ALL_WINDOWS, _SETTING_CHANGED, 0, "Environment", _SKIP_HUNG_ONES, 5000, None
    )


if __name__ == "__main__":
    if sys.argv[1] == "warm-up":
        warm_up()
    else:
        set_path(is_on=sys.argv[1] == "path-on")
