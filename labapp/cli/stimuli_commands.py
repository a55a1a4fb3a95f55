"""Commands that make a manifest."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labapp.cli.terminal import ProtocolOption, StudyOption, print_table, progress_bar
from labapp.study.folder import DEFAULT_PROTOCOL, Study

if TYPE_CHECKING:
    from labapp.workflows.stimuli import BuiltManifest

app = typer.Typer()
stimuli = typer.Typer(
    help="Set up the study's pictures, film clips or sounds.", no_args_is_help=True
)
app.add_typer(stimuli, name="stimuli")

Column = Annotated[str, typer.Option(metavar="NAME", help="For tables other than IAPS and OASIS.")]
Count = Annotated[int | None, typer.Option(metavar="N", help="Also changes the protocol file.")]
PerCondition = Annotated[
    int | None,
    typer.Option(
        "--per-condition", "--per-quadrant", metavar="N", help="Also changes the protocol file."
    ),
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="WORD_OR_ID", help="Leave these out. Repeatable.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Change the sets in mid-study.")]


@stimuli.command()
def build(
    norms: Annotated[Path, typer.Argument(help="A table of ratings: text, CSV or xlsx.")],
    images: Annotated[Path, typer.Option(metavar="DIR", help="The folder of pictures.")],
    exclude: Exclude = None,
    id_column: Column = "",
    valence_column: Column = "",
    arousal_column: Column = "",
    description_column: Column = "",
    scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The rating scale's ends."),
    ] = None,
    sessions: Count = None,
    per_quadrant: PerCondition = None,
    replace: Replace = False,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    study: StudyOption = Path(),
) -> None:
    """Choose matched sets of pictures from their norms."""
    from labapp.study.stimuli.norms import NormColumns
    from labapp.workflows.stimuli import build_pictures

    columns = NormColumns(id_column, valence_column, arousal_column, description_column)
    with progress_bar() as progress:
        built = build_pictures(
            Study.open(study),
            norms,
            images,
            protocol,
            exclude or (),
            columns,
            scale,
            sessions,
            per_quadrant,
            replace,
            progress,
        )
    _print(built)


@stimuli.command()
def pick(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER_OR_TABLE",
            help="A subfolder for each condition, or a table with the columns file and condition.",
        ),
    ],
    exclude: Exclude = None,
    sessions: Count = None,
    per_condition: PerCondition = None,
    replace: Replace = False,
    protocol: ProtocolOption = DEFAULT_PROTOCOL,
    study: StudyOption = Path(),
) -> None:
    """List and check stimuli that you have chosen yourself. No norms are needed."""
    from labapp.workflows.stimuli import pick_stimuli

    with progress_bar() as progress:
        built = pick_stimuli(
            Study.open(study),
            source,
            protocol,
            exclude or (),
            sessions,
            per_condition,
            replace,
            progress,
        )
    _print(built)


@stimuli.command()
def clips(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Scenes, and clips named neutral*.")
    ],
    sessions: Count = None,
    per_session: Count = None,
    replace: Replace = False,
    protocol: ProtocolOption = "scenes",
    study: StudyOption = Path(),
) -> None:
    """List and check a folder of film clips."""
    from labapp.workflows.stimuli import build_clips

    with progress_bar() as progress:
        built = build_clips(
            Study.open(study), folder, protocol, sessions, per_session, replace, progress
        )
    _print(built)


def _print(built: "BuiltManifest") -> None:
    print_table(built.summary.columns, built.summary.itertuples(index=False))
    typer.echo("\n".join(["", *built.notes, f"Manifest: {built.manifest}"]))
    if built.figure:
        typer.echo(f"Figure: {built.figure}")
