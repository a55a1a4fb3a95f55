"""Measures a sound track's loudness and timbre while it is decoded."""

import math

import numpy as np
from av import AudioFifo, AudioFrame, AudioResampler
from scipy import fft, sparse

from labapp.features.scenes.scene_dictionary import MFCC_COUNT

RATE_HZ = 16_000
WINDOW = 512
SILENCE_DB = -60.0
MEL_BANDS = 26
_SAMPLES_AT_ONCE = 128 * WINDOW
_ROLL_OFF_SHARE = 0.85
_FLOOR = 1e-10  # of a window's power; keeps the logarithms finite
_SHAPE = ("zero-crossings", "centroid", "spread", "roll-off", "flatness")

_BINS_HZ = fft.rfftfreq(WINDOW, 1 / RATE_HZ)
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_MEL_CORNER_HZ = 700


def _mel_filters() -> sparse.csr_array:
    """Return triangles of height 1, evenly spaced on the mel scale, as bands × bins."""
    highest_hz = _MEL_CORNER_HZ + RATE_HZ / 2
    edges_hz = np.geomspace(_MEL_CORNER_HZ, highest_hz, MEL_BANDS + 2) - _MEL_CORNER_HZ
    bands = [np.interp(_BINS_HZ, edges_hz[at : at + 3], (0, 1, 0)) for at in range(MEL_BANDS)]
    # A dense product would start threads, which costs more than it saves at this size.
    return sparse.csr_array(np.array(bands, np.float32))


_MEL_FILTERS = _mel_filters()
_MOMENTS = np.vander(_BINS_HZ, 3, increasing=True)


class SoundMeter:
    """Takes a clip's audio frames in turn. It keeps totals, and only a few seconds of samples."""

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
        power = np.square(np.abs(fft.rfft(windows * _HANN)))
        totals, first_moments, second_moments = (power @ _MOMENTS).T
        totals += 1e-30  # Two channels can cancel exactly.
        centroids_hz = first_moments / totals
        spreads_hz = np.sqrt((second_moments / totals - centroids_hz**2).clip(0))
        shares = power * (1 / totals[:, None]).astype(np.float32) + _FLOOR
        bins_below_roll_off = np.count_nonzero(shares[:, :-1].cumsum(axis=1) < _ROLL_OFF_SHARE)
        self._shape += (
            crossings * RATE_HZ / (WINDOW - 1),
            centroids_hz.sum(),
            spreads_hz.sum(),
            bins_below_roll_off * _BINS_HZ[1],
            np.exp(np.log(shares).mean(axis=1)).sum() * len(_BINS_HZ),
        )
        self._log_bands += np.log(_MEL_FILTERS @ shares.T).sum(axis=1, dtype=float)
