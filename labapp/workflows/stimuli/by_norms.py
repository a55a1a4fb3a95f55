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
from labapp.study.protocol import Protocol, with_counts
from labapp.study.stimuli.excluded_pictures import checked_exclusions, is_excluded
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.stimuli.norms import NormColumns, Scale, read_norms
from labapp.study.stimuli.origin import ManifestOrigin, write_origin
from labapp.study.stimuli.picture_files import with_files
from labapp.study.stimuli.picture_sets import MATCH_TOLERANCE, assign_sets, balance, condition_of
from labapp.wording import some_of
from labapp.workflows.stimuli.saving import BuiltManifest, copy_notes, save_manifest
from labapp.workflows.stimuli.shortfall import is_short, refuse_shortfall

_CHECKING_SHARE = 0.9  # of the progress bar, for checking the files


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
    """Build the manifest of the protocol named `protocol`, from `norms` and the `images` folder.

    `exclude`, `sessions` and `per_quadrant` are also written to the study's protocol file.
    """
    counts = {"sessions": sessions, "pictures_per_quadrant": per_quadrant}
    revision = with_counts(study, protocol, counts, exclude)
    _check_norms_can_choose(revision.protocol, revision.name)
    rated, notes = read_norms(norms, columns, scale)
    rated = [replace(p, condition=condition_of(p, revision.protocol)) for p in rated]
    exclusions = checked_exclusions(study, revision.protocol, rated, exclude)
    usable, left_out_notes = _usable(revision.protocol, rated, exclusions, images, progress)

    progress("Matching the sets", _CHECKING_SHARE)
    manifest = assign_sets(usable, revision.protocol)
    matched = balance(manifest)
    notes += left_out_notes
    if (worst := matched.filter(like="difference").to_numpy().max()) > MATCH_TOLERANCE:
        notes.append(f"With so few pictures, the sets' means still differ by up to {worst:.2f}.")
    path = save_manifest(study, revision, manifest, replace_in_use)
    origin = ManifestOrigin(
        folder=str(images.resolve()),
        norms=str(norms.resolve()),
        columns=asdict(columns or NormColumns()),
        scale=scale,
    )
    write_origin(path, origin)
    figure = path.with_suffix(".png")
    draw_selection(rated, manifest, revision.protocol.quadrants, figure)
    return BuiltManifest(path, _summary(matched), notes + copy_notes(manifest), figure)


def _check_norms_can_choose(protocol: Protocol, protocol_name: str) -> None:
    if protocol.medium != "picture":
        raise LabappError(f"The protocol {protocol_name} shows no pictures. Choose one that does.")
    for name, condition in protocol.every_condition.items():
        if not condition.is_defined_by_norms:
            raise LabappError(
                f"The condition {name} has no range of norms and no class, so norms cannot choose "
                "its pictures. Give it one in the protocol, or pick the pictures by hand."
            )


def _usable(
    protocol: Protocol,
    rated: list[Stimulus],
    exclusions: list[str],
    images: Path,
    progress: Progress,
) -> tuple[list[Stimulus], list[str]]:
    """Return the pictures that are not excluded and have a file of their own, and notes."""
    allowed = [picture for picture in rated if not is_excluded(picture, exclusions)]
    refuse_shortfall(protocol, rated, allowed, allowed)
    filed, notes = with_files(allowed, images, portion(progress, 0, _CHECKING_SHARE))
    refuse_shortfall(protocol, rated, allowed, filed)
    if exclusions:
        notes.insert(0, f"{len(rated) - len(allowed)} pictures were excluded.")

    # One file under two ids would be shown twice, and once with another picture's norms.
    counts = Counter(picture.checksum for picture in filed)
    unique = [picture for picture in filed if counts[picture.checksum] == 1]
    if is_short(protocol, unique):
        return filed, notes  # The folder holds placeholders, and `copy_notes` will say so.
    if copies := [picture.stimulus for picture in filed if counts[picture.checksum] > 1]:
        notes.append(
            f"{len(copies)} files are copies of each other, and were left out: {some_of(copies)}."
        )
    return unique, notes


def _summary(matched: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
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
