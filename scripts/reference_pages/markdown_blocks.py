"""Pieces of Markdown that the generated pages share."""

import re
from collections.abc import Iterable, Sequence


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or an empty text if there are no rows."""
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in rows]
    head = [f"| {' | '.join(headers)} |", f"|{'|'.join('---' for _ in headers)}|"]
    return "\n".join([*head, *lines]) if lines else ""


def code(text: object) -> str:
    return f"`{text}`"


def escaped(prose: str) -> str:
    """Keep Markdown from reading a help text's `*`, `<` and backslashes as markup."""
    pieces = re.split(r"(`+[^`]*`+)", prose)
    pieces[::2] = [re.sub(r"[*<\\]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
