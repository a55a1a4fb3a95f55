"""The feature table."""

from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import StudyOption, print_warnings, progress_bar

app = typer.Typer()


@app.command()
def features(
    participants: Annotated[list[str], typer.Argument(metavar="PARTICIPANT...")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write.")],
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the sessions follow several.")
    ] = None,
    keep_flagged: Annotated[
        bool, typer.Option("--keep-flagged", help="Also measure what failed the quality check.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Write a table of each trial's features, with a data dictionary."""
    from labapp.study.folder import Study
    from labapp.workflows.feature_export import export_features

    with progress_bar() as progress:
        files = export_features(
            Study.open(study), participants, out, protocol, keep_flagged, progress
        )
    print_warnings(files.warnings)
    typer.echo(f"Wrote {files.features} features of {files.trials} trials to {files.table}")
    typer.echo(f"What each column means: {files.dictionary}")
    typer.echo(f"Why values are missing: {files.missing}")
    typer.echo(f"Every standard measure, periods, time bins and beat intervals: {files.further}")
