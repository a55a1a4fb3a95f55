"""`labapp stimuli build`: matched sets of pictures, chosen by their norms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError
from labapp.progress import Progress, portion, silent
from labapp.report.pictures.chosen_pictures import draw_selection
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.protocol import (
    Protocol,
    with_counts,
)
from labapp.study.stimuli.excluded_pictures import (
    is_excluded,
    study_exclusions,
    unmatched_exclusions,
)
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.stimuli.norms import NormColumns, Scale, read_norms
from labapp.study.stimuli.origin import ManifestOrigin, write_origin
from labapp.study.stimuli.picture_files import with_files
from labapp.study.stimuli.picture_sets import (
    MATCH_TOLERANCE,
    assign_sets,
    balance,
    condition_of,
)
from labapp.wording import some_of
from labapp.workflows.stimuli.saving import BuiltManifest, copy_notes, save_manifest
from labapp.workflows.stimuli.shortfall import is_short, refuse_shortfall


def build_pictures(
    study: Study,
    norms: Path,
    images: Path,
    protocol: str = DEFAULT_PROTOCOL,
    exclude: Sequence[str] = (),
    columns: NormColumns | None = None,
    scale: Scale | None = None,
    sessions: int | None = None,
    per_quadrant: int | None = None,
    replace_in_use: bool = False,
    progress: Progress = silent,
) -> BuiltManifest:
    """`exclude`, `sessions` and `per_quadrant` are also written to the study's protocol file."""
    counts = {"sessions": sessions, "pictures_per_quadrant": per_quadrant}
    design, new_text = with_counts(study, protocol, counts, exclude)
    if design.medium != "picture":
        raise LabappError(f"The protocol {protocol} shows no pictures. Choose one that does.")
    for name, condition in design.every_condition.items():
        if not condition.is_defined_by_norms:
            raise LabappError(
                f"The condition {name} has no range of norms and no class, so norms cannot choose "
                "its pictures. Give it one in the protocol, or pick the pictures by hand."
            )
    rated, notes = read_norms(norms, columns, scale)
    rated = [replace(picture, condition=condition_of(picture, design)) for picture in rated]
    known = study_exclusions(study, design)
    exclusions = [*known, *design.exclude]
    if unmatched := unmatched_exclusions(rated, [term for term in exclude if term not in known]):
        raise LabappError(f"No picture matches the exclusion {unmatched[0]!r}. Check its spelling.")
    allowed = [picture for picture in rated if not is_excluded(picture, exclusions)]
    notes += [f"{len(rated) - len(allowed)} pictures were excluded."] if exclusions else []
    refuse_shortfall(design, rated, allowed, allowed)
    usable, file_notes = with_files(allowed, images, portion(progress, 0, 0.9))
    refuse_shortfall(design, rated, allowed, usable)

    progress("Matching the sets", 0.9)
    usable = _without_copies(design, usable, notes)
    manifest = assign_sets(usable, design)
    matched = balance(manifest)
    if (worst := matched.filter(like="difference").to_numpy().max()) > MATCH_TOLERANCE:
        notes.append(f"With so few pictures, the sets' means still differ by up to {worst:.2f}.")
    notes += file_notes + copy_notes(manifest)
    path = save_manifest(study, protocol, design, manifest, new_text, replace_in_use)
    named = asdict(columns or NormColumns())
    places = {"folder": str(images.resolve()), "norms": str(norms.resolve())}
    write_origin(path, ManifestOrigin(**places, columns=named, scale=scale))
    draw_selection(rated, manifest, design.quadrants, path.with_suffix(".png"))
    summary = pd.DataFrame(
        {
            "Condition": matched["condition"],
            "In sets": matched["pictures"],
            "Spare": matched["spare"],
            "Valence": matched["valence"].map("{:.2f}".format),
            "Arousal": matched["arousal"].map("{:.2f}".format),
            "Sets differ in valence by": matched["valence_difference"].map("{:.3f}".format),
            "in arousal by": matched["arousal_difference"].map("{:.3f}".format),
        }
    )
    return BuiltManifest(path, summary, notes, path.with_suffix(".png"))


def _without_copies(design: Protocol, pictures: list[Stimulus], notes: list[str]) -> list[Stimulus]:
    """One file under two ids would be shown twice, and once with another picture's norms.

    A folder that is short without its copies holds placeholders, and `copy_notes` says so.
    """
    counts = Counter(picture.checksum for picture in pictures)
    single = [picture for picture in pictures if counts[picture.checksum] == 1]
    if is_short(design, single):
        return pictures
    if copies := [picture.stimulus for picture in pictures if counts[picture.checksum] > 1]:
        notes.append(
            f"{len(copies)} files are copies of each other, and were left out: {some_of(copies)}."
        )
    return single
