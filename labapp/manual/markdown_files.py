"""Where the manual's Markdown files and pictures are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE if (PACKAGE / "docs").is_dir() else PACKAGE.parents[1]
"""The folder that holds `docs/`: this package once it is installed, or else the checkout."""


def pages() -> dict[str, Path]:
    """Return each page's file, relative to `ROOT`, under the page's name."""
    files = [*sorted(ROOT.glob("docs/**/*.md")), ROOT / "CHANGELOG.md"]
    return {file.stem.lower(): file.relative_to(ROOT) for file in files}


def page_names() -> list[str]:
    """Return the names of all pages, such as `session-day`."""
    return sorted(pages())


def pictures() -> list[Path]:
    """Return the pictures' files, relative to `ROOT`."""
    return [file.relative_to(ROOT) for file in sorted(ROOT.glob("docs/images/*.*"))]
