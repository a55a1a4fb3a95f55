"""`labapp tag`."""

from pathlib import Path
from typing import Annotated

import typer

from labapp.cli.terminal import ProtocolOption, StudyOption, print_warnings, progress_bar

app = typer.Typer()


@app.command()
def tag(
    participant: Annotated[str, typer.Argument(help="Someone who has rated film scenes.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The clips to tag.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write.")],
    protocol: ProtocolOption = "scenes",
    study: StudyOption = Path(),
) -> None:
    """Estimate valence and arousal for film clips that nobody has watched."""
    from labapp.study.folder import Study
    from labapp.workflows.tag_clips import tag_clips

    with progress_bar() as progress:
        tags = tag_clips(Study.open(study), participant, folder, out, protocol, progress)
    print_warnings(tags.warnings)
    typer.echo("\n".join((*tags.accuracy, f"Clips tagged: {tags.tagged}, in {tags.table}")))
