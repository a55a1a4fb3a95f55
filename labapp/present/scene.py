"""What passes between the window and the rest of the presenter."""

from typing import NamedTuple


class Scene(NamedTuple):
    """What the next flip shows: an image, the photodiode's patch, the pointer, or none of them."""

    image: bool = False
    patch: bool = False
    pointer: bool = False


class Click(NamedTuple):
    """Where a click was, as shares of the window's width and height from its top left corner."""

    x: float
    y: float


Input = str | Click  # a key's name, CLOSED or a click
CLOSED = "window closed"
