"""The command line. Commands import their workflow when called, so that `--help` is quick."""

import io
import sys
from pathlib import Path

import typer

from labapp.cli import (
    analysis_commands,
    doctor_commands,
    exchange_commands,
    feature_commands,
    import_commands,
    run_commands,
    stimuli_commands,
    study_commands,
    tag_commands,
)
from labapp.cli.terminal import StudyOption
from labapp.errors import LabappError, os_error_sentence

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (
    study_commands,
    doctor_commands,
    stimuli_commands,
    run_commands,
    import_commands,
    exchange_commands,
    feature_commands,
    analysis_commands,
    tag_commands,
):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def console(context: typer.Context, study: StudyOption = Path()) -> None:
    """Run and analyse psychophysiology studies. With no command, open the console."""
    if context.invoked_subcommand is None:
        from labapp.console.app import open_console

        raise typer.Exit(open_console(study))
    # `labapp --study DIR COMMAND` means the same as `labapp COMMAND --study DIR`.
    default = {"study": study}
    nested = dict.fromkeys(("bids", "build", "clips", "pick"), default)
    context.default_map = {context.invoked_subcommand: default | nested}


def main() -> None:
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
