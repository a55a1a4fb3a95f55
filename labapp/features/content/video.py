"""Measures a video's light, colour, motion and cuts, on about six thumbnails a second."""

import math
from array import array

import numpy as np
from av import VideoFrame, VideoStream

from labapp.features.content.bars import Bars, Thumbnails
from labapp.features.content.thumbnails import HEIGHT, WIDTH, compare_frames, describe_frame

STEP_S = 0.155
"""The time between thumbnails: just under four film frames, so rounding picks the same ones."""
MIN_CUT_LEVELS = 6.0  # of 255
CUT_CONTRAST = 2.0  # times the change in the steps before and after
_USUAL_FRAME_RATE_HZ = 25
_LIGHT = ("colour-variance", "lighting-key", "brightness", "saturation")


class PictureMeter:
    """Takes a clip's video frames in turn. It keeps two thumbnails, and three numbers a step."""

    def __init__(self, video: VideoStream, bars: Bars | None = None) -> None:
        self.thumbnails = Thumbnails(bars)
        self.frame_count, self.duration_s = 0, 0.0
        self._period_s = 1 / float(video.average_rate or video.guessed_rate or _USUAL_FRAME_RATE_HZ)
        self._size = video.width * float(video.sample_aspect_ratio or 1), video.height
        self._planes = np.zeros((3, HEIGHT, WIDTH), np.uint8)
        self._planes_before = self._planes.copy()
        self._time_s = self._sampled_s = -math.inf
        self._light, self._sampled = np.zeros(len(_LIGHT)), 0
        self._steps = array("d")

    def add(self, frame: VideoFrame) -> None:
        time_s = frame.time
        # Some files have no time stamps, or ones that start again.
        is_later = time_s is not None and 0 < time_s - self._time_s < math.inf
        self.duration_s += time_s - self._time_s if is_later else self._period_s
        self._time_s = -math.inf if time_s is None else time_s
        self.frame_count += 1
        if self.duration_s - self._sampled_s >= STEP_S:
            self._sample(frame)

    def features(self) -> dict[str, float]:
        lengths_s, shifts, changes = np.array(self._steps).reshape(-1, 3).T
        # A cut is one large change: fast action, a fade and a flash each last for several steps.
        around = np.pad(changes, 1)
        neighbours = np.maximum(around[:-2], around[2:])
        is_cut = changes > np.maximum(MIN_CUT_LEVELS, CUT_CONTRAST * neighbours)
        return {
            "motion": shifts[~is_cut].sum() / max(lengths_s[~is_cut].sum(), STEP_S),
            "shot-rate": 60 * is_cut.sum() / self.duration_s,
        } | dict(zip(_LIGHT, self._light / self._sampled, strict=True))

    def _pixel_size(self) -> tuple[float, float]:
        """Return a thumbnail pixel's width and height, as shares of the picture's longer side."""
        rows, columns = self.thumbnails.margins
        width, height = self._size[0] / (WIDTH + 2 * columns), self._size[1] / (HEIGHT + 2 * rows)
        longer = max(width * WIDTH, height * HEIGHT, 1)
        return width / longer, height / longer

    def _sample(self, frame: VideoFrame) -> None:
        pixels = self.thumbnails.of(frame)
        self._planes, self._planes_before = self._planes_before, self._planes
        describe_frame(pixels.reshape(HEIGHT, -1), self._planes, self._light)
        if self._sampled:
            shift, change = compare_frames(self._planes_before, self._planes, *self._pixel_size())
            self._steps.extend((self.duration_s - self._sampled_s, shift, change))
        self._sampled, self._sampled_s = self._sampled + 1, self.duration_s
