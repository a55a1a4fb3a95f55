"""Finding each rated picture's file in a lab's folder."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.progress import Progress
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.stimuli.media import PICTURE_SUFFIXES, decode_picture, files_in
from labapp.wording import folded, some_of


def with_files(
    pictures: Sequence[Stimulus], folder: Path, progress: Progress
) -> tuple[list[Stimulus], list[str]]:
    """Return the pictures whose file exists and decodes, and notes on those left out.

    A file is named after the picture's id or, as in OASIS, after its description if all differ.
    """
    candidates = _candidate_files(pictures, folder)
    filed = [picture for picture in pictures if candidates[picture.stimulus]]
    usable, broken = [], []
    pool = ThreadPoolExecutor(2)
    try:
        outcomes = pool.map(lambda picture: _checked(picture, candidates[picture.stimulus]), filed)
        for done, checked in enumerate(outcomes):
            progress("Checking the pictures", done / len(filed))
            if checked:
                usable.append(checked)
            else:
                broken.append(filed[done].stimulus)
    finally:
        pool.shutdown(cancel_futures=True)
    if pictures and not usable:
        raise LabappError(
            f"{folder} holds none of the rated pictures. Their files should be named like "
            f"{pictures[0].stimulus}.jpg. Check the folder."
        )
    missing = [stimulus for stimulus, paths in candidates.items() if not paths]
    notes = [
        f"{len(ids)} pictures {why}, and were left out: {some_of(ids)}."
        for why, ids in (("have no file", missing), ("cannot be decoded", broken))
        if ids
    ]
    return usable, notes


def _candidate_files(pictures: Sequence[Stimulus], folder: Path) -> dict[str, list[Path]]:
    """Return the files that are named after each picture, by its id."""
    files: dict[str, list[Path]] = defaultdict(list)
    for path in files_in(folder, PICTURE_SUFFIXES):
        files[folded(path.stem.strip())].append(path)
        files[folded(path.name)].append(path)
    descriptions_are_unique = len({folded(p.description) for p in pictures}) == len(pictures)
    return {
        picture.stimulus: files[folded(picture.stimulus)]
        or (files[folded(picture.description)] if descriptions_are_unique else [])
        for picture in pictures
    }


def _checked(picture: Stimulus, paths: list[Path]) -> Stimulus | None:
    """Return the picture with its file and checksum, or None if the file does not decode."""
    checksums = set(map(sha256_of, paths))
    if len(checksums) > 1:
        raise LabappError(
            f"{paths[0]} and {paths[-1]} could both be picture {picture.stimulus}. Remove "
            "one, or give the subfolder that holds the right one."
        )
    try:
        decode_picture(paths[0])
    except LabappError:
        return None
    return replace(picture, file=str(paths[0]), checksum=checksums.pop())
