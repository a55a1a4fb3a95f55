"""The `replay:FILE` source: a recording played in a loop, its samples unchanged."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from labapp.acquire.source import Chunk, Source
from labapp.errors import LabappError
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import RecordedChannel, Recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.roles import JUDGED_ROLES
from labapp.wording import some_of

_READ_EVERY_S = 0.05
_GOLDEN_SHARE = (5**0.5 - 1) / 2  # Multiples of this spread evenly, so sessions start far apart.


class ReplaySource(Source):
    """Plays a recording's physiological channels, each at its own rate and in its own loop.

    Each session number starts at a different `offset_s` into the file.
    """

    def __init__(self, path: Path, session: int, now: Callable[[], float]) -> None:
        together: dict[tuple, list[tuple[str, RecordedChannel]]] = defaultdict(list)
        for role, channel in _physiology(read_recording(path)):
            together[channel.rate_hz, len(channel.raw)].append((role, channel))
        self._streams: list[StreamInfo] = []
        self._loops: list[np.ndarray] = []
        for (rate_hz, _), group in together.items():
            loop = np.column_stack([channel.samples for _, channel in group])
            channels = tuple(
                ChannelInfo(channel.name, role, channel.unit) for role, channel in group
            )
            name = f"replay of {'+'.join(dict.fromkeys(role for role, _ in group))}"
            channel_format = "float32" if loop.dtype == np.float32 else "double64"
            self._streams.append(StreamInfo(name, rate_hz, channels, channel_format))
            self._loops.append(loop)
        duration_s = min(count / rate_hz for rate_hz, count in together)
        self.offset_s = (session - 1) * _GOLDEN_SHARE % 1 * duration_s
        self._now = now
        self._closed = threading.Event()
        self._next_indices = [int(np.ceil(self.offset_s * rate_hz)) for rate_hz, _ in together]
        self._position_s = self.offset_s
        self._origin_s = 0.0

    def open(self) -> list[StreamInfo]:
        self._closed.clear()
        self._origin_s = self._now() - self._position_s
        return self._streams

    def read(self) -> list[Chunk]:
        if self._closed.wait(_READ_EVERY_S):
            return []
        self._position_s = self._now() - self._origin_s
        chunks = []
        for at, (stream, loop) in enumerate(zip(self._streams, self._loops, strict=True)):
            first, last = self._next_indices[at], int(self._position_s * stream.nominal_rate_hz)
            if last >= first:
                samples = loop[np.arange(first, last + 1) % len(loop)]
                chunks.append(Chunk(at, samples, self._origin_s + last / stream.nominal_rate_hz))
                self._next_indices[at] = last + 1
        return chunks

    def close(self) -> None:
        self._closed.set()


def _physiology(recording: Recording) -> list[tuple[str, RecordedChannel]]:
    """Return the channels to replay, with their roles.

    Triggers are left out, because they mark another experiment's events.
    """
    guesses = {channel: guess_role(channel) for channel in recording.channels if len(channel.raw)}
    chosen = []
    for role in JUDGED_ROLES:
        candidates = tuple(channel for channel, guess in guesses.items() if guess == role)
        try:
            matched = match_channels(replace(recording, channels=candidates))
        except LabappError:  # Several fit, and for a rehearsal any will do.
            matched = match_channels(replace(recording, channels=candidates[:1]))
        chosen += [(role, channel) for channel in matched.by_role.get(role, ())]
    if not chosen:
        raise LabappError(
            f"No channel of {recording.path.name} has a label such as ECG, EDA or RSP, so there "
            f"is nothing to replay. It has {some_of(c.name for c in recording.channels)}."
        )
    return chosen
