"""Commands that look into a recording and write BIDS."""

import json
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.import_commands import RateOption
from labapp.cli.terminal import (
    JsonOption,
    StudyOption,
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


FileArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A recording: .acq, XDF, EDF, text and more.")
]


@app.command()
def inspect(
    file: FileArgument,
    as_json: JsonOption = False,
    rate_hz: RateOption = None,
    study: StudyOption = Path(),
) -> None:
    """Show a recording's channels and markers."""
    from labapp.workflows.inspect_file import inspect_file

    found = inspect_file(file, rate_hz)
    if as_json:
        channels = [
            {
                "name": each.name,
                "unit": each.unit,
                "rate": each.rate_hz,
                "samples": each.sample_count,
            }
            for each in found.channels
        ]
        markers = [{"time_s": each.time_s, "label": each.label} for each in found.markers]
        typer.echo(json.dumps({"channels": channels, "markers": markers}, indent=1))
    else:
        typer.echo(f"{file.name}: {found.format}, {found.duration_s:.1f} s\n")
        rows = [
            (
                f"#{number}",
                _plain(c.name),
                _plain(c.unit) or "(none)",
                f"{c.rate_hz:g}",
                c.sample_count,
                c.role,
            )
            for number, c in enumerate(found.channels, 1)
        ]
        print_table(("", "Channel", "Unit", "Hz", "Samples", "Role"), rows)
        for title, marks in (("Markers", found.markers), ("Trigger pulses", found.pulses)):
            more = f" (the first {MARKERS_SHOWN} follow)" if len(marks) > MARKERS_SHOWN else ""
            typer.echo(f"\n{title}: {len(marks)}{more}")
            for mark in marks[:MARKERS_SHOWN]:
                typer.echo(f"{mark.time_s:10.3f} s  {_plain(mark.label)}")
    print_warnings(found.warnings)


@export.command()
def bids(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    rehearsals: Annotated[
        bool, typer.Option("--include-rehearsals", help="Also simulated and replayed sessions.")
    ] = False,
    dates: Annotated[
        bool, typer.Option("--include-dates", help="Also the date of each session.")
    ] = False,
    notes: Annotated[
        bool, typer.Option("--include-notes", help="Also the free-text notes.")
    ] = False,
    stimuli: Annotated[
        bool,
        typer.Option("--include-stimuli", help="Also pictures and clips, if you may share them."),
    ] = False,
    log_columns: Annotated[
        bool, typer.Option("--include-log-columns", help="Also the other columns of imported logs.")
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
    return printable(text[:70])
