"""Options and output that several commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from labapp.errors import LabappError
from labapp.progress import Progress


def argument(placeholder: str, help_text: str) -> Any:
    """Declare a positional argument, which the help shows as `placeholder`."""
    return typer.Argument(metavar=placeholder, help=help_text, show_default=False)


def valued(name: str, placeholder: str, help_text: str) -> Any:
    """Declare an option that takes a value. Its `help_text` must say what the default is."""
    return typer.Option(name, metavar=placeholder, help=help_text, show_default=False)


def flag(name: str, help_text: str) -> Any:
    """Declare an option that takes no value."""
    return typer.Option(name, help=help_text)


Repeatable = list[str] | None
ParticipantArgument = Annotated[
    str, argument("PARTICIPANT", "Give the participant's code, such as P01.")
]
StudyOption = Annotated[
    Path, valued("--study", "DIR", "Use the study in this folder instead of the current one.")
]
ProtocolOption = Annotated[
    str,
    typer.Option(
        "--protocol", metavar="NAME", help="Use this file in protocols/, named without .toml."
    ),
]
SessionsProtocolOption = Annotated[
    str | None,
    valued("--protocol", "NAME", "Choose the protocol, if the sessions follow more than one."),
]
SetOption = Annotated[
    Repeatable,
    valued(
        "--set", "NAME=VALUE", "Answer one of the questions in study.toml. Repeat it for others."
    ),
]
TableToWriteOption = Annotated[Path, valued("--out", "FILE.csv", "Write the table to this file.")]
JsonOption = Annotated[bool, flag("--json", "Print JSON, for use in scripts.")]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress as a bar on a terminal, and elsewhere as a line for each new step."""
    from rich import progress as bars
    from rich.console import Console

    screen = Console(stderr=True, markup=False, highlight=False)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    is_hidden = not screen.is_terminal
    with bars.Progress(*columns, console=screen, transient=True, disable=is_hidden) as bar:
        task = bar.add_task("", total=1)

        def report(step: str, share_done: float) -> None:
            if is_hidden and step != bar.tasks[0].description:
                typer.echo(f"[{share_done:4.0%}] {step}", err=True)
            bar.update(task, description=step, completed=share_done)

        yield report


def answers_of(settings: Repeatable) -> dict[str, str]:
    """Return the values of the `--set NAME=VALUE` options by name."""
    pairs = [setting.partition("=") for setting in settings or ()]
    if bare := [name for name, sign, _ in pairs if not sign]:
        raise LabappError(f"Write --set {bare[0]}=VALUE, as in --set group=placebo.")
    return {name.strip(): value for name, _, value in pairs}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    typer.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {printable(warning)}", err=True)


def printable(text: str) -> str:
    """Replace control characters, so that text from a file cannot steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)
