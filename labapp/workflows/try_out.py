"""Trying a draft of a protocol in the participant's real window."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import active_run_folders
from labapp.progress import Progress, silent
from labapp.run.handle import Run
from labapp.run.preparation import Prepared
from labapp.store.record import SessionRecord
from labapp.study.folder import Study
from labapp.study.plan import Plan
from labapp.study.planning import make_plan
from labapp.study.protocol import Protocol, parse_protocol
from labapp.study.rig import Rig, Screen, load_rig
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.excluded_pictures import study_exclusions
from labapp.study.stimuli.selection import History
from labapp.workflows.protocol_editing import Draft, with_files
from labapp.workflows.protocol_preview import stimuli_for
from labapp.workflows.run_session import start_run, stopping_on_error, watch_run

TRIED_TRIALS = 3


def try_trials(study: Study, draft: Draft, progress: Progress = silent) -> None:
    """Show the instructions and three trials in a window, with the study's stimuli if it has any.

    This is a real run in a temporary study, with simulated signals. Nothing is kept.
    """
    if active_run_folders(study):
        raise LabappError("A session is running, and this would cover its screen. Wait for it.")
    model = type(draft.protocol(study))
    values = with_files(draft.values, model, lambda name: str(study.protocols / name))
    protocol = parse_protocol(values, draft.path(study))
    screen = Screen()
    with suppress(LabappError):  # A mistake in the rig need not stop a try-out.
        screen = Screen(photodiode=load_rig(study.rig_file).screen.photodiode)
    record = SessionRecord(
        participant="try",
        protocol_name=draft.name,
        session=1,
        rehearsal=True,
        source="simulated",
        protocol=protocol,
        plan=_short_plan(study, protocol, draft.stimuli_from),
    )

    def report(run: Run) -> None:
        status = run.status
        step = f"On the screen: {status.screen}" if status.screen else "Opening the window"
        progress(step, status.trials_done / status.trials_planned)

    with tempfile.TemporaryDirectory(prefix="labapp-try-", ignore_cleanup_errors=True) as folder:
        briefing = Briefing(
            study_root=Study.create(Path(folder)).root,
            record=record,
            rig=Rig(screen=screen),
            windowed=True,
            only_trials=True,
        )
        run = start_run(Prepared(briefing), progress)
        with stopping_on_error(run):
            run.begin()
        if problem := watch_run(run, report).problem:
            raise LabappError(problem)


def _short_plan(study: Study, protocol: Protocol, listed_as: str) -> Plan:
    manifest = stimuli_for(study, protocol, listed_as).manifest
    history = History(study_exclusions(study, protocol))
    count = min(TRIED_TRIALS, protocol.trial_count)
    assets = load_assets(protocol, study.protocols)
    plan = make_plan(protocol, manifest, 1, secrets.randbits(31), history, count, assets)
    return plan.model_copy(update={"practice": ()})
