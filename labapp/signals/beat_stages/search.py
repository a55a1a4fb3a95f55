"""Finds roughly where the beats are: first by size, and then again by shape and rhythm."""

import numpy as np
from scipy import ndimage

from labapp.signals.beat_stages.envelope import Envelope, envelope_candidates, qrs_height
from labapp.signals.beat_stages.filters import largest_near
from labapp.signals.beat_stages.rhythm import Candidates, Rhythm, best_sequence
from labapp.signals.beat_stages.templates import learn_templates, template_candidates

_CLEAN = 0.1  # background as a share of the beats
_RUN = 15  # beats
_VISIBLE_OVER_NOISE, _VISIBLE_EVIDENCE = 2, 3  # Either makes a beat more than a guess.
_LEAST_VISIBLE_SHARE = 0.35  # of a run
_NOISE_PEAKS = 2.8  # times the background: what the peaks of steady noise reach in a long run
_NOISE_PEAKS_MARGIN = 6  # divided by the run's length, because a short run can be lucky


def search_beats(slope: np.ndarray) -> np.ndarray:
    """Return the position of each QRS complex in the work slope."""
    height = qrs_height(slope)
    envelope = Envelope.of(height)
    if envelope is None:
        return np.empty(0, np.int64)
    by_size = envelope_candidates(envelope)
    beats = best_sequence(by_size, height, Rhythm.vague(envelope.tall(by_size.positions)))
    if beats.positions.size > 1:
        beats = _second_pass(slope, envelope, by_size, beats.positions)
    return _without_guesses(beats, envelope)


def _second_pass(
    slope: np.ndarray, envelope: Envelope, by_size: Candidates, beats: np.ndarray
) -> Candidates:
    """Search again, with the shapes and the rhythm of the cleaner beats from the first search."""
    around_beats = ndimage.uniform_filter1d(_noisiness(envelope, beats, beats), 5)
    clean = around_beats <= max(np.median(around_beats), _CLEAN)
    templates = learn_templates(slope, beats[clean])
    by_shape = template_candidates(slope, templates, beats).plus(1).capped(8)
    # A wave of unknown shape is less credible in noise, and where the templates cover most beats.
    in_noise = np.log(np.maximum(_noisiness(envelope, by_size.positions, beats) / _CLEAN, 1))
    by_size = by_size.plus(1 - 2 * in_noise + 0.5 * np.log(1.02 - templates.shares.sum()))
    candidates = by_size.hopeful().joined(by_shape)
    return best_sequence(candidates, envelope.height, Rhythm.learnt(beats, clean))


def _noisiness(envelope: Envelope, positions: np.ndarray, beats: np.ndarray) -> np.ndarray:
    """Return the noise at each position, as a share of the beats' height.

    That height is limited, so that large artefacts do not pass for large beats.
    """
    level = envelope.beat_level(beats)
    share = envelope.noise_level(beats) / level
    highest = 2 * np.median(level[share <= np.percentile(share, 30)])
    return envelope.noise_level(positions) / np.minimum(envelope.beat_level(positions), highest)


def _without_guesses(beats: Candidates, envelope: Envelope) -> np.ndarray:
    """Drop runs of beats that only the rhythm supports, and neither their size nor their shape."""
    positions = beats.positions
    over_noise = largest_near(envelope.height, positions, 4) / envelope.noise_level(positions)
    if not _shows_a_heart(over_noise):
        return positions[:0]  # the templates were learnt from noise
    is_visible = (over_noise > _VISIBLE_OVER_NOISE) | (beats.evidence > _VISIBLE_EVIDENCE)
    visible_share = ndimage.uniform_filter1d(is_visible.astype(float), _RUN)
    return positions[visible_share > _LEAST_VISIBLE_SHARE]


def _shows_a_heart(over_noise: np.ndarray) -> bool:
    """Whether any run of beats stands out more than the best run of peaks in steady noise does."""
    if not over_noise.size:
        return False
    limit = _NOISE_PEAKS + _NOISE_PEAKS_MARGIN / min(over_noise.size, _RUN)
    if over_noise.size < _RUN:
        return bool(np.median(over_noise) > limit)
    return bool(ndimage.median_filter(over_noise, _RUN)[_RUN // 2 : -(_RUN // 2)].max() > limit)
