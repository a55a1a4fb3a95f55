"""All of a run's sources as one."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from labapp.acquire.lsl_publish import LslPublisher
from labapp.acquire.pump import Arrival, Pump
from labapp.acquire.source import Source
from labapp.formats.streams import NUMERIC_FORMATS, StreamInfo
from labapp.link.briefing import Briefing
from labapp.link.messages import Event, Piece
from labapp.link.recent_signals import LiveSignals
from labapp.store.events import without_time

_KEEP_FOR_VIEWERS_S = 5.0
_KEEP_FOR_JUDGING_S = 12.0


def make_sources(briefing: Briefing, now: Callable[[], float]) -> list[Source]:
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

    def __init__(self, speed: float = 1.0) -> None:
        self.signals = LiveSignals(speed, _KEEP_FOR_JUDGING_S * speed)
        self._pumps: list[Pump] = []
        self._has_started = False
        self.piece_count = 0
        self._pieces: deque[tuple[float, Piece]] = deque()
        self._publisher: LslPublisher | None = None
        self._published: list[StreamInfo] = []

    def start(self, pumps: list[Pump]) -> None:
        self._pumps, self._has_started = pumps, True

    def publish_over_lsl(self) -> None:
        self._publisher = LslPublisher()

    @property
    def is_flowing(self) -> bool:
        """Whether every role has its signal. A stream with no role is not worth waiting for."""
        return self._has_started and all(
            pump.streams is not None and not (pump.alarm and _has_roles(pump.streams))
            for pump in self._pumps
        )

    @property
    def streams(self) -> tuple[StreamInfo, ...]:
        return tuple(stream for pump in self._pumps for stream in pump.streams or ())

    @property
    def bytes_per_s(self) -> float:
        return sum(
            stream.nominal_rate_hz
            * (9 + len(stream.channels) * int(NUMERIC_FORMATS[stream.channel_format][-1]))
            for stream in self.streams
            if stream.is_signal
        )

    @property
    def alarms(self) -> list[str]:
        return [alarm for pump in self._pumps if (alarm := pump.alarm or pump.source.warning)]

    def take(self) -> list[Arrival]:
        arrivals = [arrival for pump in self._pumps for arrival in pump.take()]
        now_s = time.monotonic()
        for arrival in arrivals:
            self._publish(arrival)
            if arrival.stream.is_signal:
                piece = Piece(arrival.stream, arrival.chunk.samples, arrival.arrived_s)
                self._pieces.append((now_s, piece))
                self.signals.add([piece])
                self.piece_count += 1
        while self._pieces and self._pieces[0][0] < now_s - _KEEP_FOR_VIEWERS_S:
            self._pieces.popleft()
        return arrivals

    def pieces_from(self, number: int) -> tuple[Piece, ...]:
        """A viewer that has fallen behind gets only what is still kept."""
        skipped = max(len(self._pieces) - (self.piece_count - number), 0)
        return tuple(piece for _, piece in islice(self._pieces, skipped, None))

    def mark(self, event: Event) -> None:
        fields = without_time(event)
        for pump in self._pumps:
            pump.source.mark(event["time_s"], fields)
        if self._publisher is not None:
            self._publisher.push_event(event["time_s"], fields)

    def stop(self) -> None:
        with ThreadPoolExecutor() as pool:
            pool.map(Pump.stop, self._pumps)

    def _publish(self, arrival: Arrival) -> None:
        if self._publisher is None:
            return
        if arrival.stream not in self._published:
            self._publisher.add_stream(len(self._published), arrival.stream)
            self._published.append(arrival.stream)
        self._publisher.push_chunk(self._published.index(arrival.stream), arrival.chunk)


def _has_roles(streams: list[StreamInfo]) -> bool:
    return any(channel.role for stream in streams for channel in stream.channels)
