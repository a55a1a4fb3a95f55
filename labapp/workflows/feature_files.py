"""Builds the tables that `labapp features` writes, from each session's measures."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from labapp.features.registry import SIGNAL_UNIT
from labapp.features.session_measures import Measures, Sheet, joined_table
from labapp.roles import FEATURE_PREFIXES
from labapp.store.listing import SessionEntry, rehearsed_participants

REHEARSALS = "These are rehearsals and not people:"
"""Starts the rehearsal mark in a dictionary. It is part of the file format: do not reword it."""
DICTIONARY_COLUMNS = ("column", "set", "channel", "unit", "definition")
MISSING_COLUMNS = ("participant", "session", "trial", "channel", "feature", "reason")
INTERVALS_SUFFIX = ".rr.txt"
_LONGEST_PERIOD_NAME = 40  # characters, in a file's name
_OTHER_COLUMNS = {
    "participant": "The participant's code.",
    "session": "The session's number.",
    "trial": "The trial's number in its session. Skipped and practice trials have no row.",
    "block": "The block's number in its session.",
    "valence_norm": "positive or negative, by the picture's norms.",
    "arousal_norm": "high or low, by the picture's norms.",
    "valence_self": "positive or negative, as the participant rated it. Empty if unrated.",
    "arousal_self": "high or low, as the participant rated it. Empty if unrated.",
    "stimulus": "The name of what was shown.",
    "condition": "The trial's condition.",
    "valence_rating": "From 0 (unpleasant) to 1 (pleasant), as rated. Empty if unrated.",
    "arousal_rating": "From 0 (calm) to 1 (excited), as rated. Empty if unrated.",
    "period": "The stretch's name in its session.",
    "kind": "recording, rest, block, film, or drawn in the review.",
    "start_s": "The start, in seconds from the session's first sample.",
    "end_s": "The end, in seconds from the session's first sample.",
    "probe": "The probe's number in its session.",
    "sound": "The probe's name in the protocol.",
    "time_s": "When the probe began, in seconds from the session's first sample.",
}

Measured = list[tuple[SessionEntry, Measures]]


class _SessionSheet(NamedTuple):
    entry: SessionEntry
    sheet: Sheet
    signal_units: dict[str, str]


def session_name(entry: SessionEntry) -> str:
    return f"{entry.participant} session {entry.session}"


def _described(table: pd.DataFrame, sheets: Sequence[_SessionSheet]) -> dict[str, pd.DataFrame]:
    """Return the table, its dictionary and its missing values, by the suffix of each one's file."""
    return {"": table, ".dictionary": _dictionary(table, sheets), ".missing": _missing(sheets)}


def feature_tables(measured: Measured) -> dict[str, pd.DataFrame]:
    table = joined_table(measures.table for _, measures in measured)
    sheets = [_SessionSheet(entry, measures, measures.units) for entry, measures in measured]
    return _described(table, sheets)


def further_tables(measured: Measured) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each further table that has rows, after its file's name without ".csv"."""
    for name, part in (("trials", "standard"), ("periods", "periods"), ("probes", "probes")):
        sheets = [
            _SessionSheet(entry, sheet, measures.units)
            for entry, measures in measured
            if len((sheet := getattr(measures, part)).table)
        ]
        if sheets:
            table = pd.concat([session.sheet.table for session in sheets], ignore_index=True)
            for suffix, contents in _described(table, sheets).items():
                yield name + suffix, contents
    if bins := [_bins(entry, measures) for entry, measures in measured if len(measures.courses)]:
        yield "bins", pd.concat(bins)


def interval_files(measured: Measured) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each file of beat intervals, with one interval in ms per line.

    A gap starts a new file. Blocks and films get none, because there are many, and most are too
    short for a spectrum.
    """
    for entry, measures in measured:
        periods = measures.periods.table.query("kind not in ('block', 'film')")
        for role, beats in measures.beats.groupby("role"):
            for number, period in enumerate(periods.itertuples(), 1):
                inside = beats["start_s"].ge(period.start_s) & beats["end_s"].le(period.end_s)
                starts_s, ends_s = beats[inside][["start_s", "end_s"]].to_numpy().T
                after_gaps = np.flatnonzero(starts_s[1:] > ends_s[:-1]) + 1
                parts = np.split(1000 * (ends_s - starts_s), after_gaps) if len(ends_s) else []
                words = re.sub(r"\W+", "-", period.period).strip("-")[:_LONGEST_PERIOD_NAME]
                stem = f"{entry.participant}_{entry.session:02d}_{role}_{number}-{words}"
                for place, intervals_ms in enumerate(parts, 1):
                    name = f"{stem}_part-{place}" if len(parts) > 1 else stem
                    yield name + INTERVALS_SUFFIX, "".join(f"{ms:.1f}\n" for ms in intervals_ms)


def _bins(entry: SessionEntry, measures: Measures) -> pd.DataFrame:
    bins, units = measures.courses, measures.course_units
    return pd.DataFrame(
        {
            "participant": entry.participant,
            "session": entry.session,
            "trial": bins["trial"],
            "channel": bins["role"].map(FEATURE_PREFIXES),
            "time_s": bins["time_s"],
            "value": bins["value"].astype(np.float32),
            "value_unit": bins["role"].map({role: unit.value for role, unit in units.items()}),
            "change": bins["change"].astype(np.float32),
            "change_unit": bins["role"].map({role: unit.change for role, unit in units.items()}),
        }
    )


def _dictionary(table: pd.DataFrame, sheets: Sequence[_SessionSheet]) -> pd.DataFrame:
    rows, others = [], dict(_OTHER_COLUMNS)
    if rehearsed := rehearsed_participants(session.entry for session in sheets):
        others["participant"] += f" {REHEARSALS} {' '.join(rehearsed)}."
    for name in table:
        units = {}
        for entry, sheet, signal_units in sheets:
            if name in sheet.features:
                feature = sheet.features[name]
                signal_unit = signal_units[feature.role]
                units[session_name(entry)] = feature.unit.replace(SIGNAL_UNIT, signal_unit)
        if not units:
            rows.append((name, "", "", "", others[name]))
            continue
        unit = "; ".join(f"{unit} in {session}" for session, unit in units.items())
        if len(distinct := set(units.values())) == 1:
            unit = distinct.pop()
        rows.append((name, feature.set, FEATURE_PREFIXES[feature.role], unit, feature.definition))
    return pd.DataFrame(rows, columns=DICTIONARY_COLUMNS)


def _missing(sheets: Sequence[_SessionSheet]) -> pd.DataFrame:
    table = pd.concat(
        sheet.missing.assign(participant=entry.participant, session=entry.session)
        for entry, sheet, _ in sheets
    )
    table["channel"] = table["role"].map(FEATURE_PREFIXES)
    return table[[table.columns[0] if name == "trial" else name for name in MISSING_COLUMNS]]
