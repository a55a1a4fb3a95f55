"""Film clips with known cuts, motion and sound, for tests and benchmarks."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from scipy import fft

Sound = Callable[[np.ndarray], np.ndarray]


def landscape(width: int, height: int, seed: int) -> np.ndarray:
    """An RGB picture with the 1/f spectrum of a photograph. It joins up at its edges."""
    random = np.random.default_rng(seed)
    cycles = np.hypot(*np.meshgrid(fft.rfftfreq(width) * width, fft.fftfreq(height) * width))
    noise = fft.rfft2(random.standard_normal((4, height, width), np.float32))
    fields = fft.irfft2(noise / np.maximum(cycles, 2).astype(np.float32) ** 1.2, (height, width))
    fields /= fields.std(axis=(1, 2), keepdims=True)
    rgb = 120 + 40 * fields[0] + 12 * fields[1:]
    return np.ascontiguousarray(rgb.clip(0, 255).astype(np.uint8).transpose(1, 2, 0))


def panned_shots(
    size: tuple[int, int], shots: int, frames_each: int, step_px: tuple[float, float] = (0, 0)
) -> Iterator[np.ndarray]:
    for shot in range(shots):
        picture = landscape(*size, seed=shot)
        for number in range(frames_each):
            yield np.roll(picture, [round(number * step) for step in step_px], axis=(1, 0))


def tone(hz: float, amplitude: float) -> Sound:
    return lambda times_s: amplitude * np.sin(2 * np.pi * hz * times_s)


def hiss(times_s: np.ndarray) -> np.ndarray:
    return np.random.default_rng(round(1e4 * times_s[0])).normal(0, 0.1, len(times_s))


def write_clip(
    path: Path,
    frames: Iterable[np.ndarray],
    sound: Sound | None = None,
    rate: Fraction | int = 25,
    codec: str = "libx264",
    pixel_format: str = "yuv420p",
    audio: tuple[str, int, str] = ("aac", 48_000, "stereo"),
    preset: str = "ultrafast",
) -> Path:
    """Encode a clip. `audio` is a codec, a rate and a layout, and all channels get one sound."""
    audio_codec, audio_hz, layout = audio
    converter = VideoReformatter()
    with av.open(str(path), "w") as clip:
        options = {"preset": preset, "crf": "20"} if codec == "libx264" else {"b": "2M"}
        video = clip.add_stream(codec, rate=rate, options=options)
        track = clip.add_stream(audio_codec, rate=audio_hz, layout=layout) if sound else None
        for number, rgb in enumerate(frames):
            if number == 0:
                video.height, video.width, video.pix_fmt = *rgb.shape[:2], pixel_format
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            clip.mux(video.encode(converter.reformat(frame, format=pixel_format)))
            if sound:
                first, last = (round(at * audio_hz / rate) for at in (number, number + 1))
                samples = sound(np.arange(first, last) / audio_hz).astype(np.float32)
                channels = np.tile(samples, (track.layout.nb_channels, 1))
                piece = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
                piece.sample_rate, piece.pts = audio_hz, first
                clip.mux(track.encode(piece))
        clip.mux(video.encode())
        if sound:
            clip.mux(track.encode())
    return path
