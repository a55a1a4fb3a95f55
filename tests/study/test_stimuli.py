import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from labapp.errors import LabappError
from labapp.simulation.generated_clips import stand_in_clip
from labapp.study.planning import History, make_plan
from labapp.study.protocol import load_protocol
from labapp.study.stimuli.check import check_plan_files
from labapp.study.stimuli.excluded_pictures import is_excluded
from labapp.study.stimuli.manifest import read_manifest
from labapp.study.stimuli.norms import NormColumns, read_norms
from labapp.workflows.stimuli import build_clips, build_pictures, pick_stimuli

# Made-up ratings in the layout of the IAPS table, with its counts per quadrant.
QUADRANT_RANGES = [
    (122, (6.04, 8.3), (5.48, 7.3)),
    (150, (6.04, 8.3), (2.5, 5.46)),
    (150, (1.4, 3.7), (5.48, 7.3)),
    (124, (1.9, 3.7), (3.5, 5.46)),
    (30, (3.8, 6.0), (2, 6)),
]


def save_picture(path, seed):
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (6, 8, 3), "u1")).save(
        path, "JPEG"
    )


@pytest.fixture(scope="module")
def norms():
    random = np.random.default_rng(1)
    rows = [
        (random.uniform(*valence), random.uniform(*arousal))
        for count, valence, arousal in QUADRANT_RANGES
        for _ in range(count)
    ]
    table = pd.DataFrame(rows, columns=["valmn", "aromn"]).round(2)
    table.insert(0, "IAPS", [str(2000 + number) for number in range(len(table))])
    table.insert(0, "desc", ["EroticCouple"] * 38 + ["Spider"] * 5 + ["Thing"] * (len(table) - 43))
    table.loc[353, ["IAPS", "valmn", "aromn"]] = "2352.1", 1.4, 7.3
    return table.assign(dom1mn=".", set=1)


@pytest.fixture(scope="module")
def images(norms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("IAPS 1–20 изображения")
    for number, slide in enumerate(norms["IAPS"]):
        save_picture(folder / f"{slide}.{'JPG' if number % 50 == 3 else 'jpg'}", number)
    return folder


def as_distributed(table, path):
    lines = table.to_csv(sep="\t", index=False).splitlines()
    preamble = (
        "{\\rtf1\\ansi\n{\\fonttbl\\f0 Helvetica;}\n{\\colortbl;}\n\\margl1440\n\\pard\\tx720\n\n"
    )
    path.write_text(preamble + "\\f0\\fs24 \\cf0 " + "\\\n".join(lines) + "}")
    return path


@pytest.fixture
def built(study, norms, images, tmp_path):
    return build_pictures(study, as_distributed(norms, tmp_path / "AllSubjects_1-20.txt"), images)


def test_sets_are_disjoint_extreme_and_matched(built):
    table = pd.read_csv(built.manifest, dtype={"stimulus": str})
    sets = table[table["set"].str.isdecimal()]
    assert sets["stimulus"].nunique() == 400 and "2352.1" in set(sets["stimulus"])
    assert set(sets.groupby(["set", "quadrant"]).size()) == {20}
    means = sets.groupby(["quadrant", "set"])[["valence", "arousal"]].mean().groupby("quadrant")
    assert (means.max() - means.min()).to_numpy().max() <= 0.05
    table["reach"] = (table["valence"] - 5).abs() + (table["arousal"] - 5.47).abs()
    for _, own in table.groupby("quadrant"):
        spare = own["set"] == "spare"
        assert own["reach"][spare].max() <= own["reach"][~spare].min() + 1e-9
    assert table["valence"][table["set"] == "practice"].between(3.71, 6.03).all()
    with Image.open(built.figure) as figure:
        assert figure.width > 500


@pytest.mark.parametrize(
    "resave",
    [
        lambda table, path: table.sample(frac=1, random_state=0).to_csv(path, index=False),
        lambda table, path: table.rename(columns=str.upper).to_csv(path, sep="\t", index=False),
        lambda table, path: table.astype({"IAPS": float}).to_csv(
            path, sep=";", decimal=",", index=False, encoding="utf-8-sig"
        ),
        lambda table, path: table.astype({"IAPS": float}).to_excel(path, index=False, startrow=2),
        lambda table, path: pd.concat([table, table[:12]]).to_csv(path, index=False),
    ],
)
def test_norms_read_the_same_however_they_were_saved(norms, tmp_path, resave):
    resave(norms, tmp_path / "norms.xlsx")
    clean = read_norms(as_distributed(norms, tmp_path / "clean.txt"))[0]
    assert read_norms(tmp_path / "norms.xlsx")[0] == clean
    assert len(clean) == len(norms) and clean[0].description == "EroticCouple"


def test_the_same_input_in_any_order_gives_the_same_manifest(built, study, norms, images, tmp_path):
    before = built.manifest.read_bytes()
    norms[::-1].to_csv(tmp_path / "reversed.csv", index=False)
    assert build_pictures(study, tmp_path / "reversed.csv", images).manifest.read_bytes() == before


def test_named_columns_need_a_scale_unless_it_is_plain(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("Bild;Wert;Erregung\na;1;4\nb;7;2,5\nb;5;2,5\n")
    named = NormColumns("bild", "wert", "erregung")
    with pytest.raises(LabappError, match="--id-column"):
        read_norms(path)
    with pytest.raises(LabappError, match="--scale"):
        read_norms(path, named)
    with pytest.raises(LabappError, match="b has a valence of 7"):
        read_norms(path, named, (1, 5))
    pictures = read_norms(path, named, (1, 7))[0]
    np.testing.assert_allclose([(p.valence, p.arousal) for p in pictures], [(1, 5), (23 / 3, 3)])


def test_a_shortfall_gives_counts_and_a_way_out_that_works(study, cli, norms, images, tmp_path):
    command = ("stimuli", "build", as_distributed(norms, tmp_path / "n.txt"), "--images", images)
    refusal = cli(*command, "--exclude", "erotic", fails=True).stderr
    assert "positive-high has 84" in refusal and "--per-quadrant 15" in refusal
    assert not study.manifest_file("iaps").exists()
    assert "positive-high  75" in cli(*command, "--exclude", "erotic", "--per-quadrant", 15).stdout
    manifest = read_manifest(study.manifest_file("iaps"))
    assert not any(is_excluded(picture, ["Erotic"]) for picture in manifest)
    assert len(make_plan(load_protocol(study, "iaps"), manifest, 5, 0).trials) == 60


def test_oasis_as_distributed_is_short_of_negative_high_arousal_pictures(study, shared, tmp_path):
    text = gzip.decompress((shared / "data/norms_oasis/oasis.csv.gz").read_bytes()).decode()
    path = tmp_path / "OASIS.csv"
    path.write_bytes("\r".join(text.removeprefix("id").splitlines()).encode())
    with pytest.raises(LabappError, match="negative-high has 58"):
        build_pictures(study, path, tmp_path)
    for number, picture in enumerate(read_norms(path)[0]):
        save_picture(tmp_path / f"{picture.description}.jpg", number)
    summary = build_pictures(study, path, tmp_path, sessions=2).summary
    assert (summary["In sets"] + summary["Spare"]).tolist() == [58, 107, 77, 290]


def test_one_participants_exclusions_get_matched_replacements_and_no_repeats(built, study):
    protocol, manifest = load_protocol(study, "iaps"), read_manifest(built.manifest)
    by_id = {picture.stimulus: picture for picture in manifest}
    seen = set()
    for session in range(1, 6):
        plan = make_plan(protocol, manifest, session, session, History(["spider", "2352.1"], seen))
        shown = [by_id[trial.stimulus] for trial in (*plan.practice, *plan.trials)]
        assert not any(p.description == "Spider" or p.stimulus == "2352.1" for p in shown)
        assert sum(picture.condition == "positive-high" for picture in shown) == 20
        seen |= {picture.stimulus for picture in shown}
    assert len(seen) == 5 * 82
    with pytest.raises(LabappError, match=r"positive-high pictures .* only \d+ spare"):
        make_plan(protocol, manifest, 1, 0, History(["erotic"]))


def test_sets_of_five_a_quadrant_are_matched_too(study, norms, images, tmp_path):
    path = as_distributed(norms, tmp_path / "n.txt")
    summary = build_pictures(study, path, images, per_quadrant=5).summary
    assert summary.iloc[:, -2:].astype(float).to_numpy().max() <= 0.05


def test_one_file_under_two_ids_is_not_shown(study, norms, images, tmp_path):
    own = shutil.copytree(images, tmp_path / "pictures")
    shutil.copyfile(own / "2001.jpg", own / "2200.jpg")
    built = build_pictures(study, as_distributed(norms, tmp_path / "n.txt"), own)
    assert not {"2001", "2200"} & {each.stimulus for each in read_manifest(built.manifest)}
    assert any("2001, 2200" in note for note in built.notes)


def test_a_misspelt_set_is_named(built):
    built.manifest.write_bytes(built.manifest.read_bytes().replace(b",spare,", b",spair,", 1))
    with pytest.raises(LabappError, match="is 'spair'"):
        read_manifest(built.manifest)


def test_missing_and_changed_files_are_named_before_a_session(study, norms, images, tmp_path):
    own = shutil.copytree(images, study.root / "pictures")
    (own / "2001.jpg").write_bytes(b"not a picture")
    built = build_pictures(study, as_distributed(norms, tmp_path / "n.txt"), own)
    assert any("cannot be decoded" in note and "2001" in note for note in built.notes)
    moved = study.root.rename(tmp_path / "moved")
    manifest = read_manifest(moved / "stimuli_manifest" / "iaps.csv")
    plan = make_plan(load_protocol(study, "iaps"), manifest, 1, 0)
    check_plan_files(load_protocol(study, "iaps"), plan, moved)
    Path(plan.trials[0].file).unlink()
    save_picture(plan.trials[1].file, 9999)
    with pytest.raises(LabappError, match=r"(?s)2 of this session's 82.*is missing.*checksum"):
        check_plan_files(load_protocol(study, "iaps"), plan, moved)


@given(st.integers(0, 3000), st.integers(0, 60), st.text('0123456789,."\n ab', max_size=4))
def test_an_altered_manifest_plans_a_session_or_says_what_is_wrong(built, study, at, cut, typed):
    text, altered = built.manifest.read_text("utf-8"), built.manifest.with_name("altered.csv")
    altered.write_text(text[:at] + typed + text[at + cut :], "utf-8")
    try:
        plan = make_plan(load_protocol(study, "iaps"), read_manifest(altered), 1, 0)
    except LabappError as error:
        assert "altered.csv" in str(error) or "manifest" in str(error)
    else:
        assert len({trial.stimulus for trial in plan.trials}) == 80


def test_a_folder_of_clips_becomes_a_checked_manifest(study, tmp_path):
    folder = tmp_path / "clips"
    scenes = [stand_in_clip(f"scene {number}", 2, folder) for number in range(4)]
    with pytest.raises(LabappError, match="no neutral clip"):
        build_clips(study, folder)
    stand_in_clip("Neutral", 30, folder)
    with pytest.raises(LabappError, match="--per-session 2"):
        build_clips(study, folder)
    manifest = read_manifest(build_clips(study, folder, per_session=2).manifest)
    assert sorted(clip.duration_s for clip in manifest) == [2, 2, 2, 2, 30]
    check_plan_files(
        films := load_protocol(study, "scenes"), make_plan(films, manifest, 1, 0), folder
    )
    scenes[0].write_bytes(scenes[0].read_bytes()[:20_000])
    with pytest.raises(LabappError, match="scene 0"):
        build_clips(study, folder)


def test_names_match_in_either_unicode_spelling(study, tmp_path):
    """macOS spells a file's ö as an o and an accent; a keyboard types one character."""
    typed, on_disk = "Vögel", "Vo\u0308gel"
    text = f'title = "T"\nroles = ["sc"]\nconditions."{typed}".count = 1\n'
    text += 'trial = [{ step = "picture", seconds = 1 }]\n'
    (study.protocols / "birds.toml").write_text(text, encoding="utf-8")
    (folder := tmp_path / "picked" / on_disk).mkdir(parents=True)
    for number, name in enumerate(("Mo\u0308we", "Amsel")):
        save_picture(folder / f"{name}.jpg", number)
    (kept,) = read_manifest(pick_stimuli(study, folder.parent, "birds", ["möwe"]).manifest)
    assert (kept.stimulus, kept.condition) == ("Amsel", typed)


def test_an_infinite_rating_is_refused_by_its_picture(tmp_path):
    (tmp_path / "norms.csv").write_text("id,valence,arousal\n1019,3.9,8.1\n1440,inf,4.6\n")
    with pytest.raises(LabappError, match="1440 has an infinite rating"):
        read_norms(tmp_path / "norms.csv")


@pytest.mark.parametrize(
    ("order", "ids"),
    [
        (["", "Theme", "Valence_mean", "Arousal_mean"], ["I1", "I2"]),
        (["Arousal_mean", "Valence_mean", "Theme", ""], ["I1", "I2"]),
        (["Arousal_mean", "Valence_mean", "Theme"], ["Acorns 1", "Acorns 2"]),
        (["Category", "Theme", "Valence_mean", "Arousal_mean"], ["Acorns 1", "Acorns 2"]),
    ],
)
def test_oasis_ids_are_found_in_any_order_of_columns(tmp_path, order, ids):
    table = pd.DataFrame(
        {"": ["I1", "I2"], "Theme": ["Acorns 1", "Acorns 2"], "Category": "Object"}
    )
    table = table.assign(Valence_mean=[4.6, 4.5], Arousal_mean=[2.3, 2.2])
    table[order].to_csv(tmp_path / "oasis.csv", index=False)
    assert [picture.stimulus for picture in read_norms(tmp_path / "oasis.csv")[0]] == ids


def test_a_rating_is_never_taken_for_a_description(tmp_path):
    (tmp_path / "norms.csv").write_text("valmn,what,IAPS,aromn\n3.9,Snake,1019,5.7\n")
    assert read_norms(tmp_path / "norms.csv")[0][0].description == "Snake"
