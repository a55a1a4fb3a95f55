"""Leaving pictures out by word or id."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from labapp.errors import LabappError
from labapp.study.folder import Study
from labapp.study.plan import Plan
from labapp.study.protocol import Protocol
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.toml_model import read_toml

ONLY_ID = "id:"
"""Put before an id with letters, or cake1 would also be a word that matches cake12."""


@dataclass(frozen=True)
class StimulusSheet:
    """A protocol's stimuli, also the excluded ones. `problem` says why they would not do."""

    stimuli: list[Stimulus]
    exclusions: list[str]
    problem: str
    is_in_use: bool


def is_excluded(picture: Stimulus, exclusions: Collection[str]) -> bool:
    """An id matches whole. A word matches anywhere in the description, in any letter case.

    A stimulus with no description, such as a clip, is described by its name.
    """
    terms = (term.strip().casefold() for term in exclusions)
    return any(
        term in (picture.stimulus.casefold(), ONLY_ID + picture.stimulus.casefold())
        or (
            any(map(str.isalpha, term))
            and term in (picture.description or picture.stimulus).casefold()
        )
        for term in terms
    )


def term_for(picture: Stimulus) -> str:
    """The exclusion that matches it, and no other."""
    return (ONLY_ID if any(map(str.isalpha, picture.stimulus)) else "") + picture.stimulus


def study_exclusions(study: Study, protocol: Protocol) -> list[str]:
    """What the study's files leave out now, in any protocol that draws on the same manifest."""
    manifest = protocol.manifest
    terms = []
    for path in study.protocol_files().values():
        status = path.stat()
        used, excluded = _exclusions_in(path, status.st_mtime_ns, status.st_size)
        terms += excluded if manifest and used.lower() == manifest.lower() else []
    return list(dict.fromkeys(terms))


@lru_cache(64)
def _exclusions_in(path: Path, *_version: int) -> tuple[str, list[str]]:
    with suppress(LabappError, TypeError):  # A protocol's mistakes are told when it is loaded.
        values = read_toml(path)
        if isinstance(excluded := values.get("exclude", []), list):
            return str(values.get("manifest", path.stem)), list(map(str, excluded))
    return "", []


def barred_stimuli(plan: Plan, exclusions: Collection[str]) -> frozenset[str]:
    """Those of a plan that must not be shown. A recall cue is no picture, and is never barred."""
    trials = [t for t in (*plan.practice, *plan.trials) if t.file or plan.uses_stand_ins]
    shown = [Stimulus(trial.stimulus, "", description=trial.description) for trial in trials]
    shown += [Stimulus(t.baseline_stimulus, "") for t in trials if t.baseline_stimulus]
    return frozenset(item.stimulus for item in shown if is_excluded(item, exclusions))


def unmatched_exclusions(pictures: Sequence[Stimulus], exclusions: Collection[str]) -> list[str]:
    """Terms that exclude nothing, and so may be misspelt."""
    return [term for term in exclusions if not any(is_excluded(p, [term]) for p in pictures)]
