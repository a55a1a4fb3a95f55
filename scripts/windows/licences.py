"""The licences of everything in the installer, as plain text files."""

import re
import shutil
from pathlib import Path

from launch import ROOT

from windows import trim
from windows.runtime import LICENCES

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)


def write_licences(folder: Path, site: Path) -> None:
    """Write a folder for each package, with its licence texts, authors and source."""
    shutil.copytree(LICENCES, folder)
    shutil.copyfile(ROOT / "LICENSE", folder / "labapp.txt")
    for name, package in trim.packages_in(site).items():
        (folder / name).mkdir()
        about = (package.read_text("METADATA") or "").partition("\n\n")[0]
        (folder / name / "about.txt").write_text(about, encoding="utf-8")
        texts = [
            file
            for file in sorted(trim.files_of(package))
            if _LICENCE_FILE.search(file.name) and file.suffix != ".py" and file.exists()
        ]
        joined = [f"--- {file.relative_to(site)}\n".encode() + file.read_bytes() for file in texts]
        if joined:
            (folder / name / "licences.txt").write_bytes(b"\n\n".join(joined))
