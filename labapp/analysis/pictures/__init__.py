"""The picture study's analysis: predicting valence and arousal on a day that was held out.

`picture_trials.split_participants` turns a feature table into each person's `Trials`, and
`picture_accuracies.score_participants` scores every strategy on them. The strategies are:

* labapp's own, which need no label from the test day: `adaptive`, built on `normalise` and on the
  known `directions` of the responses;
* the paper's: `paper_strategies`, with Winnow's `voting`, and `feedback` on only some trials.

`describe` and `accuracy_anova` compute the paper's other tables. The public classes are
`forward.ForwardPredictor`, for live prediction, and `winnow.WinnowEnsemble`, for scikit-learn.
"""
