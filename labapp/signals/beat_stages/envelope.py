"""Proposes beats of any shape, by their height beside the beats and the noise nearby."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from labapp.signals.beat_stages.filters import BLOCK, WORK_HZ, filtered, local_maxima, low_pass
from labapp.signals.beat_stages.rhythm import Candidates

_QRS_BAND_HZ = (9, 26)
_SMALLEST_BEAT = 0.18  # of the beats nearby
_CLEAR_OF_NOISE = 3.0  # times the background
_COMPANION_HEIGHT = 0.65  # at most, of the beat that a P or T wave belongs to
_COMPANION_LAGS = np.arange(round(-0.35 * WORK_HZ), round(0.45 * WORK_HZ) + 1)
_NOISE_STEP = 12
# The noise is sampled once in each step. The places are uneven, because even ones could all fall
# on the beats of a steady heart.
_NOISE_PICKS = np.arange(0, BLOCK, _NOISE_STEP) + np.arange(BLOCK // _NOISE_STEP) * 5 % _NOISE_STEP
_NOISE_SPAN = 45  # steps: long enough to outlast a short run of fast beats
_NOISE_PERCENTILE = 40
_LEVEL_SPAN = 7  # blocks
_COMPLETE_BLOCK = 0.7  # of the signal that a usual block holds
_LOWEST_LEVEL = 0.15  # of the record's usual beat
_SIZE_WEIGHT, _NOISE_WEIGHT, _MOST_EVIDENCE = 16, 4, 6  # log odds


@dataclass(frozen=True)
class Envelope:
    """A curve with a peak at each beat, and the local height of the beats and of the noise."""

    height: np.ndarray
    beat_levels: np.ndarray
    noise_levels: np.ndarray

    @classmethod
    def of(cls, height: np.ndarray) -> "Envelope | None":
        """Measure the local levels of the curve `height`. Returns None if the curve is flat."""
        # Gaps, flat stretches and the padded ends say nothing about the signal beside them.
        coarse = height.reshape(-1, BLOCK)[:, _NOISE_PICKS].ravel()
        is_live = coarse > 0
        if not is_live.any():
            return None
        filled = is_live.reshape(-1, BLOCK // _NOISE_STEP).mean(axis=1)
        tallest = height.reshape(-1, BLOCK).max(axis=1)
        is_complete = filled >= _COMPLETE_BLOCK * np.median(filled[filled > 0])
        beat_levels = ndimage.median_filter(tallest[is_complete], _LEVEL_SPAN, mode="mirror")
        # A long pause must not lower the level until P waves pass for beats.
        beat_levels = np.maximum(beat_levels, _LOWEST_LEVEL * np.median(beat_levels))
        noise_levels = ndimage.percentile_filter(
            coarse[is_live], _NOISE_PERCENTILE, _NOISE_SPAN, mode="reflect"
        )
        return cls(height, _held(beat_levels, is_complete), _held(noise_levels, is_live))

    def beat_level(self, positions: np.ndarray) -> np.ndarray:
        return self.beat_levels[positions // BLOCK]

    def tall(self, positions: np.ndarray) -> np.ndarray:
        """Return the peaks among `positions` that are too high to be a P or T wave."""
        return positions[self.height[positions] > _COMPANION_HEIGHT * self.beat_level(positions)]

    def noise_level(self, positions: np.ndarray) -> np.ndarray:
        return self.noise_levels[positions // _NOISE_STEP]


def _held(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Put `values` at the true places of `where`, and repeat each until the next such place."""
    return values[np.maximum(np.cumsum(where) - 1, 0)]


def qrs_height(slope: np.ndarray) -> np.ndarray:
    """Return the RMS of the signal in the QRS band, over about the length of a QRS complex."""
    time_s = (np.arange(32) - 15.5) / WORK_HZ
    below, above = (low_pass(time_s, cutoff_hz, 0.13) for cutoff_hz in _QRS_BAND_HZ)
    band = filtered(slope, np.cumsum(above / above.sum() - below / below.sum()))
    power = filtered(np.square(band, out=band), np.r_[np.hanning(15), 0])
    return np.sqrt(power, out=power)


def envelope_candidates(envelope: Envelope) -> Candidates:
    """Weigh each peak of the envelope. A beat must be both large and clear of the noise."""
    positions = local_maxima(envelope.height, 4)
    over_noise = envelope.height[positions] / envelope.noise_level(positions)
    as_beat = _SIZE_WEIGHT * np.log(relative_size(envelope, positions) / _SMALLEST_BEAT)
    evidence = np.minimum(as_beat, _NOISE_WEIGHT * np.log(over_noise / _CLEAR_OF_NOISE))
    return Candidates(positions, evidence).capped(_MOST_EVIDENCE).hopeful()


def relative_size(envelope: Envelope, positions: np.ndarray) -> np.ndarray:
    """Return each peak's height, less any P or T wave in it, as a share of the beats nearby."""
    height = envelope.height[positions]
    own_height = np.maximum(height - _companion_height(envelope, positions), 1e-3 * height)
    return own_height / envelope.beat_level(positions)


def _companion_height(envelope: Envelope, positions: np.ndarray) -> np.ndarray:
    """Return how much of each peak is the P or T wave of a taller neighbour.

    These waves accompany most beats at the same lag, so they show in the beats' median envelope.
    """
    height = envelope.height[positions]
    tall = envelope.tall(positions)
    if tall.size < 3:
        return np.zeros_like(height)
    examples = tall[:: tall.size // 100 | 1]
    around = envelope.height.take(examples[:, None] + _COMPANION_LAGS, mode="clip")
    usual = np.median(around / envelope.height[examples, None], axis=0)
    usual = np.r_[0, ndimage.maximum_filter1d(usual, 5), 0]
    following = np.searchsorted(tall, positions)
    explained = np.zeros_like(height)
    for neighbour in (tall.take(following - 1, mode="clip"), tall.take(following, mode="clip")):
        share = usual.take(positions - neighbour - _COMPANION_LAGS[0] + 1, mode="clip")
        beside = envelope.height[neighbour]
        smaller = height < _COMPANION_HEIGHT * beside
        explained = np.maximum(explained, share * beside * smaller)
    return explained
