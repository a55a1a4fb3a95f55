"""Which values of the leading measures are missing in the trials that are used, and why."""

import pandas as pd

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.observations import CONDITION
from labapp.analysis.conditions.trial_table import TRIAL
from labapp.features.session_measures import EVERY_FEATURE
from labapp.report.page_parts import Table, shown_table
from labapp.report.session_overview import Sessions

_COLUMNS = ["measure", *TRIAL, CONDITION, "reason"]


def missing_counts(findings: ConditionFindings) -> dict[str, int]:
    """Count the missing values of each planned or main measure that has any."""
    variables, used = findings.trials.variables, findings.trials.used
    names = [*findings.primary, *(name for name in variables if variables[name].is_main)]
    counts = {name: int(used[name].isna().sum()) for name in names if name in variables}
    return {name: count for name, count in counts.items() if count}


def missing_table(sessions: Sessions, findings: ConditionFindings) -> Table | None:
    """Make the table, which counts values by reason. Its file has a row for each value."""
    if not (counts := missing_counts(findings)):
        return None
    reasons = {
        (*session.keys.values(), trial, role if feature == EVERY_FEATURE else feature): reason
        for session in sessions
        for trial, role, feature, reason in session.measures.standard.missing.to_numpy()
    }
    used, rows = findings.trials.used, []
    for name in counts:
        role = findings.variables[name].role
        for *trial, condition in used[used[name].isna()][[*TRIAL, CONDITION]].to_numpy():
            reason = reasons.get((*trial, role)) or reasons.get((*trial, name))
            rows.append((name, *trial, condition, reason or "not recorded"))
    data = pd.DataFrame(rows, columns=_COLUMNS)
    lines = [
        (findings.variables[name].title, f"{counts[name]:,} of {len(used):,}", reason, count)
        for (name, reason), count in data.groupby(["measure", "reason"], sort=False).size().items()
    ]
    shown = shown_table(lines, ["Measure", "Missing", "Reason", "Trials"])
    note = (
        "A measure can be missing although its channel is usable. The file names each trial, and "
        "why_missing in trials.csv covers the other measures."
    )
    return Table("missing_values", "Missing values of the main measures", data, shown, note, 2)
