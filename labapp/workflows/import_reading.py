"""What an import works out before it stores anything: the protocol, the roles and the trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.bids.dataset import bids_labels
from labapp.exchange.imported_trials import FoundTrials, find_trials
from labapp.exchange.options import ImportOptions
from labapp.exchange.pulses import code_channel
from labapp.files import sha256_of
from labapp.formats import read_bids
from labapp.formats.channel_roles import match_channels
from labapp.formats.import_warnings import collect_warnings, warn
from labapp.formats.recording import RecordedChannel, Recording
from labapp.roles import TIMING_ROLES
from labapp.store.listing import next_session_number
from labapp.store.record import SessionRecord
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.protocol import Protocol, load_protocol, protocol_name
from labapp.study.stimuli.manifest import Stimulus, read_manifest
from labapp.wording import some_of

_SHARE_OF_ITS_OWN_LOG = 0.9


@dataclass(frozen=True)
class OpenedRecording:
    """A recording whose channels have their roles."""

    recording: Recording
    channels: dict[str, tuple[RecordedChannel, ...]]


def checksum_of(path: Path) -> str:
    """Return the SHA-256 of the file with the samples, which for BrainVision is not the header."""
    beside = (path.with_suffix(suffix) for suffix in (".eeg", ".dat") if path.suffix == ".vhdr")
    return sha256_of(next(filter(Path.is_file, beside), path))


def protocol_of(study: Study, path: Path, options: ImportOptions) -> str:
    """Return the protocol that was named, or else a BIDS file's task, or else the default."""
    task = read_bids.sidecar(path).get("TaskName") if read_bids.run_of(path) else None
    named = (name for name in study.protocol_files() if bids_labels([name], "")[name] == task)
    return protocol_name(study, options.protocol or next(named, DEFAULT_PROTOCOL))


def new_record(study: Study, path: Path, code: str, options: ImportOptions) -> SessionRecord:
    name, number = protocol_of(study, path, options), options.session
    return SessionRecord(
        participant=code,
        protocol_name=name,
        session=next_session_number(study, code, name) if number is None else number,
        origin="imported",
        rehearsal=False,
        source="import",
        protocol=load_protocol(study, name),
    )


def with_roles(recording: Recording, options: ImportOptions) -> OpenedRecording:
    """Give the channels their roles, and pass on the warnings of the reading and the matching."""
    matched = match_channels(recording, options.channels, options.units)
    channels = dict(matched.by_role)
    if all(role in TIMING_ROLES for role in channels):
        names = ", ".join(f'"{c.name}"' for c in recording.channels[:20] if len(c.raw))
        raise LabappError(
            f"No label in {recording.path.name} names a signal that labapp analyses. Its "
            f"channels are {names or 'empty'}. Say what they are with "
            f"{option('--channel', 'ecg=#1')}."
        )
    if "trigger" in channels:
        channels["trigger"] = (code_channel(channels["trigger"]),)
    warn(*recording.warnings, *matched.warnings)
    return OpenedRecording(recording, channels)


def trials_of(
    study: Study,
    record: SessionRecord,
    opened: OpenedRecording,
    options: ImportOptions,
    logs: Sequence[Path] = (),
) -> tuple[FoundTrials, Path | None]:
    """Return the trials and their table. Of several `logs`, exactly one must fit the marks."""
    manifest = _manifest(study, record.protocol)

    def find(log: Path | None) -> FoundTrials:
        with_log = replace(options, events=log)
        return find_trials(opened.recording, opened.channels, record, manifest, with_log)

    if len(logs) > 1:
        fitting, problems = [], []
        for log in logs:
            try:
                with collect_warnings():  # Only the chosen table's warnings count.
                    if find(log).share_marked >= _SHARE_OF_ITS_OWN_LOG:
                        fitting.append(log)
            except LabappError as error:
                problems.append(str(error))
        if len(fitting) != 1:
            advice = f"Put {{session}} into the pattern of {option('--events')}."
            raise LabappError(
                f"Of the tables {some_of(log.name for log in logs)}, {len(fitting) or 'none'} fit "
                f"the recording's marks. {problems[-1] if len(problems) == len(logs) else advice}"
            )
        logs = fitting
    table = logs[0] if logs else options.events
    return find(table), table


def _manifest(study: Study, protocol: Protocol) -> dict[str, Stimulus]:
    if protocol.manifest is None or not study.manifest_file(protocol.manifest).exists():
        return {}
    path = study.manifest_file(protocol.manifest)
    return _stimuli_by_name(path.resolve(), sha256_of(path))


@lru_cache(maxsize=1)
def _stimuli_by_name(path: Path, _checksum: str) -> dict[str, Stimulus]:
    """Read a manifest once for all the files of an import, and again when it changes."""
    return {item.stimulus: item for item in read_manifest(path)}
