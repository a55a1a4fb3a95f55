"""Wine 10 in a Debian 13 of its own, since Debian 12's Wine is too old for pydantic.

Programs run in it with a virtual screen and no network, and none outlives its command.
"""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

import pefile
from launch import ROOT, as_root, install_system_libraries, say

from windows import conda
from windows.machine import CACHE, HERE, Command, Machine, emptied

DEBIAN = CACHE / "debian"
PACKAGES = (
    "wine wine64 gcc-mingw-w64-x86-64-win32 nsis socat xvfb xauth libgl1 libgl1-mesa-dri "
    "libglx-mesa0 libegl1 fonts-dejavu-core fonts-liberation libxrandr2 libxinerama1 libxcursor1 "
    "libxi6 libxrender1 libxcomposite1 libxfixes3"
)
# Without the last three, Wine waits for a debugger after a crash and offers downloads.
_OVERRIDES = "ucrtbase=n,b;mscms=n;winedbg.exe=d;mscoree=d;mshtml=d"
_VIRTUAL_SCREEN = ("xvfb-run", "--server-args=-screen 0 1366x768x24 -noreset")


class Wine(Machine):
    """Runs Windows programs on Linux. The folder `prefix` stands for one Windows computer."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        _install_debian()
        if not (prefix / "ready").exists():
            emptied(prefix)
            self.run(["wineboot", "--init"])
            for port in ("COM8", "COM9"):  # in_wine.sh joins them
                key = r"HKLM\Software\Wine\Ports"
                self.run(["reg", "add", key, "/v", port, "/d", f"/tmp/{port.lower()}", "/f"])
            self._fill_holes(prefix / "drive_c/windows/system32")
            (prefix / "ready").touch()

    def path(self, path: Path) -> str:
        return str(PureWindowsPath("Z:", path))

    def run(self, command: Command, variables: Mapping[str, str] = {}) -> None:
        words = [self.path(word) if isinstance(word, Path) else word for word in command]
        inside: Command = [*_VIRTUAL_SCREEN, "sh", HERE / "in_wine.sh", *words]
        # Python cannot use a Unix file or terminal as a standard stream under Wine, only a pipe.
        with subprocess.Popen(
            self._contained(inside, variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout is not None
            while output := process.stdout.read1():  # type: ignore[attr-defined]
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, words)

    def compile_dll(self, target: Path, *arguments: str | Path) -> None:
        gcc = ["x86_64-w64-mingw32-gcc-win32", "-O1", "-shared", "-o"]
        subprocess.run(self._contained([*gcc, target, *arguments]), check=True)

    def makensis(self, *arguments: str | Path) -> None:
        subprocess.run(self._contained(["makensis", *arguments]), check=True)

    def _contained(self, command: Command, variables: Mapping[str, str] = {}) -> Command:
        options: list[str | Path] = ["--unshare-net", "--unshare-pid", "--die-with-parent"]
        options += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--clearenv"]
        for name in ("usr", "etc", "var"):
            options += ["--ro-bind", DEBIAN / name, f"/{name}"]
        for name in ("bin", "sbin", "lib", "lib64"):
            options += ["--symlink", f"usr/{name}", f"/{name}"]
        options += ["--ro-bind", "/sys", "/sys"]  # Wine counts the cores there.
        options += ["--ro-bind-try", ROOT.parent / "shared", ROOT.parent / "shared"]
        options += ["--bind", ROOT, ROOT, "--bind", CACHE, CACHE, "--chdir", ROOT]
        settings = {
            "PATH": "/usr/bin",
            "LANG": "C.UTF-8",
            "HOME": "/tmp",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _OVERRIDES,
            "LABAPP_JOINED_PORTS": "COM8 COM9",
        }
        for name, value in (settings | dict(variables)).items():
            options += ["--setenv", name, value]
        return ["bwrap", *options, *command]

    def _fill_holes(self, system: Path) -> None:
        """Supply what Windows 10 has and Wine lacks. None of it goes into the installer."""
        fetched = self.prefix / "fetched"
        conda.fetch(conda.MISSING_FROM_WINE, fetched, CACHE / "conda")
        (icu,) = fetched.glob("Library/bin/icuuc?*.dll")
        for library in (fetched / "ucrtbase.dll", icu, *fetched.glob("Library/bin/icudt?*.dll")):
            shutil.copyfile(library, system / library.name)
        # Windows' own ICU has no version at the end of its names, and conda-forge's has.
        suffix = f"_{icu.stem.removeprefix('icuuc')}"
        symbols = pefile.PE(icu, max_symbol_exports=10**5).DIRECTORY_ENTRY_EXPORT.symbols
        names = [name for each in symbols if (name := each.name.decode()).endswith(suffix)]
        forwards = [f"{name.removesuffix(suffix)} = {icu.stem}.{name}" for name in names]
        (fetched / "icuuc.def").write_text("\n".join(["EXPORTS", *forwards]), encoding="ascii")
        self.compile_dll(system / "icuuc.dll", fetched / "icuuc.def")
        self.compile_dll(system / "mscms.dll", HERE / "mscms.c")
        shutil.rmtree(fetched)


def _install_debian() -> None:
    stamp = CACHE / "debian.installed"
    if stamp.exists() and stamp.read_text() == PACKAGES:
        return
    install_system_libraries("bubblewrap debootstrap")
    say(f"installing Debian 13 with Wine into {DEBIAN}. This happens once, and takes 2 GB.")
    if not (DEBIAN / "usr/bin/apt-get").exists() or (DEBIAN / "debootstrap").exists():
        _quietly_as_root("debootstrap", "--variant=minbase", "trixie", str(DEBIAN))
    inside = ["bwrap", "--bind", str(DEBIAN), "/", "--dev", "/dev", "--proc", "/proc"]
    inside += ["--ro-bind", "/etc/hosts", "/etc/hosts"]
    apt = [*inside, "--setenv", "DEBIAN_FRONTEND", "noninteractive", "apt-get", "-qq"]
    _quietly_as_root(*apt, "update")
    _quietly_as_root(*apt, "install", "-y", "--no-install-recommends", *PACKAGES.split())
    _quietly_as_root(*apt, "clean")
    stamp.write_text(PACKAGES)


def _quietly_as_root(*command: str) -> None:
    subprocess.run(as_root(list(command)), stdout=subprocess.DEVNULL, check=True)
