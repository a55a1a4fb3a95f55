"""A lab's own study: its stimuli, its people, and the rotation of its sets."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from labapp import load_session
from labapp.errors import LabappError
from labapp.present.speaker import open_speaker
from labapp.run.preparation import RunRequest
from labapp.store.record import read_record
from labapp.study.participants import load_participant
from labapp.study.stimuli.manifest import read_manifest
from labapp.workflows.people import read_participants
from labapp.workflows.run_session import prepare_run
from labapp.workflows.simulate import simulate
from labapp.workflows.sound_level import protocols_with_sounds
from labapp.workflows.stimuli import build_pictures, pick_stimuli
from testbed.standins.lab import RIG, run_session, small_study

FOOD = """
title = "Food"
roles = ["ecg"]
sessions = 2
conditions.High-calorie.count = 2
conditions.tool.count = 2
trial = [{ step = "picture", seconds = 2 }, { step = "blank", seconds = 3 }]
"""


def pictures(folder, names):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(folder / name)
    return folder


@pytest.fixture
def food(study):
    (study.protocols / "food.toml").write_text(FOOD)
    names = [f"{kind}/{kind[0]}{n}.png" for kind in ("high-calorie", "Tool") for n in range(5)]
    return pictures(study.root / "pictures", names)


def test_a_folder_for_each_condition_needs_no_norms(cli, study, food):
    assert "High-calorie  4        1" in cli("stimuli", "pick", food, "--protocol", "food").stdout
    shown = pd.concat(load_session(folder).trials for folder in simulate(study, "S01", "food"))
    assert shown["stimulus"].is_unique and len(shown) == 8
    assert (
        shown["stimulus"].str[0].map({"h": "High-calorie", "T": "tool"}) == shown["condition"]
    ).all()
    pictures(food, ["fruit/apple.png"])
    with pytest.raises(LabappError, match="in no condition's folder"):
        pick_stimuli(study, food, "food")


def test_a_tables_other_columns_travel_with_the_trials(study, food):
    files = sorted(path.relative_to(food) for path in food.rglob("*.png"))
    rows = [f"{file};{file.parent};{n},5;=x{n}" for n, file in enumerate(files)]
    (food / "list.csv").write_text("\n".join(["File;Condition;kcal;source", *rows]))
    pick_stimuli(study, food / "list.csv", "food")
    trials = load_session(simulate(study, "S01", "food", 1)[0]).trials
    numbers = [[file.stem for file in files].index(name) for name in trials["stimulus"]]
    assert trials[["kcal", "source"]].to_numpy().tolist() == [[n + 0.5, f"=x{n}"] for n in numbers]


def test_a_neutral_row_is_refused_until_the_protocol_has_that_condition(tmp_path):
    lab = small_study(tmp_path / "lab")
    file = pictures(lab.root, ["cup.png"]) / "cup.png"
    table = pd.read_csv(lab.manifest_file("iaps"))
    cups = [
        {"stimulus": f"cup{n}", "set": n, "file": file, "quadrant": "neutral"} for n in (1, 2, 3)
    ]
    pd.concat([table, pd.DataFrame(cups)]).to_csv(lab.manifest_file("iaps"), index=False)
    with pytest.raises(LabappError, match="cup1 is of the condition neutral"):
        run_session(lab)
    with (lab.protocols / "iaps.toml").open("a") as protocol:
        protocol.write("[conditions.neutral]\ncount = 1\n")
    trials = load_session(run_session(lab)[0]).trials.set_index("condition")
    assert len(trials) == 5 and pd.isna(trials["valence_norm"]["neutral"])


def test_a_templates_pictures_are_chosen_by_their_ranges_and_matched(study, tmp_path):
    norms = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 9, (900, 2)), columns=["valence", "arousal"]
    )
    norms.to_csv(tmp_path / "norms.csv", index_label="id")
    folder = pictures(tmp_path / "pictures", [f"{n}.png" for n in range(900)])
    built = build_pictures(study, tmp_path / "norms.csv", folder, "picture-ratings", sessions=2)
    chosen = pd.DataFrame(map(vars, read_manifest(built.manifest))).query("set in ('1', '2')")
    assert set(chosen.groupby(["condition", "set"]).size()) == {12}
    assert chosen.query("condition == 'neutral'")["valence"].between(4.3, 5.7).all()
    means = chosen.groupby(["condition", "set"])["valence"].mean().unstack()
    assert (means["1"] - means["2"]).abs().max() < 0.05


def test_sets_rotate_in_a_new_study_and_not_in_one_under_way(tmp_path):
    def sets_of(study, code):
        sets = {item.stimulus: item.set for item in read_manifest(study.manifest_file("iaps"))}
        return {
            sets[trial.stimulus] for trial in read_record(run_session(study, code)[0]).plan.trials
        }

    lab = small_study(tmp_path / "lab")
    assert sets_of(lab, "A") == {"1"}
    older = type(lab)(shutil.copytree(lab.root, tmp_path / "older"))
    assert [sets_of(lab, code) for code in "BCDCC"] == [{"2"}, {"3"}, {"1"}, {"1"}, {"2"}]
    path = older.sessions / "A/iaps-01/session.json"
    record = json.loads(path.read_bytes())
    del record["plan"]["set_shift"]
    path.write_text(json.dumps(record))
    assert [sets_of(older, code) for code in "BA"] == [{"1"}, {"2"}]


def test_a_real_session_with_sounds_needs_a_sound_device(study, food):
    if speaker := open_speaker():
        speaker.close()
        pytest.skip("this computer has a sound device")
    assert protocols_with_sounds(study) == []
    with_probe = FOOD.replace("seconds = 2", 'seconds = 2, sounds = [{ name = "probe" }]')
    (study.protocols / "food.toml").write_text(with_probe)
    study.rig_file.write_text(RIG)
    pick_stimuli(study, food, "food")
    assert protocols_with_sounds(study) == ["food"]
    with pytest.raises(LabappError, match="no sound device"):
        prepare_run(study, RunRequest("P01", "food"))


def test_fields_are_typed_or_read_from_a_table_and_checked(cli, study, tmp_path):
    study.fields_file.write_text(
        "# ours\n[participant.group]\nchoices = ['placebo', 'drug']\n"
        "[participant.age]\ntype = 'number'"
    )
    assert "placebo" in cli("participant", "S01", "--set", "Group=PLACEBO").stdout
    (folder,) = simulate(study, "S01", sessions=1, trials=1)
    table = tmp_path / "people.csv"
    rows = (
        "Participant;Session;age;Post code;sleep_h;exclude\nS01;1;23,5;007;6;spider\nS02;;%s;;;\n"
    )
    table.write_text(rows % "old")
    with pytest.raises(LabappError, match="row of S02: “age” should be a plain number"):
        read_participants(study, table)
    assert load_participant(study, "S01").fields == {"group": "placebo"}
    table.write_text(rows % 30)
    assert "2 participants and 1 session" in cli("participants", table).stdout
    stored = load_participant(study, "S01")
    assert stored.fields == {"group": "placebo", "age": 23.5, "Post_code": "007"}
    assert stored.exclusions == ("spider",) and read_record(folder).covariates == {"sleep_h": 6}
    assert study.fields_file.read_text().startswith("# ours")
