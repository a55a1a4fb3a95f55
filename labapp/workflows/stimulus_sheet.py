"""Listing a protocol's stimuli, excluding some, and undoing an exclusion."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.progress import silent
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, load_protocol
from labapp.study.stimuli.excluded_pictures import StimulusSheet, is_excluded, study_exclusions
from labapp.study.stimuli.hand_picked import picked_from
from labapp.study.stimuli.manifest import (
    ANY,
    NEUTRAL,
    PRACTICE,
    SPARE,
    Stimulus,
    read_manifest,
    write_manifest,
)
from labapp.study.stimuli.media import checked_duration_s
from labapp.study.stimuli.norms import NormColumns, read_norms
from labapp.study.stimuli.origin import read_origin
from labapp.study.stimuli.picture_files import with_files
from labapp.study.stimuli.picture_sets import condition_of
from labapp.workflows.protocol_editing import (
    is_manifest_in_use,
    open_draft,
    protocols_sharing,
    save_draft,
)
from labapp.workflows.protocol_preview import stimuli_for


def sheet_of(study: Study, name: str) -> StimulusSheet:
    protocol = load_protocol(study, name)
    listed = read_manifest(study.manifest_file(str(protocol.manifest)), protocol.every_condition)
    exclusions = study_exclusions(study, protocol)
    return StimulusSheet(
        [*listed, *_left_out(study, protocol, listed, exclusions)],
        exclusions,
        stimuli_for(study, protocol).problem,
        is_manifest_in_use(study, protocol),
    )


def leave_out(study: Study, name: str, term: str) -> None:
    """Exclude what matches a word or id, for everybody. The sets stay, and spares fill the gaps."""
    draft = open_draft(study, name)
    draft.values["exclude"] = list(dict.fromkeys([*draft.protocol(study).exclude, term.strip()]))
    save_draft(study, draft, even_if_in_use=True)


def take_back(study: Study, name: str, term: str) -> None:
    """Undo an exclusion in every protocol that shares the manifest.

    A stimulus that the manifest was built without is added to it as a spare.
    """
    protocol = load_protocol(study, name)
    path = study.manifest_file(str(protocol.manifest))
    listed = read_manifest(path, protocol.every_condition)
    has_sets = any(item.set.isdecimal() for item in listed)
    if returning := _left_out(study, protocol, listed, [term]):
        write_manifest(path, [*listed, *(_as_spare(i, protocol, has_sets) for i in returning)])
    for sharing in protocols_sharing(study, protocol):
        draft = open_draft(study, sharing)
        if term in (terms := draft.protocol(study).exclude):
            draft.values["exclude"] = [kept for kept in terms if kept != term]
            save_draft(study, draft, even_if_in_use=True)


def _as_spare(item: Stimulus, protocol: Protocol, has_sets: bool) -> Stimulus:
    file, spare_set = Path(item.file), SPARE if has_sets else ANY
    return replace(
        item,
        set=item.set if item.set in (PRACTICE, NEUTRAL) else spare_set,
        duration_s=checked_duration_s(file, str(protocol.medium)),
        checksum=sha256_of(file),
    )


def _left_out(
    study: Study, protocol: Protocol, listed: Sequence[Stimulus], terms: Sequence[str]
) -> list[Stimulus]:
    """Return the stimuli that `terms` kept out of the manifest, if its sources still exist."""
    origin = read_origin(study.manifest_file(str(protocol.manifest)))
    known = {item.stimulus for item in listed}

    def missing(stimuli: Sequence[Stimulus]) -> list[Stimulus]:
        return [item for item in stimuli if item.stimulus not in known and is_excluded(item, terms)]

    with suppress(LabappError, OSError):
        if terms and origin.picked:
            picked = missing(picked_from(Path(origin.picked), protocol))
            return [item for item in picked if Path(item.file).is_file()]
        if terms and origin.norms:
            rated, _ = read_norms(Path(origin.norms), NormColumns(**origin.columns), origin.scale)
            placed = (replace(p, condition=condition_of(p, protocol)) for p in missing(rated))
            return with_files([p for p in placed if p.condition], Path(origin.folder), silent)[0]
    return []
