"""`labapp doctor` and `labapp problem-report`."""

import shutil
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import StudyOption, progress_bar

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.command()
def doctor(
    source: Annotated[
        str | None,
        typer.Option(
            "--source", metavar="SOURCE", help="Also make a test recording from this source."
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="N", help="The test's length.")] = 30,
    windowed: Annotated[bool, typer.Option("--windowed", help="Do not fill the screen.")] = False,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play only this protocol's sounds.")
    ] = None,
    recording: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Check another program's recording of the test."),
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=NAME", help="Its trigger or photodiode, as for an import."),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Check the installation, screen and disk, and a source. Play the study's sounds."""
    from labapp.exchange.options import named_values
    from labapp.study.folder import Study
    from labapp.workflows import doctor as workflow
    from labapp.workflows.sound_level import play_sounds, protocols_with_sounds

    channels = named_values("--channel", channel)
    with progress_bar() as progress:
        opened = Study.open(study)
        found = workflow.doctor(
            opened, source, progress, seconds, windowed, recording, channels
        ).checks
        names = [protocol] if protocol else [] if recording else protocols_with_sounds(opened)
        diagnosis = workflow.Diagnosis((*found, *(play_sounds(opened, n, progress) for n in names)))
    topic_width = max(len(check.topic) for check in diagnosis.checks) + 2
    margin = "\n" + " " * (9 + topic_width)
    text_width = max(shutil.get_terminal_size((200, 0)).columns - len(margin), 30)
    for check in diagnosis.checks:
        lines = [
            line for part in check.text.split("\n") for line in textwrap.wrap(part, text_width)
        ]
        verdict = typer.style(f"{check.verdict:9}", fg=_COLOURS[check.verdict])
        typer.echo(f"{verdict}{check.topic:{topic_width}}{margin.join(lines)}")
    if diagnosis.failures:
        topics = ", ".join(dict.fromkeys(check.topic for check in diagnosis.failures))
        typer.echo(f"\nNot ready. Put right: {topics}.")
        raise typer.Exit(1)
    typer.echo("\nNothing failed.")


@app.command()
def problem_report(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.txt", help="By default, a file in reports/.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write one file to send with a question: versions, rig, system check and logs."""
    from labapp.study.folder import Study
    from labapp.workflows.problem_report import WHAT_IT_HOLDS, save_problem_report

    with progress_bar() as progress:
        saved = save_problem_report(Study.open(study), out, progress)
    typer.echo(f"{WHAT_IT_HOLDS}\nProblem report: {saved}")
