"""Compiled loops over a thumbnail's pixels, for its light, its colour and its motion.

With NumPy or OpenCV in their place, measuring a small clip takes over twice as long as decoding it,
and OpenCV's optical flow gives other values for motion.
"""

import numpy as np
from numba import njit

WIDTH, HEIGHT = 64, 36
_BLOCK_WIDTH, _BLOCK_HEIGHT = 16, 8
_MARGIN = 2  # rows above and below the blocks
_SEARCH_STEPS = (4, 2, 1, 1)
_WAYS = ((1, 0), (-1, 0), (0, 1), (0, -1))
_PENALTY = 12  # per pixel of shift, so that noise does not move a flat block

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})


@_compiled
def describe_frame(rows: np.ndarray, planes: np.ndarray, totals: np.ndarray) -> None:
    """Convert RGB `rows` to the Y, Cb and Cr `planes`, and add the frame's values to `totals`.

    Those values are the colour variance, lighting key, brightness and saturation.
    """
    values = value_squares = blues = reds = colour_squares = 0
    saturations, signed = np.float32(0), rows.astype(np.int16)
    for y in range(HEIGHT):
        row = signed[y]
        for x in range(WIDTH):
            r, g, b = row[3 * x], row[3 * x + 1], row[3 * x + 2]
            # The weights of ITU-R BT.601, in 256ths.
            blue, red = (128 * b - 43 * r - 85 * g) >> 8, (128 * r - 107 * g - 21 * b) >> 8
            planes[0, y, x] = (77 * r + 150 * g + 29 * b) >> 8
            planes[1, y, x], planes[2, y, x] = blue + 128, red + 128
            value = max(r, g, b)
            saturations += np.float32(value - min(r, g, b)) / np.float32(max(value, 1))
            values, value_squares = values + value, value_squares + value * value
            blues, reds = blues + blue, reds + red
            colour_squares += blue * blue + red * red
    count = WIDTH * HEIGHT
    totals[0] += (count * colour_squares - blues**2 - reds**2) / (255 * count) ** 2
    totals[1] += values * np.sqrt(count * value_squares - values**2) / (255 * count) ** 2
    totals[2] += values / (255 * count)
    totals[3] += saturations / count


@_compiled
def compare_frames(
    before: np.ndarray, after: np.ndarray, pixel_width: float, pixel_height: float
) -> tuple[float, float]:
    """Return the blocks' mean shift, and the change that remains after it, in levels of 255."""
    old, new = before.reshape(-1), after.reshape(-1)
    shifts, changes, count = 0.0, 0, 0
    dx = dy = 0
    for top in range(_MARGIN, HEIGHT - _BLOCK_HEIGHT, _BLOCK_HEIGHT):
        for left in range(0, WIDTH, _BLOCK_WIDTH):
            dx, dy = _whole_shift(old, new, left, top, dx, dy)
            start, end = _corners(left, top, dx, dy)
            lowest = _difference(old, new, start, end)
            across = _fraction(
                lowest, _difference(old, new, start, end - 1), _difference(old, new, start, end + 1)
            )
            down = _fraction(
                lowest,
                _difference(old, new, start, end - WIDTH),
                _difference(old, new, start, end + WIDTH),
            )
            shifts += np.hypot((dx + across) * pixel_width, (dy + down) * pixel_height)
            for plane in range(0, len(old), WIDTH * HEIGHT):
                changes += _difference(old, new, plane + start, plane + end)
            count += 1
    return shifts / count, changes / (count * _BLOCK_WIDTH * _BLOCK_HEIGHT)


@_compiled
def _corners(left: int, top: int, dx: int, dy: int) -> tuple[int, int]:
    """Return a block's index before and after a shift.

    Both are moved inwards until the block and one pixel around it are inside the frame.
    """
    x = min(max(left, 1 - dx), WIDTH - _BLOCK_WIDTH - max(dx + 1, 0))
    y = min(max(top, 1 - dy), HEIGHT - _BLOCK_HEIGHT - max(dy + 1, 0))
    return y * WIDTH + x, (y + dy) * WIDTH + x + dx


@_compiled
def _difference(old: np.ndarray, new: np.ndarray, start: int, end: int) -> int:
    total = np.int32(0)
    for row in range(0, _BLOCK_HEIGHT * WIDTH, WIDTH):
        for at in range(_BLOCK_WIDTH):
            # Unsigned indices spare the check for negative ones, which lets the loop use SIMD.
            a, b = old[np.uint64(start + row + at)], new[np.uint64(end + row + at)]
            total = np.int32(total + abs(np.int32(np.int32(a) - np.int32(b))))
    return np.int64(total)  # type: ignore[return-value]


@_compiled
def _whole_shift(
    old: np.ndarray, new: np.ndarray, left: int, top: int, guess_x: int, guess_y: int
) -> tuple[int, int]:
    """Find a block's shift in whole pixels, in ever smaller steps from no shift or the guess."""
    best_x = best_y = 0
    lowest = _cost(old, new, left, top, 0, 0)
    cost = _cost(old, new, left, top, guess_x, guess_y)
    if cost < lowest:
        lowest, best_x, best_y = cost, guess_x, guess_y
    for step in _SEARCH_STEPS:
        before = lowest
        for way_x, way_y in _WAYS:
            dx, dy = best_x + step * way_x, best_y + step * way_y
            if abs(dx) <= _BLOCK_WIDTH and abs(dy) <= _BLOCK_HEIGHT:
                cost = _cost(old, new, left, top, dx, dy)
                if cost < lowest:
                    lowest, best_x, best_y = cost, dx, dy
        if step == 1 and lowest == before:
            break
    return best_x, best_y


@_compiled
def _cost(old: np.ndarray, new: np.ndarray, left: int, top: int, dx: int, dy: int) -> int:
    start, end = _corners(left, top, dx, dy)
    return _difference(old, new, start, end) + _PENALTY * (abs(dx) + abs(dy))


@_compiled
def _fraction(lowest: int, behind: int, ahead: int) -> float:
    """Return the tip of a V through three neighbouring differences, in pixels from the middle."""
    return min(max((behind - ahead) / (2 * max(behind - lowest, ahead - lowest, _PENALTY)), -1), 1)
