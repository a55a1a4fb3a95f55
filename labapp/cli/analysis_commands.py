"""Commands that measure and analyse finished sessions: `features`, `analyze` and `tag`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import (
    ProtocolOption,
    Repeatable,
    SessionsProtocolOption,
    StudyOption,
    TableToWriteOption,
    argument,
    flag,
    print_warnings,
    progress_bar,
    valued,
)
from labapp.errors import LabappError
from labapp.study.folder import Study

app = typer.Typer()


@app.command()
def features(
    out: TableToWriteOption,
    participants: Annotated[
        list[str] | None, argument("PARTICIPANT...", "Give the codes, or none for everybody.")
    ] = None,
    protocol: SessionsProtocolOption = None,
    keep_flagged: Annotated[
        bool, flag("--keep-flagged", "Also measure the trials that failed the quality check.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Write a table of each trial's features, with a data dictionary."""
    from labapp.workflows.feature_export import export_features

    with progress_bar() as progress:
        opened = Study.open(study)
        files = export_features(opened, participants or [], out, protocol, keep_flagged, progress)
    print_warnings(files.warnings)
    typer.echo(f"Wrote {files.features} features of {files.trials} trials to {files.table}")
    typer.echo(f"What each column means: {files.dictionary}")
    typer.echo(f"Why values are missing: {files.missing}")
    typer.echo(f"Every standard measure, periods, time bins and beat intervals: {files.further}")


@app.command()
def analyze(
    participants: Annotated[
        Repeatable,
        argument(
            "[PARTICIPANT]...", "Give participants' codes. The default is every real participant."
        ),
    ] = None,
    protocol: SessionsProtocolOption = None,
    within: Annotated[
        Repeatable,
        valued(
            "--within",
            "COLUMN",
            "Use this trial column as a factor within a person, or say none. "
            "The default is the protocol's plan, or else session.",
        ),
    ] = None,
    between: Annotated[
        Repeatable,
        valued(
            "--between",
            "FIELD",
            "Divide people into groups by this participant field, or say none.",
        ),
    ] = None,
    leave_out: Annotated[
        Repeatable,
        valued(
            "--leave-out",
            "RULE",
            'Leave out the trials that match a rule, such as shock=1 or "rt>2".',
        ),
    ] = None,
    leave_out_after: Annotated[
        Repeatable,
        valued(
            "--leave-out-after",
            "RULE",
            "Leave out each trial that follows one that matches a rule.",
        ),
    ] = None,
    features: Annotated[
        Path | None,
        valued("--features", "TABLE", "Analyse this table of features instead of the sessions."),
    ] = None,
    feature: Annotated[
        Repeatable,
        valued(
            "--feature",
            "COLUMN",
            "Use this column of the table as a feature, although it alone predicts a target.",
        ),
    ] = None,
    not_feature: Annotated[
        Repeatable,
        valued("--not-feature", "COLUMN", "Do not use this column of the table as a feature."),
    ] = None,
    out: Annotated[
        Path | None,
        valued("--out", "DIR", "Write the report to this folder instead of one in reports/."),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Test whether the conditions differ, and write a report with a CSV file for each table."""
    gc.set_threshold(100_000)  # Frequent garbage collection would take a tenth of the time.
    from labapp.workflows import analyze as workflow

    if features and protocol:
        raise LabappError("A feature table has no protocol. Give --features or --protocol.")
    if (feature or not_feature) and not features:
        raise LabappError("--feature and --not-feature describe a table. Add --features.")
    choices = {
        "within": within,
        "between": between,
        "leave_out": leave_out,
        "leave_out_after": leave_out_after,
    }
    given = {key: values for key, values in choices.items() if values}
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


@app.command()
def tag(
    participant: Annotated[
        str, argument("PARTICIPANT", "Give the code of a participant who has rated film scenes.")
    ],
    folder: Annotated[Path, argument("DIR", "Name the folder that holds the new clips.")],
    out: TableToWriteOption,
    protocol: ProtocolOption = "scenes",
    study: StudyOption = Path(),
) -> None:
    """Estimate how a participant would rate the valence and arousal of new film clips."""
    from labapp.workflows.tag_clips import tag_clips

    with progress_bar() as progress:
        tags = tag_clips(Study.open(study), participant, folder, out, protocol, progress)
    print_warnings(tags.warnings)
    typer.echo("\n".join((*tags.accuracy, f"Clips tagged: {tags.tagged}, in {tags.table}")))
