"""Preparing to resume a session that was stopped or interrupted."""

import glob
from pathlib import Path

from labapp.errors import LabappError, OptionError
from labapp.progress import Progress
from labapp.run.cautions import backup_warnings, check_roles, check_sound_device
from labapp.run.changes import changes_since, rig_as_run
from labapp.run.preparation import (
    Prepared,
    RunRequest,
    choose_source,
    history_with_exclusions,
    make_briefing,
)
from labapp.store.events import trial_table
from labapp.store.listing import SessionEntry, can_resume
from labapp.store.raw_files import stored_events
from labapp.store.record import SessionRecord, read_record
from labapp.study.folder import Study
from labapp.study.replanning import replanned
from labapp.study.rig import load_rig
from labapp.study.stimuli.check import check_plan_files, manifest_for_run
from labapp.study.stimuli.excluded_pictures import barred_stimuli
from labapp.wording import counted


def prepare_resume(
    study: Study, request: RunRequest, entry: SessionEntry, progress: Progress
) -> Prepared:
    """Prepare to continue a session, with the protocol and plan that it began with."""
    if not can_resume(entry):
        raise OptionError(
            f"Session {entry.session} of {entry.participant} began on {entry.started_at:%Y-%m-%d}, "
            "so it cannot be resumed: new electrodes would give different signals. Keep it and go "
            "on to the next, or void it and repeat it.",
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
    briefing = make_briefing(study, record, rig, setup, request)
    briefing.resumed = True
    briefing.finished_trials = finished
    briefing.past_events = frozenset(event["event"] for event in events)
    return Prepared(briefing, (*changes, *passed_over, *backup_warnings(briefing)))


def _source_now(study: Study, record: SessionRecord) -> str:
    """Return the session's source. A replayed file that has gone is looked for in the study."""
    if record.source.startswith("replay:"):
        replayed = Path(record.source.removeprefix("replay:"))
        if not replayed.exists():
            moved = next(study.root.rglob(glob.escape(replayed.name)), None)
            return f"replay:{moved}" if moved else record.source
    return record.source


def _update_plan(
    study: Study, record: SessionRecord, finished: frozenset[int], progress: Progress
) -> list[str]:
    """Apply today's exclusions to the remaining trials, and check their files. Returns warnings."""
    history = history_with_exclusions(study, record)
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
