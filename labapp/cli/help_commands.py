"""The commands of the console's Help menu: `doctor`, `problem-report` and `manual`."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labapp.cli.terminal import Repeatable, StudyOption, argument, flag, progress_bar, valued
from labapp.study.folder import Study

if TYPE_CHECKING:
    from labapp.workflows.doctor import Diagnosis

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_VERDICT_WIDTH = 9  # characters


@app.command()
def doctor(
    source: Annotated[
        str | None,
        valued(
            "--source", "SOURCE", "Also make a test recording from this source, named as for run."
        ),
    ] = None,
    seconds: Annotated[
        float, typer.Option(metavar="N", help="Make the test recording this many seconds long.")
    ] = 30,
    windowed: Annotated[
        bool, flag("--windowed", "Test in a window, not on the whole screen.")
    ] = False,
    protocol: Annotated[
        str | None, valued("--protocol", "NAME", "Play only this protocol's sounds.")
    ] = None,
    recording: Annotated[
        Path | None, valued("--recording", "FILE", "Check another program's recording of the test.")
    ] = None,
    channel: Annotated[
        Repeatable,
        valued(
            "--channel", "ROLE=NAME", "Name that recording's trigger or photodiode, as for import."
        ),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Check the installation, screen, disk and a source, and play the study's sounds."""
    from labapp.exchange.options import named_values
    from labapp.workflows import doctor as workflow
    from labapp.workflows.sound_level import play_sounds, protocols_with_sounds

    channels = named_values("--channel", channel)
    with progress_bar() as progress:
        opened = Study.open(study)
        tested = workflow.doctor(opened, source, progress, seconds, windowed, recording, channels)
        names = [protocol] if protocol else [] if recording else protocols_with_sounds(opened)
        sounds = [play_sounds(opened, name, progress) for name in names]
    diagnosis = workflow.Diagnosis((*tested.checks, *sounds))
    _print_checks(diagnosis)
    if diagnosis.failures:
        topics = ", ".join(dict.fromkeys(check.topic for check in diagnosis.failures))
        typer.echo(f"\nNot ready. Put right: {topics}.")
        raise typer.Exit(1)
    typer.echo("\nNothing failed.")


def _print_checks(diagnosis: "Diagnosis") -> None:
    topic_width = max(len(check.topic) for check in diagnosis.checks) + 2
    margin = "\n" + " " * (_VERDICT_WIDTH + topic_width)
    text_width = max(shutil.get_terminal_size((200, 0)).columns - len(margin), 30)
    for check in diagnosis.checks:
        paragraphs = check.text.split("\n")
        lines = [line for text in paragraphs for line in textwrap.wrap(text, text_width)]
        verdict = typer.style(check.verdict.ljust(_VERDICT_WIDTH), fg=_COLOURS[check.verdict])
        typer.echo(f"{verdict}{check.topic:{topic_width}}{margin.join(lines)}")


@app.command()
def problem_report(
    out: Annotated[
        Path | None, valued("--out", "FILE.txt", "Write to this file instead of one in reports/.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write one file to send with a question: the versions, rig, system check and logs."""
    from labapp.workflows.problem_report import WHAT_IT_HOLDS, save_problem_report

    with progress_bar() as progress:
        saved = save_problem_report(Study.open(study), out, progress)
    typer.echo(f"{WHAT_IT_HOLDS}\nProblem report: {saved}")


@app.command()
def manual(
    page: Annotated[
        str, argument("[PAGE]", "Open this page, such as checklist, instead of the first.")
    ] = "index",
) -> None:
    """Open the manual in a web browser, and print its path. It needs no internet connection."""
    import webbrowser

    from labapp.manual import page_file

    path = page_file(page)
    typer.echo(path)
    if not webbrowser.open(path.as_uri()):
        typer.echo("No web browser could be started. Open that file by hand.", err=True)
