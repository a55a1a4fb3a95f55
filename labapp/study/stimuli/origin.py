"""What a manifest was built from. It is kept beside the manifest, to fill in the next build."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from labapp.files import write_text


class ManifestOrigin(BaseModel):
    picked: str = ""  # the folder or table of a hand-picked list
    folder: str = ""
    norms: str = ""
    columns: dict[str, str] = {}
    scale: tuple[float, float] | None = None


def read_origin(manifest: Path) -> ManifestOrigin:
    try:
        return ManifestOrigin.model_validate_json(manifest.with_suffix(".json").read_bytes())
    except (OSError, ValidationError):  # No harm: the origin only saves some typing.
        return ManifestOrigin()


def write_origin(manifest: Path, origin: ManifestOrigin) -> None:
    write_text(manifest.with_suffix(".json"), origin.model_dump_json(indent=1))
