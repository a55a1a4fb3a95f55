"""Learns a record's own QRS shapes from its clean beats, and finds them again in noise."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from labapp.signals.beat_stages.filters import BLOCK, correlate, kernel, local_maxima
from labapp.signals.beat_stages.rhythm import Candidates

_MOST_SHAPES = 6
_MOST_EXAMPLES, _FEWEST_EXAMPLES = 300, 3  # beats to learn from: in all, and for one shape
_SAME_SHAPE = 0.35  # squared distance between two beats, over their mean energy
_FREEDOM = 26  # independent values in a whitened window
_LEAST_ENERGY = 0.6  # of a whitened window, so that no fit counts as perfect
_NOISE_BLOCKS = 5

_WIDTH = 32
_HALF = _WIDTH // 2
_TAPS = 8  # of the whitening filter
_LEAD = _HALF + _TAPS // 2


@dataclass(frozen=True)
class Templates:
    """The commonest shapes of the slope around a beat, and the share of beats that have each."""

    shapes: np.ndarray
    shares: np.ndarray


def learn_templates(slope: np.ndarray, beats: np.ndarray) -> Templates:
    """Group a fixed random sample of the beats by shape, and keep the commonest shapes."""
    examples = np.random.default_rng(0).permutation(beats)[:_MOST_EXAMPLES]
    shapes = np.zeros((4 * _MOST_SHAPES, _WIDTH), np.float32)
    counts = np.zeros(len(shapes))
    _cluster(slope, examples, shapes, counts)
    common = np.argsort(-counts, kind="stable")[:_MOST_SHAPES]
    common = common[counts[common] >= min(_FEWEST_EXAMPLES, counts.max())]
    taper = np.minimum(1, 3 * np.hanning(_WIDTH + 2)[1:-1])
    return Templates(shapes[common] * taper, counts[common] / examples.size)


def template_candidates(slope: np.ndarray, templates: Templates, beats: np.ndarray) -> Candidates:
    """Find where a template fits. The evidence is the log likelihood ratio of a beat to noise.

    The noise level is taken as unknown in each window, so a burst gains nothing from its size.
    """
    shapes = np.zeros((len(templates.shapes), _WIDTH + _TAPS), np.float32)
    shapes[:, _TAPS // 2 : -_TAPS // 2] = templates.shapes
    explained, energy = np.zeros_like(slope), np.zeros_like(slope)
    which = np.zeros(slope.size, np.int8)
    _match(slope, _whitening_filters(slope, beats), shapes, explained, energy, which)
    positions = local_maxima(explained, 6)
    before = energy[positions] + _LEAST_ENERGY
    after = np.maximum(before - explained[positions], _LEAST_ENERGY)
    evidence = _FREEDOM / 2 * np.log(before / after) + np.log(templates.shares)[which[positions]]
    return Candidates(positions, evidence)


def _whitening_filters(slope: np.ndarray, beats: np.ndarray) -> np.ndarray:
    """Return a filter for each block that turns the signal between the beats into white noise."""
    between = slope.copy()
    dip = 1 - 0.9 * np.sqrt(np.hanning(19)[1:-1], dtype=np.float32)
    between[beats[:, None] + np.arange(-8, 9)] *= dip
    blocks = between.reshape(-1, BLOCK)
    blocks *= np.minimum(1, 12 * np.hanning(BLOCK), dtype=np.float32)
    lagged = np.empty((_TAPS, len(blocks)))
    _autocorrelate(blocks, lagged)
    lagged = ndimage.convolve1d(lagged, np.full(_NOISE_BLOCKS, 1 / _NOISE_BLOCKS))
    lagged[0] += 0.02 * lagged[0] + 1e-20  # so that nearly empty bands are not amplified
    return np.ascontiguousarray(_levinson(lagged)[::-1].T, dtype=np.float32)


def _levinson(lagged: np.ndarray) -> np.ndarray:
    """Solve for each column's prediction-error filter, scaled to give an error of variance 1."""
    filters = np.zeros_like(lagged)
    filters[0] = 1
    error = lagged[0].copy()
    for order in range(1, len(lagged)):
        reflection = -(filters[:order] * lagged[order:0:-1]).sum(axis=0) / error
        filters[: order + 1] += reflection * filters[order::-1]
        error *= 1 - reflection**2
    return filters / np.sqrt(error)


@kernel
def _dot(a: np.ndarray, b: np.ndarray, count: int) -> np.float32:
    total = np.float32(0)
    for i in range(count):
        total += a[i] * b[i]
    return total


@kernel
def _autocorrelate(blocks: np.ndarray, out: np.ndarray) -> None:
    for block in range(len(blocks)):
        for lag in range(_TAPS):
            out[lag, block] = _dot(blocks[block], blocks[block][lag:], BLOCK - lag)


@kernel
def _cluster(slope: np.ndarray, beats: np.ndarray, shapes: np.ndarray, counts: np.ndarray) -> None:
    """Average each beat into the nearest shape. A beat like no shape replaces the rarest shape."""
    energies = np.empty(counts.size)
    for beat in beats:
        home, start, nearest = -1, beat - _HALF, _SAME_SHAPE
        for shifted in range(beat - _HALF - 3, beat - _HALF + 4):
            window = slope[shifted:]
            energy = _dot(window, window, _WIDTH)
            for k in range(counts.size):
                if counts[k] > 0:
                    distance = 2 - 4 * _dot(window, shapes[k], _WIDTH) / (energy + energies[k])
                    if distance < nearest:
                        home, start, nearest = k, shifted, distance
        if home < 0:
            home = 0
            for k in range(counts.size):
                home = k if counts[k] < counts[home] else home
            counts[home] = 0
        counts[home] += 1
        for i in range(_WIDTH):
            shapes[home, i] += (slope[start + i] - shapes[home, i]) / counts[home]
        energies[home] = _dot(shapes[home], shapes[home], _WIDTH)


@kernel
def _match(
    slope: np.ndarray,
    filters: np.ndarray,
    shapes: np.ndarray,
    explained: np.ndarray,
    energy: np.ndarray,
    which: np.ndarray,
) -> None:
    """Fill in each position's whitened `energy`, the best template and the energy it explains."""
    white = np.empty(BLOCK + _WIDTH, np.float32)
    fit = np.empty(BLOCK, np.float32)
    shape = np.empty(_WIDTH, np.float32)
    for block in range(len(filters) - 1):
        start = block * BLOCK + _LEAD
        best, best_shape = explained[start:], which[start:]
        correlate(slope[start - _LEAD :], filters[block], white)
        for k in range(len(shapes)):
            correlate(shapes[k], filters[block], shape)
            correlate(white, shape, fit)
            shape_energy = _dot(shape, shape, _WIDTH)
            for i in range(BLOCK):
                removed = fit[i] + fit[i] - shape_energy
                best_shape[i] = k if removed > best[i] else best_shape[i]
                best[i] = max(removed, best[i])
        for i in range(white.size):
            white[i] *= white[i]
        for i in range(_WIDTH):
            shape[i] = 1
        correlate(white, shape, energy[start : start + BLOCK])
