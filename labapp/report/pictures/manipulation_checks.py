"""Whether the pictures worked: ratings against norms, and the body's responses by condition."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from labapp.analysis.pictures.describe import ALL_SESSIONS, agreement, class_differences
from labapp.analysis.pictures.picture_trials import Trials, has_our_features
from labapp.features.picture_dictionary import FEATURES, HEADLINE_FEATURES
from labapp.features.registry import SIGNAL_UNIT
from labapp.report.number_text import NOTHING, decimal, percent, signed, span
from labapp.report.page_parts import Block, Heading, Section, Table, shown_table
from labapp.report.pictures import published
from labapp.report.pictures.class_courses import course_blocks
from labapp.report.pictures.picture_findings import PictureFindings
from labapp.report.session_overview import Sessions


def checks_section(findings: PictureFindings, sessions: Sessions) -> Section:
    blocks = [
        Heading("Ratings"),
        *_ratings(findings),
        Heading("The body's responses"),
        *course_blocks(sessions),
        *_responses(findings.people, sessions),
    ]
    return Section("Did the pictures work?", blocks)


def _ratings(findings: PictureFindings) -> Iterator[Block]:
    table = agreement(findings.people)
    if table.empty:
        yield "No trial has both a norm and a rating, so the two cannot be compared."
        return
    overall = table[table["session"] == ALL_SESSIONS]
    means = overall.groupby("dimension", sort=False)[["agreement", "kappa"]].mean()
    yield " ".join(
        f"Rated {dimension} matched the norms in {percent(row['agreement'])} of trials (Cohen's "
        f"kappa {decimal(row['kappa'])}; published: {published.KAPPA[dimension]})."
        for dimension, row in means.iterrows()
    )
    rows = []
    for who, kappas in table.groupby("participant", sort=False):
        cells = (_kappa_cells(kappas[kappas["dimension"] == name]) for name in means.index)
        rows.append([who, *chain(*cells)])
    rows.append(["Published", *(x for n in means.index for x in ("", "", published.KAPPA[n], ""))])
    columns = ("Trials", "Agreement", "Kappa", "Single days")
    headers = [(name.capitalize(), column) for name in means.index for column in columns]
    shown = shown_table(rows, ["Participant", *headers])
    yield Table("kappa", "Ratings against norms", table, shown)


def _kappa_cells(kappas: pd.DataFrame) -> list[object]:
    if kappas.empty:
        return [NOTHING] * 4
    overall, days = kappas.iloc[-1], kappas["kappa"].iloc[:-1].dropna()
    single_days = span(days, 2) if len(days) else NOTHING
    return [overall["rated"], percent(overall["agreement"]), decimal(overall["kappa"]), single_days]


def _responses(people: Sequence[Trials], sessions: Sessions) -> Iterator[Block]:
    if not people or not has_our_features(people[0].features):
        return
    names = [name for name in HEADLINE_FEATURES if name in people[0].features]
    targets = [target for target in people[0].labels if target.endswith("_norm")]
    rows = []
    for target in targets:
        days = pd.concat([class_differences(trials, target, names) for trials in people])
        for name, values in days.items():
            unit, mean = _unit(name, sessions), values.mean()
            alike = int((np.sign(values) == np.sign(mean)).sum())
            rows.append((target, name, unit, mean if unit else np.nan, alike, values.count()))
    columns = ["target", "feature", "unit", "difference", "sessions_alike", "sessions"]
    table = pd.DataFrame(rows, columns=columns)
    if not table["sessions"].any():
        return
    cells = []
    for name, values in table.groupby("feature", sort=False):
        cells.append([name, values["unit"].iloc[0] or "varies"])
        for row in values.itertuples():
            difference = signed(row.difference, 1 if abs(row.difference) >= 10 else 3)
            cells[-1] += [difference, f"{row.sessions_alike} of {row.sessions}"]
    titles = {"valence_norm": "Positive minus negative", "arousal_norm": "High minus low arousal"}
    headers = [(titles[x], column) for x in targets for column in ("Difference", "Same sign")]
    yield Table(
        "responses",
        "The standard measures by the pictures' norms",
        table,
        shown_table(cells, ["Measure", "Unit", *headers]),
        "The mean of the sessions' differences, and how many sessions share its sign. Positive "
        "pictures usually relax the corrugator and tense the zygomaticus; arousing ones give "
        "larger skin responses.",
    )


def _unit(name: str, sessions: Sessions) -> str:
    """Return a feature's unit, or "" if it differs between the sessions."""
    feature = ChainMap(*(session.measures.features for session in sessions), FEATURES)[name]
    if SIGNAL_UNIT not in feature.unit or not sessions:
        return feature.unit
    units = {session.measures.units.get(feature.role, "") for session in sessions} - {""}
    return feature.unit.replace(SIGNAL_UNIT, units.pop()) if len(units) == 1 else ""
