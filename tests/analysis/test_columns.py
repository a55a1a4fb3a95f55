import numpy as np
import pandas as pd
import pytest

from labapp.analysis.pictures.picture_trials import split_participants
from labapp.errors import LabappError
from labapp.workflows.analyze import analyze_table
from testbed.inputs.day_tables import Recipe, day_table

TABLE = day_table(Recipe(features=8, effect=0, days=2), 0)
IS_POSITIVE = (TABLE["valence_norm"] == "positive").to_numpy()
NOISE = np.random.default_rng(0).normal(size=len(TABLE))
GIVEAWAYS = {
    "a rating": np.clip(np.rint(3 + 4 * IS_POSITIVE + 1.5 * NOISE), 1, 9),
    "codes that alternate": 10 * (NOISE > 0) + IS_POSITIVE,
    "picture numbers": 1000 * IS_POSITIVE + np.arange(len(TABLE)),
    "a slider": IS_POSITIVE + NOISE / 4,
}


def test_labels_codes_answers_and_times_are_never_features():
    names = ["rating", "Trigger Code", "code", "onset_s", "key_resp.rt", "ValMn", "SAM_valence"]
    (trials,) = split_participants(TABLE.assign(**dict.fromkeys([*names, "SC-onset"], NOISE)))
    assert list(trials.features) == [*(f"f{n}" for n in range(8)), "SC-onset"]


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_a_column_that_gives_a_target_away_stops_the_analysis_until_it_is_declared(kind):
    table = TABLE.assign(x7=GIVEAWAYS[kind])
    with pytest.raises(LabappError, match="Column x7 gives valence_norm away"):
        split_participants(table)
    assert "x7" in split_participants(table, ["x7"])[0].features


@pytest.mark.parametrize("seed", range(5))
def test_strong_effects_and_drift_are_no_giveaways(seed):
    recipe = Recipe(features=100, effect=1.2, day_shift=0, drift=seed, days=2, blocks=8)
    assert split_participants(day_table(recipe, seed))[0].features.shape[1] == 100


def test_an_added_column_keeps_the_rehearsal_mark_and_is_named(study, tmp_path):
    table = TABLE.iloc[::4].drop(columns=["block", "arousal_norm", "valence_self", "arousal_self"])
    table = table.rename(columns={"f0": "SC-mean"}).assign(
        rating=5, age=30, x7=IS_POSITIVE[::4] * 1
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    note = {"definition": ["These are rehearsals and not people: P01."]}
    pd.DataFrame(note).to_csv(tmp_path / "t.dictionary.csv")
    analysis = analyze_table(study, tmp_path / "t.csv", not_features=["x7"])
    assert analysis.headline[0].startswith("Rehearsal")
    assert "answers or times: rating." in analysis.warnings[0]
