"""A clip's frames, decoded a little ahead of the screen, and its sound track."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, Queue
from typing import NamedTuple

import av
import numpy as np

from labapp.errors import LabappError
from labapp.study.stimuli.media import rgb_pixels

_FRAMES_AHEAD = 12
_ASSUMED_RATE_HZ = 25  # for a file that states no frame rate
_ROUNDING_FRAMES = 0.01


class Frame(NamedTuple):
    number: int
    time_s: float  # from the first frame
    rgb: np.ndarray


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            yield container
    except (OSError, av.FFmpegError, IndexError) as error:
        raise LabappError(
            f"The clip {path} cannot be played. Put the file back as it was, then resume."
        ) from error


class Decoder:
    """Hands out frames by the time in the clip, and counts those that were never shown.

    PsychoPy's MovieStim is not used because it counts no dropped frames, follows only its own
    clock, and cannot start its sound at a set time.
    """

    def __init__(self, path: Path, largest: tuple[int, int], limit_s: float = math.inf) -> None:
        self.pixel_aspect = 1.0
        self.end_s = limit_s
        self._path, self._largest = path, largest
        self._start_s = self._period_s = self._position_s = 0.0
        self._queue: Queue[Frame | LabappError | None] = Queue(_FRAMES_AHEAD)
        self._is_closed = self._is_exhausted = False
        self._upcoming: Frame | None = None
        self._shown_count = 0
        self._thread = threading.Thread(target=self._decode, name="film", daemon=True)
        self._thread.start()
        self._fetch(wait=True)
        if self._upcoming is None:
            raise LabappError(f"The clip {path} has no frames. Replace it, then resume.")
        self._last: Frame = self._upcoming

    def next_change_s(self) -> float:
        """Return the time in the clip of the next decoded frame, or else of the end."""
        self._fetch()
        return self._upcoming.time_s if self._upcoming else self.end_s

    def is_settled(self) -> bool:
        """Whether the next frame is ready, or there is known to be none."""
        self._fetch()
        return self._upcoming is not None or self._is_exhausted

    def take(self, position_s: float) -> np.ndarray:
        """Return the next frame, skipping ahead if a later one is due by `position_s`."""
        self._position_s = position_s
        while self._upcoming:
            self._last, self._upcoming = self._upcoming, None
            if self.next_change_s() > position_s:
                break
        self._shown_count += 1
        return self._last.rgb

    def dropped_frames(self, played_s: float) -> int:
        """Count the frames of the first `played_s` that were never shown."""
        passed_over = self._last.number + 1 - self._shown_count
        overdue_s = min(played_s, self.end_s) - self.next_change_s()
        if self._upcoming is None and not self._is_exhausted:
            overdue_s = min(played_s, self.end_s) - self._last.time_s - self._period_s
        return passed_over + max(math.floor(overdue_s / self._period_s + _ROUNDING_FRAMES), 0)

    def sound_track(self, rate_hz: int) -> np.ndarray | None:
        """Return the sound as samples × 2, from the first frame on. None for a silent clip."""
        with _opened(self._path) as container:
            if not container.streams.audio:
                return None
            resampler = av.AudioResampler("flt", "stereo", rate_hz)
            pieces, first_s = [], None
            for frame in container.decode(audio=0):
                time_s = (frame.time or 0) - self._start_s
                first_s = time_s if first_s is None else first_s
                if time_s > self.end_s:
                    break
                pieces += [part.to_ndarray().reshape(-1, 2) for part in resampler.resample(frame)]
        if not pieces:
            return None
        lead = round((first_s or 0) * rate_hz)
        return np.concatenate([np.zeros((max(lead, 0), 2), np.float32), *pieces])[max(-lead, 0) :]

    def close(self) -> None:
        self._is_closed = True
        while self._thread.is_alive():
            while not self._queue.empty():
                self._queue.get()
            self._thread.join(0.005)

    def _fetch(self, wait: bool = False) -> None:
        if self._upcoming or self._is_exhausted:
            return
        try:
            item = self._queue.get(block=wait)
        except Empty:
            return
        if isinstance(item, LabappError):
            raise item
        self._upcoming, self._is_exhausted = item, item is None

    def _decode(self) -> None:
        try:
            with _opened(self._path) as container:
                for frame in self._frames(container):
                    self._queue.put(frame)
        except LabappError as error:
            self._queue.put(error)
        finally:
            self._queue.put(None)

    def _frames(self, container: av.container.InputContainer) -> Iterator[Frame]:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        self._period_s = 1 / float(stream.average_rate or stream.guessed_rate or _ASSUMED_RATE_HZ)
        if container.duration:
            self.end_s = min(self.end_s, container.duration / av.time_base)
        time_s = 0.0
        for number, frame in enumerate(container.decode(stream)):
            if number == 0:
                self._start_s = frame.time or 0
                aspect = float(stream.sample_aspect_ratio or 1)
                self.pixel_aspect = 1 / aspect if frame.rotation % 180 else aspect
            time_s = number * self._period_s if frame.time is None else frame.time - self._start_s
            if self._is_closed or time_s >= self.end_s:
                return
            # Leaving out the colour conversion of a late frame helps the decoder to catch up.
            if time_s + self._period_s >= self._position_s:
                yield Frame(number, time_s, self._rgb(frame))
        self.end_s = min(self.end_s, time_s + self._period_s)

    def _rgb(self, frame: av.VideoFrame) -> np.ndarray:
        shrink = min(1, self._largest[0] / frame.width, self._largest[1] / frame.height)
        width, height = round(frame.width * shrink), round(frame.height * shrink)
        rgb = rgb_pixels(frame, width, height)
        return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
