"""The measures of each session's named periods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.features.registry import SIGNAL_UNIT
from labapp.report.page_parts import Table
from labapp.report.session_overview import MeasuredSession

_KEYS = ["participant", "session", "period"]
_SHOWN = {
    "rate": "Rate",
    "rmssd": "RMSSD",
    "sdnn": "SDNN",
    "ln-hf": "HF",
    "ln-lf": "LF",
    "corrected-share": "Corrected",
}
_TITLES = {f"{x}-{name}": (x, title) for x in ("ECG", "PULSE") for name, title in _SHOWN.items()}
_TITLES |= {"RSP-rate": ("RSP", "Rate"), "SC-level-mean": ("SC", "Level")}
_TITLES |= {"SC-response-rate": ("SC", "Responses")}


def period_tables(sessions: Sequence[MeasuredSession]) -> Iterator[Table]:
    """The page has no blocks and no films, and a session's whole recording only if that is all."""
    measured = [each for each in sessions if each.measures.periods.features]
    if not measured:
        return
    table = pd.concat([each.measures.periods.table for each in measured], ignore_index=True)
    rows = table[table["kind"].isin(("rest", "drawn"))]
    rows = rows if len(rows) else table[table["kind"] == "recording"]
    headers, names = [("", key.capitalize()) for key in _KEYS], [x for x in _TITLES if x in table]
    for name in names:
        units = {
            feature.unit.replace(SIGNAL_UNIT, each.measures.units[feature.role])
            for each in measured
            if (feature := each.measures.periods.features.get(name))
        }
        channel, title = _TITLES[name]
        headers.append((channel, f"{title} ({' or '.join(sorted(units))})"))
    shown = rows[[*_KEYS, *names]].set_axis(pd.MultiIndex.from_tuples(headers), axis=1)
    note = (
        "periods.csv has every period and measure, and periods_missing.csv the reason for a dash."
    )
    yield Table("periods", "Named periods", table, shown, note, key_columns=2)
    missing = [each.measures.periods.missing.assign(**each.keys) for each in measured]
    yield Table("periods_missing", "", pd.concat(missing)[[*_KEYS, "role", "feature", "reason"]])
