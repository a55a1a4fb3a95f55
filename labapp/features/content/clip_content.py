"""Decodes a film clip, and measures its sound and its picture."""

import os
from pathlib import Path

from av import AudioFrame, VideoFrame

from labapp.features.content.audio import SoundMeter
from labapp.features.content.bars import Bars
from labapp.features.content.video import PictureMeter
from labapp.study.stimuli.media import check_not_too_long, check_whole, opened_clip

_THREADED_PIXELS = 100_000  # A smaller frame takes less time to decode than to hand to a thread.
_MAX_THREADS = 4  # Each holds frames, and several clips are measured at once.


def content_features(path: Path, bars: Bars | None = None) -> dict[str, float]:
    """Return the features in `scene_dictionary.CONTENT`. A clip without sound counts as silent."""
    with opened_clip(path) as clip:
        video = clip.streams.video[0]
        if video.width * video.height >= _THREADED_PIXELS:
            video.thread_type, video.thread_count = "AUTO", min(os.cpu_count() or 1, _MAX_THREADS)
        sound, picture = SoundMeter(), PictureMeter(video, bars)
        for frame in clip.decode(video, *clip.streams.audio[:1]):
            if isinstance(frame, VideoFrame):
                picture.add(frame)
                check_not_too_long(path, picture.duration_s)
            elif isinstance(frame, AudioFrame):
                sound.add(frame)
        check_whole(path, video, picture.frame_count, picture.duration_s)
        features = {f"AUDIO-{name}": float(value) for name, value in sound.features().items()}
        features |= {f"VIDEO-{name}": float(value) for name, value in picture.features().items()}
    if (other_bars := picture.thumbnails.other_bars()) is not None:
        return content_features(path, other_bars)
    return features
