"""The factors and columns that a study's sessions have, found without reading their signals."""

from contextlib import suppress

import pandas as pd

from labapp.analysis.conditions.factors import default_between, makes_groups, varies_within
from labapp.analysis.conditions.named_columns import MAX_LEVELS, as_factor, spelt
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.analysis.conditions.trial_table import labelled_trials
from labapp.errors import LabappError
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.store.summary import EVENTS_FILE
from labapp.study.analysis_plan import Options
from labapp.study.folder import Study
from labapp.study.participants import fields_of
from labapp.study.protocol import load_protocol

_NO_FACTORS = (PERSON, CONDITION, "trial", "stimulus", "skipped", "gap", "late_frames", "code")


def options_of(study: Study, protocol: str) -> Options:
    """List the factors and columns to choose from, with the plan that a report would follow."""
    plan, sessions = load_protocol(study, protocol).analysis, []
    for entry in list_sessions(study, protocol=protocol):
        if not entry.can_be_read:
            continue
        with suppress(LabappError, OSError, ValueError):  # The analysis itself names any damage.
            path = entry.folder / EVENTS_FILE
            trials = pd.read_csv(path, sep="\t", na_values="n/a", keep_default_na=False)
            sessions.append((read_record(entry.folder), trials))
    if not sessions:
        return Options(plan, [], [], {})
    fields = fields_of(study, {record.participant for record, _ in sessions})
    table, _, of_people = labelled_trials(sessions, fields)
    counts = table.nunique()
    columns = {
        name: list(as_factor(table[name]).categories) if counts[name] <= MAX_LEVELS else []
        for name in table.columns[counts > 1]
    }
    with_levels = (name for name, levels in columns.items() if levels or name == SESSION)
    factors = [name for name in with_levels if name not in _NO_FACTORS]
    within = [name for name in factors if varies_within(table, name) and not name.endswith("_s")]
    between = [name for name in factors if not varies_within(table, name) and name != SESSION]
    grouping = [name for name in of_people if makes_groups(table, name)]
    groups = plan.between or default_between(grouping)
    usual = {"within": plan.within or [SESSION], "between": groups}
    used = {
        key: tuple(filter(None, (spelt(name, table) for name in names)))
        for key, names in usual.items()
    }
    within += [name for name in used["within"] if plan.within and name not in within]
    return Options(plan.model_copy(update=used), within, between, columns)
