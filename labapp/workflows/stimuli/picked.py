"""`labapp stimuli pick`: stimuli that a lab has chosen by hand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.progress import Progress, silent
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, with_counts
from labapp.study.stimuli.check import check_fits_protocol
from labapp.study.stimuli.excluded_pictures import checked_exclusions, is_excluded
from labapp.study.stimuli.hand_picked import dealt, picked_from
from labapp.study.stimuli.manifest import PRACTICE, SPARE, Stimulus
from labapp.study.stimuli.media import checked_duration_s
from labapp.study.stimuli.origin import ManifestOrigin, write_origin
from labapp.workflows.stimuli.saving import BuiltManifest, copy_notes, save_manifest
from labapp.workflows.stimuli.shortfall import refuse_shortfall


def pick_stimuli(
    study: Study,
    source: Path,
    protocol: str,
    exclude: Sequence[str] = (),
    sessions: int | None = None,
    per_condition: int | None = None,
    replace_in_use: bool = False,
    progress: Progress = silent,
) -> BuiltManifest:
    """List the stimuli in `source` as the manifest of the protocol named `protocol`.

    `source` is a folder with a subfolder for each condition, or a table with the columns `file` and
    `condition`. The table's other columns are stored with the trials.
    """
    counts = {"sessions": sessions, "pictures_per_quadrant": per_condition}
    revision = with_counts(study, protocol, counts, exclude)
    if (medium := revision.protocol.medium) is None:
        raise LabappError(f"The protocol {protocol} draws no stimuli from a list.")
    allowed = _allowed(study, revision.protocol, source, exclude)
    checked = []
    for done, item in enumerate(allowed):
        progress("Checking the files", done / len(allowed))
        if not (file := Path(item.file)).is_file():
            raise LabappError(f"{source.name} lists {file}, and there is no such file.")
        duration_s = checked_duration_s(file, medium)
        checked.append(replace(item, duration_s=duration_s, checksum=sha256_of(file)))
    manifest = dealt(checked, revision.protocol)
    path = save_manifest(study, revision, manifest, replace_in_use)
    write_origin(path, ManifestOrigin(picked=str(source.resolve())))
    return _outcome(revision.protocol, manifest, path)


def _allowed(
    study: Study, protocol: Protocol, source: Path, exclude: Sequence[str]
) -> list[Stimulus]:
    """Return the stimuli in `source` that are not excluded, if they are enough for the protocol."""
    listed = picked_from(source, protocol)
    check_fits_protocol(listed, protocol, source)
    exclusions = checked_exclusions(study, protocol, listed, exclude)
    allowed = [item for item in listed if not is_excluded(item, exclusions)]
    refuse_shortfall(protocol, listed, allowed, allowed)
    return allowed


def _outcome(protocol: Protocol, manifest: list[Stimulus], path: Path) -> BuiltManifest:
    every = Counter(item.condition for item in manifest)
    spare = Counter(item.condition for item in manifest if item.set == SPARE)
    rows = [(name, every[name] - spare[name], spare[name]) for name in protocol.every_condition]
    notes = copy_notes(manifest)
    if not protocol.design.repeat_stimuli and not all(spares for *_, spares in rows):
        notes.append(
            "Some conditions have no spare. A participant who excludes one of their stimuli is "
            "refused, because nothing can take its place."
        )
    if protocol.design.practice_trials and not any(item.set == PRACTICE for item in manifest):
        notes.append("Nothing is listed for practice, so practice trials have a plain stand-in.")
    return BuiltManifest(path, pd.DataFrame(rows, columns=["Condition", "In sets", "Spare"]), notes)
