"""Reading normative ratings of pictures, onto the 1 to 9 scale."""

import re
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError, OptionError
from labapp.formats.tables.read_table import numeric_column, read_table
from labapp.formats.tables.table_layout import name_key
from labapp.study.stimuli.manifest import Stimulus
from labapp.wording import some_of

MAX_PICTURES = 50_000
_AXES = ["valence", "arousal"]
Scale = tuple[float, float]
_SCALE_AS_TYPED = "For example: --scale 1 7."


@dataclass(frozen=True)
class NormColumns:
    """The names of the table's columns. An empty one is looked for under its usual names."""

    id: str = ""
    valence: str = ""
    arousal: str = ""
    description: str = ""


_USUAL_NAMES = {
    "id": ("IAPS", "id", "stimulus", "slide", "picture", "image", "file"),
    "valence": ("valmn", "Valence_mean", "valence"),
    "arousal": ("aromn", "Arousal_mean", "arousal"),
    "description": ("desc", "Theme", "description"),
}


def read_norms(
    path: Path, named: NormColumns | None = None, scale: Scale | None = None
) -> tuple[list[Stimulus], list[str]]:
    """Return the rated pictures in order of id, and notes for the user.

    Ratings are rescaled from `scale` to 1 to 9. A picture that is rated twice gets its mean.
    """
    named = named or NormColumns()
    numbers = [*_USUAL_NAMES["valence"], *_USUAL_NAMES["arousal"], named.valence, named.arousal]
    texts = [*_USUAL_NAMES["id"], *_USUAL_NAMES["description"], named.id, named.description]
    table = read_table(path, expected=list(filter(None, numbers)), text=list(filter(None, texts)))
    if len(table) > MAX_PICTURES:
        raise LabappError(f"{path.name} has more than {MAX_PICTURES:,} rows. Keep those you need.")
    columns = _find_columns(table, named, path)
    ratings = pd.DataFrame(
        {
            "stimulus": table[columns.id].astype("str"),
            "description": table[columns.description].astype("str") if columns.description else "",
            "valence": numeric_column(table, columns.valence, path),
            "arousal": numeric_column(table, columns.arousal, path),
        }
    ).fillna({"description": ""})
    rated = ratings.dropna()
    if rated.empty:
        raise LabappError(f"{path.name} has no row with an id, a valence and an arousal.")
    if len(endless := rated[np.isinf(rated[_AXES]).any(axis=1)]):
        raise LabappError(
            f"In {path.name}, {endless['stimulus'].iloc[0]} has an infinite rating. Correct it."
        )
    low, high = scale or _known_scale(columns, rated, path)
    _check_scale(rated, low, high, path)
    slides = rated.groupby("stimulus").agg(
        {"description": "min", "valence": "mean", "arousal": "mean"}
    )
    slides[_AXES] = (1 + (slides[_AXES] - low) * 8 / (high - low)).round(6)

    notes = []
    if unrated := len(ratings) - len(rated):
        notes.append(f"{unrated} rows lack an id or a rating, and were left out.")
    if repeats := len(rated) - len(slides):
        notes.append(f"{repeats} rows rate a picture again; its ratings were averaged.")
    if (low, high) != (1, 9):
        notes.append(f"Ratings were rescaled from {low:g}–{high:g} to 1–9.")
    return [Stimulus(set="", **row) for row in slides.reset_index().to_dict("records")], notes


def _find_columns(table: pd.DataFrame, named: NormColumns, path: Path) -> NormColumns:
    present = {name_key(column): column for column in table}

    def find(what: str, name: str) -> str:
        keys = map(name_key, [name] if name else _USUAL_NAMES[what])
        return next((present[key] for key in keys if key in present), "")

    found = NormColumns(*map(find, _USUAL_NAMES, astuple(named)))
    if not found.id and not named.id and found.description == "Theme":
        found = replace(found, id=_oasis_id_column(table))
    # In the IAPS table, RTF control words spoil the header of the descriptions, before the ids.
    if not found.description and not named.description and found.id == "IAPS":
        before_ids = table.loc[:, :"IAPS"].iloc[:, :-1].select_dtypes(exclude="number")
        found = replace(found, description=next(iter(before_ids), ""))
    for what, column, name in zip(_USUAL_NAMES, astuple(found), astuple(named), strict=True):
        if not column and (name or what != "description"):
            raise OptionError(
                f"{path.name} has no {name or what} column; it has {some_of(table.columns, 30)}.",
                f"{what}_column",
                f"Name it with --{what}-column.",
            )
    return found


def _oasis_id_column(table: pd.DataFrame) -> str:
    """Find OASIS's ids, whose header cell is empty. A table without them uses its themes."""
    unnamed = [column for column in table if re.fullmatch(r"column_\d+", column)]
    for column in (*unnamed, table.columns[0]):
        is_rating = pd.api.types.is_float_dtype(table[column]) and (table[column] % 1).any()
        if not is_rating and table["Theme"].groupby(table[column]).nunique().max() == 1:
            return column
    return "Theme"


def _known_scale(columns: NormColumns, rated: pd.DataFrame, path: Path) -> Scale:
    """Return the scale of the IAPS or OASIS table, or 1 to 9 if the ratings plainly have that."""
    if columns.valence == "valmn":
        return 1, 9
    if (columns.valence, columns.description) == ("Valence_mean", "Theme"):
        return 1, 7
    values = rated[_AXES].to_numpy()
    if values.min() >= 1 and 7 < values.max() <= 9:
        return 1, 9
    raise OptionError(
        f"The ratings in {path.name} run from {values.min():g} to {values.max():g}, which fits "
        "several scales. Give the scale's ends.",
        "scale",
        _SCALE_AS_TYPED,
    )


def _check_scale(rated: pd.DataFrame, low: float, high: float, path: Path) -> None:
    if not low < high:
        raise OptionError("Give the scale's lower end first.", "scale", _SCALE_AS_TYPED)
    for what in _AXES:
        outside = rated[~rated[what].between(low, high)]
        if len(outside):
            raise OptionError(
                f"In {path.name}, {outside['stimulus'].iloc[0]} has a {what} of "
                f"{outside[what].iloc[0]:g}, outside the scale {low:g} to {high:g}. "
                "Correct it, or give the right scale.",
                "scale",
                _SCALE_AS_TYPED,
            )
