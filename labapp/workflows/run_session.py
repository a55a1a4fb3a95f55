"""Running a session (`labapp run`): prepare, start, check the signals, begin and watch.

The console takes these steps one by one, and `run_session` takes them all.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from labapp.controls import command
from labapp.errors import Cancelled, LabappError, OptionError
from labapp.link.run_folder import active_run_folder
from labapp.link.verdicts import CHECK_S
from labapp.progress import Progress, silent
from labapp.run.handle import Run
from labapp.run.outcome import Outcome
from labapp.run.preparation import (
    Prepared,
    RunRequest,
    check_request,
    chosen_protocol,
    prepare_new,
    unfinished_session,
)
from labapp.run.resuming import prepare_resume
from labapp.run.signal_check import SignalCheck, check_signals
from labapp.store.listing import SessionEntry, can_resume, list_sessions
from labapp.study.folder import Study
from labapp.study.protocol import protocol_name
from labapp.workflows.backup import bring_back_rescued, settle_and_back_up, void_and_back_up

_LOOK_EVERY_S = 0.1
_RATE_CHECK_S = 3.0
_STOPPED_EARLY = "The run was stopped before it began."


def prepare_run(study: Study, request: RunRequest, progress: Progress = silent) -> Prepared:
    """Make every check that needs no source or window, and return the run ready to start.

    An unfinished last session is resumed, kept or voided here, as the request says.
    """
    check_request(study, request)
    rescued = bring_back_rescued(study)
    prepared = _prepare(study, request, progress)
    return replace(prepared, warnings=(*rescued, *prepared.warnings))


def _prepare(study: Study, request: RunRequest, progress: Progress) -> Prepared:
    name = chosen_protocol(study, request)
    unfinished = unfinished_session(study, replace(request, protocol=name))
    if unfinished is None and (request.resume or request.void_reason is not None):
        raise LabappError(
            f"{request.participant} has no unfinished session of {name} to "
            f"{'resume' if request.resume else 'void'}. {command('sessions')} lists what there is."
        )
    if unfinished and request.resume:
        return prepare_resume(study, request, unfinished, progress)
    if unfinished and request.void_reason is not None:
        if request.is_rehearsal and not unfinished.rehearsal:
            raise LabappError(f"{unfinished.participant} is real, so a rehearsal cannot repeat it.")
        void_and_back_up(study, unfinished.folder, request.void_reason)
        return prepare_new(study, request, progress)
    if unfinished and not (request.keep or request.is_rehearsal or unfinished.rehearsal):
        raise OptionError(f"{_left_as(unfinished)}.", "resume", _choices_as_typed(unfinished))
    prepared = prepare_new(study, request, progress)
    for entry in list_sessions(study, request.participant, name):
        if entry.state == "interrupted":
            settle_and_back_up(study, entry.folder)
    if unfinished and not request.keep:
        kept = f"{_left_as(unfinished)}, and is kept as it is."
        return replace(prepared, warnings=(kept, *prepared.warnings))
    return prepared


def _left_as(entry: SessionEntry) -> str:
    return (
        f"Session {entry.session} of {entry.participant} was {entry.state} after "
        f"{entry.trials_done} of {entry.trials_planned} trials"
    )


def _choices_as_typed(entry: SessionEntry) -> str:
    choices = [
        "--resume        go on with it",
        "--keep          keep it as it is, and run the next session",
        "--void REASON   set it aside, and repeat it",
    ]
    return "\n  ".join(["Add one of:", *(choices if can_resume(entry) else choices[1:])])


def start_run(prepared: Prepared, progress: Progress = silent) -> Run:
    """Start the recorder, and wait until its signals are live. Then call `begin` or `stop`."""
    run = Run.start(prepared.briefing)
    with stopping_on_error(run):
        while not run.wait("checking", timeout_s=_LOOK_EVERY_S):
            progress("Connecting to the source", 0.0)
    if run.status.phase == "ended":
        raise LabappError(run.status.problem or _STOPPED_EARLY)
    return run


def back_out(run: Run) -> None:
    """Stop a run, and wait until its source is free again."""
    run.stop()
    _look_until_ended(run)


@contextmanager
def stopping_on_error(run: Run, on_look: Callable[[Run], None] | None = None) -> Iterator[None]:
    """On Ctrl-C or a cancel, stop and save the run before the exception is passed on.

    Any other error, such as a closed terminal, stops the run only if it has not begun.
    """
    try:
        yield
    except KeyboardInterrupt:
        run.stop()
        _look_until_ended(run, on_look)  # Saving may raise an alarm, such as a full disk.
        raise
    except BaseException as error:
        if isinstance(error, Cancelled) or not run.has_begun:
            back_out(run)
        run.detach()
        raise


def run_signal_check(run: Run, progress: Progress = silent) -> SignalCheck | None:
    """Watch real devices for a few seconds, and judge them. Returns None if there are none.

    In a rehearsal, only their rates are checked.
    """
    briefing = run.briefing
    if not (briefing.setup and briefing.setup.recording_sources):
        return None
    is_real = not briefing.record.rehearsal
    start_s, duration_s = run.now(), CHECK_S if is_real else _RATE_CHECK_S
    while (share_done := (run.now() - start_s) / duration_s) < 1:
        progress("Checking the signals", share_done)
        if run.wait(timeout_s=_LOOK_EVERY_S):
            raise LabappError(run.status.problem or _STOPPED_EARLY)
    return check_signals(run, judges_quality=is_real)


def attach_run(study: Study, participant: str) -> Run:
    """Return a handle on a run that is still going, as after its console was closed or killed."""
    run_folder = active_run_folder(study, study.participant_code(participant))
    if run_folder is None:
        raise LabappError(
            f"No session of {participant} is running. {command('sessions')} lists them."
        )
    return Run(run_folder)


def watch_run(run: Run, on_look: Callable[[Run], None]) -> Outcome:
    """Call `on_look` until the run ends. On Ctrl-C or a cancel, stop and save first."""
    run.wants_samples = False
    with stopping_on_error(run, on_look):
        _look_until_ended(run, on_look)
    return run_outcome(run)


def _look_until_ended(run: Run, on_look: Callable[[Run], None] | None = None) -> None:
    while not run.wait(timeout_s=_LOOK_EVERY_S):  # Short waits let Ctrl-C in on Windows.
        if on_look:
            on_look(run)


def run_outcome(run: Run) -> Outcome:
    """Read what an ended run left on disk."""
    return Outcome.of_run(run.briefing, run.status)


def run_session(study: Study, request: RunRequest, progress: Progress = silent) -> Outcome:
    """Run a whole session without asking questions. A failed signal check raises an error."""
    run = start_run(prepare_run(study, request, progress), progress)
    with stopping_on_error(run):
        check = run_signal_check(run, progress)
        run.begin(signal_check=check.for_record() if check else None)

    def report(run: Run) -> None:
        progress("Running the session", run.status.trials_done / run.status.trials_planned)

    return watch_run(run, report)


def void_numbered_session(
    study: Study, participant: str, protocol: str, session: int, reason: str
) -> Path:
    """Void any session, and store the reason. Returns the folder's new path."""
    folder = study.session_folder(participant, protocol_name(study, protocol), session)
    if not folder.exists():
        raise LabappError(f"There is no session {folder}. {command('sessions')} lists them.")
    return void_and_back_up(study, folder, reason)
