"""Building the sources for a set-up in the rig."""

from collections.abc import Callable
from dataclasses import replace

from labapp.acquire.source import Chunk, Source
from labapp.acquire.sources.acqknowledge import AcqKnowledgeSource
from labapp.acquire.sources.lsl import LslSource
from labapp.acquire.sources.mp150 import Mp150Source
from labapp.formats.streams import StreamInfo
from labapp.study.setups import AcqKnowledgeConfig, Mp150Config, Setup


def hardware_sources(
    setup: Setup, now: Callable[[], float], is_restart: bool = False
) -> list[Source]:
    """Return an unopened source for each of `Setup.recording_sources`. `now` is the run clock."""
    sources: list[Source] = []
    for config in setup.recording_sources:
        source: Source
        if isinstance(config, Mp150Config):
            source = Mp150Source(config, now)
        elif isinstance(config, AcqKnowledgeConfig):
            source = AcqKnowledgeSource(config, now, is_restart)
        else:
            source = LslSource(config, now, is_measured=setup.delay_of(config) is not None)
        # A session adds the set-up's delay to its events, so the source needs only the difference.
        extra_delay_s = (setup.delay_of(config) or 0.0) - (setup.delay_s or 0.0)
        sources.append(_Delayed(source, extra_delay_s) if extra_delay_s else source)
    return sources


class _Delayed(Source):
    """Wraps a source whose stamps are late, and corrects them with a clock offset."""

    def __init__(self, source: Source, delay_s: float) -> None:
        self._source, self._delay_s = source, delay_s
        self._streams_with_offset: set[int] = set()

    def open(self) -> list[StreamInfo]:
        self._streams_with_offset = set()
        return self._source.open()

    def read(self) -> list[Chunk]:
        return [self._with_offset(chunk) for chunk in self._source.read() if len(chunk.samples)]

    def _with_offset(self, chunk: Chunk) -> Chunk:
        if chunk.clock_offset_s is None and chunk.stream_index in self._streams_with_offset:
            return chunk
        self._streams_with_offset.add(chunk.stream_index)
        return replace(chunk, clock_offset_s=(chunk.clock_offset_s or 0.0) - self._delay_s)

    def close(self) -> None:
        self._source.close()

    def mark(self, time_s: float, event: dict[str, object]) -> None:
        self._source.mark(time_s, event)

    @property
    def warning(self) -> str:
        return self._source.warning
