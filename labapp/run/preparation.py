"""Everything that can be checked before a source is opened or a window shown."""

import glob
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from labapp.errors import LabappError, OptionError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import active_run_folder
from labapp.progress import Progress
from labapp.run.cautions import backup_warnings, check_roles, schedule_warnings
from labapp.run.changes import changes_since, rig_as_run
from labapp.run.sound_check import check_sound_device
from labapp.store.admission import (
    check_admission,
    check_not_withdrawn,
    participant_history,
    set_shift_for,
)
from labapp.store.events import trial_table
from labapp.store.listing import SessionEntry, can_resume, list_sessions, next_session_number
from labapp.store.raw_files import stored_events
from labapp.store.record import SessionRecord, now, read_record
from labapp.store.space import check_free_space
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.participants import load_participant
from labapp.study.plan import Plan
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol, protocol_name
from labapp.study.replanning import replanned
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
from labapp.study.stimuli.excluded_pictures import barred_stimuli, study_exclusions
from labapp.study.stimuli.selection import History
from labapp.wording import counted, listed

MAX_SPEED = 500


@dataclass(frozen=True)
class RunRequest:
    """An unfinished last session needs one of `resume`, `keep` and `void_reason`."""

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
    rehearsal: bool = False  # for one that nothing else here tells from a real session

    @property
    def is_rehearsal(self) -> bool:
        is_played = self.autopilot or self.speed is not None or is_rehearsal_source(self.source)
        return self.rehearsal or is_played


@dataclass(frozen=True)
class Prepared:
    """Show `warnings` before the start. `previous` is the last session, with its notes."""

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
        return ", ".join(parts + ["rehearsal"] * record.rehearsal)


def chosen_protocol(study: Study, request: RunRequest) -> str:
    """With none named, a resume means the session that began last."""
    if request.resume and not request.protocol:
        entries = [e for e in list_sessions(study, request.participant) if not e.problem]
        if began := [(entry.started_at, entry.protocol) for entry in entries if entry.started_at]:
            return max(began)[1]
    return protocol_name(study, request.protocol or DEFAULT_PROTOCOL)


def unfinished_session(study: Study, request: RunRequest) -> SessionEntry | None:
    """The last session, if it has trials left or, for a resume, was killed before its debrief."""
    entries = list_sessions(study, request.participant, request.protocol)
    for last in [entry for entry in entries if not entry.is_copy][-1:]:
        if last.is_unfinished or (request.resume and last.state == "interrupted"):
            return last
    return None


def check_request(study: Study, request: RunRequest) -> None:
    if request.resume + request.keep + (request.void_reason is not None) > 1:
        raise OptionError(
            "Only one thing can become of the last session.",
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
            f"`labapp participant {code} --rejoin`."
        )
    is_written = any(entry.state == "running" for entry in list_sessions(study, code))
    if is_written or active_run_folder(study, code):
        raise LabappError(
            f"A session of {code} is running already. Let it finish, or watch and stop it with "
            f"`labapp watch {code}`."
        )
    check_free_space(study.root)


def prepare_new(study: Study, request: RunRequest, progress: Progress) -> Prepared:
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

    readable = [entry for entry in list_sessions(study, code, name) if not entry.problem]
    previous = read_record(readable[-1].folder) if readable else None
    others = sorted({entry.protocol for entry in list_sessions(study, code) if not entry.problem})
    is_switch = bool(others) and name not in others and not record.rehearsal
    switch = [f"{code} has had sessions of {listed(others)}, and this is their first of {name}."]
    if previous and not record.rehearsal:
        record.warnings = schedule_warnings(previous)
    if previous and previous.origin == "recorded":
        record.warnings += changes_since(previous, record)
    briefing = _briefing(study, record, rig, setup, request)
    damaged = [entry.problem for entry in list_sessions(study, code) if entry.problem]
    return Prepared(
        briefing,
        (
            *(switch if is_switch else ()),
            *record.warnings,
            *lacking,
            *damaged,
            *backup_warnings(briefing),
        ),
        previous,
    )


def prepare_resume(
    study: Study, request: RunRequest, entry: SessionEntry, progress: Progress
) -> Prepared:
    """The session goes on with the protocol and plan that it began with."""
    if not can_resume(entry):
        raise OptionError(
            f"Session {entry.session} of {entry.participant} began on {entry.started_at:%Y-%m-%d}, "
            "and new electrodes make a new day, so it cannot be resumed. Keep it and go on to the "
            "next, or void it and repeat it.",
            "resume",
            "For that, add --keep or --void REASON.",
        )
    record, rig = read_record(entry.folder), load_rig(study.rig_file)
    events = stored_events(entry.folder, record)
    finished = frozenset(trial_table(events, record.plan)["trial"].tolist())
    if request.is_rehearsal and not record.rehearsal:
        raise OptionError(
            f"Session {entry.session} of {entry.participant} is real, so it cannot go on as a "
            "rehearsal.",
            "source",
            "Leave out --autopilot, --speed and a simulated or replayed source.",
        )
    source, setup = choose_source(rig, request.source or _source_now(study, record), request)
    is_same_replay = source.startswith("replay:") and Path(source).name == Path(record.source).name
    if is_same_replay:
        record.source = source
    elif source != record.source:
        raise LabappError(f"This session began with {record.source}. Resume it with that source.")
    check_roles(record, setup)
    passed_over = _update_plan(study, record, finished, progress)
    changes = changes_since(record, record.model_copy(update={"rig": rig_as_run(rig, setup)}))
    record.warnings = list(dict.fromkeys(record.warnings + changes))
    if request.autopilot or request.speed:  # Without either, a rehearsal goes on as it began.
        record.speed, record.autopilot = request.speed or 1.0, request.autopilot
    briefing = _briefing(study, record, rig, setup, request)
    briefing.resumed = True
    briefing.finished_trials = finished
    briefing.past_events = frozenset(event["event"] for event in events)
    return Prepared(briefing, (*changes, *passed_over, *backup_warnings(briefing)))


def _source_now(study: Study, record: SessionRecord) -> str:
    """A replayed file that was in the study's folder has moved with it."""
    if record.source.startswith("replay:"):
        replayed = Path(record.source.removeprefix("replay:"))
        for moved in () if replayed.exists() else study.root.rglob(glob.escape(replayed.name)):
            return f"replay:{moved}"
    return record.source


def _update_plan(
    study: Study, record: SessionRecord, finished: frozenset[int], progress: Progress
) -> list[str]:
    """Apply today's exclusions to the trials to come, and check their files. Gives warnings."""
    history = _history(study, record)
    manifest = [] if record.plan.uses_stand_ins else manifest_for_run(study, record.protocol, True)
    record.plan = plan = replanned(record.plan, [i for i in manifest if i.file], history, finished)
    barred = barred_stimuli(plan, history.exclusions)
    to_come = [trial for trial in plan.trials if trial.trial not in finished]
    shown = [trial for trial in to_come if not {trial.stimulus, trial.baseline_stimulus} & barred]
    practice = [] if finished else [t for t in plan.practice if t.stimulus not in barred]
    to_show = plan.model_copy(update={"practice": tuple(practice), "trials": tuple(shown)})
    check_plan_files(record.protocol, to_show, study.protocols, progress)
    check_sound_device(record.model_copy(update={"plan": to_show}), study.protocols)
    if len(shown) == len(to_come):
        return []
    count = counted(len(to_come) - len(shown), "trial")
    return [f"{count} will be passed over: what they show is excluded, and no spare is left."]


def _history(study: Study, record: SessionRecord) -> History:
    history = participant_history(study, record.participant)
    return replace(
        history, exclusions=(*history.exclusions, *study_exclusions(study, record.protocol))
    )


def _briefing(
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
            "`labapp void`; for more, raise the number of sessions in the protocol."
        )
    manifest = manifest_for_run(study, protocol, record.rehearsal)
    history = _history(study, record)
    if record.session > protocol.sessions:  # Rehearsals go round the sets again.
        history = History(history.exclusions)
    set_number = (record.session - 1) % protocol.sessions + 1
    history = replace(history, set_shift=set_shift_for(study, record))
    assets, seed = load_assets(protocol, study.protocols), secrets.randbits(31)
    return make_plan(protocol, manifest, set_number, seed, history, trial_count, assets)
