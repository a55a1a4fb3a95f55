"""`labapp analyze`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import StudyOption, print_warnings, progress_bar
from labapp.errors import LabappError

app = typer.Typer()


@app.command()
def analyze(
    participants: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PARTICIPANT]...", help="By default, all real participants."),
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the sessions follow several.")
    ] = None,
    within: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="A factor within a person, or none. [default: session]"
        ),
    ] = None,
    between: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="A participant field that makes groups, or none."),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", help='Leave out trials, such as shock=1 or "rt>2".'),
    ] = None,
    leave_out_after: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", help="Leave out the trial that follows each such trial."),
    ] = None,
    features: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Analyse this table instead of sessions.")
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A measurement, though it gives a target away."),
    ] = None,
    not_feature: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default, a folder under reports/.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Test whether the conditions differ, and write a report with a CSV for each table."""
    gc.set_threshold(100_000)  # Collecting often would take a tenth of the time.
    from labapp.study.folder import Study
    from labapp.workflows import analyze as workflow

    if features and protocol:
        raise LabappError("A feature table has no protocol. Give --features or --protocol.")
    if (feature or not_feature) and not features:
        raise LabappError("--feature and --not-feature describe a table. Add --features.")
    choices = {"within": within, "between": between, "leave_out": leave_out}
    given = {key: x for key, x in (choices | {"leave_out_after": leave_out_after}).items() if x}
    if features and given:
        option = next(iter(given)).replace("_", "-")
        raise LabappError(f"--{option} is for sessions, and cannot go with --features.")
    with progress_bar() as progress:
        opened, codes = Study.open(study), participants or ()
        if features:
            analysis = workflow.analyze_table(
                opened, features, codes, out, progress, feature or (), not_feature or ()
            )
        else:
            analysis = workflow.analyze(opened, codes, protocol, out, progress, **given)
    print_warnings(analysis.warnings)
    typer.echo("\n".join((*analysis.headline, f"Report: {analysis.report}")))
