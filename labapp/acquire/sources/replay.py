"""The `replay:FILE` source: a recording played in a loop, its samples unchanged."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from labapp.acquire.source import PlayedSource
from labapp.errors import LabappError
from labapp.formats.channel_roles import guess_role, match_channels
from labapp.formats.read_recording import read_recording
from labapp.formats.recording import RecordedChannel, Recording
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.roles import JUDGED_ROLES
from labapp.wording import some_of

_GOLDEN_SHARE = (5**0.5 - 1) / 2  # Multiples of this spread evenly, so sessions start far apart.


class ReplaySource(PlayedSource):
    """Plays a recording's physiological channels, each at its own rate and in its own loop.

    Each session number starts at a different `offset_s` into the file.
    """

    def __init__(self, path: Path, session: int, now: Callable[[], float]) -> None:
        together: dict[tuple, list[tuple[str, RecordedChannel]]] = defaultdict(list)
        for role, channel in _physiology(read_recording(path)):
            together[channel.rate_hz, len(channel.raw)].append((role, channel))
        streams = []
        self._loops: list[np.ndarray] = []
        for (rate_hz, _), group in together.items():
            loop = np.column_stack([channel.samples for _, channel in group])
            channels = tuple(
                ChannelInfo(channel.name, role, channel.unit) for role, channel in group
            )
            name = f"replay of {'+'.join(dict.fromkeys(role for role, _ in group))}"
            channel_format = "float32" if loop.dtype == np.float32 else "double64"
            streams.append(StreamInfo(name, rate_hz, channels, channel_format))
            self._loops.append(loop)
        duration_s = min(count / rate_hz for rate_hz, count in together)
        self.offset_s = (session - 1) * _GOLDEN_SHARE % 1 * duration_s
        super().__init__(streams, now, self.offset_s)

    def _samples_until(self, time_s: float) -> Iterator[np.ndarray]:
        for stream, loop, first in zip(self._streams, self._loops, self._next_indices, strict=True):
            last = int(time_s * stream.nominal_rate_hz)
            yield loop[np.arange(first, last + 1) % len(loop)]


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
