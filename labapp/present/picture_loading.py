"""Reading a picture for the screen."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from labapp.errors import LabappError


def read_picture(path: Path, largest: tuple[int, int], background: str = "black") -> np.ndarray:
    """Return a picture's sRGB pixels, upright and no larger than `largest`.

    Transparent parts get the colour `background`.
    """
    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise LabappError(
            f"The picture {path} cannot be shown. Put the file back as it was, then resume."
        ) from error
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith("I;16"):  # Pillow would clip 16-bit grey to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    is_grey = picture.mode in ("1", "L", "LA")
    if picture.mode != "CMYK":
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail(largest, Image.Resampling.LANCZOS)
    colours = _in_srgb(picture.convert("L") if is_grey else picture, profile)
    if picture.mode == "RGBA":
        behind = Image.new("RGB", picture.size, background)
        colours = Image.composite(colours, behind, picture.getchannel("A"))
    return np.asarray(colours)


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert to sRGB. A picture with no usable profile counts as sRGB, as in a browser."""
    if profile:
        with suppress(ImageCms.PyCMSError):
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(picture, source, srgb, outputMode="RGB") or picture
    return picture.convert("RGB")
