import subprocess
import sys
from datetime import date

import pandas as pd
import pytest

from labapp.errors import LabappError
from labapp.run.preparation import RunRequest
from labapp.store.listing import list_sessions
from labapp.study.participants import load_participant
from labapp.study.rig import load_rig
from labapp.workflows.analyze import analyze
from labapp.workflows.erase import erase_participant
from labapp.workflows.feature_export import export_features
from labapp.workflows.run_session import prepare_run
from labapp.workflows.simulate import simulate
from labapp.workflows.study_setup import (
    add_participant,
    init_study,
    withdraw_participant,
)


def test_init_makes_a_study_and_never_replaces_a_file(cli, tmp_path):
    cli("init", tmp_path / "new")
    study = init_study(tmp_path / "new")
    assert {path.stem for path in study.protocols.iterdir()} == {
        "iaps",
        "iaps-mixed",
        "scenes",
        "recall",
        "picture-ratings",
        "picture-startle",
    }
    assert load_rig(study.rig_file).setups == {}
    for path in (study.rig_file, study.protocols / "iaps.toml"):
        path.write_text("# mine")
        init_study(study.root)
        assert path.read_text() == "# mine"


def test_a_code_is_given_once_in_any_letter_case(study):
    add_participant(study, "P01", date(2026, 3, 2), [" erotic ", ""])
    assert load_participant(study, "p01").exclusions == ("erotic",)
    with pytest.raises(LabappError, match="P01 already"):
        add_participant(study, "p01", None)


def test_erasing_needs_a_withdrawal_and_touches_nobody_else(study):
    for code in ("A", "B"):
        simulate(study, code, sessions=1, trials=1)
    with pytest.raises(LabappError, match="withdrawal"):
        erase_participant(study, "A")
    withdraw_participant(study, "A", "Felt unwell")
    assert len(list_sessions(study)) == 2
    erase_participant(study, "A")
    assert [entry.participant for entry in list_sessions(study)] == ["B"]
    assert load_participant(study, "A").withdrawn_on == date.today()
    assert load_participant(study, "A").withdrawal_note == ""


def test_the_participant_command_stores_exclusions(cli, study):
    cli("participant", "P01", "--consent", "--exclude", "snake")
    assert "snake, 3000" in cli("participant", "p01", "--exclude", "3000").stdout
    assert load_participant(study, "P01").consent_on == date.today()
    assert "no participant" in cli("participant", "P02", fails=True).stderr


@pytest.mark.parametrize("command", ["--help", "sessions"])
def test_quick_commands_import_no_heavy_library(study, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "labapp", command],
        cwd=study.root,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pylsl", "psychopy", "PyQt6"}


def test_a_command_in_a_subfolder_finds_its_study_and_none_guesses_one(cli, study, tmp_path):
    (study.root / "raw" / "week 1").mkdir(parents=True)
    cli("participant", "P01", "--exclude", "spider", "--study", "raw/week 1")
    assert load_participant(study, "P01").exclusions == ("spider",)
    assert list(study.root.rglob("sessions")) == [study.sessions]
    refused = cli("participant", "P01", "--exclude", "snake", "--study", tmp_path, fails=True)
    assert "is not a study" in refused.stderr
    assert not (tmp_path / "sessions").exists()


def test_a_drop_out_keeps_the_data_in_use_and_a_withdrawal_does_not(cli, study):
    for code in ("A", "B"):
        simulate(study, code, sessions=1, trials=1)
    cli("participant", "A", "--drop-out")
    withdraw_participant(study, "B")
    out = study.root / "features.csv"
    assert "having withdrawn: B" in export_features(study, ["A", "B"], out).warnings[0]
    assert set(pd.read_csv(out)["participant"]) == {"A"}
    with pytest.raises(LabappError, match="never analysed"):
        analyze(study, ["B"])
    with pytest.raises(LabappError, match="dropped out"):
        prepare_run(study, RunRequest("A", source="simulated"))
    cli("participant", "A", "--rejoin")
    assert prepare_run(study, RunRequest("A", source="simulated")).briefing.record.session == 2


@pytest.mark.parametrize("name", ["mine.csv", "mine.dictionary.csv", "mine.missing.csv"])
def test_a_feature_table_replaces_only_an_earlier_one(study, name):
    simulate(study, "A", sessions=1, trials=1)
    for _ in range(2):
        export_features(study, ["A"], study.root / "features.csv")
    own = "participant,session,trial,block,my rating\n"
    (study.root / name).write_text(own)
    with pytest.raises(LabappError, match="not a table that this command wrote"):
        export_features(study, ["A"], study.root / "mine.csv")
    assert (study.root / name).read_text() == own
