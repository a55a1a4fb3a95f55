"""Writing the recorder's samples and events to disk, and holding on to them if the disk fails."""

import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

import numpy as np

from labapp.acquire.folder_watch import Whereabouts
from labapp.acquire.pump import Arrival
from labapp.errors import LabappError
from labapp.formats.streams import StreamInfo
from labapp.link.briefing import Briefing
from labapp.link.messages import Event
from labapp.roles import ARBITRARY_UNIT, TITLES
from labapp.store.events import without_time
from labapp.store.raw_files import read_part
from labapp.store.record import EndState, now, read_record
from labapp.store.session_writer import SessionWriter
from labapp.store.timeline import events_of_part

_SYNC_EVERY_S = 0.5
_LEAD_IN_S = 1.0  # of real time, so that the first event has signal before it


class Storage:
    """The recorder's session on disk. Call it from one thread at a time.

    Nothing is written until `open`, so backing out of a signal check leaves no trace. Syncing
    happens on a separate thread, because a slow sync must not delay the flushes that limit what a
    kill can lose.
    """

    def __init__(self, briefing: Briefing) -> None:
        self._home = briefing.session_folder
        self._whereabouts: Whereabouts | None = None
        self._moving = threading.Lock()
        self.events_before_restart: list[Event] = []
        self.was_started = False  # by an earlier recorder of this run
        self.was_saved = False
        self._lead_in_s = _LEAD_IN_S * briefing.record.speed
        self._lead_in: deque[Arrival] = deque()
        self._clock_offsets: dict[StreamInfo, tuple[float, float]] = {}
        self._stream_ids: dict[StreamInfo, int] = {}
        self._writer: SessionWriter | None = None
        self._errors: dict[str, OSError] = {}
        self._has_new_trial = self._is_finishing = False
        self._sync_now = threading.Event()
        self._syncer = threading.Thread(target=self._keep_syncing, name="sync", daemon=True)
        self._wiring: dict[str, str] = {}
        if self.folder.exists() and (briefing.resumed or briefing.presenter_pid):
            self._recall(briefing)

    def _recall(self, briefing: Briefing) -> None:
        """Read a stored session's wiring, and the events that this run stored before a restart."""
        record = read_record(self.folder)
        own_parts = briefing.own_parts(record)
        was_created = not briefing.resumed and record.id == briefing.record.id
        self.was_started = was_created or bool(own_parts)
        self.was_saved = self.was_started and record.read_back_at is not None
        for part in record.parts:
            file = read_part(self.folder, record, part)
            if part in own_parts:
                self.events_before_restart += events_of_part(file)
            self._wiring |= _wiring_of([stream.info for stream in file.streams if stream.count])

    def check_streams_fit(self, streams: list[StreamInfo]) -> None:
        """Refuse streams in which a role has another channel, unit or rate than it had before."""
        for role, wired in _wiring_of(streams).items():
            if (before := self._wiring.get(role, wired)) != wired:
                raise LabappError(
                    f"This session has {TITLES[role]} from {before:.200}, and the source now gives "
                    f"it from {wired:.200}. Set the source back."
                )

    @property
    def folder(self) -> Path:
        """Where the session is being saved. That is a rescue folder if the study has gone."""
        return self._writer.folder if self._writer else self._home

    @property
    def is_rescued(self) -> bool:
        return self.folder != self._home

    @property
    def holds(self) -> bool:
        """Whether the next trial must wait for the disk."""
        return bool(self._errors) or bool(self._whereabouts and self._whereabouts.holds)

    @property
    def awaits_decision(self) -> bool:
        """Whether the experimenter must put the study back, or choose to go on without it."""
        return self.is_rescued and self.holds and not self._errors

    def go_on(self) -> None:
        if self._whereabouts:
            self._whereabouts.accept()

    @property
    def is_open(self) -> bool:
        return self._writer is not None

    @property
    def alarm(self) -> str:
        error = next(iter(self._errors.copy().values()), None)
        if error is None:
            return self._whereabouts.alarm if self._whereabouts else ""
        return (
            f"{error.filename or self.folder} cannot be written ({error.strerror or error}). Make "
            "room on the disk, or close the file in other programs. The data are kept in memory."
        )

    def open(self, briefing: Briefing) -> None:
        """Create or resume the session, and start syncing it."""
        delay_s = (briefing.setup and briefing.setup.delay_s) or 0.0
        record = briefing.record
        if self.was_started:
            self._writer = SessionWriter.resume(self.folder, delay_s)
        elif briefing.resumed:
            self._writer = writer = SessionWriter.resume(self.folder, delay_s)
            for name in ("covariates", "notes", "signal_check", "warnings", "plan"):
                setattr(writer.record, name, getattr(record, name))
            writer.record.notes_changed_at = now()
            writer.record.speed = max(writer.record.speed, record.speed)
            writer.record.autopilot |= record.autopilot
            writer.record.backup = writer.record.backup.changed(verified_at=None)
            writer.save_record()
        else:
            self._writer = SessionWriter.start(briefing.study, record, delay_s)
        self._whereabouts = Whereabouts(self._writer, briefing.study_id)
        self._syncer.start()

    def add_stream(self, stream: StreamInfo) -> None:
        """Name a stream in the open raw file, even if it never delivers a sample."""
        if self._writer and stream.is_signal and stream not in self._stream_ids:
            self._stream_ids[stream] = stream_id = self._writer.add_stream(stream)
            if stream in self._clock_offsets:
                self._writer.write_clock_offset(stream_id, *self._clock_offsets[stream])

    def add_arrivals(self, arrivals: list[Arrival]) -> None:
        """Write samples. Before `open`, keep only the last `_LEAD_IN_S` of them in memory."""
        self._lead_in += arrivals
        if self._writer is not None:
            while self._lead_in:
                self._write(self._writer, self._lead_in.popleft())
        while arrivals and self._lead_in:
            if self._lead_in[0].arrived_s > arrivals[-1].arrived_s - self._lead_in_s:
                break
            self._note_clock_offset(self._lead_in.popleft())

    def _note_clock_offset(self, arrival: Arrival) -> None:
        chunk = arrival.chunk
        if chunk.clock_offset_s is not None:
            source_time_s = float(np.max(chunk.stamps_s))
            self._clock_offsets[arrival.stream] = (source_time_s, chunk.clock_offset_s)

    def _write(self, writer: SessionWriter, arrival: Arrival) -> None:
        stream, chunk = arrival.stream, arrival.chunk
        self.add_stream(stream)
        self._note_clock_offset(arrival)
        if not stream.is_signal:
            _, offset_s = self._clock_offsets.get(stream, (0.0, 0.0))
            stamps_s = np.broadcast_to(chunk.stamps_s, len(chunk.samples)) + offset_s
            for stamp_s, values in zip(stamps_s.tolist(), chunk.samples.tolist(), strict=True):
                label = " ".join(map(str, values))
                marker = {"event": "marker", "stream": stream.name, "label": label}
                writer.write_event(stamp_s, marker)
            return
        stream_id = self._stream_ids[stream]
        if chunk.after_gap:
            writer.write_gap(stream_id, arrival.arrived_s)
        if chunk.clock_offset_s is not None:
            writer.write_clock_offset(stream_id, *self._clock_offsets[stream])
        writer.write_samples(stream_id, chunk.samples, chunk.stamps_s)

    def add_event(self, event: Event) -> None:
        if self._writer is not None:
            self._writer.write_event(event["time_s"], without_time(event))
            self._has_new_trial |= event["event"] == "end"

    def flush(self) -> bool:
        """Write out what is queued. Returns whether everything so far would survive a kill."""
        if self._writer is None:
            return False
        try:
            self._move_if_due()
            self._writer.flush()
        except OSError as error:
            self._errors["flush"] = error
            return False
        self._errors.pop("flush", None)
        if self._has_new_trial:  # so that events.tsv and the listing have it at once
            self._has_new_trial = False
            self._sync_now.set()
        return True

    def _move_if_due(self) -> None:
        whereabouts = self._whereabouts
        if whereabouts and whereabouts.is_move_due and self._moving.acquire(blocking=False):
            try:
                with suppress(LabappError):  # Another labapp holds the folder for a moment.
                    whereabouts.move()
            finally:
                self._moving.release()

    def _keep_syncing(self) -> None:
        while self._writer and self._whereabouts and not self._is_finishing:
            try:
                with self._moving:
                    self._whereabouts.look()
                    self._writer.sync_flushed()
                self._errors.pop("sync", None)
            except OSError as error:
                self._errors["sync"] = error
            if self._sync_now.wait(_SYNC_EVERY_S):
                self._sync_now.clear()

    def finish(self, state: EndState) -> bool:
        """Save and read back. Returns False if the disk refuses: nothing is lost, so call again."""
        if self._writer is None or self._whereabouts is None:
            return True
        self._is_finishing = True
        self._sync_now.set()
        self._syncer.join()
        try:
            self._whereabouts.look()
            self._whereabouts.move()
            if not self._writer.seal():
                self._whereabouts.move(is_forced=True)
            self._writer.finish(state)
        except OSError as error:
            self._errors = {"finish": error}
            return False
        except LabappError:
            if not self.is_rescued:  # The rescue folder lacks a resumed session's earlier files.
                raise
        self._errors, self._whereabouts = {}, None
        return True


def _wiring_of(streams: list[StreamInfo]) -> dict[str, str]:
    """Describe each role's channels, unit and rate, to compare and to show in a message."""
    wiring = {}
    for stream in streams:
        for role in {channel.name for channel in stream.channels if channel.role}:
            channels = [channel for channel in stream.channels if channel.name == role]
            labels = ", ".join(f"“{' '.join(channel.label.split())}”" for channel in channels)
            unit = channels[0].unit.strip() or ARBITRARY_UNIT
            wiring[role] = f"{labels} ({unit}, {stream.nominal_rate_hz:g} Hz)"
    return wiring
