"""Generates film clips for rehearsals: pleasant ones are bright, exciting ones loud and fast."""

from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from labapp.files import atomic_file
from labapp.simulation.drives import generator
from labapp.simulation.ratings import Affect, clip_affect

_WIDTH, _HEIGHT, _FRAME_RATE_HZ = 256, 144, 15
_AUDIO_RATE_HZ = 16_000
_BLACK, _WHITE = 16, 235  # the range of video levels


def stand_in_clip(stimulus: str, duration_s: float, folder: Path) -> Path:
    """Return the path of the clip in `folder`, and write the clip if it is not there yet."""
    path = folder / f"{stimulus}-{duration_s:g}s.mov"
    if not path.exists():
        with atomic_file(path) as draft:
            _write_clip(draft, stimulus, duration_s)
    return path


def _write_clip(path: Path, stimulus: str, duration_s: float) -> None:
    mood, random = clip_affect(stimulus), generator(stimulus)
    frame_count = max(round(duration_s * _FRAME_RATE_HZ), 1)
    shot_frames = round(_FRAME_RATE_HZ * (4 - 2.5 * mood.arousal) * random.uniform(0.8, 1.2))
    step_px = max(round(4 + 3 * mood.arousal + random.normal(0, 0.5)), 1)
    label = _label()
    with av.open(str(path), "w") as clip:
        video = clip.add_stream("mpeg4", rate=_FRAME_RATE_HZ)
        video.width, video.height, video.bit_rate = _WIDTH, _HEIGHT, 400_000
        video.thread_count = 1
        audio = clip.add_stream("pcm_s16le", rate=_AUDIO_RATE_HZ, layout="mono")
        sound = _sound(mood, random, round(frame_count / _FRAME_RATE_HZ * _AUDIO_RATE_HZ))
        for number, samples in enumerate(np.array_split(sound, frame_count)):
            if number % shot_frames == 0:
                backdrop = _backdrop(mood, random)
            planes = np.roll(backdrop, number * step_px, axis=2)
            planes[0][label] = _WHITE
            # Handing over the encoder's own format saves it a converter for each frame.
            packed = np.concatenate([planes[0], planes[1:, ::2, ::2].reshape(-1, _WIDTH)])
            clip.mux(video.encode(av.VideoFrame.from_ndarray(packed, format="yuv420p")))
            sound_frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            sound_frame.sample_rate = _AUDIO_RATE_HZ
            clip.mux(audio.encode(sound_frame))
        clip.mux(video.encode())
        clip.mux(audio.encode())


def _backdrop(mood: Affect, random: np.random.Generator) -> np.ndarray:
    """Return waves of brightness and colour that join up when they scroll."""
    across = np.linspace(0, 2 * np.pi, _WIDTH, endpoint=False)
    down = np.linspace(0, 2 * np.pi, _HEIGHT)[:, None]
    colour = 22 + 16 * mood.valence
    centres = (105 + 45 * mood.valence + random.normal(0, 10), *random.normal(128, 8, 2))
    planes = [
        centre
        + depth
        * np.sin(random.integers(1, 4) * across + random.normal() * down + random.uniform(0, 6))
        for centre, depth in zip(centres, (32, colour, colour), strict=True)
    ]
    return np.clip(planes, _BLACK, _WHITE).astype(np.uint8)


def _sound(mood: Affect, random: np.random.Generator, count: int) -> np.ndarray:
    times_s = np.arange(count, dtype=np.float32) / _AUDIO_RATE_HZ
    pitch_hz = 260 * 2 ** (0.6 * mood.valence + random.normal(0, 0.15))
    loudness = 0.03 * 2 ** (1.5 * mood.arousal + random.normal(0, 0.3))
    # The swell and the hiss say nothing about the mood, like most of a real sound track.
    swell = 0.6 + random.uniform(0.1, 0.5) * np.sin(2 * np.pi * random.uniform(0.5, 2.5) * times_s)
    hiss = random.uniform(0.01, 0.1) * random.standard_normal(count, np.float32)
    wave = swell * np.sin(2 * np.pi * pitch_hz * times_s) + hiss
    return (32767 * loudness * wave).astype(np.int16)


def _label() -> np.ndarray:
    image = Image.new("1", (_WIDTH, _HEIGHT))
    font = ImageFont.load_default(size=22)
    ImageDraw.Draw(image).text((_WIDTH / 2, _HEIGHT / 2), "STAND-IN", 1, font, anchor="mm")
    return np.array(image)
