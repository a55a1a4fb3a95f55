import json
import shutil
from datetime import date

import pandas as pd
import pytest

import labapp
from labapp.errors import Cancelled, LabappError
from labapp.store.corrections import EVERY_ROLE, Correction, add_correction
from labapp.store.record import read_record
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study
from labapp.study.participants import Participant, save_participant
from labapp.workflows.analyze import analyze, analyze_table
from labapp.workflows.erase import erase_participant
from labapp.workflows.feature_export import export_features
from labapp.workflows.simulate import simulate
from testbed.inputs.day_tables import Recipe, day_table


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("simulated"))
    simulate(study, "S01", sessions=3, effect=2, trials=40)
    simulate(study, "S02", sessions=1, trials=8)
    return study


@pytest.fixture
def study(study, simulated):
    shutil.copytree(simulated.sessions, study.sessions, dirs_exist_ok=True)
    return study


def edit_record(folder, **changes):
    path = folder / "session.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


def steps_of(study, *arguments):
    steps = []
    analyze(study, *arguments, progress=lambda step, share_done: steps.append(step))
    return steps


def test_analyze_finds_the_planted_effect_and_evaluate_gives_the_same(study, cli):
    printed = cli("analyze", "s01").stdout
    folder = study.reports / "iaps-S01"
    assert printed.startswith("Rehearsal:") and str(folder / "report.html") in printed
    assert "Valence could be predicted on a new day" in printed
    page = (folder / "report.html").read_text("utf-8")
    assert page.count('<p class="rehearsal">') == page.count("<section") > 5
    assert "blocks of 5 from one condition" in page and "time_courses.svg" in page

    cli("features", "S01", "--out", "features.csv")
    table = pd.read_csv(study.root / "features.csv")
    pd.testing.assert_frame_equal(labapp.evaluate(table), pd.read_csv(folder / "accuracy.csv"))
    again = analyze_table(study, study.root / "features.csv")
    assert again.headline[0].startswith("Rehearsal")
    assert (again.report.parent / "accuracy.csv").read_bytes() == (
        folder / "accuracy.csv"
    ).read_bytes()


def test_one_stopped_session_says_what_cannot_be_given(study):
    edit_record(study.session_folder("S02", "iaps", 1), state="stopped")
    analysis = analyze(study, ["S02"], leave_out="trial=2")
    assert len(pd.read_csv(analysis.report.parent / "trials.csv")) == 8
    assert pd.read_csv(analysis.report.parent / "kappa.csv")["rated"].max() == 7
    assert "at least two sessions" in analysis.headline[-1]
    page = analysis.report.read_text("utf-8")
    assert "The session was stopped" in page and "Ratings against norms" in page


def test_sessions_of_one_date_are_not_called_a_new_day(study):
    for number in (1, 2):
        folder = study.session_folder("S01", "iaps", number)
        edit_record(folder, origin="recorded", started_at=f"2027-01-04T1{number}:00:00+00:00")
    analysis = analyze(study, ["S01"], leave_out="trial>20")
    assert "predicted in a new session" in analysis.headline[1]
    assert "new day" not in " ".join(analysis.headline)
    page = analysis.report.read_text("utf-8")
    assert "S01 had 2 sessions on 2027-01-04" in page


def test_the_cache_serves_until_a_correction_arrives(study):
    assert len(steps_of(study, ["S02"])) > 1
    assert steps_of(study, ["S02"]) == ["Writing the report"]
    rejection = Correction(action="reject", role="sc", trial=3, reason="cough")
    add_correction(study.session_folder("S02", "iaps", 1), rejection)
    assert "rejected in review: cough" in analyze(study, ["S02"]).report.read_text("utf-8")


def test_rehearsals_and_withdrawn_people_are_never_pooled_silently(study):
    edit_record(study.session_folder("S02", "iaps", 1), rehearsal=False, origin="imported")
    with pytest.raises(LabappError, match="S01 are a rehearsal, and are never pooled"):
        analyze(study, ["S01", "S02"])
    analysis = analyze(study)
    assert analysis.warnings == ("Left out, as rehearsals: S01.",)
    assert 'class="rehearsal"' not in analysis.report.read_text("utf-8")
    for code in ("S01", "S02"):
        save_participant(study, Participant(code=code, withdrawn_on=date(2027, 1, 1)))
    with pytest.raises(LabappError, match="having withdrawn: S01, S02"):
        analyze(study)


def test_several_protocols_need_a_choice_and_an_unknown_code_is_named(study):
    simulate(study, "S02", "iaps-mixed", sessions=1, trials=4)
    with pytest.raises(LabappError, match=r"iaps and iaps-mixed.*--protocol"):
        analyze(study, ["S02"])
    assert analyze(study, protocol="iaps-mixed").report.parent.name == "iaps-mixed-S02"
    with pytest.raises(LabappError, match="P99 has no sessions"):
        analyze(study, ["P99"])


def test_out_keeps_a_users_files_and_a_cancelled_analysis_writes_nothing(study, tmp_path):
    out = tmp_path / "out"

    def cancel(step, share_done):
        if share_done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        analyze(study, ["S02"], out=out, progress=cancel)
    assert not out.exists()
    out.mkdir()
    (out / "sessions.csv").write_text("mine")
    with pytest.raises(LabappError, match="would be replaced"):
        analyze(study, ["S02"], out=out)
    (out / "sessions.csv").rename(out / "mine.csv")
    for _ in range(2):
        analyze(study, ["S02"], out=out)
    assert (out / "mine.csv").read_text() == "mine"


def test_a_table_as_a_european_spreadsheet_saves_it_gives_the_same_numbers(study, tmp_path):
    table = day_table(Recipe(features=8, days=2, blocks=8), 0, "007").iloc[:, [0, 1, 2, 3, 4, 8, 9]]
    saved = table.assign(valence_norm=table["valence_norm"].str.title())
    text = saved.rename(columns={"session": "SESSION"}).to_csv(sep=";", decimal=",", index=False)
    path = tmp_path / "Tabelle 1.csv"
    path.write_text(f"My study\n\n{text}\n", encoding="utf-8-sig")
    folder = analyze_table(study, path).report.parent
    found = pd.read_csv(folder / "accuracy.csv", dtype={"participant": str})
    pd.testing.assert_frame_equal(found, labapp.evaluate(table))
    with pytest.raises(LabappError, match=r"no participant P01. It has 007"):
        analyze_table(study, path, ["P01"])


def test_a_changed_report_keeps_the_earlier_one_until_its_participant_is_erased(study):
    page = analyze(study, ["S02"]).report
    page.write_bytes(first := page.read_bytes().replace(b"<footer>", b"<footer>Another day"))
    analyze(study, ["S02"])
    assert not (study.reports / "earlier").exists()
    page.write_bytes(first)
    assert analyze(study, ["S02"], leave_out="trial=2").report == page
    (kept,) = study.reports.glob("earlier/iaps-S02_*")
    assert (kept / "report.html").read_bytes() == first and (kept / "trials.csv").exists()
    save_participant(study, Participant(code="S02", withdrawn_on=date(2027, 1, 1)))
    erase_participant(study, "S02")
    assert not [path for path in study.reports.rglob("*") if path.is_file()]


def test_the_report_tells_of_resuming_an_earlier_attempt_and_missing_values(study):
    folder = study.session_folder("S02", "iaps", 1)
    edit_record(shutil.copytree(folder, folder.with_suffix(".void-1")), void_reason="fire")
    SessionWriter.resume(folder).finish("complete")
    first, second = read_record(folder).parts
    minutes = (second.started_at - first.started_at).total_seconds() / 60
    for role, trial in ((EVERY_ROLE, 2), ("sc", 3)):
        add_correction(folder, Correction(action="reject", role=role, trial=trial, reason="moved"))
    analysis = analyze(study, ["S02"])
    page = analysis.report.read_text("utf-8")
    assert "an earlier attempt was voided (fire)" in analysis.warnings[0]
    assert "complete, resumed once" in page and f"{minutes:.1f} min after it began" in page
    assert "In 1 of 8 trials, every signal was rejected: by hand (1 trial)" in page
    assert "kept another were 1 for skin conductance" in page
    trials = pd.read_csv(analysis.report.parent / "trials.csv")
    missing = pd.read_csv(analysis.report.parent / "missing_values.csv")
    reasons = missing.query("measure == 'SC-response-magnitude'").set_index("trial")["reason"]
    assert list(reasons.index) == list(trials["trial"][trials["SC-response-magnitude"].isna()])
    assert reasons[3] == "rejected: moved"


def test_a_feature_table_of_nobody_in_particular_has_the_people_of_an_analysis(study):
    edit_record(study.session_folder("S02", "iaps", 1), rehearsal=False, origin="imported")
    files = export_features(study, [], study.root / "features.csv")
    assert set(pd.read_csv(files.table)["participant"]) == {"S02"}
    assert files.warnings[0] == "Left out, as rehearsals: S01."
