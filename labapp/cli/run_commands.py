"""Commands for the day of a session: `run`, `watch`, `void`, `backup` and `restore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labapp.cli.terminal import (
    ParticipantArgument,
    ProtocolOption,
    SetOption,
    StudyOption,
    answers_of,
    argument,
    flag,
    print_warnings,
    progress_bar,
    valued,
)
from labapp.errors import LabappError
from labapp.study.folder import DEFAULT_PROTOCOL, Study

if TYPE_CHECKING:
    from labapp.run.handle import Run
    from labapp.store.merge.report import MergeReport

app = typer.Typer()

_INTERRUPTED = 130  # the usual exit code after Ctrl-C


@app.command()
def run(
    participant: ParticipantArgument,
    protocol: Annotated[
        str,
        valued(
            "--protocol",
            "NAME",
            "Use this file in protocols/, named without .toml. "
            "The default is iaps, or the protocol of the session that is resumed.",
        ),
    ] = "",
    source: Annotated[
        str | None,
        valued(
            "--source",
            "SOURCE",
            "Record from a set-up in rig.toml, or from mp150, acqknowledge, lsl, external, "
            "simulated or replay:FILE. This is needed unless the rig has exactly one set-up.",
        ),
    ] = None,
    resume: Annotated[bool, flag("--resume", "Go on with today's unfinished session.")] = False,
    keep: Annotated[
        bool, flag("--keep", "Keep an unfinished session as it is, and run the next one.")
    ] = False,
    void: Annotated[
        str | None,
        valued("--void", "REASON", "Void an unfinished session for this reason, and repeat it."),
    ] = None,
    override: Annotated[
        str,
        valued(
            "--override", "REASON", "Start even if the signal check fails, and store this reason."
        ),
    ] = "",
    notes: Annotated[str, valued("--notes", "TEXT", "Store these notes with the session.")] = "",
    settings: SetOption = None,
    windowed: Annotated[
        bool, flag("--windowed", "Run in a window, not on the whole screen.")
    ] = False,
    autopilot: Annotated[
        bool, flag("--autopilot", "Rehearse, and answer every screen automatically.")
    ] = False,
    trials: Annotated[
        int | None, valued("--trials", "N", "Shorten the session to this many trials.")
    ] = None,
    speed: Annotated[
        float | None,
        valued("--speed", "X", "Rehearse X times faster than real time, from 1 to 500."),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Run a participant's next session. Ctrl-C stops it and saves."""
    from labapp.run.preparation import RunRequest
    from labapp.study.participant_fields import load_fields, values_of
    from labapp.workflows import run_session as workflow

    today = values_of(load_fields(Study.open(study).fields_file).each_day, answers_of(settings))
    request = RunRequest(
        participant, protocol, source, resume, keep, void, windowed, autopilot, trials, speed
    )
    with progress_bar() as progress:
        prepared = workflow.prepare_run(Study.open(study), request, progress)
    typer.echo(prepared.headline)
    if prepared.previous and prepared.previous.notes:
        typer.echo(f"Notes from last time: {prepared.previous.notes}")
    print_warnings(prepared.warnings)
    is_attended = sys.stdin is not None and sys.stdin.isatty()
    can_ask = is_attended and not prepared.briefing.record.rehearsal
    if can_ask and prepared.warnings:
        typer.confirm("Start all the same?", abort=True)

    with progress_bar() as progress:
        started = workflow.start_run(prepared, progress)
    with workflow.stopping_on_error(started):
        for note in started.status.notes:
            typer.echo(f"Note: {note}")
        with progress_bar() as progress:
            check = workflow.run_signal_check(started, progress)
        for remark in check.remarks if check else ():
            typer.echo(f"Note: {remark}")
        if check and check.failures:
            if can_ask or override:
                print_warnings(check.failures)
            if can_ask and not override:
                override = typer.prompt("Reason to start all the same (Enter to give up)", "")
        started.begin(today, notes, check.for_record(override) if check else None)
    _watch(started)


@app.command()
def watch(participant: ParticipantArgument, study: StudyOption = Path()) -> None:
    """Follow a run whose console or terminal was closed. Ctrl-C stops it and saves."""
    from labapp.workflows.run_session import attach_run

    _watch(attach_run(Study.open(study), participant))


def _watch(run: "Run") -> None:
    """Show a run's progress and alarms until it ends, and then print what was saved."""
    from labapp.workflows import run_session as workflow

    protocol = run.briefing.record.protocol
    if not run.briefing.autopilot:
        keys = protocol.keys
        marks = ", ".join(f"{key} {mark}" for mark, key in protocol.mark_keys.items())
        typer.echo(
            f"In the participant's window, {keys.stop} stops, {keys.skip} skips and "
            f"{keys.pause} pauses or goes on. Marks: {marks}."
        )
    alarms: tuple[str, ...] = ()
    was_interrupted = False
    try:
        with progress_bar() as progress:

            def show(run: "Run") -> None:
                nonlocal alarms
                status = run.status
                for alarm in (alarm for alarm in status.alarms if alarm not in alarms):
                    print(f"\aALARM: {alarm}", file=sys.stderr)
                if alarms and not status.alarms:
                    print("The alarm is over.", file=sys.stderr)
                alarms = status.alarms
                progress(status.summary, status.trials_done / status.trials_planned)

            workflow.watch_run(run, show)
    except KeyboardInterrupt:
        was_interrupted = True
    outcome = workflow.run_outcome(run)
    typer.echo("\n  ".join([outcome.headline, *outcome.details]))
    record = outcome.record
    had_alarm = any(event["event"] == "alarm" for event in run.events)
    is_of_interest = had_alarm or not run.briefing.autopilot
    if record and outcome.is_saved and record.trials_done and is_of_interest:
        _print_usable_trials(outcome.folder)
    if record and outcome.state in ("stopped", "interrupted"):
        typer.echo(f"  To go on with it: labapp run {record.participant} --resume")
    if outcome.problem:
        raise LabappError(outcome.problem)
    if was_interrupted:
        raise typer.Exit(_INTERRUPTED)


def _print_usable_trials(folder: Path) -> None:
    from labapp.workflows.overview import usable_trials

    usable = usable_trials(folder)
    if counts := ", ".join(f"{role} {count}" for role, count in usable.by_role.items()):
        typer.echo(f"  Usable trials of {usable.shown}: {counts}.")


@app.command()
def void(
    participant: ParticipantArgument,
    session: Annotated[int, argument("SESSION", "Give the session's number, counted from 1.")],
    reason: Annotated[str, valued("--reason", "TEXT", "Say why. This is stored with the session.")],
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    study: StudyOption = Path(),
) -> None:
    """Leave a session out of every analysis. Its data stay on disk."""
    from labapp.workflows.run_session import void_numbered_session

    folder = void_numbered_session(Study.open(study), participant, protocol, session, reason)
    typer.echo(f"Voided. Its data are in {folder}.")


@app.command()
def backup(study: StudyOption = Path()) -> None:
    """Copy the whole study to the rig's backup folder, and verify the copy."""
    from labapp.workflows.backup import back_up_study

    with progress_bar() as progress:
        report = back_up_study(Study.open(study), progress)
    _print_merge(report)


@app.command()
def restore(
    backup: Annotated[Path, argument("BACKUP", "Name the study's folder in the backup.")],
    folder: Annotated[Path, argument("DIR", "Name a new folder, or a study to merge into.")],
) -> None:
    """Get a whole study back from its backup, or merge a backup into a study."""
    from labapp.workflows.backup import restore_study

    with progress_bar() as progress:
        report = restore_study(backup, folder, progress)
    _print_merge(report)


def _print_merge(report: "MergeReport") -> None:
    print_warnings(report.conflicts)
    typer.echo(report.summary)
    if report.problems:
        raise LabappError("\n".join(dict.fromkeys(report.problems)))
