"""Finds the black bars around a film, and makes thumbnails without them."""

import math
from functools import lru_cache

import numpy as np
from av import VideoFrame
from av.video.reformatter import Interpolation

from labapp.features.content.thumbnails import HEIGHT, WIDTH
from labapp.study.stimuli.media import rgb_pixels

BLACK_BELOW = 16  # of 255
MAX_BAR_SHARE = 0.36  # of the side; an upright film in a wide frame has bars of 0.34
_FINE = 4  # Bars are looked for in a picture this many times as wide and high as a thumbnail.
_LEAST_LIT_SHARE = 0.2
_MOST_UNCUT_SHARE = 0.02

Bars = tuple[float, float]
"""The size of one horizontal and one vertical bar, as shares of the height and the width."""
NO_BARS: Bars = (0, 0)


class Thumbnails:
    """Makes a clip's thumbnails, without its black bars.

    Unless `bars` is given, the bars are guessed from the first frame that is not dark. The clip
    then needs decoding twice only if later frames prove the guess wrong.
    """

    def __init__(self, bars: Bars | None = None) -> None:
        self._bars, self._is_guess = bars, bars is None
        self._brightest: np.ndarray | None = None
        self._count = self._uncut = 0

    @property
    def margins(self) -> tuple[int, int]:
        """The rows and columns that are cut from each side of a larger thumbnail."""
        return _margins(self._bars or NO_BARS)

    def of(self, frame: VideoFrame) -> np.ndarray:
        """Return the frame's thumbnail, as `HEIGHT` × `WIDTH` × RGB."""
        pixels = self._whole(frame)
        if self._bars is None and np.mean(pixels >= BLACK_BELOW) >= _LEAST_LIT_SHARE:
            self._bars = _bars_in(_scaled(frame, _FINE * HEIGHT, _FINE * WIDTH))
            self._brightest = None
            pixels = self._whole(frame) if any(self._bars) else pixels
        self._count, self._uncut = self._count + 1, self._uncut + (self._bars is None)
        if self._is_guess and self._bars != NO_BARS:
            so_far = pixels if self._brightest is None else self._brightest
            self._brightest = np.maximum(pixels, so_far)
        rows, columns = self.margins
        return np.ascontiguousarray(pixels[rows : rows + HEIGHT, columns : columns + WIDTH])

    def other_bars(self) -> Bars | None:
        """Return the true bars if the guess was wrong, or else None. Call after the last frame."""
        if self._brightest is None:
            return None
        bars, sizes = _bars_in(self._brightest), self._brightest.shape
        # The margins are rounded up, so they may take a line of the picture too.
        is_too_narrow = any(
            max(share * size, 1) < margin - 1.5
            for share, size, margin in zip(bars, sizes, self.margins, strict=False)
        )
        is_late = any(bars) and self._uncut > _MOST_UNCUT_SHARE * self._count
        return bars if is_too_narrow or is_late else None

    def _whole(self, frame: VideoFrame) -> np.ndarray:
        rows, columns = self.margins
        return _scaled(frame, HEIGHT + 2 * rows, WIDTH + 2 * columns)


@lru_cache(maxsize=16)
def _margins(bars: Bars) -> tuple[int, int]:
    rows, columns = (
        math.ceil(size * share / (1 - 2 * share))
        for size, share in zip((HEIGHT, WIDTH), bars, strict=True)
    )
    return rows, columns


def _scaled(frame: VideoFrame, height: int, width: int) -> np.ndarray:
    return rgb_pixels(frame, width, height, interpolation=Interpolation.AREA, threads=1)


def _bars_in(pixels: np.ndarray) -> Bars:
    """Find bars that come in equal pairs. Each includes the partly black line at its edge."""
    shares = []
    for across in (1, 0):
        lit = np.flatnonzero(pixels.max(axis=2).mean(axis=across) >= BLACK_BELOW / 2)
        size = pixels.shape[1 - across]
        black = min(lit[0], size - 1 - lit[-1]) if len(lit) else 0
        shares.append((black + 1) / size if 0 < black <= MAX_BAR_SHARE * size else 0)
    return shares[0], shares[1]
