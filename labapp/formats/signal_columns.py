"""The name, unit and numbers of one column in a table of samples."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.formats.tables.cell_values import is_number, typed_column
from labapp.formats.units import is_unit, seconds_per


@dataclass(frozen=True)
class Column:
    """A column's label and unit, and its channel number if AcqKnowledge exported it."""

    name: str
    unit: str
    number: int | None = None


def labelled_column(header: str, unit: str = "") -> Column:
    """Split a header such as "ECG (mV)" or "eda_uS" into its name and its unit."""
    header = unicodedata.normalize("NFKC", header)
    match = re.fullmatch(r"(.+?) *[(\[]([^()\[\]]+)[)\]]", header)
    if match and (is_unit(match[2]) or seconds_per(match[2])):
        return Column(match[1], match[2])
    suffix = re.search(r"[_ /]([muµμ][vs]|s|sec|V|volts)$", header, re.I)
    return Column(header, unit or (suffix[1] if suffix else ""))


def is_mostly_numbers(cells: pd.Series) -> bool:
    some = cells.iloc[:5000].dropna().astype(str)
    return 2 * sum(map(is_number, some)) > len(some)


def column_numbers(path: Path, cells: pd.Series, column: Column) -> np.ndarray:
    """Return a column as floats, or raise an error that names the cell that is not a number."""
    if not pd.api.types.is_numeric_dtype(cells):  # such as 1,500.25, which pandas leaves as text
        cells = typed_column(cells.fillna("").astype(str).str.strip().tolist(), set())
    if not pd.api.types.is_numeric_dtype(cells):
        wrong = (at for at, cell in enumerate(cells) if pd.notna(cell) and not is_number(str(cell)))
        at = next(wrong, None)
        has = f"{str(cells.iloc[at])[:40]!r} in data row {at + 1}" if at is not None else None
        raise LabappError(
            f"Column {column.name} of {path.name} has {has or 'both decimal points and commas'} "
            "among its numbers. Correct it, or empty the cell to mark the sample as missing. If "
            "another block of samples starts there, export each as its own file."
        )
    values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
