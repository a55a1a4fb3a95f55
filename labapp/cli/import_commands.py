"""The `import` command, which turns other programs' recordings into sessions."""

from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import (
    Repeatable,
    StudyOption,
    argument,
    flag,
    print_table,
    print_warnings,
    printable,
    progress_bar,
    valued,
)
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions, named_values
from labapp.study.folder import Study

app = typer.Typer()


RateOption = Annotated[
    float | None,
    valued("--rate", "HZ", "Give the sampling rate in Hz, for a file that does not state it."),
]


@app.command("import")
def import_(
    file: Annotated[
        Path | None,
        argument(
            "[FILE]",
            'Name a recording, a pattern such as "raw/{participant}_day{session}.acq", or a BIDS '
            "folder. The default is the pattern that the study last used.",
        ),
    ] = None,
    participant: Annotated[
        str | None,
        argument("[PARTICIPANT]", "Give the participant's code, unless the pattern has it."),
    ] = None,
    session: Annotated[
        int | None,
        valued(
            "--session",
            "N",
            "Give the number of the new session, or of a session run with the external source. "
            "The default is the participant's next number.",
        ),
    ] = None,
    protocol: Annotated[
        str | None, valued("--protocol", "NAME", "Import into this protocol instead of iaps.")
    ] = None,
    events: Annotated[
        Path | None,
        valued("--events", "FILE", "Read the trials from this table, or from a pattern's tables."),
    ] = None,
    channel: Annotated[
        Repeatable,
        valued(
            "--channel",
            "ROLE=NAME",
            "Say which channel has a role: by its label, as #3, as CH28, or none.",
        ),
    ] = None,
    unit: Annotated[
        Repeatable,
        valued("--unit", "ROLE=UNIT", "Give the unit of a channel's values, as in sc=uS."),
    ] = None,
    rate_hz: RateOption = None,
    window_s: Annotated[
        float | None, valued("--window", "SECONDS", "Give the length of each trial in seconds.")
    ] = None,
    trials_from: Annotated[
        str | None,
        valued(
            "--trials-from",
            "SOURCE",
            "Take the onsets from markers, trigger, photodiode or a named stream, or say none.",
        ),
    ] = None,
    only: Annotated[
        Repeatable,
        valued(
            "--only", "LABEL", "Take only this label or code for a trial. A * matches any text."
        ),
    ] = None,
    condition: Annotated[
        Repeatable,
        valued("--condition", "LABEL=NAME", "Say which condition a label or code stands for."),
    ] = None,
    column: Annotated[
        Repeatable,
        valued(
            "--column",
            "FIELD=NAME",
            "Say which column of the events table holds a field, as in onset=shown.",
        ),
    ] = None,
    offset_s: Annotated[
        float | None,
        valued(
            "--offset",
            "SECONDS",
            "Say how many seconds into the recording the events table's time 0 lies.",
        ),
    ] = None,
    scale: Annotated[
        str | None, valued("--scale", "LOW:HIGH", "Give the ends of the rating scale, as in 1:7.")
    ] = None,
    norm_scale: Annotated[
        str | None,
        valued(
            "--norm-scale",
            "LOW:HIGH",
            "Give the ends of the norms' scale, if the table has ratings too.",
        ),
    ] = None,
    session_name: Annotated[
        Repeatable,
        valued(
            "--session-name",
            "WORD=N",
            "Give the number of a session that a word names, as in pre=1.",
        ),
    ] = None,
    replace: Annotated[
        bool, flag("--replace", "Import or attach a recording again, although the study has it.")
    ] = False,
    dry_run: Annotated[
        bool, flag("--dry-run", "Read and check everything, but store nothing.")
    ] = False,
    fresh: Annotated[
        bool, flag("--fresh", "Ignore the options that the study keeps from earlier imports.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Turn recordings into sessions, or attach them to sessions run with the external source."""
    from labapp.workflows.import_choices import CHOICES_FILE, with_kept_choices
    from labapp.workflows.import_patterns import is_pattern

    options = ImportOptions(
        session=session,
        protocol=protocol,
        events=events,
        channels=named_values("--channel", channel),
        units=named_values("--unit", unit),
        rate_hz=rate_hz,
        window_s=window_s,
        trials_from=trials_from,
        only=only or (),
        conditions=named_values("--condition", condition),
        columns=named_values("--column", column),
        offset_s=offset_s,
        scale=_scale(scale),
        norm_scale=_scale(norm_scale),
        session_names=named_values("--session-name", session_name),
        replace=replace,
    )
    opened = Study.open(study)
    if file is None or not fresh:
        file, options, are_kept = with_kept_choices(opened, file, options)
        if are_kept:
            typer.echo(f"Using the choices in {CHOICES_FILE}; --fresh does without them.")
    (_import_many if is_pattern(file) else _import_one)(opened, file, participant, options, dry_run)


def _import_one(
    study: Study, file: Path, participant: str | None, options: ImportOptions, dry_run: bool
) -> None:
    from labapp.workflows.import_study import import_one

    with progress_bar() as progress:
        imported = import_one(study, file, participant, options, progress, dry_run)
    typer.echo("\n".join(map(printable, imported.summary)))
    print_warnings(imported.warnings)


def _import_many(
    study: Study, pattern: Path, participant: str | None, options: ImportOptions, dry_run: bool
) -> None:
    from labapp.workflows.import_choices import CHOICES_FILE
    from labapp.workflows.import_patterns import match_files
    from labapp.workflows.import_study import HEADER, import_study

    matches = match_files(pattern, participant, options)
    typer.echo("\n".join(map(printable, [*matches.plan(), ""])))
    with progress_bar() as progress:
        done = import_study(study, pattern, matches, options, progress, dry_run)
    print_warnings(done.warnings)
    rows = ([printable(str(cell)) for cell in row] for row in done.rows)
    print_table(HEADER, rows)
    typer.echo(f"\n{done.summary} Nothing was stored." if dry_run else f"\n{done.summary}")
    if done.choices_kept:
        typer.echo(f"The choices are in {CHOICES_FILE}: `labapp import` alone brings in new files.")
    raise typer.Exit(int(done.has_failures))


def _scale(typed: str | None) -> tuple[float, float] | None:
    if typed is None:
        return None
    try:
        low, high = map(float, typed.split(":"))
    except ValueError:
        raise LabappError("A scale is given by its two ends, as in --scale 1:9.") from None
    return low, high
