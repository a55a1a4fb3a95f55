"""Gathering the samples of all of a run's sources."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from labapp.acquire.lsl_publish import LslPublisher
from labapp.acquire.pump import Arrival, Pump
from labapp.acquire.source import Source
from labapp.errors import LabappError
from labapp.formats.streams import NUMERIC_FORMATS, StreamInfo
from labapp.link.briefing import Briefing
from labapp.link.messages import Event, Piece
from labapp.link.recent_signals import LiveSignals
from labapp.roles import OTHER, TITLES
from labapp.store.events import without_time

_KEEP_FOR_VIEWERS_S = 5.0
_KEEP_FOR_JUDGING_S = 12.0
_STAMP_BYTES = 9  # with its flag


def make_sources(briefing: Briefing, now: Callable[[], float]) -> list[Source]:
    """Return the run's unopened sources: the rig's devices, the simulator or a replay."""
    # Each kind is imported when needed, which gets a restarted recorder going sooner.
    record = briefing.record
    if briefing.setup is not None:
        from labapp.acquire.hardware import hardware_sources

        return hardware_sources(briefing.setup, now, is_restart=briefing.presenter_pid is not None)
    if record.source == "simulated":
        from labapp.acquire.sources.simulated import SimulatedSource

        return [SimulatedSource(briefing.script(), record.participant, record.session, now)]
    from labapp.acquire.sources.replay import ReplaySource

    return [ReplaySource(Path(record.source.removeprefix("replay:")), record.session, now)]


class Intake:
    """Gathers the sources' samples, and offers them to viewers and, on request, over LSL."""

    def __init__(self, speed: float) -> None:
        self.signals = LiveSignals(speed, _KEEP_FOR_JUDGING_S * speed)
        self._pumps: list[Pump] = []
        self._has_started = False
        self.piece_count = 0
        self._pieces: deque[tuple[float, Piece]] = deque()
        self._publisher: LslPublisher | None = None

    def start(self, pumps: list[Pump]) -> None:
        self._pumps, self._has_started = pumps, True

    def publish_over_lsl(self) -> None:
        self._publisher = LslPublisher()

    @property
    def is_flowing(self) -> bool:
        """Whether every role's samples are arriving. Streams without a role are ignored."""
        return self._has_started and all(
            pump.streams is not None and not (pump.alarm and _has_roles(pump.streams))
            for pump in self._pumps
        )

    @property
    def streams(self) -> tuple[StreamInfo, ...]:
        return tuple(stream for pump in self._pumps for stream in pump.streams or ())

    @property
    def bytes_per_s(self) -> float:
        """An upper estimate of how fast the raw file grows."""
        return sum(s.nominal_rate_hz * _sample_bytes(s) for s in self.streams if s.is_signal)

    @property
    def alarms(self) -> list[str]:
        return [alarm for pump in self._pumps if (alarm := pump.alarm or pump.source.warning)]

    def check_labels(self) -> None:
        """Refuse two "other" channels with one label, because the label names their signal."""
        labels = [c.name for stream in self.streams for c in stream.channels if c.role == OTHER]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise LabappError(
                f"Two channels are labelled {twice[0]}. Give each a label of its own."
            )

    def lacking(self, roles: Iterable[str]) -> str:
        """Name those of `roles` that no source delivers, for a message."""
        delivered = {channel.role for stream in self.streams for channel in stream.channels}
        return ", ".join(TITLES[role] for role in sorted(set(roles) - delivered))

    def take(self) -> list[Arrival]:
        """Return what has arrived since the last call, and offer it to the viewers."""
        arrivals = [arrival for pump in self._pumps for arrival in pump.take()]
        now_s = time.monotonic()
        for arrival in arrivals:
            if self._publisher is not None:
                self._publisher.push_chunk(arrival.stream, arrival.chunk)
            if arrival.stream.is_signal:
                piece = Piece(arrival.stream, arrival.chunk.samples, arrival.arrived_s)
                self._pieces.append((now_s, piece))
                self.signals.add([piece])
                self.piece_count += 1
        while self._pieces and self._pieces[0][0] < now_s - _KEEP_FOR_VIEWERS_S:
            self._pieces.popleft()
        return arrivals

    def pieces_from(self, number: int) -> tuple[Piece, ...]:
        """Return the pieces from `number` on. A viewer that fell behind gets those still kept."""
        skipped = max(len(self._pieces) - (self.piece_count - number), 0)
        return tuple(piece for _, piece in islice(self._pieces, skipped, None))

    def mark(self, event: Event) -> None:
        """Pass an event on to the sources, and to LSL if the run publishes there."""
        fields = without_time(event)
        for pump in self._pumps:
            pump.source.mark(event["time_s"], fields)
        if self._publisher is not None:
            self._publisher.push_event(event["time_s"], fields)

    def stop(self) -> None:
        with ThreadPoolExecutor() as pool:
            pool.map(Pump.stop, self._pumps)


def _sample_bytes(stream: StreamInfo) -> int:
    value_bytes = np.dtype(NUMERIC_FORMATS[stream.channel_format]).itemsize
    return _STAMP_BYTES + len(stream.channels) * value_bytes


def _has_roles(streams: list[StreamInfo]) -> bool:
    return any(channel.role for stream in streams for channel in stream.channels)
