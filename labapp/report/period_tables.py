"""The measures of each session's named periods."""

from collections.abc import Iterator

import pandas as pd

from labapp.features.registry import SIGNAL_UNIT
from labapp.report.page_parts import Table
from labapp.report.session_overview import Sessions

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


def period_tables(sessions: Sessions) -> Iterator[Table]:
    """Yield the periods' tables. The page shows the named periods, or else whole recordings."""
    measured = [session for session in sessions if session.measures.periods.features]
    if not measured:
        return
    table = pd.concat([session.measures.periods.table for session in measured], ignore_index=True)
    rows = table[table["kind"].isin(("rest", "drawn"))]
    rows = rows if len(rows) else table[table["kind"] == "recording"]
    headers, names = [("", key.capitalize()) for key in _KEYS], [x for x in _TITLES if x in table]
    for name in names:
        units = {
            feature.unit.replace(SIGNAL_UNIT, session.measures.units[feature.role])
            for session in measured
            if (feature := session.measures.periods.features.get(name))
        }
        channel, title = _TITLES[name]
        headers.append((channel, f"{title} ({' or '.join(sorted(units))})"))
    shown = rows[[*_KEYS, *names]].set_axis(pd.MultiIndex.from_tuples(headers), axis=1)
    note = (
        "periods.csv has every period and measure, and periods_missing.csv the reason for a dash."
    )
    yield Table("periods", "Named periods", table, shown, note, key_columns=2)
    missing = [session.measures.periods.missing.assign(**session.keys) for session in measured]
    yield Table("periods_missing", "", pd.concat(missing)[[*_KEYS, "role", "feature", "reason"]])
