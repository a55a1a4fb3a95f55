"""`labapp import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from labapp.cli.terminal import StudyOption, print_table, print_warnings, printable, progress_bar
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions, named_values
from labapp.study.folder import Study

app = typer.Typer()


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


RateOption = Annotated[float | None, _option("--rate", "HZ", "The rate of a table without times.")]
Pairs = list[str] | None


@app.command("import")
def import_(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help='A recording, a pattern such as "raw/{participant}_day{session}.acq", or a BIDS '
            "folder. By default, the pattern that the study keeps.",
        ),
    ] = None,
    participant: Annotated[
        str | None, typer.Argument(metavar="[PARTICIPANT]", help="Unless the pattern says.")
    ] = None,
    session: Annotated[
        int | None,
        _option(
            "--session",
            "N",
            "The new session's number, or that of a session run with the external source.",
        ),
    ] = None,
    protocol: Annotated[
        str | None, _option("--protocol", "NAME", "iaps, unless you name another.")
    ] = None,
    events: Annotated[
        Path | None, _option("--events", "FILE", "A table with a row for each trial, or a pattern.")
    ] = None,
    channel: Annotated[
        Pairs, _option("--channel", "ROLE=NAME", "A label, #3, CH28 or none.")
    ] = None,
    unit: Annotated[
        Pairs, _option("--unit", "ROLE=UNIT", "The unit of the file's values, such as sc=uS.")
    ] = None,
    rate_hz: RateOption = None,
    window_s: Annotated[
        float | None, _option("--window", "SECONDS", "How long each trial lasts.")
    ] = None,
    trials_from: Annotated[
        str | None,
        _option("--trials-from", "SOURCE", "markers, trigger, photodiode, a stream or none."),
    ] = None,
    only: Annotated[
        Pairs, _option("--only", "LABEL", "The labels or codes of trials; * is any text.")
    ] = None,
    condition: Annotated[
        Pairs, _option("--condition", "LABEL=NAME", "What a label or code stands for.")
    ] = None,
    column: Annotated[
        Pairs, _option("--column", "FIELD=NAME", "Which column of the events table holds what.")
    ] = None,
    offset_s: Annotated[
        float | None,
        _option("--offset", "SECONDS", "Where the table's time 0 lies in the recording."),
    ] = None,
    scale: Annotated[
        str | None, _option("--scale", "LOW:HIGH", "The ends of the rating scale.")
    ] = None,
    norm_scale: Annotated[
        str | None, _option("--norm-scale", "LOW:HIGH", "The norms' scale, beside ratings.")
    ] = None,
    session_name: Annotated[
        Pairs, _option("--session-name", "WORD=N", "The number of a {session} such as pre.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Import or attach anew what is in already.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Read and check everything, and store nothing.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Do without the choices that the study keeps.")
    ] = False,
    study: StudyOption = Path(),
) -> None:
    """Make sessions of recordings, or attach them to sessions run with the external source."""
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
    print_table(HEADER, ([printable(str(cell)) for cell in each.row] for each in done.outcomes))
    typer.echo(f"\n{done.summary}" + " Nothing was stored." * dry_run)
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
