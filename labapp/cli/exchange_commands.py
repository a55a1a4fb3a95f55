"""Commands that look into a recording and export the study: `inspect` and `export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.import_commands import RateOption
from labapp.cli.terminal import (
    JsonOption,
    StudyOption,
    argument,
    flag,
    print_table,
    print_warnings,
    printable,
    progress_bar,
)
from labapp.study.folder import Study

app = typer.Typer()
export = typer.Typer(help="Write the study in another format.", no_args_is_help=True)
app.add_typer(export, name="export")

MARKERS_SHOWN = 20
_LONGEST_LABEL = 70  # characters


@app.command()
def inspect(
    file: Annotated[
        Path, argument("FILE", "Name a recording, such as an .acq, XDF, EDF or text file.")
    ],
    as_json: JsonOption = False,
    rate_hz: RateOption = None,
    study: StudyOption = Path(),
) -> None:
    """Show a recording's channels and markers."""
    from labapp.workflows.inspect_file import inspect_file

    contents = inspect_file(file, rate_hz)
    if as_json:
        channels = [
            {
                "name": channel.name,
                "unit": channel.unit,
                "rate": channel.rate_hz,
                "samples": channel.sample_count,
            }
            for channel in contents.channels
        ]
        markers = [{"time_s": mark.time_s, "label": mark.label} for mark in contents.markers]
        typer.echo(json.dumps({"channels": channels, "markers": markers}, indent=1))
    else:
        typer.echo(f"{file.name}: {contents.format}, {contents.duration_s:.1f} s\n")
        rows = []
        for number, channel in enumerate(contents.channels, 1):
            name, unit = _plain(channel.name), _plain(channel.unit) or "(none)"
            rate = f"{channel.rate_hz:g}"
            rows.append((f"#{number}", name, unit, rate, channel.sample_count, channel.role))
        print_table(("", "Channel", "Unit", "Hz", "Samples", "Role"), rows)
        for title, marks in (("Markers", contents.markers), ("Trigger pulses", contents.pulses)):
            more = f" (the first {MARKERS_SHOWN} follow)" if len(marks) > MARKERS_SHOWN else ""
            typer.echo(f"\n{title}: {len(marks)}{more}")
            for mark in marks[:MARKERS_SHOWN]:
                typer.echo(f"{mark.time_s:10.3f} s  {_plain(mark.label)}")
    print_warnings(contents.warnings)


@export.command()
def bids(
    folder: Annotated[Path, argument("DIR", "Name a new or empty folder for the dataset.")],
    rehearsals: Annotated[
        bool, flag("--include-rehearsals", "Also export simulated and replayed sessions.")
    ] = False,
    dates: Annotated[
        bool, flag("--include-dates", "Also export the date of each session.")
    ] = False,
    notes: Annotated[bool, flag("--include-notes", "Also export the free-text notes.")] = False,
    stimuli: Annotated[
        bool,
        flag("--include-stimuli", "Also export the pictures and clips, if you may share them."),
    ] = False,
    log_columns: Annotated[
        bool, flag("--include-log-columns", "Also export the other columns of imported tables.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Write the study's sessions as a BIDS dataset."""
    from labapp.workflows.export_bids import Include, export_bids

    include = Include(rehearsals, dates, notes, stimuli, log_columns)
    with progress_bar() as progress:
        exported = export_bids(Study.open(study), folder, include, progress)
    typer.echo(exported.summary)
    print_warnings(exported.warnings)


def _plain(text: str) -> str:
    """Make a label from a file short and safe to print."""
    return printable(text[:_LONGEST_LABEL])
