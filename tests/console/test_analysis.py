import pandas as pd

from labapp.console.parts.result_page import ResultPage
from testbed.standins.two_groups import two_groups


def test_the_factors_people_and_trials_of_an_analysis_are_chosen(console, tmp_path):
    study = two_groups(tmp_path)
    lab = console(study.root)
    lab.choose_protocol("faces")
    dialog = lab.form("Run the analysis")
    choices = dialog.choices
    lab.wait(choices.isEnabled)
    within, between = (choices.factors[key][0] for key in ("within", "between"))
    assert (within.currentText(), between.currentText()) == ("session", "treatment")
    within.setCurrentText("None")
    dialog.people.item(4).setCheckState(dialog.people.item(4).checkState().Unchecked)
    lab.press("Leave out trials")
    (rule,) = choices.rules
    rule.column.setCurrentText("shock")
    lab.press("Analyse")
    assert "Give the value of shock" in lab.problem()
    rule.value.setCurrentIndex(rule.value.findText("1"))
    rule.and_next.click()
    lab.look("analysis-choices")
    lab.press("Analyse")
    folder = lab.page(ResultPage).result.opens["Open its folder"]
    left_out = pd.read_csv(folder / "trials.csv")["left_out"].value_counts().to_dict()
    assert left_out == {"shock=1": 8, "after shock=1": 8}
    effects = set(pd.read_csv(folder / "tests.csv")["effect"])
    assert effects == {"condition", "treatment", "condition × treatment"}
