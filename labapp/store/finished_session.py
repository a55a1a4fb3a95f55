"""Storing imported or simulated signals as a session. A failure leaves nothing half-written."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from labapp.files import atomic_folder
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.progress import Progress, silent
from labapp.roles import role_of
from labapp.store.admission import check_admission
from labapp.store.events import Event, without_time
from labapp.store.locks import remove_if_empty, writing
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_parts import Provenance
from labapp.store.session import Session
from labapp.store.session_writer import SessionWriter
from labapp.store.signal import Signal
from labapp.study.folder import Study

_VALUES_PER_CHUNK = 1 << 17


def write_session(
    study: Study,
    record: SessionRecord,
    signals: Mapping[str, Signal],
    events: Iterable[Event],
    progress: Progress = silent,
) -> Session:
    """Store a complete session. Every signal starts at time 0, and each event has its `time_s`."""
    with new_session_draft(study, record) as (draft, folder):
        writer = SessionWriter(draft, record)
        try:
            _write_all(writer, signals, events, progress)
            session = writer.finish("complete")
        finally:
            writer.release()
    return replace(session, folder=folder)


@contextmanager
def new_session_draft(study: Study, record: SessionRecord) -> Iterator[tuple[Path, Path]]:
    """Yield a draft folder to fill, and the session's folder that it becomes if nothing fails."""
    folder = study.session_folder(record.participant, record.protocol_name, record.session)
    is_new_participant = not folder.parent.exists()
    try:
        with writing(folder.parent), atomic_folder(folder) as draft:
            check_admission(study, record)
            yield draft, folder
    except BaseException:
        if is_new_participant:
            remove_if_empty(folder.parent)
        raise


def attach_recording(
    folder: Path,
    signals: Mapping[str, Signal],
    events: Iterable[Event],
    provenance: Provenance,
    warnings: Iterable[str] = (),
    progress: Progress = silent,
) -> Session:
    """Add the signals that another program recorded to a session, with events on their clock.

    The new raw file is used in place of the run's own raw files, which stay on disk.
    """
    with writing(folder.parent):
        record = read_record(folder)
        state = "interrupted" if record.state == "running" else record.state
        record.parts_before_attaching += record.parts
        record.parts = []
        record.warnings += warnings
        writer = SessionWriter(folder, record)
        attached = [*record.provenance.attached_parts, record.parts[0].file]
        record.provenance = record.provenance.changed(
            **provenance.model_dump(), attached_parts=attached
        )
        try:
            _write_all(writer, signals, events, progress)
            return writer.finish(state)
        except BaseException:
            writer.release()
            if read_record(folder).parts != record.parts:
                (folder / record.parts[0].file).unlink()
            raise


def _write_all(
    writer: SessionWriter,
    signals: Mapping[str, Signal],
    events: Iterable[Event],
    progress: Progress,
) -> None:
    """Write the events, and one stream for each group of signals that were sampled alike."""
    for event in events:
        writer.write_event(event["time_s"], without_time(event))
    sampled_together: dict[tuple, dict[str, Signal]] = defaultdict(dict)
    for role, signal in signals.items():
        is_float32 = signal.samples.dtype == np.float32
        sampled_together[signal.rate, signal.samples.shape[-1], is_float32][role] = signal
    total_values = sum(signal.samples.size for signal in signals.values())
    values_done = 0
    for (rate_hz, count, is_float32), group in sampled_together.items():
        channels = tuple(
            ChannelInfo(name, role_of(role), signal.unit)
            for role, signal in group.items()
            for name in signal.channel_names or (role,)
        )
        channel_format = "float32" if is_float32 else "double64"
        info = StreamInfo("+".join(group), rate_hz, channels, channel_format)
        stream_id = writer.add_stream(info)
        step = max(_VALUES_PER_CHUNK // len(channels), 1)
        for first in range(0, count, step):
            progress("Saving the session", values_done / total_values)
            block = np.vstack([s.samples[..., first : first + step] for s in group.values()])
            writer.write_samples(stream_id, block.T, (first + block.shape[1] - 1) / rate_hz)
            writer.flush()
            values_done += block.size
