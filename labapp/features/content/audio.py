"""A sound track's loudness and timbre, summed up as it is decoded."""

import math

import numpy as np
from av import AudioFifo, AudioFrame, AudioResampler
from numba import njit
from scipy import fft

from labapp.features.scenes.scene_dictionary import MFCC_COUNT

RATE_HZ = 16_000
WINDOW = 512
SILENCE_DB = -60.0
MEL_BANDS = 26
_SAMPLES_AT_ONCE = 128 * WINDOW
_ROLL_OFF_SHARE = 0.85
_FLOOR = 1e-10  # of a window's power; keeps the logarithms finite
_SHAPE = ("zero-crossings", "centroid", "spread", "roll-off", "flatness")

_BIN_HZ = RATE_HZ / WINDOW
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def _mel_filters() -> tuple[np.ndarray, np.ndarray]:
    """Triangles of height 1, evenly spaced on the mel scale, and the bins that each spans."""
    edges = (np.geomspace(700, 700 + RATE_HZ / 2, MEL_BANDS + 2) - 700) / _BIN_HZ
    bins = np.arange(WINDOW // 2 + 1)
    bands = [np.interp(bins, edges[at : at + 3], (0, 1, 0)) for at in range(MEL_BANDS)]
    return np.array(bands, np.float32), np.ceil(edges - 1e-6).astype(np.uint64)


_MEL_FILTERS, _MEL_EDGES = _mel_filters()


class SoundMeter:
    """Keeps running totals, and never more than a few seconds of samples."""

    def __init__(self) -> None:
        self._queue = AudioFifo()
        self._resampler: AudioResampler | None = None
        self._windows = self._sounding = 0
        self._loudness = np.zeros(3)  # sums of the energy, the level and its square
        self._shape = np.zeros(len(_SHAPE))
        self._log_bands = np.zeros(MEL_BANDS)

    def add(self, frame: AudioFrame) -> None:
        # A call of the resampler costs more than decoding a frame, so frames are gathered first.
        frame.pts = None
        try:
            self._queue.write(frame)
        except ValueError:  # Broadcasts change their rate or channels in mid-stream.
            self._flush()
            self._queue.write(frame)
        if self._queue.samples >= _SAMPLES_AT_ONCE:
            self._resample()

    def features(self) -> dict[str, float]:
        self._flush()
        energy, level, square = 0.0, SILENCE_DB, SILENCE_DB**2
        if self._windows:
            energy, level, square = self._loudness / self._windows
        values = {
            "energy": energy,
            "level": level,
            "level-std": math.sqrt(max(square - level**2, 0)),
            "silence": 1 - self._sounding / max(self._windows, 1),
        }
        count = self._sounding or math.nan
        cepstrum = fft.dct(self._log_bands / count, norm="ortho")
        values |= dict(zip(_SHAPE, self._shape / count, strict=True))
        return values | {f"mfcc-{n}": cepstrum[n] for n in range(1, MFCC_COUNT + 1)}

    def _resample(self) -> None:
        if gathered := self._queue.read():
            # Surround sound is mixed down as it is for the participant's headphones.
            layout = "mono" if gathered.layout.nb_channels == 1 else "stereo"
            self._resampler = self._resampler or AudioResampler(
                "fltp", layout, RATE_HZ, _SAMPLES_AT_ONCE, threads=1
            )
            for piece in self._resampler.resample(gathered):
                self._measure(piece.to_ndarray())

    def _flush(self) -> None:
        self._resample()
        for piece in self._resampler.resample(None) if self._resampler else ():
            self._measure(piece.to_ndarray())
        self._queue, self._resampler = AudioFifo(), None

    def _measure(self, channels: np.ndarray) -> None:
        count = channels.shape[1] // WINDOW
        windows = channels[:, : count * WINDOW].reshape(len(channels), count, WINDOW)
        energies = np.einsum("cws,cws->w", windows, windows).astype(float) / WINDOW / len(channels)
        quietest = 10 ** (SILENCE_DB / 10)
        levels = 10 * np.log10(np.maximum(energies, quietest))
        self._windows += count
        self._loudness += energies.sum(), levels.sum(), np.square(levels).sum()
        mono = windows[0] if len(windows) == 1 else windows[0] + windows[1]
        self._measure_timbre(mono[energies > quietest])

    def _measure_timbre(self, windows: np.ndarray) -> None:
        self._sounding += len(windows)
        is_negative = windows < 0
        crossings = np.count_nonzero(is_negative[:, 1:] != is_negative[:, :-1])
        self._shape[0] += crossings * RATE_HZ / (WINDOW - 1)
        spectra = fft.rfft(np.multiply(windows, _HANN, out=windows)).view(np.float32)
        shares, bands = _summarise(spectra, _MEL_FILTERS, _MEL_EDGES, self._shape[1:4])
        self._shape[4] += np.exp(np.log(shares, out=shares).mean(axis=1)).sum() * shares.shape[1]
        self._log_bands += np.log(bands).sum(axis=0)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _summarise(
    spectra: np.ndarray, filters: np.ndarray, edges: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's shares of power, by bin and by mel band. `spectra` has real and imaginary
    parts in turn. Adds each centroid, spread and roll-off to `totals`."""
    bins = WINDOW // 2 + 1
    shares = np.empty((len(spectra), bins), np.float32)
    bands = np.empty((len(spectra), MEL_BANDS), np.float32)
    for window in range(len(spectra)):
        parts, power = spectra[window], shares[window]
        for at in range(bins):
            power[at] = parts[2 * at] ** 2 + parts[2 * at + 1] ** 2
        total, mean, square = 1e-30, 0.0, 0.0
        for at in range(bins):
            total, mean, square = (
                total + power[at],
                mean + power[at] * at,
                square + power[at] * at**2,
            )
        for at in range(bins):
            power[at] = power[at] * np.float32(1 / total) + np.float32(_FLOOR)
        roll_off, below = 0, power[0]
        while below < _ROLL_OFF_SHARE and roll_off < bins - 1:
            roll_off += 1
            below += power[roll_off]
        totals[0] += _BIN_HZ * mean / total
        totals[1] += _BIN_HZ * math.sqrt(max(square / total - (mean / total) ** 2, 0))
        totals[2] += _BIN_HZ * roll_off
        for band in range(MEL_BANDS):
            inside = np.float32(0)
            for at in range(edges[band], edges[band + 2]):
                inside += power[at] * filters[band, at]
            bands[window, band] = inside
    return shares, bands
