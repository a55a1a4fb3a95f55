"""From imported files to the report, held to SciPy and pandas on the report's own trials.csv."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

import labapp
from labapp.errors import LabappError
from labapp.report.conditions import condition_figures
from labapp.report.page_parts import Figure
from labapp.study.folder import Study
from labapp.workflows.import_recording import import_recording
from labapp.workflows.people import read_participants, set_fields
from labapp.workflows.simulate import simulate
from testbed.standins.two_groups import CONDITIONS, PROTOCOL, RATE_HZ, recording, two_groups

CHANGE = "COR-EMG-change"
PLAN = """
[analysis]
primary = "cor-emg-change"
leave_out = "shock=1"
contrasts = [{ a = "angry", b = "neutral" }, { a = "angry", b = "neutral", groups = "treatment" }]
"""


class Read:
    def __init__(self, analysis):
        self.analysis, self.folder = analysis, analysis.report.parent
        self.page = analysis.report.read_text("utf-8")
        bare = re.sub(r"<style>.*</style>|<[^>]*>", " ", self.page, flags=re.S)
        self.text = " ".join(html.unescape(bare).split())
        self.titles = re.findall("<h2>(.*)</h2>", self.page)

    def __getitem__(self, name):
        return pd.read_csv(self.folder / f"{name}.csv")

    def means(self, *keys):
        """As in R, by someone who takes no notice of `left_out`."""
        return self["trials"].groupby(["participant", *keys, "condition"])[CHANGE].mean().unstack()


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    return two_groups(tmp_path_factory.mktemp("faces"))


@pytest.fixture(scope="module")
def planned(imported, tmp_path_factory):
    root = shutil.copytree(imported.root, tmp_path_factory.mktemp("planned") / "study")
    (root / "protocols/faces.toml").write_text(PROTOCOL + PLAN, encoding="utf-8")
    return Read(labapp.analyze(root))


@pytest.fixture
def study(imported, tmp_path, monkeypatch):
    """Its reports are made without drawing, which takes most of their time."""
    for name in ("means_figure", "course_figure"):
        monkeypatch.setattr(condition_figures, name, lambda *_, name=name: Figure(name, "", b""))
    return Study.open(shutil.copytree(imported.root, tmp_path / "study"))


def test_an_own_study_opens_with_its_planned_tests(planned):
    assert planned.titles[0] == "Do the conditions differ?" and "valence" not in planned.text
    assert planned.analysis.headline[0].startswith("In 5 participants, 1 of the 2 planned tests")
    tests, means = planned["planned"], planned.means("treatment")
    effects = means["angry"] - means["neutral"]
    drug, placebo = (own for _, own in effects.groupby("treatment"))
    expected = stats.ttest_1samp(effects, 0), stats.ttest_ind(drug, placebo, equal_var=False)
    for row, test in zip(tests.itertuples(), expected, strict=True):
        ours = row.t, row.df, row.p_value, row.ci_low, row.ci_high
        assert ours == pytest.approx(
            (test.statistic, test.df, test.pvalue, *test.confidence_interval())
        )
    pooled_sd = np.sqrt((drug.var() + 2 * placebo.var()) / 3)
    sizes = effects.mean() / effects.std(), (drug.mean() - placebo.mean()) / pooled_sd
    assert tests["effect_size"].tolist() == pytest.approx(sizes)
    assert tests["p_corrected"].values == pytest.approx(
        multipletests(tests["p_value"], method="holm")[1]
    )
    assert tests["difference"][0] == pytest.approx(0.3, abs=0.05)  # With the shocks, it is 0.6.


def test_the_three_tables_have_their_rows_and_agree(planned):
    trials, wide, contrasts = planned["trials"], planned["condition_means"], planned["contrasts"]
    assert list(trials)[:5] == ["participant", "session", "trial", "condition", "stimulus"]
    left_out = planned["trials_left_out"]
    assert len(left_out) == 10 and left_out[CHANGE].min() > 1 and left_out["liking"].notna().all()
    assert len(trials) == 120 and {"treatment", "liking", "why_missing"} <= set(trials)
    assert (trials["left_out"].notna() == (trials["shock"] == 1)).all()
    means = planned.means()
    for condition in CONDITIONS:
        assert wide[f"{CHANGE}_{condition}"].tolist() == pytest.approx(means[condition].tolist())
    assert len(contrasts) == 3 * len(planned["measures"]) and contrasts["planned"].sum() == 1
    for row in contrasts.itertuples():
        a, b = (wide[f"{row.measure}_{x}"] for x in (row.condition_a, row.condition_b))
        assert (row.n, row.difference, row.p_value) == pytest.approx(
            (5, (a - b).mean(), stats.ttest_rel(a, b).pvalue)
        )
    others = contrasts.query("not planned")
    assert others["p_corrected"].values == pytest.approx(
        multipletests(others["p_value"], method="holm")[1]
    )
    shown = planned["means"].query("measure == @CHANGE").set_index("condition")
    assert shown["sd"].to_dict() == pytest.approx(means.std().to_dict())


def test_trends_and_split_halves_equal_those_worked_out_by_hand(planned):
    used = planned["trials"].query("left_out.isna()")
    levels = used.groupby(["participant", "session", "condition"])["COR-EMG-level-mean"].mean()
    weeks = levels.groupby(["participant", "session"]).mean().unstack()
    trend = planned["session_trends"].query("measure == 'COR-EMG-level-mean'").iloc[0]
    assert trend["p_value"] == pytest.approx(stats.ttest_rel(weeks[2], weeks[1]).pvalue)
    assert trend["change_per_session"] == pytest.approx(5.6, abs=0.3)
    used["half"] = used.groupby(["participant", "session", "condition"]).cumcount() % 2
    cells = used.groupby(["session", "participant", "half", "condition"])[CHANGE].mean().unstack()
    halves = (cells["angry"] - cells["neutral"]).unstack()
    r = np.mean([stats.pearsonr(own[0], own[1]).statistic for _, own in halves.groupby("session")])
    ours = planned["reliability"].query("measure == @CHANGE and condition_b == 'neutral'").iloc[0]
    assert ours["split_half"] == pytest.approx(2 * r / (1 + r) if r > 0 else r)


def test_time_courses_show_the_planted_rise_within_narrow_bands(planned):
    late = planned["condition_courses"].query("time_s > 0.5").groupby("condition")
    assert late["mean"].mean()[list(CONDITIONS)].tolist() == pytest.approx([0.3, 0, 0], abs=0.05)
    assert 0 < late["margin"].max().min() < late["margin"].max().max() < 0.1


def test_the_page_has_its_figures_as_files_and_keeps_a_label_as_text(planned):
    drawn = {path.stem for path in planned.folder.glob("figures/*.svg")}
    by = {"conditions_by_treatment", "conditions_by_session"}
    assert drawn == {"conditions", "condition_courses", *by}
    assert "<i>" not in planned.page and "<i>happy</i>" in planned.text
    assert not re.search(r"\b(nan|None)\b", planned.text)


def test_the_methods_say_what_is_known_and_bracket_the_rest(planned):
    methods = planned.text[planned.text.rindex("Participants and procedure") :]
    for fact in (
        "drug (n = 2) and placebo (n = 3)",
        "12 trials, 4 in each of 3 conditions",
        "[Another program presented the trials.",
        "came already rectified",
        "analysed over 4.0 s",
        "trials where shock=1 (10)",
        "session (2 levels) within participants and treatment (2 levels) between",
        "Greenhouse–Geisser",
    ):
        assert fact in methods
    assert not re.search("random order|shown for|Butterworth|[Ss]kin", methods)
    assert "[analysis] was written or changed after 10 sessions" in planned.text


def test_factors_and_rules_can_be_chosen_for_one_report(study):
    read = Read(labapp.analyze(study, between="none", leave_out_after=["SHOCK = 1"]))
    trials = read["trials"]
    assert (trials["left_out"].notna() == trials["shock"].shift().eq(1)).all()
    cells = read.means("session").stack().reset_index(name="change")
    expected = AnovaRM(cells, "change", "participant", ["condition", "session"]).fit().anova_table
    ours = read["tests"].query("measure == @CHANGE")
    assert ours["F"].tolist() == pytest.approx(expected["F Value"].tolist())
    assert "Chosen for this report, and not in the protocol: between = none" in read.text
    assert "exploratory" in read.analysis.headline[0]


def test_a_changed_field_reaches_a_cached_report(study):
    assert not labapp.analyze(study).warnings
    set_fields(study, "P5", {"treatment": ""})
    assert "The treatment of P5 is not known" in labapp.analyze(study).warnings[0]


def test_one_person_whose_conditions_follow_the_clock_gets_a_caution(study, tmp_path):
    path, options = recording(
        tmp_path, np.random.default_rng(1), ["neutral & calm"] * 8 + ["angry"] * 8
    )
    import_recording(study, path, "Q1", options)
    read = Read(labapp.analyze(study, "Q1", leave_out="shock=1"))
    first, card, caution = read.analysis.headline
    assert first.startswith("For this person") and "but time could explain it" in card
    assert "angry came later than neutral & calm by 50% of a session" in caution
    by_condition = read["trials"].query("shock == 0").groupby("condition")[CHANGE]
    expected = stats.ttest_ind(*(own for _, own in by_condition))
    assert read["contrasts"].query("measure == @CHANGE")["t"].item() == pytest.approx(
        expected.statistic
    )
    assert "Reliability" not in read.titles and "Across sessions" not in read.titles


def test_one_condition_takes_one_line_and_still_gives_the_tables(study):
    read = Read(labapp.analyze(study, "P1", leave_out="condition!=angry"))
    assert read.analysis.headline == (
        "No conditions are compared: all the trials have the same condition.",
    )
    assert read["contrasts"].empty and "p_corrected" in read["contrasts"]
    assert len(read["trials"]) == 24 and len(read["condition_means"]) == 1


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"leave_out": "shok=1"}, "no column of the trials named “shok”. Choose from: .*shock"),
        ({"leave_out": "shock"}, "should be a column, then ="),
        ({"leave_out": "trial>0"}, "leave out every trial"),
        ({"between": "shock"}, "changes within a person"),
        ({"within": CHANGE}, "a factor can have 12"),
        ({"within": ["session", "shock", "block"]}, "2 factors within"),
    ],
)
def test_a_wrong_choice_is_named_and_writes_nothing(study, choices, message):
    with pytest.raises(LabappError, match=message):
        labapp.analyze(study, "P1", **choices)
    assert not list(study.reports.glob("*/*"))


def test_phases_of_one_file_and_codes_without_their_zeros_reach_the_report(study, tmp_path):
    random, signals, logs = np.random.default_rng(2), {}, []
    for phase in ("learn", "forget"):
        path, options = recording(tmp_path, random, ["angry", "neutral"] * 2)
        signals[phase] = np.load(path)["cor"]
        logs.append(pd.read_csv(options.events).assign(phase=phase.upper()))
    np.savez(path, fs=RATE_HZ, **signals)
    pd.concat(logs).to_csv(options.events, index=False)
    names = {"learn": "1", "forget": "2"}
    options = replace(options, columns={"session": "phase"}, session_names=names)
    for phase in names:
        import_recording(study, path, "07", replace(options, channels={"cor": phase}))
    again = replace(options, channels={"cor": "learn"}, session_names={"learn": "3"})
    with pytest.raises(LabappError, match="in session 1 of 07 already"):
        import_recording(study, path, "07", again)
    (tmp_path / "people.csv").write_text("participant,treatment\n7,drug\n")
    assert "7 is 07" in read_participants(study, tmp_path / "people.csv").notes[0]
    read = Read(labapp.analyze(study, "07", within="phase"))
    assert read["trials"]["treatment"].eq("drug").all()
    assert read["means_by_phase"]["level"].unique().tolist() == ["LEARN", "FORGET"]


def test_declared_classes_are_classified_after_the_labs_own_question(study):
    simulate(study, "S01", protocol="picture-ratings", sessions=2, trials=9)
    titles = Read(labapp.analyze(study, "S01")).titles
    assert titles[0] == "Do the conditions differ?"
    assert "Can valence and arousal be predicted on a new day?" in titles


def with_plan(study, plan):
    (study.protocols / "faces.toml").write_text(f"{PROTOCOL}\n[analysis]\n{plan}", encoding="utf-8")
    return Read(labapp.analyze(study))


def test_a_mistyped_measure_stays_in_the_plan_whose_direction_holds_everywhere(study):
    plan = 'primary = ["COR-EMG-chang", "liking"]\ncontrasts = [{a = "neutral", b = "angry"}]'
    read = with_plan(study, plan)
    assert f"Did you mean “{CHANGE}”?" in read.analysis.warnings[0]
    assert "The 2 planned tests were corrected" in read.text
    assert "for “COR-EMG-chang” (not made)" in read.text and "angry minus neutral" not in read.text
    made, pair = read["planned"].iloc[1], read["contrasts"].query("planned").iloc[0]
    assert made["p_corrected"] == pytest.approx(min(2 * made["p_value"], 1))
    columns = ["condition_a", "difference", "p_corrected"]
    assert pair[columns].tolist() == pytest.approx(made[columns].tolist())


def test_a_plan_that_cannot_be_followed_is_not_called_no_plan(study):
    read = with_plan(study, 'primary = "liking"\ncontrasts = [{a = "sad", b = "angry"}]')
    assert read.analysis.headline[0].startswith("No planned test could be made.")
    assert "One test was planned" in read.text and "plans no test" not in read.text


def test_groups_that_are_too_small_are_mentioned(study):
    warnings = labapp.analyze(study, ["P1", "P5"]).warnings
    assert "groups by treatment are not compared, because each needs" in " ".join(warnings)
