"""The manual's web pages, written to the user's cache folder when they are first needed."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path

from labapp.errors import LabappError
from labapp.manual.markdown_files import PACKAGE, ROOT, page_names, pages, pictures
from labapp.wording import listed


def page_file(name: str) -> Path:
    """Return the HTML file of the manual's page `name`, such as `index` or `session-day`.

    Raises `LabappError` if the manual has no page of that name.
    """
    source = pages().get(name.lower())
    if source is None:
        raise LabappError(f"The manual has no page “{name}”. It has {listed(page_names())}.")
    try:
        folder = _cache_folder()
        _bring_up_to_date(folder)
    except (OSError, RuntimeError):  # The account has no home folder, or may not write to it.
        folder = Path(tempfile.mkdtemp(prefix="labapp-manual-"))
        _bring_up_to_date(folder)
    return folder / source.with_suffix(".html")


def _cache_folder() -> Path:
    """Return a folder for this installation alone, because two versions may be side by side."""
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    cache = Path(os.environ.get(variable) or Path.home() / ".cache").absolute()
    return cache / "labapp" / f"manual-{hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:8]}"


def _bring_up_to_date(folder: Path) -> None:
    """Write the pages again if what they are made from has changed, or if a file has gone."""
    inputs = [ROOT / file for file in (*pages().values(), *pictures())]
    inputs += sorted(PACKAGE.glob("*.*"))
    fingerprint = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()
    stamp = folder / "fingerprint"
    outputs = [stamp, *pictures(), *(page.with_suffix(".html") for page in pages().values())]
    if all((folder / file).exists() for file in outputs) and stamp.read_text() == fingerprint:
        return
    from labapp.manual.html_pages import write_site

    stamp.unlink(missing_ok=True)
    write_site(folder)
    stamp.write_text(fingerprint)
