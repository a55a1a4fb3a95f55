"""What a step puts on the screen, as plain data. `labapp.present.pictures` draws it."""

from dataclasses import dataclass
from typing import Literal

Axis = Literal["valence", "arousal"]


@dataclass(frozen=True)
class Page:
    text: str
    footer: str = ""


@dataclass(frozen=True)
class Symbol:
    shape: Literal["cross", "circle"]


@dataclass(frozen=True)
class Face:
    """A drawn face above a label. Valence runs from -1 to 1, and arousal from 0 to 1."""

    label: str
    valence: float
    arousal: float


@dataclass(frozen=True)
class PictureFile:
    """A picture. With no `path`, a plain shape is drawn, labelled with `stand_in`."""

    path: str
    stand_in: str = ""


@dataclass(frozen=True)
class Cells:
    """A question with a cell for each answer. A key or a click chooses one.

    In a `row`, `labels` and `pictures` are spread from end to end, and `faces` draws a face for
    that axis in each cell. A `choice` has a label in each cell. A `grid` has four labels: left,
    right, bottom and top. With no `keys`, the participant types the cell's caption, and `hint` says
    so.
    """

    layout: Literal["row", "choice", "grid"]
    text: str
    captions: tuple[str, ...]
    keys: tuple[str, ...]
    labels: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()
    faces: Axis | None = None
    hint: str = ""


Display = Page | Symbol | Face | PictureFile | Cells | None
"""None is the blank screen."""
