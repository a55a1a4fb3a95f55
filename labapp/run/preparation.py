"""Preparing a new session, with every check that needs neither a source nor a window."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from labapp.controls import command
from labapp.errors import LabappError, OptionError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import active_run_folder
from labapp.progress import Progress
from labapp.run.cautions import backup_warnings, check_roles, check_sound_device, schedule_warnings
from labapp.run.changes import changes_since, rig_as_run
from labapp.store.admission import (
    check_admission,
    check_free_space,
    check_not_withdrawn,
    participant_history,
    set_shift_for,
)
from labapp.store.listing import SessionEntry, list_sessions, next_session_number, protocol_in_use
from labapp.store.record import SessionRecord, now, read_record
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.participants import load_participant
from labapp.study.plan import Plan
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol, protocol_name
from labapp.study.rig import (
    Rig,
    check_marks_were_tested,
    choose_setup,
    is_rehearsal_source,
    load_rig,
)
from labapp.study.setups import Setup
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.check import check_plan_files, manifest_for_run
from labapp.study.stimuli.excluded_pictures import study_exclusions
from labapp.study.stimuli.selection import History
from labapp.wording import listed

MAX_SPEED = 500


@dataclass(frozen=True)
class RunRequest:
    """What the experimenter asked for.

    If the participant's last session is unfinished, set one of `resume`, `keep` and `void_reason`.
    """

    participant: str
    protocol: str = ""
    source: str | None = None
    resume: bool = False
    keep: bool = False
    void_reason: str | None = None
    windowed: bool = False
    autopilot: bool = False
    trials: int | None = None
    speed: float | None = None
    rehearsal: bool = False  # marks a rehearsal that no other field reveals

    @property
    def is_rehearsal(self) -> bool:
        is_played = self.autopilot or self.speed is not None or is_rehearsal_source(self.source)
        return self.rehearsal or is_played


@dataclass(frozen=True)
class Prepared:
    """A run that is ready to start. Show its `warnings` first. `previous` is the last session."""

    briefing: Briefing
    warnings: tuple[str, ...] = ()
    previous: SessionRecord | None = None

    @property
    def headline(self) -> str:
        record = self.briefing.record
        parts = [record.participant, f"session {record.session}"]
        if record.session <= record.protocol.sessions:
            parts[1] += f" of {record.protocol.sessions}"
        if self.briefing.resumed:
            parts.append(f"resumed after {len(self.briefing.finished_trials)} trials")
        elif self.previous:
            days = (now().date() - self.previous.started_at.date()).days
            ago = {0: "today", 1: "yesterday"}.get(days, f"{days} days ago")
            parts.append(f"last seen {ago}")
        if record.rehearsal:
            parts.append("rehearsal")
        return ", ".join(parts)


def chosen_protocol(study: Study, request: RunRequest) -> str:
    """Return the protocol's name. A resume that names none uses that of the latest session."""
    if request.resume and not request.protocol:
        entries = [e for e in list_sessions(study, request.participant) if not e.problem]
        if began := [(entry.started_at, entry.protocol) for entry in entries if entry.started_at]:
            return max(began)[1]
    if not (request.protocol or request.is_rehearsal):
        in_use = protocol_in_use(study)
        if in_use and not list_sessions(study, protocol=DEFAULT_PROTOCOL):
            raise OptionError(
                f"This study has sessions of {in_use}, and none of {DEFAULT_PROTOCOL}.",
                "protocol",
                f"Add --protocol {in_use}, or --protocol {DEFAULT_PROTOCOL} to begin that study.",
            )
    return protocol_name(study, request.protocol or DEFAULT_PROTOCOL)


def unfinished_session(study: Study, request: RunRequest) -> SessionEntry | None:
    """Return the last session if it has trials left, or if a resume can finish its last steps."""
    entries = list_sessions(study, request.participant, request.protocol)
    for last in [entry for entry in entries if not entry.is_copy][-1:]:
        if last.is_unfinished or (request.resume and last.state == "interrupted"):
            return last
    return None


def check_request(study: Study, request: RunRequest) -> None:
    """Refuse conflicting options, a participant who has left or is in a session, or a full disk."""
    if request.resume + request.keep + (request.void_reason is not None) > 1:
        raise OptionError(
            "The last session can be resumed, kept or voided, but only one of these.",
            "resume",
            "Choose one of --resume, --keep and --void.",
        )
    if request.speed is not None and not 1 <= request.speed <= MAX_SPEED:
        raise LabappError(f"The speed must be from 1 to {MAX_SPEED}.")
    code = study.participant_code(request.participant)
    check_not_withdrawn(study, code)
    if dropped_out_on := load_participant(study, code).dropped_out_on:
        raise LabappError(
            f"{code} dropped out on {dropped_out_on}. If they are back, record that first with "
            f"{command('participant', f'{code} --rejoin')}."
        )
    is_written = any(entry.state == "running" for entry in list_sessions(study, code))
    if is_written or active_run_folder(study, code):
        raise LabappError(
            f"A session of {code} is running already. Let it finish, or watch and stop it with "
            f"{command('watch', code)}."
        )
    check_free_space(study.root)


def prepare_new(study: Study, request: RunRequest, progress: Progress) -> Prepared:
    """Draw the plan for a participant's next session, and check everything that it needs."""
    code, name = study.participant_code(request.participant), chosen_protocol(study, request)
    protocol, rig = load_protocol(study, name), load_rig(study.rig_file)
    source, setup = choose_source(rig, request.source, request)
    record = SessionRecord(
        participant=code,
        protocol_name=name,
        session=next_session_number(study, code, name),
        rehearsal=request.is_rehearsal,
        source=source,
        speed=request.speed or 1.0,
        autopilot=request.autopilot,
        mains_hz=rig.mains_hz,
        rig=rig_as_run(rig, setup),
        protocol=protocol,
    )
    check_admission(study, record)
    lacking = check_roles(record, setup)
    record.plan = _draw_plan(study, record, request.trials)
    check_plan_files(protocol, record.plan, study.protocols, progress)
    check_sound_device(record, study.protocols)
    if not record.rehearsal:
        check_marks_were_tested(rig, source, setup)

    entries = list_sessions(study, code)
    readable = [entry for entry in entries if not entry.problem]
    same_protocol = [entry for entry in readable if entry.protocol == name]
    previous = read_record(same_protocol[-1].folder) if same_protocol else None
    # This is not stored, because the report finds sessions on one day by their dates.
    too_soon = schedule_warnings(previous) if previous and not record.rehearsal else []
    if previous and previous.origin == "recorded":
        record.warnings += changes_since(previous, record)
    briefing = make_briefing(study, record, rig, setup, request)
    damaged = [entry.problem for entry in entries if entry.problem]
    warnings = [*too_soon, *record.warnings, *lacking, *damaged, *backup_warnings(briefing)]
    if readable and not same_protocol and not record.rehearsal:
        others = listed(sorted({entry.protocol for entry in readable}))
        caution = f"{code} has had sessions of {others}, and this is their first of {name}."
        warnings.insert(0, caution)
    return Prepared(briefing, tuple(warnings), previous)


def history_with_exclusions(study: Study, record: SessionRecord) -> History:
    """Return the participant's history, with the study's exclusions added to their own."""
    history = participant_history(study, record.participant)
    exclusions = (*history.exclusions, *study_exclusions(study, record.protocol))
    return replace(history, exclusions=exclusions)


def make_briefing(
    study: Study, record: SessionRecord, rig: Rig, setup: Setup | None, request: RunRequest
) -> Briefing:
    study.ensure_id()
    return Briefing(
        study_root=study.root.resolve(),
        study_id=study.id,
        record=record,
        rig=rig,
        setup=setup,
        windowed=request.windowed,
        autopilot=record.autopilot,
    )


def choose_source(rig: Rig, source: str | None, request: RunRequest) -> tuple[str, Setup | None]:
    """Return the source's name and its set-up. A simulated or replayed source has no set-up."""
    if source == "simulated":
        return source, None
    if source and is_rehearsal_source(source):
        path = Path(source.removeprefix("replay:")).expanduser()
        if not path.is_file():
            raise LabappError(f"There is no file {path} to replay. Check the name and the folder.")
        return f"replay:{path.resolve()}", None
    name, setup = choose_setup(rig, source)
    if setup.recording_sources and (request.speed or 1) != 1:
        raise OptionError(
            "A real device cannot be sped up.", "speed", "Leave out --speed, or simulate it."
        )
    return name, setup


def _draw_plan(study: Study, record: SessionRecord, trial_count: int | None) -> Plan:
    protocol = record.protocol
    if record.session > protocol.sessions and not record.rehearsal:
        raise LabappError(
            f"{record.participant} has had all {protocol.sessions} sessions of "
            f"{record.protocol_name}. Check the code. To repeat the last one, void it with "
            f"{command('void')}; for more, raise the number of sessions in the protocol."
        )
    manifest = manifest_for_run(study, protocol, record.rehearsal)
    history = history_with_exclusions(study, record)
    if record.session > protocol.sessions:  # Rehearsals go round the sets again.
        history = History(history.exclusions)
    set_number = (record.session - 1) % protocol.sessions + 1
    history = replace(history, set_shift=set_shift_for(study, record))
    assets, seed = load_assets(protocol, study.protocols), secrets.randbits(31)
    return make_plan(protocol, manifest, set_number, seed, history, trial_count, assets)
