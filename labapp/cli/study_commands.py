"""Commands that set up a study, list it and fill it with simulated sessions."""

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import (
    JsonOption,
    ParticipantArgument,
    ProtocolOption,
    Repeatable,
    SessionsProtocolOption,
    SetOption,
    StudyOption,
    answers_of,
    argument,
    flag,
    print_table,
    print_warnings,
    progress_bar,
    valued,
)
from labapp.errors import LabappError
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.wording import counted

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Make the demo study in this folder.")
    ] = Path("demo"),
) -> None:
    """Show a short session, simulate five weeks and analyse them."""
    from labapp.workflows.demo import run_demo

    with progress_bar() as progress:
        outcome = run_demo(out, progress)
    typer.echo("\n".join(outcome.summary))
    typer.echo(f"Report: {outcome.report}")


@app.command()
def init(
    folder: Annotated[Path, argument("DIR", "Name the folder. It is made if need be.")],
) -> None:
    """Make a study folder, with the protocols and a rig.toml to fill in."""
    from labapp.workflows.study_setup import init_study

    study = init_study(folder)
    typer.echo(
        f"The study is in {study.root}.\n"
        "Next, describe your equipment in its rig.toml, or run `labapp` there to be led through."
    )


@app.command()
def sessions(study: StudyOption = Path(), as_json: JsonOption = False) -> None:
    """List the study's sessions."""
    from labapp.store.listing import list_sessions

    entries = list_sessions(Study.open(study), voided=True)
    if as_json:
        typer.echo(json.dumps([asdict(entry) for entry in entries], default=str, indent=1))
        return
    if not entries:
        typer.echo("There are no sessions yet. Start one with `labapp run`.")
        return
    rows = [
        (
            entry.participant,
            entry.protocol,
            entry.session,
            f"{entry.started_at:%Y-%m-%d %H:%M}" if entry.started_at else "",
            "voided" if entry.void_reason else entry.state,
            f"{entry.trials_done}/{entry.trials_planned}",
            "rehearsal" if entry.rehearsal else "",
        )
        for entry in entries
    ]
    print_table(("Participant", "Protocol", "Session", "Started", "State", "Trials", ""), rows)
    print_warnings(entry.problem for entry in entries if entry.problem)


@app.command()
def participant(
    code: ParticipantArgument,
    exclude: Annotated[
        Repeatable,
        valued(
            "--exclude",
            "WORD_OR_ID",
            "Never show this participant the pictures that match. Earlier exclusions stay.",
        ),
    ] = None,
    settings: SetOption = None,
    consent: Annotated[bool, flag("--consent", "Record that they gave consent today.")] = False,
    drop_out: Annotated[
        bool, flag("--drop-out", "Record that they will not come again. Their data stay in use.")
    ] = False,
    withdraw: Annotated[
        bool, flag("--withdraw", "Record that they withdrew. Their data are no longer used.")
    ] = False,
    rejoin: Annotated[bool, flag("--rejoin", "Take back a drop-out or a withdrawal.")] = False,
    erase: Annotated[
        bool, flag("--erase", "Delete a withdrawn participant's data for good, after asking.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Show a participant, or record their fields, consent, exclusions or withdrawal."""
    from labapp.study.participants import load_participant
    from labapp.workflows import study_setup as workflows

    opened = _existing(study)
    known = load_participant(opened, code)
    if settings:
        from labapp.workflows.people import set_fields

        for note in set_fields(opened, code, answers_of(settings)):
            typer.echo(note)
    if exclude or consent:
        consent_on = date.today() if consent else known.consent_on
        terms = [*known.exclusions, *(exclude or ())]
        print_warnings(workflows.update_participant(opened, code, consent_on, terms))
    if rejoin:
        workflows.rejoin_participant(opened, code)
    if drop_out:
        workflows.record_drop_out(opened, code)
    if withdraw:
        workflows.withdraw_participant(opened, code)
    if erase:
        from labapp.workflows.erase import erase_participant

        typer.confirm(f"Delete every session of {known.code} for good?", abort=True)
        print_warnings(erase_participant(opened, code))
    known = workflows.known_participant(opened, code)
    facts = {
        "Participant": known.code,
        "Consent": known.consent_on,
        "Excluded": ", ".join(known.exclusions),
        "Dropped out": known.dropped_out_on,
        "Withdrew": known.withdrawn_on,
        **{name: str(value) for name, value in known.fields.items()},
    }
    print_table(list(facts), [[cell or "-" for cell in facts.values()]])


@app.command()
def participants(
    table: Annotated[
        Path, argument("TABLE", "Name a table with a row for each participant or each session.")
    ],
    protocol: SessionsProtocolOption = None,
    study: StudyOption = Path(),
) -> None:
    """Read participants' fields, such as age and group, from a table."""
    from labapp.workflows.people import read_participants

    read = read_participants(_existing(study), table, protocol)
    people = counted(read.participant_count, "participant")
    days = counted(read.session_count, "session")
    typer.echo("\n".join([*read.notes, f"Stored for {people} and {days}."]))


def _existing(folder: Path) -> Study:
    """Open the study, and refuse any other folder, because what is stored there would be lost."""
    study = Study.open(folder)
    if not study.exists and any(study.root.glob("[!.]*")):
        raise LabappError(
            f"{study.root} is not a study, nor inside one. Go to the study's folder, or name it "
            "with --study."
        )
    return study


@app.command()
def simulate(
    participant: ParticipantArgument,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    sessions: Annotated[
        int | None,
        valued("--sessions", "N", "Add this many sessions instead of the protocol's number."),
    ] = None,
    effect: Annotated[
        float,
        typer.Option(metavar="E", help="Multiply the body's responses by this; 0 gives none."),
    ] = 1.0,
    day_shift: Annotated[
        float, typer.Option(metavar="D", help="Multiply the changes of level between days by this.")
    ] = 1.0,
    seed: Annotated[
        int,
        typer.Option(
            metavar="N", help="Seed the noise. The same code and seed give the same data."
        ),
    ] = 0,
    trials: Annotated[
        int | None, valued("--trials", "N", "Shorten each session to this many trials.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write sessions of a simulated participant, without opening a window."""
    from labapp.workflows import simulate as workflow

    opened = Study.open(study)
    with progress_bar() as progress:
        folders = workflow.simulate(
            opened, participant, protocol, sessions, effect, day_shift, seed, trials, progress
        )
    typer.echo("\n".join(f"Simulated and read back: {folder}" for folder in folders))
