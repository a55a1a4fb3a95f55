"""Turning a step's display into pixels."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from labapp.present import drawings
from labapp.present.answer_boxes import draw_cells
from labapp.present.picture_loading import read_picture
from labapp.study.steps.displays import Cells, Display, Face, Page, PictureFile, Symbol


def image_of(display: Display, size: tuple[int, int]) -> np.ndarray | None:
    """Return a display's pixels, or None for the blank screen.

    A drawing has exactly `size`, and a picture at most that.
    """
    if isinstance(display, PictureFile):
        if display.path:
            return read_picture(Path(display.path), size)
        return drawings.stand_in_picture(display.stand_in)
    return None if display is None else _drawn(display, size)


@lru_cache(16)  # Most trials show the same few.
def _drawn(display: Page | Symbol | Face | Cells, size: tuple[int, int]) -> np.ndarray:
    if isinstance(display, Page):
        return drawings.page(size, display.text, display.footer)
    if isinstance(display, Symbol):
        return drawings.fixation_mark(size, display.shape)
    if isinstance(display, Face):
        return drawings.labelled_face(size, display.label, display.valence, display.arousal)
    return draw_cells(size, display, None)
