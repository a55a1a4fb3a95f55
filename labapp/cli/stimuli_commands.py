"""The `stimuli` commands, which write a protocol's list of stimuli (its manifest)."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labapp.cli.terminal import (
    ProtocolOption,
    Repeatable,
    StudyOption,
    argument,
    flag,
    print_table,
    progress_bar,
    valued,
)
from labapp.study.folder import DEFAULT_PROTOCOL, Study

if TYPE_CHECKING:
    from labapp.workflows.stimuli import BuiltManifest

app = typer.Typer()
stimuli = typer.Typer(
    help="Set up the study's pictures, film clips or sounds.", no_args_is_help=True
)
app.add_typer(stimuli, name="stimuli")

SessionsOption = Annotated[
    int | None,
    valued("--sessions", "N", "Plan this many sessions, and change the protocol to match."),
]
PerConditionOption = Annotated[
    int | None,
    typer.Option(
        "--per-condition",
        "--per-quadrant",
        metavar="N",
        help="Show this many of each condition in a session, and change the protocol to match.",
    ),
]
ExcludeOption = Annotated[
    Repeatable,
    valued("--exclude", "WORD_OR_ID", "Leave out the stimuli that match. Repeat it for more."),
]
ReplaceOption = Annotated[
    bool, flag("--replace", "Replace the sets, although sessions have been run with them.")
]


def _column(name: str, content: str) -> Any:
    help_text = f"Name the column of {content}, unless the norms are IAPS or OASIS."
    return valued(name, "NAME", help_text)


@stimuli.command()
def build(
    norms: Annotated[Path, argument("NORMS", "Name a table of ratings in text, CSV or xlsx.")],
    images: Annotated[Path, valued("--images", "DIR", "Look for the pictures in this folder.")],
    exclude: ExcludeOption = None,
    id_column: Annotated[str, _column("--id-column", "picture ids")] = "",
    valence_column: Annotated[str, _column("--valence-column", "mean valence")] = "",
    arousal_column: Annotated[str, _column("--arousal-column", "mean arousal")] = "",
    description_column: Annotated[str, _column("--description-column", "descriptions")] = "",
    scale: Annotated[
        tuple[float, float] | None,
        valued("--scale", "LOW HIGH", "Give the ends of the norms' rating scale, as in 1 7."),
    ] = None,
    sessions: SessionsOption = None,
    per_quadrant: PerConditionOption = None,
    replace: ReplaceOption = False,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    study: StudyOption = Path(),
) -> None:
    """Choose matched sets of pictures from their norms."""
    from labapp.study.stimuli.norms import NormColumns
    from labapp.workflows.stimuli import build_pictures

    columns = NormColumns(id_column, valence_column, arousal_column, description_column)
    opened, terms, counts = Study.open(study), exclude or (), (sessions, per_quadrant)
    with progress_bar() as progress:
        built = build_pictures(
            opened, norms, images, protocol, terms, columns, scale, *counts, replace, progress
        )
    _print_manifest(built)


@stimuli.command()
def pick(
    source: Annotated[
        Path,
        argument(
            "FOLDER_OR_TABLE",
            "Name a folder with a subfolder for each condition, "
            "or a table with the columns file and condition.",
        ),
    ],
    exclude: ExcludeOption = None,
    sessions: SessionsOption = None,
    per_condition: PerConditionOption = None,
    replace: ReplaceOption = False,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    study: StudyOption = Path(),
) -> None:
    """List and check stimuli that you have chosen yourself. No norms are needed."""
    from labapp.workflows.stimuli import pick_stimuli

    opened, terms, counts = Study.open(study), exclude or (), (sessions, per_condition)
    with progress_bar() as progress:
        built = pick_stimuli(opened, source, protocol, terms, *counts, replace, progress)
    _print_manifest(built)


@stimuli.command()
def clips(
    folder: Annotated[
        Path, argument("DIR", "Name the folder of scenes and of baseline clips named neutral*.")
    ],
    sessions: SessionsOption = None,
    per_session: Annotated[
        int | None,
        valued(
            "--per-session", "N", "Show this many scenes in a session, and change the protocol too."
        ),
    ] = None,
    replace: ReplaceOption = False,
    protocol: ProtocolOption = "scenes",
    study: StudyOption = Path(),
) -> None:
    """List and check a folder of film clips."""
    from labapp.workflows.stimuli import build_clips

    opened = Study.open(study)
    with progress_bar() as progress:
        built = build_clips(opened, folder, protocol, sessions, per_session, replace, progress)
    _print_manifest(built)


def _print_manifest(built: "BuiltManifest") -> None:
    print_table(built.summary.columns, built.summary.itertuples(index=False))
    typer.echo("\n".join(["", *built.notes, f"Manifest: {built.manifest}"]))
    if built.figure:
        typer.echo(f"Figure: {built.figure}")
