"""Commands that set up a study, list it and fill it with simulated sessions."""

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import (
    JsonOption,
    ProtocolOption,
    SetOption,
    StudyOption,
    named_values,
    print_table,
    print_warnings,
    progress_bar,
)
from labapp.errors import LabappError
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.wording import counted

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to make the demo study.")] = Path(
        "demo"
    ),
) -> None:
    """Show a short session, simulate five weeks and analyse them."""
    from labapp.workflows.demo import run_demo

    with progress_bar() as progress:
        outcome = run_demo(out, progress)
    typer.echo("\n".join(outcome.summary))
    typer.echo(f"Report: {outcome.report}")


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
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
    code: str,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD_OR_ID", help="Never show these pictures. Adds to earlier ones."),
    ] = None,
    settings: SetOption = None,
    consent: Annotated[bool, typer.Option("--consent", help="Consent was given today.")] = False,
    drop_out: Annotated[
        bool, typer.Option("--drop-out", help="They come no more. Their data are used.")
    ] = False,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="They come no more. Their data are not used.")
    ] = False,
    rejoin: Annotated[
        bool, typer.Option("--rejoin", help="Take back a drop-out or a withdrawal.")
    ] = False,
    erase: Annotated[
        bool, typer.Option("--erase", help="Delete a withdrawn participant's data. Asks first.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Show a participant, or record their fields, consent, exclusions or leaving."""
    from labapp.study.participants import load_participant
    from labapp.workflows import study_setup as workflows

    opened = _existing(study)
    known = load_participant(opened, code)
    if settings:
        from labapp.workflows.people import set_fields

        for note in set_fields(opened, code, named_values(settings)):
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
    table: Annotated[Path, typer.Argument(help="A row for each participant, or for each session.")],
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the sessions follow several.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Read participants' fields, such as age and group, from a table."""
    from labapp.workflows.people import read_participants

    read = read_participants(_existing(study), table, protocol)
    people, days = (
        counted(read.participant_count, "participant"),
        counted(read.session_count, "session"),
    )
    typer.echo("\n".join([*read.notes, f"Stored for {people} and {days}."]))


def _existing(folder: Path) -> Study:
    """An exclusion that was stored outside its study would be lost."""
    study = Study.open(folder)
    if not study.exists and any(study.root.glob("[!.]*")):
        raise LabappError(
            f"{study.root} is not a study, nor inside one. Go to the study's folder, or name it "
            "with --study."
        )
    return study


@app.command()
def simulate(
    participant: str,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    sessions: Annotated[
        int | None, typer.Option(metavar="N", help="How many to add. [default: the protocol's]")
    ] = None,
    effect: Annotated[
        float, typer.Option(metavar="E", help="How strongly the body responds; 0 for not at all.")
    ] = 1.0,
    day_shift: Annotated[
        float, typer.Option(metavar="D", help="How far levels move from day to day.")
    ] = 1.0,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    trials: Annotated[int | None, typer.Option(metavar="N", help="Shorten each session.")] = None,
    study: StudyOption = Path(),
) -> None:
    """Write whole sessions of a model participant, without a window."""
    from labapp.workflows import simulate as workflow

    with progress_bar() as progress:
        folders = workflow.simulate(
            Study.open(study),
            participant,
            protocol,
            sessions,
            effect,
            day_shift,
            seed,
            trials,
            progress,
        )
    typer.echo("\n".join(f"Simulated and read back: {folder}" for folder in folders))
