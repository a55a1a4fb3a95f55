"""The signals' time courses, by the classes of valence and arousal."""

from collections.abc import Iterator

import pandas as pd

from labapp.analysis.conditions.condition_courses import bin_totals, usual_units
from labapp.analysis.pictures.describe import DIMENSIONS
from labapp.report.page_parts import Block, Table
from labapp.report.pictures.signal_figures import MAX_CONDITIONS, course_figure
from labapp.report.session_overview import Sessions, stacked
from labapp.roles import EMG_ROLES

_COURSE_ORDER = (*EMG_ROLES, "sc", "ecg", "pulse", "rsp", "temperature")
_POINT = ["role", "condition", "time_s"]


def course_blocks(sessions: Sessions) -> Iterator[Block]:
    if not sessions:
        yield "A feature table holds no time courses. Analyse the sessions to see them."
        return
    if not any(len(session.measures.courses) for session in sessions):
        yield "No usable signal gives a time course."
        return
    trials = stacked(sessions, "trials")
    measured = [(session.record, session.measures) for session in sessions]
    usual, is_group = usual_units(measured), trials["participant"].nunique() > 1
    owners, tables = trials[["participant"] if is_group else ["session", "block"]], []
    for split, classes in _splits(trials).items():
        totals = bin_totals(measured, trials, owners.assign(condition=classes))
        curves = (totals["sum"] / totals["count"]).sort_index(level=_POINT).groupby(_POINT)
        tables.append(curves.agg(["mean", "sem", "count"]).reset_index().assign(split=split))
    table = pd.concat(tables)
    table = table.sort_values("role", key=lambda x: x.map(_COURSE_ORDER.index), kind="stable")
    table.insert(1, "unit", table["role"].map(usual))
    if len(table):
        yield course_figure(table, "participants" if is_group else "blocks")
        yield Table("time_courses", "", table)
    units = (pair for _, measures in measured for pair in measures.course_units.items())
    if any(unit != usual[role] for role, (_, unit) in units):
        yield "Sessions that have a signal in another unit are left out of that signal's panels."


def _splits(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each way to split the trials: by norms, or else ratings, or else conditions."""
    splits = {}
    for dimension in DIMENSIONS:
        for name, source in ((dimension.capitalize(), "norm"), (f"Rated {dimension}", "self")):
            if trials[f"{dimension}_{source}"].notna().any():
                splits[name] = trials[f"{dimension}_{source}"]
                break
    conditions = trials["condition"]
    if not 0 < conditions.nunique() <= MAX_CONDITIONS:
        conditions = pd.Series("all trials", index=trials.index)
    return splits or {"Condition": conditions}
