"""Keeping the versions of a file that a merge or a repair would otherwise overwrite."""

from pathlib import Path

from labapp.files import copy_verified, sha256_of

OTHER_VERSIONS = "other-versions"


def set_aside(path: Path) -> Path:
    """Move a file into the folder of other versions beside it. Returns its new path."""
    place = _place_for(path, path)
    place.parent.mkdir(exist_ok=True)
    return path.replace(place)


def keep_beside(source: Path, path: Path) -> Path:
    """Copy `source` into the other versions of `path`. Returns the copy's path."""
    place = _place_for(source, path)
    if not place.exists():
        copy_verified(source, place)
    return place


def _place_for(source: Path, path: Path) -> Path:
    """Name a version by its contents, so that the same version is never kept twice."""
    return path.parent / OTHER_VERSIONS / f"{path.stem}.{sha256_of(source)[:8]}{path.suffix}"
