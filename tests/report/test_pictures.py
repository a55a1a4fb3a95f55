import html
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labapp.analysis.pictures.picture_accuracies import score_participants
from labapp.analysis.pictures.picture_trials import TARGETS, split_participants
from labapp.analysis.scores import score_table
from labapp.features.picture_dictionary import TOOLBOX_FEATURES
from labapp.progress import silent
from labapp.report.build_report import report_of_table
from labapp.report.page_parts import write_report
from labapp.report.pictures.credit import shares_sentence
from labapp.report.pictures.participant_scores import cached_scores
from labapp.report.pictures.picture_answer import own_answer
from labapp.report.pictures.picture_findings import PictureFindings
from testbed.inputs.day_tables import Recipe, day_table


def answer(table):
    """The opening section alone, which spares the other figures."""
    people = split_participants(table)
    return own_answer(PictureFindings(people, score_participants(people)))


def written(table, folder):
    report = report_of_table(table, "table.csv", (), silent)
    page = write_report(report, folder).read_text("utf-8")
    return report, page, html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.S))


def test_a_groups_headline_counts_only_those_in_its_means():
    recipe = Recipe(features=4, informative=2, days=2, blocks=8, effect=2)
    table = pd.concat(day_table(recipe, seed, f"P{seed}") for seed in range(3))
    table = table[(table["participant"] != "P2") | (table["session"] == table["session"].min())]
    assert "These are means of 2 of the 3 participants;" in answer(table).headline[0]


def test_a_group_gets_every_part_offline_with_each_table_and_figure_as_a_file(tmp_path):
    recipe = Recipe(features=10, informative=3, days=2, blocks=12, effect=2, with_channels=True)
    codes = ["P1", "P2", "=P3", "<b>$P4_$"]
    table = pd.concat(day_table(recipe, seed, code) for seed, code in enumerate(codes))
    report, page, text = written(table, tmp_path)
    assert report.headline[0].startswith(
        "Valence could be predicted in a new session, above chance"
    )
    assert "means of 4 participants; taken singly, 4 of them beat chance." in report.headline[0]
    for expected in (
        "F(2, 285) =",
        "Greenhouse and Geisser",
        "71.75 [63–76]",
        "Group mean",
        "Table II.",
        "Fig. 1",
    ):
        assert expected in text
    assert "<b>" not in page and "Rehearsal" not in text
    assert all(x.startswith(("data:", "#")) for x in re.findall(r'(?:src|href)="([^"]*)', page))
    files = re.findall(r'class="file">([^<]*)', page)
    assert len(files) == page.count("<table>") + page.count("<img")
    assert all((tmp_path / name).stat().st_size for name in files)
    assert set(pd.read_csv(tmp_path / "accuracy.csv")["participant"]) == {*codes, "'=P3"} - {"=P3"}
    headline = pd.read_csv(tmp_path / "headline.csv").query("participant == 'Group mean'")
    assert headline["p_holm"].tolist() == pytest.approx([0.004] * 4)
    assert headline.eval("ci_low < accuracy < ci_high").all()
    assert text.count("balanced accuracy (across people, 95%\u00a0interval") == 4


def test_with_no_effect_the_answer_is_no_however_well_winnow_scores(tmp_path):
    report, _, text = written(day_table(Recipe(features=8, effect=0, days=3), 0), tmp_path)
    assert report.headline[0].count("could not be predicted in a new session") == 2
    assert text.count("Not above chance") == 5  # The four cards, and what that means.
    assert "Caution" not in text and "do not show an effect" in text
    assert re.search(r"Winnow updating on errors scores [67]\d% here, and [67]\d% by chance", text)


def test_labels_that_follow_the_clock_bring_a_caution():
    table = day_table(Recipe(features=8, effect=0, days=3), 0).drop(columns="valence_self")
    table["valence_norm"] = np.where(table["trial"] > 40, "positive", "negative")
    assert "a trial's number alone predicts valence (norms)" in " ".join(answer(table).headline)


@pytest.mark.parametrize(
    ("block", "caution"), [("trial", "come in longer runs"), ("session", "so few blocks of P01")]
)
def test_a_block_column_that_spoils_chance_brings_a_caution(block, caution):
    table = day_table(Recipe(features=2, informative=1, days=2, blocks=8), 0)
    table = table.drop(columns=["arousal_norm", "valence_self", "arousal_self"])
    assert caution in answer(table.assign(block=table[block])).headline[-1]


@pytest.mark.parametrize("has_effect", ["standard", "toolbox"])
def test_the_measures_get_the_credit_for_what_only_they_hold(has_effect):
    table = day_table(Recipe(features=2, informative=0, day_shift=0, days=2), 0)
    names = {"standard": "ZYG-EMG-change-early", "toolbox": TOOLBOX_FEATURES[0]}
    table = table.rename(columns=dict(zip(("f0", "f1"), names.values(), strict=True)))
    table = table.drop(columns=["arousal_norm", "valence_self", "arousal_self"])
    table[names[has_effect]] += 9 * table[names[has_effect]].std() * (table["valence_norm"] > "o")
    people = split_participants(table)
    said = shares_sentence(PictureFindings(people, score_participants(people))).replace("−", "-")
    measures, classifier = map(float, re.findall(r"for (-?[\d.]+\d)", said))
    assert (measures if has_effect == "standard" else -measures) > 35 and abs(classifier) < 10


def test_a_participant_is_classified_again_only_if_their_own_data_change(tmp_path):
    recipe = Recipe(features=2, informative=1, days=2, blocks=8)
    tables = [day_table(recipe, x, f"P{x}").drop(columns=list(TARGETS[1:])) for x in range(2)]

    def classified(*own):
        people, shares = split_participants(pd.concat(own)), []
        folders = {x.participant: tmp_path / x.participant for x in people}
        scores = cached_scores(people, folders, lambda step, share: shares.append(share))
        pd.testing.assert_frame_equal(score_table(scores), score_table(score_participants(people)))
        return min(shares, default=None)

    assert classified(tables[0]) == 0
    assert classified(*tables) == 0.5
    assert classified(*tables) is None
    assert classified(tables[0].assign(f0=-tables[0]["f0"].abs()), tables[1]) == 0


@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_any_ragged_table_gives_a_report_without_a_stray_nan(tmp_path, seed):
    random = np.random.default_rng(seed)
    recipe = Recipe(
        features=int(random.choice([1, 7])),
        informative=0,
        days=3,
        blocks=4,
        block_length=int(random.choice([1, 3])),
        with_channels=random.random() < 0.5,
        missing=random.choice([0, 0.3, 1], p=[0.45, 0.45, 0.1]),
    )
    table = pd.concat(day_table(recipe, seed + at, f"P{at}") for at in range(random.integers(1, 3)))
    table = table.sample(max(1, int(len(table) * random.choice([0.1, 0.5, 1]))), random_state=seed)
    table["valence_self"] = table["valence_self"].where(random.random(len(table)) < random.random())
    table["arousal_self"] = random.choice([None, "low"])
    if random.random() < 0.3:
        table = table.drop(columns=["valence_norm", "arousal_norm"])
    report, _, text = written(table, tmp_path)
    assert len(report.sections) >= 5
    assert not re.search(r"\b(nan|inf|None)\b", text)
