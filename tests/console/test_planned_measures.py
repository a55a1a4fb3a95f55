"""The editor accepts the measures that the analysis does, and refuses other names."""

from dataclasses import replace

import pytest

from labapp.analysis.conditions.condition_analysis import analyse_conditions
from labapp.analysis.conditions.trial_table import trial_table
from labapp.features.table import session_measures
from labapp.store.after_recording import update_record
from labapp.store.record import read_record
from labapp.study.analysis_plan import AnalysisPlan
from labapp.workflows.planned_measures import unknown_measures
from labapp.workflows.protocol_editing import open_draft
from labapp.workflows.simulate import simulate

_QUESTIONS = """
[[before]]
step = "questionnaire"
file = "mood.csv"

[[trial]]
step = "choice"
name = "seen"
labels = ["Yes", "No"]
"""


def problems(study, draft, names):
    planned = replace(draft, values=draft.values | {"analysis": {"primary": list(names)}})
    return [mistake.problem for mistake in unknown_measures(study, planned)]


@pytest.mark.parametrize("name", ["picture-startle", "iaps"])
def test_every_measure_of_the_analysis_is_accepted_before_there_are_data(study, name):
    if name == "picture-startle":
        (study.protocols / "mood.csv").write_text("item,text,points,score\na,Calm?,5,ease", "utf-8")
        path = study.protocols / f"{name}.toml"
        path.write_text(path.read_text("utf-8") + _QUESTIONS, "utf-8")
    (folder,) = simulate(study, "S01", protocol=name, sessions=1, trials=8)
    sessions, plan = [(read_record(folder), session_measures(folder))], AnalysisPlan()
    trials = trial_table(sessions, {"S01": {}}, plan)
    numbers = trials.table.select_dtypes("number").drop(columns=["session", "trial", "block"])
    names = [*analyse_conditions(sessions, trials, plan).variables, *numbers.dropna(axis=1)]
    draft = replace(open_draft(study, name), name="without-sessions")
    assert len(names) > 50
    assert not [
        x for at in range(0, len(names), 100) for x in problems(study, draft, names[at : at + 100])
    ]


def test_other_names_are_refused_unless_a_session_or_the_file_has_them(study):
    draft = open_draft(study, "picture-ratings")
    assert "needs the signal Skin temperature" in problems(study, draft, ["TEMP-level-change"])[0]
    assert problems(study, draft, ["pupil_mm"])
    names = ["pupil_mm", "SC-response-magnitud"]
    written = replace(draft, text=f"analysis.primary = {names}")
    (problem,) = problems(study, written, names)
    assert "“SC-response-magnitude”" in problem
    (folder,) = simulate(study, "S01", protocol="picture-ratings", sessions=1, trials=3)
    update_record(folder, provenance=read_record(folder).provenance.changed(log_columns=names[:1]))
    assert not problems(study, draft, ["pupil_mm"])
    update_record(folder, origin="imported")
    assert not problems(study, draft, ["valence_rating"])
