"""The signals' time courses, by condition."""

from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.analysis.pictures.describe import DIMENSIONS
from labapp.report.page_parts import Block, Table
from labapp.report.pictures.signal_figures import MAX_CONDITIONS, course_figure
from labapp.report.session_overview import MeasuredSession, stacked
from labapp.roles import EMG_ROLES

Sessions = Sequence[MeasuredSession]
_COURSE_ORDER = (*EMG_ROLES, "sc", "ecg", "pulse", "rsp", "temperature")
_TRIAL = ["participant", "session", "trial"]


def course_blocks(sessions: Sessions) -> Iterator[Block]:
    if not sessions:
        yield "A feature table holds no time courses. Analyse the sessions to see them."
        return
    if not any(len(each.measures.courses) for each in sessions):
        yield "No usable signal gives a time course."
        return
    trials = stacked(sessions, "trials")
    splits, is_group = _splits(trials), trials["participant"].nunique() > 1
    labels = pd.DataFrame(splits).assign(**trials[[*_TRIAL, "block"]]).groupby(_TRIAL[:2])
    units = pd.DataFrame(
        {role: unit for role, (_, unit) in each.measures.course_units.items()} for each in sessions
    )
    usual = units.mode().iloc[0]
    is_usual, over = units == usual, ["participant"] if is_group else ["session", "block"]
    in_other_units = (units.notna() & ~is_usual).any(axis=None)
    curve = ["role", "condition", "time_s"]
    totals: dict[str, list[pd.DataFrame]] = {split: [] for split in splits}
    # Summed session by session, since everybody's bins together would be large.
    for each, (_, kept) in zip(sessions, is_usual.iterrows(), strict=True):
        if len(bins := each.measures.courses):
            bins = bins[bins["role"].isin(kept.index[kept])]
            bins = bins.merge(labels.get_group(tuple(each.keys.values())), on="trial")
            for split, parts in totals.items():
                by = [bins["role"], bins[split].rename("condition"), "time_s", *over]
                parts.append(bins.groupby(by)["change"].agg(["sum", "count"]))
    tables = []
    for split, parts in totals.items():
        total = pd.concat(parts).groupby([*curve, *over]).sum()
        means = (total["sum"] / total["count"]).groupby(curve).agg(["mean", "sem", "count"])
        tables.append(means.reset_index().assign(split=split))
    table = pd.concat(tables).sort_values(
        "role", key=lambda x: x.map(_COURSE_ORDER.index), kind="stable"
    )
    table.insert(1, "unit", table["role"].map(usual))
    if len(table):
        yield course_figure(table, "participants" if is_group else "blocks")
        yield Table("time_courses", "", table)
    if in_other_units:
        yield "Sessions that have a signal in another unit are left out of that signal's panels."


def _splits(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """By the norms, or else the ratings, or else the conditions as an import named them."""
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
