"""Trials with a known effect, and each strategy's accuracy on them beside a simple recipe's."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from threadpoolctl import threadpool_limits

from labapp.analysis.chance import accuracy, balanced_accuracy
from labapp.analysis.pictures import paper_strategies
from labapp.analysis.pictures.adaptive import ScaledDays, classes_from
from labapp.analysis.pictures.directions import KNOWN_DIRECTIONS, direction_of
from labapp.analysis.pictures.picture_trials import Trials, part_of_each_row, split_participants
from labapp.analysis.scores import ADAPTIVE, FORWARD, RULE
from labapp.features.picture_dictionary import HEADLINE_FEATURES
from testbed.inputs.day_tables import Recipe, day_table, with_standard_names
from testbed.inputs.physiology_truth import mimicry_table


def simple_recipe(trials: Trials, values: np.ndarray, labels: np.ndarray) -> float:
    """Standardise within each day, then scikit-learn's shrinkage LDA."""
    day_of = part_of_each_row(trials.days)
    days = pd.DataFrame(values).groupby(day_of)
    standard = ((values - days.transform("mean")) / days.transform("std")).fillna(0)
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=(0.5, 0.5))
    predicted = cross_val_predict(model, standard, labels, groups=day_of, cv=LeaveOneGroupOut())
    return float(balanced_accuracy(predicted, labels))


@threadpool_limits.wrap(limits=1)
def percents(trials: Trials, target: str) -> dict[str, float]:
    values, labels, days = (
        trials.values(trials.features.columns),
        trials.labels[target],
        trials.days,
    )
    scores = {"simple recipe": simple_recipe(trials, values, labels)}
    scaled, direction = (
        ScaledDays(values, days, trials.blocks),
        direction_of(target, trials.features),
    )
    methods = {ADAPTIVE: scaled.held_out, FORWARD: scaled.forward, RULE: scaled.by_rule}
    for name, method in methods.items():
        predicted = classes_from(method(labels[None], direction))[0]
        scores[name] = float(balanced_accuracy(predicted, labels))
    balanced = paper_strategies.paper_labels(target, labels[None], values, days)[0]
    static = paper_strategies.static_predictions(values, balanced[None], days)[0]
    scores["D-CV"] = float(accuracy(static, balanced))
    return {name: 100 * score for name, score in scores.items()}


def mimicry_trials() -> Trials:
    """Happy against angry faces, with each person standing in for a day."""
    table = mimicry_table().query("condition != 'neutral'")
    valence = table["condition"].map({"happy": "positive", "angry": "negative"})
    table = table.assign(session=table["subject"], valence_norm=valence)
    kept = ["participant", "session", "trial", "block", "valence_norm", *HEADLINE_FEATURES]
    return split_participants(table.filter(kept))[0]


def directed_days(seed: int, sign: int, days: int, blocks: int, effect: float = 0.6) -> Trials:
    """Valence moves the facial muscles the usual way, or with `sign` −1 the other way."""
    recipe = Recipe(20, effect=0, day_scale=0, days=days, blocks=blocks, block_length=1)
    table = with_standard_names(day_table(recipe, seed))
    is_positive = table["valence_norm"] == "positive"
    for name, known in KNOWN_DIRECTIONS["valence"].items():
        noise = table.groupby("session")[name].std().mean()
        table[name] += sign * known * effect * noise * is_positive
    return split_participants(table)[0]
