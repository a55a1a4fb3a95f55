"""Finding the clip that each trial showed, and measuring each clip once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from labapp.analysis.parallel import run_jobs
from labapp.errors import LabappError, os_error_sentence
from labapp.files import sha256_of
from labapp.progress import Progress
from labapp.store.cache import cached
from labapp.store.record import SessionRecord
from labapp.study.folder import Study
from labapp.study.stimuli.manifest import Stimulus, read_manifest


@dataclass(frozen=True)
class ShownClip:
    """A clip, and the `files` where it may be. A stand-in has only a length, and is generated."""

    name: str
    checksum: str = ""
    files: tuple[Path, ...] = field(default=(), compare=False)
    stand_in_s: float = 0


@dataclass(frozen=True)
class Content:
    """A clip's features or, if it could not be measured, a sentence on the `problem`."""

    checksum: str = ""
    features: dict[str, float] = field(default_factory=dict)
    problem: str = ""


def listed_clips(study: Study, record: SessionRecord) -> list[Stimulus]:
    path = study.manifest_file(getattr(record.protocol, "manifest", ""))
    return read_manifest(path) if path.exists() else []


def clip_of(record: SessionRecord, listed: list[Stimulus], stimulus: str) -> ShownClip:
    """Find a trial's clip in the session's plan or, for an import, in the manifest.

    The manifest also finds a planned file that has moved, by its checksum.
    """
    for planned in record.plan.trials:
        if planned.stimulus == stimulus and not planned.file:
            return ShownClip(stimulus, stand_in_s=planned.duration_s)
        if planned.stimulus == stimulus:
            moved = [clip.file for clip in listed if clip.checksum == planned.checksum != ""]
            return ShownClip(stimulus, planned.checksum, tuple(map(Path, (planned.file, *moved))))
    for clip in listed:
        if clip.stimulus.lower() in (stimulus.lower(), Path(stimulus).stem.lower()):
            return ShownClip(clip.stimulus, clip.checksum, (Path(clip.file),))
    return ShownClip(stimulus)


def measure_clips(
    study: Study, clips: Iterable[ShownClip], progress: Progress
) -> dict[ShownClip, Content]:
    unique = list(dict.fromkeys(clips))
    jobs = [partial(_content, study, clip) for clip in unique]
    return dict(zip(unique, run_jobs(jobs, "Measuring the clips", progress), strict=True))


def _content(study: Study, clip: ShownClip) -> Content:
    try:
        files = clip.files
        if clip.stand_in_s:
            from labapp.simulation.generated_clips import stand_in_clip

            files = (stand_in_clip(clip.name, clip.stand_in_s, study.stand_in_clips),)
        if not files:
            return Content(problem=f"{clip.name} is not in the manifest.")
        checksum = clip.checksum or sha256_of(files[0])
        decode = partial(_decode, files, clip.checksum)
        name = "".join(filter(str.isalnum, checksum))[:64]
        return Content(checksum, cached(study.cache / "content", name, checksum, decode))
    except LabappError as error:
        return Content(problem=str(error))
    except OSError as error:
        return Content(problem=os_error_sentence(error))


def _decode(files: tuple[Path, ...], checksum: str) -> dict[str, float]:
    from labapp.features.content.clip_content import content_features

    present = [file for file in dict.fromkeys(files) if file.is_file()]
    for file in present:
        if not checksum or sha256_of(file) == checksum:
            return content_features(file)
    if present:
        raise LabappError(f"{present[0]} has changed since it was listed in the manifest.")
    raise LabappError(f"{files[0]} is missing.")
