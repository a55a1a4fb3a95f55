"""Offering a run's signals and events to other LSL tools.

An outlet listens on every network interface and asks for no password, so a publisher is made only
when the rig says `publish_lsl = true`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from labapp.acquire.source import Chunk
from labapp.formats.streams import StreamInfo
from labapp.link.lsl_config import join_lab_network, load_lsl
from labapp.store.events import EVENT_STREAM, encode_event

BUFFER_S = 30  # A listener that falls further behind loses its oldest samples; we never wait.


class LslPublisher:
    """The LSL outlets of a run. No call blocks.

    Create it after the sources, because liblsl reads its list of computers only once.
    """

    def __init__(self) -> None:
        join_lab_network()
        self._events = _outlet(EVENT_STREAM, EVENT_STREAM.name)
        self._outlets: dict[StreamInfo, Any] = {}
        self._offsets_s: dict[StreamInfo, float] = {}

    def push_chunk(self, stream: StreamInfo, chunk: Chunk) -> None:
        """Offer a chunk to the stream's listeners. Its first chunk opens the stream's outlet."""
        if stream not in self._outlets:
            # A name of our own, or the original LSL stream would have a twin when we reconnect.
            self._outlets[stream] = _outlet(stream, f"labapp {stream.name}")
        if chunk.clock_offset_s is not None:
            self._offsets_s[stream] = chunk.clock_offset_s
        stamps_s = np.add(chunk.stamps_s, self._offsets_s.get(stream, 0.0)).tolist()
        samples = chunk.samples.tolist() if chunk.samples.dtype == object else chunk.samples
        self._outlets[stream].push_chunk(samples, stamps_s)

    def push_event(self, time_s: float, event: Mapping[str, Any]) -> None:
        self._events.push_sample([encode_event(event)], time_s)


def _outlet(stream: StreamInfo, name: str) -> Any:
    lsl = load_lsl()
    count, rate_hz = len(stream.channels), stream.nominal_rate_hz
    # A fixed source_id lets a listener pick the stream up again after a resume.
    info = lsl.StreamInfo(name, stream.content_type, count, rate_hz, stream.channel_format, name)
    channels = info.desc().append_child("channels")
    for channel in stream.channels:
        node = channels.append_child("channel")
        node.append_child_value("label", channel.label)
        node.append_child_value("type", channel.role)
        node.append_child_value("unit", channel.unit)
    return lsl.StreamOutlet(info, max_buffered=BUFFER_S)
