"""`labapp.evaluate`: the accuracies of a feature table, by the analysis that fits its study."""

import pandas as pd

from labapp.analysis.pictures.picture_accuracies import accuracy_table, score_participants
from labapp.analysis.pictures.picture_trials import split_participants
from labapp.analysis.recall.recall_accuracies import evaluate_recall, is_recall_table
from labapp.analysis.scores import score_table
from labapp.analysis.table_checks import keys_and_features
from labapp.progress import Progress, silent


def evaluate(table: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
    """Classify the trials of a feature table, and return each accuracy beside its chance level.

    Each participant is analysed separately, with one session held out at a time. Chance is what the
    same procedure scores when blocks of trials swap their labels within sessions. A recall study's
    table is instead cross-validated within each session.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each trial, as `extract_features` returns. It needs `participant`, `session` and
        `trial`, and may have `block`. The labels are in one or more of `valence_norm`,
        `arousal_norm`, `valence_self` and `arousal_self`; or, for a recall study, in `condition`.
        Other columns of numbers are features, in any units, unless they hold codes, answers or
        times.
    progress : callable, optional
        Called with the name of the current step and the share done, from 0 to 1.

    Returns
    -------
    pandas.DataFrame
        The rows of `accuracy.csv`: one for each `participant`, `target`, `channel` and `strategy`
        that the data allow. Most strategies need two sessions. The other columns are:

        * `accuracy` and `chance`, from 0 to 1. For `day-adaptive` and for recall, these are
          balanced accuracies.
        * `p_value`, one-sided and not corrected, from 199 permutations, or 999 where the main
          result is clear. In a picture study, only the `mixed` channel has one.
        * `uses_test_labels`: whether the strategy is told each label after predicting it.
        * `ci_low` and `ci_high`, the ends of the accuracy's 95% interval.

    Raises
    ------
    LabappError
        If the table lacks keys, labels or features, has a trial twice, or has a column that gives
        the labels away.

    Examples
    --------
    >>> import labapp
    >>> import pandas as pd
    >>> folders = ["sessions/S01/iaps-01", "sessions/S01/iaps-02"]
    >>> table = pd.concat(map(labapp.extract_features, folders), ignore_index=True)
    >>> rows = labapp.evaluate(table).query("channel == 'mixed' and strategy == 'day-adaptive'")
    >>> rows["target"].tolist()
    ['valence_norm', 'arousal_norm', 'valence_self', 'arousal_self']
    >>> bool(rows["chance"].between(0.4, 0.6).all())
    True
    """
    if is_recall_table(table):
        return score_table(evaluate_recall(keys_and_features(table, "condition"), progress).scores)
    return accuracy_table(score_participants(split_participants(table), progress, further=False))
