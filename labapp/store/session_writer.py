"""Writing a session as it happens."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from labapp.errors import LabappError
from labapp.files import atomic_folder, is_start_of
from labapp.formats.streams import StreamInfo
from labapp.formats.xdf.xdf_writer import XdfWriter
from labapp.store.admission import check_admission
from labapp.store.checksums import take_checksums
from labapp.store.events import EVENT_STREAM, Event, encode_event, trial_table
from labapp.store.identity import own_raw_files, raw_name
from labapp.store.listing import FORMAT_VERSION
from labapp.store.locks import writing
from labapp.store.raw_files import read_part, stored_events
from labapp.store.record import Part, SessionRecord, read_record, write_record
from labapp.store.session import Session, assemble_session
from labapp.store.set_aside import set_aside
from labapp.store.summary import seal_parts, write_summary, write_trials
from labapp.study.folder import Study


class SessionWriter:
    """Adds one raw file to a session. Times are on any one clock.

    The `write_` methods only queue. `flush`, `sync` and `finish` raise OSError on a full disk,
    lose nothing, and can be called again. Use it from one thread at a time.
    """

    def __init__(
        self,
        folder: Path,
        record: SessionRecord,
        delay_s: float = 0.0,
        origin: str = "whole",
    ) -> None:
        """`origin` is "recorded" for a run's raw file, which can be read however it ends."""
        self.folder = folder
        self.record = record
        self._locks = ExitStack()
        self._events: list[Event] = []
        self._tabled_end_count = 0
        self._streams_with_offset: set[int] = set()
        seal_parts(folder, record)
        # An empty file may be left by a crash between making it and listing it.
        number = 1 + max(len(record.every_part), *own_raw_files(folder), 0)
        self._part = part = Part(file=raw_name(number), delay_s=delay_s)
        header = {
            "session_id": record.id,
            "started_at": part.started_at.isoformat(),
            "delay_s": delay_s,
            "origin": origin,
        }
        self._xdf = XdfWriter(folder / part.file, header, keeps_spare=origin == "recorded")
        self._event_stream = self._xdf.add_stream(EVENT_STREAM)
        record.format_version = FORMAT_VERSION
        record.parts.append(part)

    @classmethod
    def start(cls, study: Study, record: SessionRecord, delay_s: float = 0.0) -> "SessionWriter":
        """Make a new session folder, and hold the participant until `finish` or `release`."""
        folder = study.session_folder(record.participant, record.protocol_name, record.session)
        with ExitStack() as held:
            held.enter_context(writing(folder.parent))
            check_admission(study, record)
            with atomic_folder(folder) as draft:
                write_record(draft, record)
            return cls._open(folder, record, delay_s, held)

    @classmethod
    def resume(cls, folder: Path, delay_s: float = 0.0) -> "SessionWriter":
        """Go on in a new raw file. The earlier ones are never opened for writing again."""
        with ExitStack() as held:
            held.enter_context(writing(folder.parent))
            record = read_record(folder)
            earlier = stored_events(folder, record)
            writer = cls._open(folder, record, delay_s, held)
        writer._events = earlier
        return writer

    @classmethod
    def _open(
        cls, folder: Path, record: SessionRecord, delay_s: float, held: ExitStack
    ) -> "SessionWriter":
        held.enter_context(writing(folder))
        record.state, record.read_back_at = "running", None
        writer = cls(folder, record, delay_s, "recorded")
        try:
            writer.save_record()  # first, so that an unlisted file is an empty one
            writer.sync()
        except OSError:
            writer.release()
            raise
        writer._locks = held.pop_all()
        return writer

    def add_stream(self, info: StreamInfo) -> int:
        return self._xdf.add_stream(info)

    def write_samples(
        self, stream_id: int, samples: np.ndarray, stamps_s: float | np.ndarray
    ) -> None:
        """Samples × channels, with a stamp for each sample or for the last one."""
        self._state_clock(stream_id)
        self._xdf.write_samples(stream_id, samples, stamps_s)

    def write_gap(self, stream_id: int, time_s: float) -> None:
        """Note that samples were lost before this stream's next ones."""
        if written := self._xdf.sample_count(stream_id):
            self.write_event(time_s, {"event": "gap", "stream_id": stream_id, "sample": written})

    def write_clock_offset(self, stream_id: int, source_time_s: float, offset_s: float) -> None:
        """A stream on a clock of its own needs one before its first samples."""
        self._xdf.write_clock_offset(stream_id, source_time_s, offset_s)
        self._streams_with_offset.add(stream_id)

    def _state_clock(self, stream_id: int) -> None:
        """Other readers warn of a stream that has no offset."""
        if stream_id not in self._streams_with_offset:
            self.write_clock_offset(stream_id, 0.0, 0.0)

    def write_event(self, time_s: float, event: Mapping[str, Any]) -> None:
        """See `labapp.store.events` for what an event holds."""
        self._state_clock(self._event_stream)
        self._xdf.write_marker(self._event_stream, time_s, encode_event(event))
        self._events.append({**event, "time_s": time_s})

    def flush(self) -> None:
        """After this, what was written survives the death of any process."""
        self._xdf.flush()

    def sync(self) -> None:
        """After this, what was written survives a power cut, and events.tsv has every trial."""
        self.flush()
        self.sync_flushed()

    def sync_flushed(self) -> None:
        """The slow half of `sync`, which one other thread may do while writing goes on."""
        events = self._events.copy()
        self._xdf.sync_flushed()
        end_count = sum(event["event"] == "end" for event in events)
        if end_count > self._tabled_end_count and self.is_in_place:
            trials = trial_table(events, self.record.plan)
            # Times on the session's time line are known only once the clocks are fitted.
            clock_columns = {f"{event['event']}_s" for event in events}
            trials[[column for column in trials if column in clock_columns]] = np.nan
            write_trials(self.folder, trials)
            self.record.trials_done = len(trials)
            self.save_record()
            self._tabled_end_count = end_count

    def save_record(self) -> None:
        write_record(self.folder, self.record)

    @property
    def is_in_place(self) -> bool:
        return self._xdf.is_in_place

    def write_again(self, folder: Path) -> None:
        """Put this raw file and the record in `folder`, and go on there."""
        self._let_go_of_folder()
        path, before = folder / self._part.file, None
        self._locks.enter_context(writing(folder.parent))
        self._locks.enter_context(writing(folder))
        if path.exists():
            before = set_aside(path)
        self._xdf.write_again(path)
        self.folder, self._tabled_end_count = folder, 0
        self.save_record()
        if before and is_start_of(before, path):
            before.unlink()
            with suppress(OSError):
                before.parent.rmdir()

    def seal(self) -> bool:
        """End the raw file, and take its checksums. False if it is not as it was written."""
        self._xdf.end()
        if self._part.checksums is None:
            checksums = take_checksums(self._xdf.path)
            self._part.checksums = checksums if checksums.crc32 == self._xdf.crc32 else None
        return self._part.checksums is not None

    def finish(self, state: Literal["complete", "stopped", "interrupted"]) -> Session:
        """Close the raw file and read the session back. Only then is it saved."""
        try:
            session = self._read_back(state)
        except LabappError:
            self.release()
            raise
        self.release()
        return replace(session, state=state)

    def _read_back(self, state: Literal["complete", "stopped", "interrupted"]) -> Session:
        record, unchecked = self.record, self._part.model_copy(update={"checksums": None})
        own = read_part(self.folder, record, unchecked) if self.seal() else None
        if own is None or [stream.count for stream in own.streams] != self._xdf.sample_counts():
            raise LabappError(
                f"{self._xdf.path} does not read back as it was written. "
                "Copy the session's folder to another disk now, and have this one checked."
            )
        record.state = state
        try:
            earlier = [read_part(self.folder, record, part) for part in record.parts[:-1]]
        except LabappError:
            self.save_record()  # This part is whole, whatever has become of the others.
            raise
        session = assemble_session(self.folder, record, [*earlier, own])
        write_summary(session)
        return session

    def release(self) -> None:
        """Let go of the session. If it was not finished, it now counts as interrupted."""
        self._xdf.abandon()
        self._let_go_of_folder()

    def _let_go_of_folder(self) -> None:
        with suppress(OSError):  # Its disk may have gone.
            self._locks.close()
