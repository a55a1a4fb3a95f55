"""Writing a table that is safe to open in a spreadsheet."""

from functools import lru_cache
from pathlib import Path

import pandas as pd

from labapp.files import atomic_file
from labapp.formats.tables.cell_values import escape_formula


def write_csv(table: pd.DataFrame, path: Path, separator: str = ",", missing: str = "") -> None:
    """Write a table without its index, all at once, so that no text can act as a formula.

    Such text gets a leading apostrophe, which `read_table` takes off again.
    """
    safe = table.set_axis([escape_formula(str(name)) for name in table], axis=1)
    for at, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_safe_cell(cell) for cell in table.iloc[:, at].tolist()]
            safe.isetitem(at, pd.Series(cells, index=table.index, dtype=object))
    with atomic_file(Path(path)) as draft:
        safe.to_csv(
            draft, sep=separator, na_rep=missing, index=False, encoding="utf-8", lineterminator="\n"
        )


def _safe_cell(cell: object) -> object:
    return _safe_text(str(cell)) if isinstance(cell, str | Path) else cell


@lru_cache(maxsize=4096)  # A long table has the same few labels again and again.
def _safe_text(text: str) -> str:
    # The csv module leaves a bare CR unquoted, and a reader would end the row there.
    return escape_formula(text.replace("\r\n", "\n").replace("\r", "\n"))
