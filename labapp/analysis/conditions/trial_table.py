"""One table of every trial: who, what was shown, the answers, the measures, and what is unused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from labapp.analysis.conditions.named_columns import as_text, picked_by, spelt
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION
from labapp.analysis.conditions.variables import Variable, answers, of_sheets
from labapp.errors import LabappError
from labapp.features.session_measures import EVERY_FEATURE, Measures, Sheet
from labapp.roles import FEATURE_PREFIXES
from labapp.store.record import SessionRecord
from labapp.study.analysis_plan import AnalysisPlan, Rule
from labapp.wording import listed

TRIAL = [PERSON, SESSION, "trial"]
LEFT_OUT, WHY_MISSING = "left_out", "why_missing"
EVERY_TRIAL = "all trials"
SKIPPED, NO_CONDITION = "skipped", "no condition"
_FIRST = [*TRIAL, CONDITION, "stimulus", "block"]

Fields = Mapping[str, Mapping[str, object]]
"""Each participant's fields, by code and field name. An unknown value is None."""
Measured = Sequence[tuple[SessionRecord, Measures]]


@dataclass(frozen=True)
class TrialTable:
    """Every finished trial of the analysed sessions."""

    table: pd.DataFrame
    """`left_out` says why a trial is not used, and `why_missing` why a value is missing."""
    days: pd.DataFrame
    """A row for each session, with its participant's fields and the notes of that day."""
    fields: list[str]
    """The columns that are participant fields."""
    variables: dict[str, Variable]
    picked: dict[str, int]
    """How many trials each rule leaves out, beyond those that earlier rules left out."""

    @property
    def used(self) -> pd.DataFrame:
        return self.table[self.table[LEFT_OUT] == ""]

    @property
    def left_out(self) -> pd.DataFrame:
        return self.table[self.table[LEFT_OUT] != ""]

    @property
    def safe_to_average(self) -> pd.DataFrame:
        """Every trial, but with empty measures in those that are left out."""
        is_used = self.table[LEFT_OUT] == ""
        return self.table.assign(**{x: self.table[x].where(is_used) for x in self.variables})

    @property
    def ruled_out(self) -> pd.DataFrame:
        """The participant, session and number of each trial that a rule leaves out."""
        return self.table[self.table[LEFT_OUT].isin(list(self.picked))][TRIAL]


def labelled_trials(
    sessions: Sequence[tuple[SessionRecord, pd.DataFrame]], fields: Fields
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return a table of trials, a table of sessions, and the names of the participant fields.

    Both tables have a column for each participant field and each note of the day.
    """
    keys = [{PERSON: record.participant, SESSION: record.session} for record, _ in sessions]
    tables = [
        table.dropna(axis=1, how="all").assign(**key)
        for (_, table), key in zip(sessions, keys, strict=True)
    ]
    trials = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    trials = trials.rename(columns={name: f"log_{name}" for name in (LEFT_OUT, WHY_MISSING)})
    others = list(trials.columns.drop(_FIRST, errors="ignore"))
    trials = trials.reindex(columns=[*_FIRST, *others])
    people = pd.DataFrame([dict(fields[x.participant]) for x, _ in sessions], dtype=object)
    people = _prefix_taken(people, [*trials, LEFT_OUT, WHY_MISSING], "participant_")
    noted = pd.DataFrame([record.covariates | record.answers for record, _ in sessions])
    noted = _prefix_taken(noted.dropna(axis=1, how="all"), [*trials, *people], "session_")
    days = pd.concat([pd.DataFrame(keys), people, noted], axis=1)
    trials = trials.merge(days, on=[PERSON, SESSION], how="left")
    return trials[[*_FIRST, *people, *noted, *others]], days, list(people)


def _prefix_taken(table: pd.DataFrame, taken: Sequence[str], prefix: str) -> pd.DataFrame:
    """Put `prefix` before each column name that is already `taken`."""
    return table.rename(columns=lambda name: prefix + name if name in taken else name)


def trial_table(sessions: Measured, fields: Fields, plan: AnalysisPlan) -> TrialTable:
    """Join the sessions' trials with their measures and answers, and apply the plan's rules."""
    trials = [(record, measures.trials) for record, measures in sessions]
    table, days, of_people = labelled_trials(trials, fields)
    table[CONDITION] = _conditions(table)
    variables = of_sheets((measures.standard, measures.units) for _, measures in sessions)
    table = _prefix_taken(table, list(variables), "log_")
    is_measured = pd.Series(False, table.index)
    if sheets := [measures.standard for _, measures in sessions if len(measures.standard.table)]:
        measured = pd.concat(map(_with_reasons, sheets))
        measured = measured.reindex(columns=[*TRIAL, *variables, WHY_MISSING])
        table = table.merge(measured, on=TRIAL, how="left")
        is_measured = table[WHY_MISSING].notna()
    why_missing = table.pop(WHY_MISSING).fillna("") if sheets else ""
    variables = {name: variable for name, variable in variables.items() if name in table}
    for about, values in list(answers(table, (record.protocol for record, _ in sessions))):
        if values.notna().any():
            variables[about.name], table[about.name] = about, values.astype(float)
    for name in _declared_measures(table, plan, variables):
        variables[name] = Variable(name, name, "", f"The column {name} of the trials.")
        table[name] = pd.to_numeric(table[name], errors="coerce").astype(float)
    left_out = pd.Series("", table.index).where(is_measured, SKIPPED)
    left_out[(left_out == "") & table[CONDITION].isna()] = NO_CONDITION
    picked = {}
    for rule, is_picked in _picked(table, plan).items() if len(table) else ():
        picked[rule] = int((is_picked & (left_out == "")).sum())
        left_out[is_picked & (left_out == "")] = rule
    for text in plan.leave_out if table.empty else ():  # With no trials, rules pick sessions.
        is_picked = picked_by(Rule.parse(text), days)
        picked[text], days = int(is_picked.sum()), days[~is_picked]
    if any(picked.values()) and (days.empty or len(table)) and (left_out != "").all():
        raise LabappError(f"The rules leave out every trial. Check them: {listed(picked)}.")
    table = pd.concat([table, pd.DataFrame({LEFT_OUT: left_out, WHY_MISSING: why_missing})], axis=1)
    return TrialTable(table, days, of_people, variables, picked)


def _conditions(table: pd.DataFrame) -> pd.Series:
    """Return each trial's condition. If none has any, the classes of the norms take its place."""
    conditions = as_text(table[CONDITION])
    if conditions.notna().any():
        return conditions
    classes = table.reindex(columns=["valence_norm", "arousal_norm"]).dropna(axis=1, how="all")
    if classes.empty:
        return pd.Series(EVERY_TRIAL, table.index, "str")
    return classes.fillna("unclassed").astype(str).agg("-".join, axis=1)


def _with_reasons(sheet: Sheet) -> pd.DataFrame:
    """Return the sheet's table with a `why_missing` column."""
    reasons: dict[int, dict[str, list[str]]] = {}
    for trial, role, feature, reason in sheet.missing.itertuples(index=False):
        name = FEATURE_PREFIXES[role] if feature == EVERY_FEATURE else feature
        reasons.setdefault(trial, {}).setdefault(reason, []).append(name)
    texts = [
        "; ".join(f"{', '.join(names)}: {why}" for why, names in reasons.get(trial, {}).items())
        for trial in sheet.table["trial"]
    ]
    return sheet.table.assign(**{WHY_MISSING: texts})


def _declared_measures(
    table: pd.DataFrame, plan: AnalysisPlan, known: Mapping[str, Variable]
) -> list[str]:
    """Return the further columns of numbers that the plan names as measures."""
    typed = [*plan.primary, *(name for contrast in plan.contrasts for name in contrast.measures)]
    names = filter(None, (spelt(name, table.columns.drop(_FIRST)) for name in typed))
    return [
        name
        for name in dict.fromkeys(names)
        if name not in known and pd.to_numeric(table[name], errors="coerce").notna().any()
    ]


def _picked(table: pd.DataFrame, plan: AnalysisPlan) -> dict[str, pd.Series]:
    """Return the trials that each rule picks, by the rule's text in `left_out`."""
    picked = {text: picked_by(Rule.parse(text), table) for text in plan.leave_out}
    for text in plan.leave_out_after:
        is_picked = picked_by(Rule.parse(text), table)
        days = [table[PERSON], table[SESSION]]
        picked[f"after {text}"] = is_picked.groupby(days).shift(fill_value=False).astype(bool)
    return picked
