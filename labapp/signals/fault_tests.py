"""One test for each fault of a signal. `quality` says which tests apply to which role."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft, ndimage

from labapp.signals.emg import BAND_HZ, is_envelope
from labapp.signals.jumps import jump_sizes
from labapp.signals.traces import averaged, blocks_of, mains_candidates

# EMG is notched before it is measured, so it can take more hum than the toolbox's unfiltered ECG.
HUM_SHARE = 0.95
ECG_HUM_SHARE = 0.8
SKIN_RANGE_US = (0.05, 100.0)
SKIN_TEMPERATURE_C = (18.0, 42.0)
_RAIL_V = (9.7, 10.1)  # BIOPAC's amplifiers saturate just short of its ±10 V input
EMG_QUIETEST_MV, EMG_LOUDEST_MV = 0.3, 1.5
LEAST_JUMP_US, LEAST_JUMP_SHARE = 0.125, 0.035  # tuned on experts' marks of artefacts
_MIN_BEAT_CONTRAST = 12.0  # noise gives about 7, and a poor ECG 15 or more
_FLAT_ECG_MV, _FLOATING_ECG_MV = 0.05, 8  # ranges
_FLAT_EMG_MV, _FLAT_WAVE_V = 0.001, 0.02  # ranges
_FLAT_WAVE_SHARE = 0.005  # range over level
_STILL_S, _STILL_WAVE_S = 2, 5
_CLIPPED_SHARE, _CLIPPED_SLOW_SHARE = 0.02, 0.1  # of the samples, in fast and in slow signals
_AT_RAIL_SHARE = 0.25  # of the time
_AT_EXTREME, _NEAR_EXTREME = 0.001, 0.02  # of the range
_FEWEST_LEVELS = 20
_NOISY_TURNS = 0.4  # of the steps between samples that change direction
_HUM_SHARE_OF_LEVEL = 0.03
_SKIN_STEP_US, _SKIN_STEP_SHARE = 0.5, 0.05  # the most that skin can fall in 0.1 s
_LEAST_WAVE_SHARE = 0.3  # of the variance
_EEG_BAND_HZ, _EEG_LOUDEST_UV = (4, 45), 100


@dataclass
class GaplessStretch:
    """One channel's samples without gaps, and cached summaries that several tests need."""

    role: str
    samples: np.ndarray
    rate: float
    unit: str
    mains_hz: float | None

    @cached_property
    def lowest(self) -> float:
        return float(self.samples.min())

    @cached_property
    def highest(self) -> float:
        return float(self.samples.max())

    @property
    def span(self) -> float:
        return self.highest - self.lowest

    @cached_property
    def level(self) -> float:
        return float(self.samples.mean())

    @cached_property
    def seconds(self) -> np.ndarray:
        """The samples, with a row for each whole second."""
        return blocks_of(self.samples, max(2, round(self.rate)))

    @cached_property
    def power(self) -> np.ndarray:
        """Each second's variance by frequency, in bins of about 1 Hz."""
        centred = (self.seconds - self.seconds[:, :1]).astype(np.float32)
        spectrum = fft.rfft(centred, norm="forward")
        spectrum[:, 0] = 0
        return 2 * (spectrum.real**2 + spectrum.imag**2)

    @cached_property
    def hum_power(self) -> np.ndarray:
        """Each second's variance at the mains frequency and its next harmonics."""
        size = self.seconds.shape[1]
        candidates = (_hum_bins(hz, size) for hz in mains_candidates(self.mains_hz))
        return max((self.power[:, bins].sum(axis=1) for bins in candidates), key=np.sum)

    @cached_property
    def tenths(self) -> np.ndarray:
        """Means over 0.1 s, in which both mains frequencies cancel."""
        return averaged(self.samples, self.rate, 10).values

    @cached_property
    def is_envelope(self) -> bool:
        is_mostly_positive = self.highest > -3 * self.lowest and self.level > 0
        return is_mostly_positive and is_envelope(self.samples, self.rate)

    @cached_property
    def beat_contrast(self) -> float:
        """The ratio of the steepest slope to the usual one, at the lower quartile of 2 s parts."""
        trace = averaged(self.samples, self.rate, 200)
        values = trace.values
        for mains_hz in mains_candidates(None):
            values = ndimage.uniform_filter1d(values, max(1, round(trace.rate / mains_hz)))
        slopes = np.sort(blocks_of(np.abs(np.diff(values, append=values[-1])), int(2 * trace.rate)))
        steepest, usual = slopes[:, -1], slopes[:, slopes.shape[1] // 3]
        contrasts = np.sort(steepest / np.maximum(usual, 1e-3 * steepest + 1e-300))
        return float(contrasts[len(contrasts) // 4])

    @property
    def in_volts(self) -> bool:
        return self.unit.casefold() in ("v", "volt", "volts")


@lru_cache(maxsize=32)
def _hum_bins(mains_hz: float, size: int) -> np.ndarray:
    """Return the bins where hum falls, aliased or not, in the spectrum of `size` samples in 1 s."""
    bins = np.add.outer(round(mains_hz) * np.arange(1, 6), (-1, 0, 1)) % size
    bins = np.unique(np.minimum(bins, size - bins))
    return bins[bins >= BAND_HZ[0]]


def is_constant(stretch: GaplessStretch) -> bool:
    return stretch.lowest == stretch.highest


def has_still_part(stretch: GaplessStretch, length_s: int = _STILL_S) -> bool:
    """Whether the signal stands still for `length_s` whole seconds, as no live sensor does."""
    still = stretch.seconds.min(axis=1) == stretch.seconds.max(axis=1)
    return bool(np.convolve(still, np.ones(length_s)).max() >= length_s)


def is_frozen_level(stretch: GaplessStretch) -> bool:
    """Whether a level stands still for a while, although it is noisy the rest of the time."""
    if not has_still_part(stretch):
        return False
    steps = np.diff(stretch.seconds[np.ptp(stretch.seconds, axis=1) > 0], axis=1)
    turns = steps[:, 1:] * steps[:, :-1] < 0
    return not len(steps) or bool(turns.size and turns.mean() > _NOISY_TURNS)


def _is_held_at(stretch: GaplessStretch, extreme: float, min_share: float) -> bool:
    """Whether samples pile up at one extreme, far more than at a wave's natural turn."""
    span = stretch.span
    distances = np.abs(stretch.samples - extreme)
    held = distances <= _AT_EXTREME * span
    count = np.count_nonzero(held)
    if not span or count < min_share * len(held) or not (held[2:] & held[1:-1] & held[:-2]).any():
        return False
    levels = np.unique(distances)
    if len(levels) < _FEWEST_LEVELS:
        return False  # too few converter steps to tell a rail from a turn
    reach = max(_NEAR_EXTREME * span, 3.5 * np.diff(levels).min())
    near = np.count_nonzero(~held & (distances <= reach))
    # A rail is hit at full speed, whereas a wave without noise eases onto its resting level.
    slows_down = 3 * near > np.count_nonzero((distances > reach) & (distances <= 10 * reach))
    last_steps = np.abs(np.diff(distances))[held[1:] != held[:-1]]
    return bool(count > 2 * near and not (slows_down and last_steps.max() <= 2 * reach))


def is_clipped(stretch: GaplessStretch, min_share: float = _CLIPPED_SHARE) -> bool:
    return any(_is_held_at(stretch, end, min_share) for end in (stretch.lowest, stretch.highest))


def has_hum(stretch: GaplessStretch) -> bool:
    """Whether hum makes up nearly all of the stretch, or of most of its seconds."""
    share = ECG_HUM_SHARE if stretch.role == "ecg" else HUM_SHARE
    excess = stretch.hum_power - share * stretch.power.sum(axis=1)
    return bool(excess.sum() > 0 or 2 * np.count_nonzero(excess > 0) > len(excess))


def has_hum_on_level(stretch: GaplessStretch) -> bool:
    """Whether hum dominates a slow signal, and is also large compared with its level.

    A steady level hardly varies, so even harmless hum is most of its variance.
    """
    limit = _HUM_SHARE_OF_LEVEL * abs(stretch.level)
    if stretch.span < 2 * limit:
        return False
    return has_hum(stretch) and bool(stretch.hum_power.mean() > limit**2)


def is_flat_ecg(stretch: GaplessStretch) -> bool:
    too_small = stretch.unit == "mV" and stretch.span < _FLAT_ECG_MV
    return has_still_part(stretch) or (too_small and lacks_heartbeats(stretch))


def lacks_heartbeats(stretch: GaplessStretch) -> bool:
    return stretch.beat_contrast < _MIN_BEAT_CONTRAST


def is_floating_ecg(stretch: GaplessStretch) -> bool:
    too_wide = stretch.unit == "mV" and np.ptp(stretch.tenths) > _FLOATING_ECG_MV
    return bool(too_wide and lacks_heartbeats(stretch))


def is_clipped_muscle(stretch: GaplessStretch) -> bool:
    # An envelope may rest on its floor.
    return _is_held_at(stretch, stretch.highest, _CLIPPED_SHARE) or (
        not stretch.is_envelope and _is_held_at(stretch, stretch.lowest, _CLIPPED_SHARE)
    )


def is_flat_muscle(stretch: GaplessStretch) -> bool:
    if stretch.is_envelope:
        return is_constant(stretch)
    too_small = stretch.unit == "mV" and stretch.span < _FLAT_EMG_MV
    return too_small or has_still_part(stretch)


def is_noisy_muscle(stretch: GaplessStretch) -> bool:
    if stretch.unit != "mV" or stretch.is_envelope:
        return False
    activity = stretch.power[:, round(BAND_HZ[0]) :].sum(axis=1) - stretch.hum_power
    return bool(activity.min() > EMG_QUIETEST_MV**2 or activity.max() > EMG_LOUDEST_MV**2)


def is_open_circuit(stretch: GaplessStretch) -> bool:
    if stretch.unit == "µS":
        return bool(stretch.tenths.min() < SKIN_RANGE_US[0])
    has_second_at_zero = not stretch.seconds.any(axis=1).all()
    return has_second_at_zero and (is_constant(stretch) or is_jumpy_skin(stretch))


def is_above_skin_range(stretch: GaplessStretch) -> bool:
    return stretch.unit == "µS" and bool(stretch.tenths.max() > SKIN_RANGE_US[1])


def is_clipped_skin(stretch: GaplessStretch) -> bool:
    # A quiet level may rest on its lowest value, or on its highest while it hardly moves.
    moves = np.ptp(stretch.tenths) > 0.02 * abs(stretch.level)
    return moves and _is_held_at(stretch, stretch.highest, _CLIPPED_SLOW_SHARE)


def is_jumpy_skin(stretch: GaplessStretch) -> bool:
    """Whether the conductance changes faster than skin can, as it does when contact changes.

    Skin takes a second to respond and several to recover.
    """
    tenths = stretch.tenths
    if stretch.unit == "µS":
        limit, least_jump = max(_SKIN_STEP_US, _SKIN_STEP_SHARE * stretch.level), LEAST_JUMP_US
    else:
        limit, least_jump = max(0.1 * abs(stretch.level), 0.5 * np.ptp(tenths)), np.ptp(tenths) / 2
    jump = jump_sizes(tenths, stretch.rate / max(round(stretch.rate / 10), 1)).max()
    if jump > max(least_jump, LEAST_JUMP_SHARE * abs(stretch.level)):
        return True
    per_tenth = min(stretch.rate / 10, 1)
    steps = np.diff(tenths) * per_tenth
    jitter = np.abs(np.diff(stretch.samples)).mean() * per_tenth
    return bool(steps.max() > 2 * limit or -steps.min() > limit or jitter > limit / 2)


def _wave_share(stretch: GaplessStretch) -> float:
    """Return the share of the variance, hum aside, that is slow enough for a breath or a pulse."""
    slow = stretch.tenths
    if stretch.role == "rsp" and stretch.rate >= 10:
        slow = averaged(slow, 10, 5).values
    rest = stretch.samples.var()
    if slow.var() < 0.5 * rest:
        rest -= stretch.hum_power.mean()
    return float(slow.var() / rest) if rest > 0 else 0.0


def is_clipped_wave(stretch: GaplessStretch) -> bool:
    if stretch.in_volts and max(stretch.highest, -stretch.lowest) < _RAIL_V[1]:
        at_rail = np.abs(stretch.tenths) > _RAIL_V[0]
        if at_rail.mean() > _AT_RAIL_SHARE:
            return True
    return is_clipped(stretch, _CLIPPED_SLOW_SHARE)


def is_flat_wave(stretch: GaplessStretch) -> bool:
    too_small = stretch.in_volts and stretch.span < _FLAT_WAVE_V
    if is_constant(stretch) or too_small or has_still_part(stretch, _STILL_WAVE_S):
        return True
    return stretch.span < _FLAT_WAVE_SHARE * abs(stretch.level) and is_noisy_wave(stretch)


def is_noisy_wave(stretch: GaplessStretch) -> bool:
    return _wave_share(stretch) < _LEAST_WAVE_SHARE


def is_off_skin(stretch: GaplessStretch) -> bool:
    low, high = SKIN_TEMPERATURE_C
    if stretch.unit == "°C":
        return not low <= stretch.tenths.min() <= stretch.tenths.max() <= high
    return is_constant(stretch) and stretch.level == 0


def is_noisy_eeg(stretch: GaplessStretch) -> bool:
    in_band = np.median(stretch.power[:, slice(*_EEG_BAND_HZ)].sum(axis=1))
    return stretch.unit == "µV" and bool(in_band > _EEG_LOUDEST_UV**2)
