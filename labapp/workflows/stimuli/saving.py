"""Saving a manifest, however its stimuli were chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labapp.errors import OptionError
from labapp.files import write_text
from labapp.study.folder import Study
from labapp.study.protocol import ProtocolRevision
from labapp.study.stimuli.manifest import Stimulus, read_manifest, write_manifest
from labapp.wording import some_of
from labapp.workflows.protocol_editing import is_manifest_in_use


@dataclass(frozen=True)
class BuiltManifest:
    """A saved manifest, with a `summary` table to show. Only norms give a `figure`."""

    manifest: Path
    summary: pd.DataFrame
    notes: list[str]
    figure: Path | None = None


def copy_notes(manifest: Sequence[Stimulus]) -> list[str]:
    """Return a note on files that are copies of each other, if there are any."""
    first_with = {item.checksum: item.stimulus for item in reversed(manifest)}
    copies = [
        f"{item.stimulus} = {first_with[item.checksum]}"
        for item in manifest
        if first_with[item.checksum] != item.stimulus
    ]
    if not copies:
        return []
    return [
        f"{len(copies)} files are copies of others: {some_of(copies)}. Remove or exclude them, or "
        "participants will see the same thing twice."
    ]


def save_manifest(
    study: Study, revision: ProtocolRevision, manifest: list[Stimulus], replace_in_use: bool
) -> Path:
    """Write the manifest and the revised protocol, and return the manifest's path.

    Sets that real sessions have used are changed only with `replace_in_use`.
    """
    path = study.manifest_file(str(revision.protocol.manifest))
    if path.exists() and not replace_in_use and is_manifest_in_use(study, revision.protocol):
        before = {(item.stimulus, item.set) for item in read_manifest(path)}
        if before != {(item.stimulus, item.set) for item in manifest}:
            raise OptionError(
                f"Sessions have been run with {path}, and the new sets differ from those in it.",
                "replace_in_use",
                "To change them in mid-study all the same, add --replace.",
            )
    if revision.new_text:
        write_text(study.protocols / f"{revision.name}.toml", revision.new_text)
    write_manifest(path, manifest)
    return path
