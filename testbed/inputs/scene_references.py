"""The film study's estimates by scikit-learn, and its verdicts on made-up studies."""

import numpy as np
import pandas as pd
from sklearn.linear_model import ARDRegression

from labapp.analysis.scenes.rating_errors import DISTANCE, score_table, validate
from labapp.analysis.scenes.regression import MIN_CORRELATION
from labapp.analysis.scores import GROUP
from testbed.inputs.scene_viewers import made_up_viewers


def scikit_learn_estimates(features: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Leave-one-out for one scale, the plain way. For 64 scenes or more, none missing."""
    estimates = []
    for scene in range(len(ratings)):
        others, rated = np.delete(features, scene, axis=0), np.delete(ratings, scene)
        scaled = (features - others.mean(axis=0)) / others.std(axis=0)
        training = np.delete(scaled, scene, axis=0)
        kept = np.abs(np.corrcoef(rated, training.T)[0, 1:]) > MIN_CORRELATION
        model = ARDRegression().fit(training[:, kept], rated) if kept.any() else None
        estimates.append(model.predict(scaled[[scene]][:, kept])[0] if model else rated.mean())
    return np.clip(estimates, 0, 1)


def verdicts(seeds: range, **design: float) -> pd.DataFrame:
    """Studies × sources: whether the headline says better than the baseline."""
    rows = []
    for seed in seeds:
        scores = score_table(validate(made_up_viewers(seed, **design)))
        who = scores["participant"].isin([GROUP if design.get("people") else "V0"])
        rows.append(scores[who & (scores["measure"] == DISTANCE)].set_index("source"))
    return pd.DataFrame([row["beats_baseline"] for row in rows])
