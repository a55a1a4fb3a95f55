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
from labapp.wording import folded

ONLY_ID = "id:"
"""Marks a term as an id only. Without it, cake1 would also be a word that matches cake12."""


@dataclass(frozen=True)
class StimulusSheet:
    """A protocol's stimuli, with the excluded ones.

    `problem` says why no session could be drawn from them, and is empty if one could.
    """

    stimuli: list[Stimulus]
    exclusions: list[str]
    problem: str
    is_in_use: bool


def is_excluded(picture: Stimulus, exclusions: Collection[str]) -> bool:
    """Whether a term is the stimulus's id, or a word anywhere in its description, in any case.

    A stimulus with no description, such as a clip, is described by its name.
    """
    stimulus_id = folded(picture.stimulus)
    description = folded(picture.description or picture.stimulus)
    return any(
        term in (stimulus_id, ONLY_ID + stimulus_id)
        or (any(map(str.isalpha, term)) and term in description)
        for term in (folded(term.strip()) for term in exclusions)
    )


def term_for(picture: Stimulus) -> str:
    """Return the exclusion that matches this stimulus and no other."""
    return (ONLY_ID if any(map(str.isalpha, picture.stimulus)) else "") + picture.stimulus


def study_exclusions(study: Study, protocol: Protocol) -> list[str]:
    """Return the present exclusions of all protocols that share this protocol's manifest."""
    manifest = protocol.manifest
    terms = []
    for path in study.protocol_files().values():
        status = path.stat()
        used, excluded = _exclusions_in(path, status.st_mtime_ns, status.st_size)
        if manifest and used.lower() == manifest.lower():
            terms += excluded
    return list(dict.fromkeys(terms))


@lru_cache(64)
def _exclusions_in(path: Path, *_version: int) -> tuple[str, list[str]]:
    """Return a protocol file's manifest name and exclusions. `_version` only keys the cache."""
    with suppress(LabappError, TypeError):  # A protocol's mistakes are reported when it is loaded.
        values = read_toml(path)
        if isinstance(excluded := values.get("exclude", []), list):
            return str(values.get("manifest", path.stem)), list(map(str, excluded))
    return "", []


def barred_stimuli(plan: Plan, exclusions: Collection[str]) -> frozenset[str]:
    """Return the ids of a plan's stimuli that must not be shown. A recall cue is never barred."""
    trials = [t for t in (*plan.practice, *plan.trials) if t.file or plan.uses_stand_ins]
    shown = [Stimulus(trial.stimulus, "", description=trial.description) for trial in trials]
    shown += [Stimulus(t.baseline_stimulus, "") for t in trials if t.baseline_stimulus]
    return frozenset(item.stimulus for item in shown if is_excluded(item, exclusions))


def unmatched_exclusions(pictures: Sequence[Stimulus], exclusions: Collection[str]) -> list[str]:
    """Return the terms that exclude nothing, and so may be misspelt."""
    return [term for term in exclusions if not any(is_excluded(p, [term]) for p in pictures)]


def checked_exclusions(
    study: Study, protocol: Protocol, stimuli: Sequence[Stimulus], typed: Sequence[str]
) -> list[str]:
    """Return a new manifest's exclusions. Refuse a newly `typed` one that matches nothing."""
    known = study_exclusions(study, protocol)
    if unmatched := unmatched_exclusions(stimuli, [term for term in typed if term not in known]):
        raise LabappError(
            f"No stimulus matches the exclusion {unmatched[0]!r}. Check its spelling."
        )
    return [*known, *protocol.exclude]
