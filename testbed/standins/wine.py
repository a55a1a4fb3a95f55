"""Changing a registry value for one test, under Wine only and never on real Windows."""

import os
from contextlib import contextmanager


@contextmanager
def wine_setting(key, name, value):
    import winreg

    assert "WINEPREFIX" in os.environ
    hive, *path = key.split("/")
    root = {"HKCU": winreg.HKEY_CURRENT_USER, "HKLM": winreg.HKEY_LOCAL_MACHINE}[hive]
    kind = winreg.REG_DWORD if isinstance(value, int) else winreg.REG_SZ
    with winreg.CreateKey(root, "\\".join(path)) as opened:
        winreg.SetValueEx(opened, name, 0, kind, value)
        try:
            yield
        finally:
            winreg.DeleteValue(opened, name)
