"""Writing a session while it is being recorded."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from labapp.errors import LabappError
from labapp.files import atomic_folder, is_start_of
from labapp.formats.streams import StreamInfo
from labapp.formats.xdf.xdf_writer import XdfWriter
from labapp.store.admission import check_admission
from labapp.store.checksums import take_checksums
from labapp.store.events import EVENT_STREAM, Event, encode_event, trial_table
from labapp.store.identity import own_raw_files, raw_name
from labapp.store.locks import writing
from labapp.store.raw_files import read_part, stored_events
from labapp.store.record import EndState, Part, SessionRecord, read_record, write_record
from labapp.store.record_json import FORMAT_VERSION
from labapp.store.session import Session, assemble_session
from labapp.store.set_aside import set_aside
from labapp.store.summary import seal_parts, write_summary, write_trials
from labapp.study.folder import Study


class SessionWriter:
    """Adds one raw file to a session. All times given to it must be on the same clock.

    The `write_` methods only queue data. On a full disk, `flush`, `sync` and `finish` raise
    OSError, lose nothing, and can be called again. Use a writer from one thread at a time.
    """

    def __init__(
        self, folder: Path, record: SessionRecord, delay_s: float = 0.0, origin: str = "whole"
    ) -> None:
        """Create the raw file.

        `origin` is stored in its header. It is "recorded" for a run's file, which is usable however
        the run ends, and "whole" for an import or a simulation, which is usable only once finished.
        """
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
        """Create a session folder, and lock its participant until `finish` or `release`."""
        folder = study.session_folder(record.participant, record.protocol_name, record.session)
        with ExitStack() as held:
            held.enter_context(writing(folder.parent))
            check_admission(study, record)
            with atomic_folder(folder) as draft:
                write_record(draft, record)
            return cls._open(folder, record, delay_s, held)

    @classmethod
    def resume(cls, folder: Path, delay_s: float = 0.0) -> "SessionWriter":
        """Continue a session in a new raw file. The earlier files are never written again."""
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
        """Create a run's writer, which takes over the locks in `held`."""
        held.enter_context(writing(folder))
        record.state, record.read_back_at = "running", None
        writer = cls(folder, record, delay_s, "recorded")
        try:
            writer.save_record()  # first, so that a crash never leaves data in an unlisted file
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
        """Queue samples × channels, with a time stamp for each sample or for the last one only."""
        self._ensure_clock_offset(stream_id)
        self._xdf.write_samples(stream_id, samples, stamps_s)

    def write_gap(self, stream_id: int, time_s: float) -> None:
        """Note that samples were lost before this stream's next ones."""
        if written := self._xdf.sample_count(stream_id):
            self.write_event(time_s, {"event": "gap", "stream_id": stream_id, "sample": written})

    def write_clock_offset(self, stream_id: int, source_time_s: float, offset_s: float) -> None:
        """Queue a clock offset. A stream with its own clock needs one before its first samples."""
        self._xdf.write_clock_offset(stream_id, source_time_s, offset_s)
        self._streams_with_offset.add(stream_id)

    def _ensure_clock_offset(self, stream_id: int) -> None:
        """Give a stream an offset of zero if it has none, because other XDF readers expect one."""
        if stream_id not in self._streams_with_offset:
            self.write_clock_offset(stream_id, 0.0, 0.0)

    def write_event(self, time_s: float, event: Mapping[str, Any]) -> None:
        """Queue an event. `labapp.store.events` describes what an event holds."""
        self._ensure_clock_offset(self._event_stream)
        self._xdf.write_marker(self._event_stream, time_s, encode_event(event))
        self._events.append({**event, "time_s": time_s})

    def flush(self) -> None:
        """Hand the queued data to the system, so that they survive the death of any process."""
        self._xdf.flush()

    def sync(self) -> None:
        """Flush and wait for the disk, so that the data survive a power cut. Update events.tsv."""
        self.flush()
        self.sync_flushed()

    def sync_flushed(self) -> None:
        """Do the slow half of `sync`. One other thread may call this while writing goes on."""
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
        """Whether the file at the raw file's path is still the one being written."""
        return self._xdf.is_in_place

    def write_again(self, folder: Path) -> None:
        """Write the whole raw file and the record again in `folder`, and continue there."""
        self._let_go_of_folder()
        path, replaced = folder / self._part.file, None
        self._locks.enter_context(writing(folder.parent))
        self._locks.enter_context(writing(folder))
        if path.exists():
            replaced = set_aside(path)
        self._xdf.write_again(path)
        self.folder, self._tabled_end_count = folder, 0
        self.save_record()
        if replaced and is_start_of(replaced, path):
            replaced.unlink()
            with suppress(OSError):
                replaced.parent.rmdir()

    def seal(self) -> bool:
        """End the raw file and take its checksums. Returns False if the disk holds other bytes."""
        self._xdf.end()
        if self._part.checksums is None:
            checksums = take_checksums(self._xdf.path)
            self._part.checksums = checksums if checksums.crc32 == self._xdf.crc32 else None
        return self._part.checksums is not None

    def finish(self, state: EndState) -> Session:
        """Close the raw file and read the session back. Only then does it count as saved."""
        try:
            session = self._read_back(state)
        except LabappError:
            self.release()
            raise
        self.release()
        return replace(session, state=state)

    def _read_back(self, state: EndState) -> Session:
        record, unchecked = self.record, self._part.model_copy(update={"checksums": None})
        new_file = read_part(self.folder, record, unchecked) if self.seal() else None
        written_counts = self._xdf.sample_counts()
        if new_file is None or [stream.count for stream in new_file.streams] != written_counts:
            raise LabappError(
                f"{self._xdf.path} does not read back as it was written. "
                "Copy the session's folder to another disk now, and have this one checked."
            )
        record.state = state
        try:
            earlier = [read_part(self.folder, record, part) for part in record.parts[:-1]]
        except LabappError:
            self.save_record()  # This raw file is sound, whatever has become of the others.
            raise
        session = assemble_session(self.folder, record, [*earlier, new_file])
        write_summary(session)
        return session

    def release(self) -> None:
        """Close the raw file and free the locks. An unfinished session becomes interrupted."""
        self._xdf.abandon()
        self._let_go_of_folder()

    def _let_go_of_folder(self) -> None:
        with suppress(OSError):  # Its disk may have gone.
            self._locks.close()
