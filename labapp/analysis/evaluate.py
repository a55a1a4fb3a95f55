"""`labapp.evaluate`: the accuracies of a feature table, by the analysis that fits its study."""

import pandas as pd

from labapp.analysis.pictures.picture_accuracies import accuracy_table, score_participants
from labapp.analysis.pictures.picture_trials import keys_and_features, split_participants
from labapp.analysis.recall.recall_accuracies import evaluate_recall, is_recall_table
from labapp.analysis.scores import score_table
from labapp.progress import Progress, silent


def evaluate(table: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """The rows of `accuracy.csv` for a feature table, with one day held out at a time.

    `chance` is what the same procedure scores when blocks swap their labels within days, and
    `p_value`, for the `mixed` channel, comes from 199 such permutations, or 999 where
    `day-adaptive` is clear. That one gives balanced accuracy. `ci_low` and `ci_high` bound the 95%
    interval. A row that the data cannot give, as with a single session, is left out.
    A recall study's table gets that study's own analysis, within each session.
    """
    if is_recall_table(table):
        return score_table(evaluate_recall(keys_and_features(table, "condition"), progress).scores)
    return accuracy_table(score_participants(split_participants(table), progress, further=False))
