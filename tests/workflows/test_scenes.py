"""The film study from sessions to its report and its tags, also where data are lacking."""

import html
import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import tomlkit

import labapp
from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.simulation.generated_clips import stand_in_clip
from labapp.simulation.ratings import clip_affect
from labapp.store.events import events_of_trials
from labapp.store.finished_session import write_session
from labapp.study.folder import Study
from labapp.study.plan import Plan
from labapp.workflows.analyze import analyze
from labapp.workflows.simulate import simulate
from labapp.workflows.stimuli import build_clips
from labapp.workflows.tag_clips import tag_clips
from testbed.standins.desktop import Desktop


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("films"))
    simulate(study, "F1", "scenes")
    simulate(study, "F0", "scenes", effect=0)
    return study


@pytest.fixture(scope="module")
def unwatched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unwatched")
    for number in range(12):
        stand_in_clip(f"new {number}", 8, folder)
    return folder


def page(analysis):
    return html.unescape(analysis.report.read_text("utf-8"))


def table(analysis, name):
    return pd.read_csv(analysis.report.with_name(f"{name}.csv"))


def verdicts(analysis):
    return [line.split(".")[0] for line in analysis.headline[1:4]]


def test_a_planted_effect_is_recovered_and_none_is_not(simulated, monkeypatch):
    monkeypatch.setattr(
        "labapp.analysis.scenes.rating_errors.is_clear", lambda _: False
    )  # for speed
    group = analyze(simulated, protocol="scenes")
    scores = table(group, "scores").set_index("participant")
    assert scores.loc["F1", "beats_baseline"].all()
    assert not scores.loc["F0", "beats_baseline"].any()
    assert "Better in 1 of 2 participants" in page(group)
    assert "0.215" in page(group) and "0.17 to 0.25" in page(group)
    figures = {path.stem for path in group.report.parent.glob("figures/*")}
    assert figures >= {"estimated_against_rated", "scene_signals", "participants"}

    estimates, distances = table(group, "estimates"), table(group, "distances")
    misses = [estimates[f"{x}_estimate"] - estimates[f"{x}_rating"] for x in ("valence", "arousal")]
    means = np.hypot(*misses).groupby([estimates["participant"], estimates["source"]]).mean()
    means = means.unstack()
    assert distances[list(means)][:2].to_numpy() == pytest.approx(means.to_numpy())
    assert distances[list(means)].iloc[2].to_numpy() == pytest.approx(means.mean().to_numpy())


def test_with_no_effect_the_answer_is_no(simulated):
    assert verdicts(analyze(simulated, ["F0"])) == [
        f"From {source}: no better than the baseline"
        for source in ("physiology", "the clip's content", "both together")
    ]


def test_unwatched_clips_get_the_mood_that_they_were_made_with(simulated, unwatched, cli, tmp_path):
    folder = shutil.copytree(unwatched, tmp_path / "clips")
    (folder / "=broken.mp4").write_text("not a film")
    stand_in_clip("stand-in-scene-01", 20, folder / "old")
    done = cli("tag", "f1", folder, "--out", tmp_path / "tags.csv", "--study", simulated.root)
    assert done.stdout.count("The model is better than the mean") == 2
    assert "simulated" in done.stderr and "broken.mp4 cannot be decoded" in done.stderr
    tags = pd.read_csv(tmp_path / "tags.csv", index_col="clip")
    assert np.isnan(tags["valence"]["'=broken.mp4"]) and tags["problem"].count() == 1
    assert list(tags.index[tags["watched"]]) == ["old/stand-in-scene-01-20s.mov"]
    new = tags.filter(like="new", axis=0)
    moods = np.array([clip_affect(name.removesuffix("-8s.mov")) for name in new.index])
    for axis, mood in zip(("valence", "arousal"), moods.T, strict=True):
        assert np.abs(new[axis] - (4 + 3.5 * mood) / 8).mean() < 0.12
        assert (new[f"{axis}_error"] < new[f"{axis}_baseline_error"]).all()


def test_tags_say_when_they_are_no_better_than_the_mean(simulated, unwatched, tmp_path):
    tags = tag_clips(simulated, "F0", unwatched, tmp_path / "tags.csv")
    assert all("no better than the mean" in line for line in tags.accuracy)
    assert not pd.read_csv(tags.table).filter(like="beats_baseline").any(axis=None)


def test_tagging_says_why_it_cannot(study, unwatched, tmp_path):
    simulate(study, "F1", "scenes", sessions=1, trials=3)
    out = tmp_path / "tags.csv"
    for arguments, message in (
        (("F1", unwatched, out), "needs 8 rated scenes, and there are 3"),
        (("F9", unwatched, out), "F9 has no scenes sessions"),
        (("F1", study.protocols, out), "has no film clips"),
        (("F1", unwatched, tmp_path / "tags.xlsx"), "not the name of a CSV"),
        (("F1", unwatched, out, "iaps"), "shows no clips"),
    ):
        with pytest.raises(LabappError, match=message):
            tag_clips(study, *arguments)
    assert not out.exists()
    assert "Estimating the ratings was not tested" in analyze(study, ["F1"]).headline[-1]


@pytest.fixture
def imported(study):
    """Write 12 simulated scenes again as an import, which has no plan, with changes."""
    model = labapp.load_session(simulate(study, "S", "scenes", sessions=1, trials=12, effect=3)[0])

    def imported(code, roles=None, change=lambda trials: trials):
        record = model.record.model_copy(
            update={"participant": code, "origin": "imported", "plan": Plan(), "parts": []}
        )
        signals = {role: x for role, x in model.signals.items() if roles is None or role in roles}
        trials = model.trials.filter(regex="^(trial|stimulus|onset_s|duration_s|.*_rating)$")
        write_session(study, record, signals, events_of_trials(change(trials.copy())))
        return analyze(study, [code])

    imported.stimuli = list(model.trials["stimulus"])
    return imported


def test_the_report_follows_the_clips_as_they_are_listed_lost_and_moved(study, imported, tmp_path):
    analysis = imported("I1", roles=("sc", "zyg"))
    assert [x.endswith("not tested") for x in verdicts(analysis)] == [False, True, True]
    for words in ("is not in the manifest", "not recorded: Frontalis EMG", "no neutral clip"):
        assert words in page(analysis)

    folder = tmp_path / "clips"
    stand_in_clip("neutral", 30, folder)
    for name in imported.stimuli:
        stand_in_clip(name, 4, folder).rename(folder / f"{name}.mov")
    build_clips(study, folder, sessions=1, per_session=12)
    lost, changed = (folder / f"{name}.mov" for name in imported.stimuli[:2])
    lost.rename(tmp_path / "lost.mov")
    original = changed.read_bytes()
    changed.write_bytes((folder / "neutral-30s.mov").read_bytes())
    text = page(analyze(study, ["I1"]))
    assert "2 of 12 rated scenes have no content" in text
    assert f"{lost.name} is missing" in text and f"{changed.name} has changed" in text

    (tmp_path / "lost.mov").rename(lost)
    changed.write_bytes(original)
    features = table(analyze(study, ["I1"]), "features")
    assert features["VIDEO-motion"].notna().all()
    shutil.rmtree(folder)  # What was measured is kept by its checksum.
    assert table(analyze(study, ["I1"]), "features").equals(features)


def test_a_planned_clip_is_found_by_its_checksum_and_counts_once(study, tmp_path):
    model = labapp.load_session(simulate(study, "S", "scenes", sessions=1, trials=10)[0])
    folder, trials = tmp_path / "moved", []
    stand_in_clip("neutral", 30, folder)
    for trial in model.record.plan.trials:
        checksum = sha256_of(stand_in_clip(f"film {min(trial.trial, 9)}", 2, folder))
        trials.append(trial.model_copy(update={"file": "gone.mov", "checksum": checksum}))
    build_clips(study, folder, sessions=1, per_session=9)
    changes = {"participant": "P", "plan": Plan(trials=tuple(trials)), "parts": []}
    write_session(
        study, model.record.model_copy(update=changes), {}, events_of_trials(model.trials)
    )
    analysis = analyze(study, ["P"])
    assert "1 of 10 scenes repeat an earlier clip" in page(analysis)
    assert table(analysis, "estimates")["source"].value_counts().to_dict() == {"content": 9}


def test_a_groups_fusion_is_not_compared_with_a_mean_of_other_viewers(study):
    simulate(study, "A", "scenes", sessions=1, trials=8)
    model = labapp.load_session(simulate(study, "B", "scenes", sessions=1, trials=8)[0])
    assert "The better single source" in " ".join(analyze(study).headline)
    unattached = model.record.model_copy(update={"participant": "C", "parts": []})
    write_session(study, unattached, {}, events_of_trials(model.trials))
    assert "The better single source" not in " ".join(analyze(study).headline)


def test_missing_ratings_leave_what_can_be_given(imported):
    def some_unrated(trials):
        trials.loc[:2, "arousal_rating"] = np.nan
        return trials

    some = imported("I1", change=some_unrated)
    assert "3 of 12 scenes lack a rating" in page(some)
    assert list(table(some, "distances")["scenes"]) == [9]

    one_scale = page(imported("I2", change=lambda trials: trials.drop(columns="valence_rating")))
    assert "Only arousal was rated" in one_scale and "0.215" not in one_scale

    unrated = imported("I3", change=lambda trials: trials[["trial", "onset_s", "duration_s"]])
    assert "Estimating the ratings was not tested" in unrated.headline[-1]
    assert len(table(unrated, "features")) == 12
    assert unrated.report.with_name("figures").joinpath("scene_signals.svg").exists()


def test_a_run_in_the_real_window_ends_in_a_report(study, cli, monkeypatch):
    path = study.protocols / "scenes.toml"
    protocol = tomlkit.parse(path.read_text("utf-8"))
    protocol["timing"].update(baseline_s=12, rest_s=0, blank_s=0.5)
    protocol["design"]["practice_trials"] = 0
    path.write_text(tomlkit.dumps(protocol), "utf-8")
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        rehearsal = ("--source", "simulated", "--autopilot", "--trials", 8, "--speed", 25)
        cli("run", "F2", "--protocol", "scenes", *rehearsal)
    analysis = analyze(study)
    features = table(analysis, "features")
    assert len(features) == 8 and features[["VIDEO-motion", "AUDIO-energy"]].notna().all(axis=None)
    assert features["ZYG-EMG-energy"].notna().any()
    assert table(analysis, "distances")["content"].notna().all()
    assert "as few as 8 rated scenes" in page(analysis)
