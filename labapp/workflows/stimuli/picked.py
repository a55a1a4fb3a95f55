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
from labapp.study.protocol import with_counts
from labapp.study.stimuli.check import check_fits_protocol
from labapp.study.stimuli.excluded_pictures import (
    is_excluded,
    study_exclusions,
    unmatched_exclusions,
)
from labapp.study.stimuli.hand_picked import dealt, picked_from
from labapp.study.stimuli.manifest import PRACTICE, SPARE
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
    """`source` is a folder with a subfolder for each condition, or a table with `file` and
    `condition`. The table's other columns travel with the trials."""
    counts = {"sessions": sessions, "pictures_per_quadrant": per_condition}
    design, new_text = with_counts(study, protocol, counts, exclude)
    if design.medium is None:
        raise LabappError(f"The protocol {protocol} draws no stimuli from a list.")
    listed = picked_from(source, design)
    check_fits_protocol(listed, design, source)
    known = study_exclusions(study, design)
    if unmatched := unmatched_exclusions(listed, [term for term in exclude if term not in known]):
        raise LabappError(
            f"No stimulus matches the exclusion {unmatched[0]!r}. Check its spelling."
        )
    allowed = [item for item in listed if not is_excluded(item, [*known, *design.exclude])]
    refuse_shortfall(design, listed, allowed, allowed)
    checked = []
    for done, item in enumerate(allowed):
        progress("Checking the files", done / len(allowed))
        if not (file := Path(item.file)).is_file():
            raise LabappError(f"{source.name} lists {file}, and there is no such file.")
        duration_s = checked_duration_s(file, design.medium)
        checked.append(replace(item, duration_s=duration_s, checksum=sha256_of(file)))
    manifest = dealt(checked, design)
    path = save_manifest(study, protocol, design, manifest, new_text, replace_in_use)
    write_origin(path, ManifestOrigin(picked=str(source.resolve())))

    every = Counter(item.condition for item in manifest)
    spare = Counter(item.condition for item in manifest if item.set == SPARE)
    rows = [(name, every[name] - spare[name], spare[name]) for name in design.every_condition]
    notes = copy_notes(manifest)
    if not design.design.repeat_stimuli and not all(spares for *_, spares in rows):
        notes.append(
            "A participant who excludes a stimulus of a condition with no spare is refused."
        )
    if design.design.practice_trials and not any(item.set == PRACTICE for item in manifest):
        notes.append("Nothing is listed for practice, so practice trials have a plain stand-in.")
    return BuiltManifest(path, pd.DataFrame(rows, columns=["Condition", "In sets", "Spare"]), notes)
