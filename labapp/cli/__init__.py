"""The command line: `main` is the `labapp` program, and `app` is its Typer application.

With no command, `labapp` opens the console. Each `*_commands` module declares a group of commands,
and `terminal` has the options and the printing that they share.

A command only reads its options, calls a function of `labapp.workflows` and prints the result. It
imports that workflow when it is called, so that `labapp --help` never waits for NumPy. The manual's
command reference is generated from the help texts here, so write each as a complete sentence.
"""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli import (
    analysis_commands,
    exchange_commands,
    help_commands,
    import_commands,
    run_commands,
    stimuli_commands,
    study_commands,
)
from labapp.cli.terminal import StudyOption, flag
from labapp.controls import FRONT_END_VARIABLE
from labapp.errors import LabappError, os_error_sentence

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (
    study_commands,
    help_commands,
    stimuli_commands,
    run_commands,
    import_commands,
    exchange_commands,
    analysis_commands,
):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def console(
    context: typer.Context,
    study: StudyOption = Path(),
    shows_version: Annotated[bool, flag("--version", "Print labapp's version and exit.")] = False,
) -> None:
    """Run and analyse psychophysiology studies. With no command, open the console."""
    if shows_version:
        from importlib.metadata import version

        typer.echo(f"labapp {version('labapp')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from labapp.console.app import open_console

        raise typer.Exit(open_console(study))
    # A terminal inherits the variable if it was opened from a folder that the console showed.
    os.environ.pop(FRONT_END_VARIABLE, None)
    # `labapp --study DIR COMMAND` means the same as `labapp COMMAND --study DIR`.
    default = {"study": study}
    nested = dict.fromkeys(("bids", "build", "clips", "pick"), default)
    context.default_map = {context.invoked_subcommand: default | nested}


def main() -> None:
    """Run the command line, and turn a problem that the user can fix into a one-line error."""
    for stream in (sys.stdout, sys.stderr):
        # A redirected Windows stream has a legacy code page, which lacks most of our symbols.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="labapp")
    except LabappError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {os_error_sentence(error)}")
