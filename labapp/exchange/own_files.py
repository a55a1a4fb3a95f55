"""Importing what labapp wrote itself, as a raw file or as BIDS, without working anything out."""

import json
from pathlib import Path

from labapp.errors import LabappError
from labapp.exchange.bids.bids_events import RENAMED, REST_KEYS
from labapp.formats.import_warnings import warn
from labapp.formats.read_bids import OWN_KEY
from labapp.formats.recording import Recording
from labapp.formats.tables.read_table import read_table
from labapp.store.corrections import Correction
from labapp.store.events import EVENT_STREAM, Event, events_of_trials, trial_table
from labapp.store.record import SessionRecord, read_record
from labapp.store.record_json import RECORD_FILE
from labapp.study.plan import Plan


def own_events(recording: Recording) -> list[Event] | None:
    """Return the events that labapp stored in the file, or None for another program's file."""
    markers = [marker for marker in recording.markers if marker.stream == EVENT_STREAM.name]
    if not markers and OWN_KEY not in recording.sidecar:
        return None
    try:
        events = [json.loads(marker.label) | {"time_s": marker.time_s} for marker in markers]
        rests = (
            (s, event) for event, key in REST_KEYS.items() for s in recording.sidecar.get(key, ())
        )
        events += [{"event": event, "time_s": time_s} for time_s, event in sorted(rests)]
        events += _exported_trials(recording.events) if recording.events else []
        trial_table(events, Plan())
        # Gaps are found again in the signals themselves.
        return [event for event in events if event["event"] != "gap"]
    except (ValueError, TypeError, KeyError):
        raise LabappError(f"An event of {recording.path.name} is damaged. Copy it again.") from None


def _exported_trials(path: Path) -> list[Event]:
    table = read_table(path, text=("stimulus", "trial_type"))
    table = table.drop(columns=["gap", "rejected", "stim_file"], errors="ignore")
    ours = {exported: name for name, exported in RENAMED.items()}
    return events_of_trials(table.rename(columns=ours).sort_values("trial"))


def restore_facts(record: SessionRecord, recording: Recording) -> list[Correction]:
    """Copy the rehearsal mark, plan and mains frequency to `record`. Returns the corrections."""
    folder, sidecar = recording.path.parent, recording.sidecar
    is_raw_file = any(marker.stream == EVENT_STREAM.name for marker in recording.markers)
    if is_raw_file and (folder / RECORD_FILE).exists():
        original = read_record(folder)
        whole = "To take the whole session, import this file with no table and no other choices."
        if [part.file for part in original.parts] != [recording.path.name]:
            raise LabappError(f"{recording.path.name} holds only a part of its session. {whole}")
        warn(f"The session's date, notes and corrections are left behind. {whole}")
        record.rehearsal, record.plan = original.rehearsal, original.plan
        record.mains_hz = original.mains_hz
    if sidecar.get("PowerLineFrequency") in (50, 60):
        record.mains_hz = float(sidecar["PowerLineFrequency"])
    if OWN_KEY not in sidecar:
        return []
    record.rehearsal = sidecar.get("Rehearsal") is True
    try:
        return [Correction(**c, reason="as exported") for c in sidecar.get("Corrections", ())]
    except (TypeError, ValueError):
        raise LabappError(
            f"The sidecar of {recording.path.name} has damaged Corrections."
        ) from None
