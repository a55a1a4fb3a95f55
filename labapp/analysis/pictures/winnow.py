"""The paper's Winnow ensemble as a scikit-learn estimator."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from labapp.analysis.pictures.paper_strategies import TOP_FEATURES, DayModels, votes_of
from labapp.analysis.pictures.picture_trials import runs_of
from labapp.analysis.pictures.voting import ALPHA, vote, weight_shares
from labapp.errors import LabappError


class WinnowEnsemble(ClassifierMixin, BaseEstimator):
    """One linear SVM per training day, combined by weights that follow the true labels.

    Parameters
    ----------
    alpha
        A member's weight is multiplied by this when it is right and divided when it is wrong.
    features
        "pooled" gives every member the best features of all training days together (W-PF);
        "day-specific" gives each its own day's best (W-SF).
    update
        "always" updates on every trial; "on-error" only when the ensemble was wrong.
    n_features
        How many features the chi-square ranking keeps.

    A tied vote goes to the member of the day that sorts last. A day with one class gets none.

    Examples
    --------
    >>> model = WinnowEnsemble().fit(X_earlier, y_earlier, groups=days)  # doctest: +SKIP
    >>> predicted = model.test_then_train(X_today, y_today)  # doctest: +SKIP
    """

    def __init__(
        self,
        alpha: float = ALPHA,
        features: str = "pooled",
        update: str = "always",
        n_features: int = TOP_FEATURES,
    ) -> None:
        self.alpha = alpha
        self.features = features
        self.update = update
        self.n_features = n_features

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's day; without it all rows are one day."""
        self._check_parameters()
        values, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, labels = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise LabappError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        day_of = np.zeros(len(labels), dtype=int) if groups is None else np.ravel(groups)
        check_consistent_length(labels, day_of)
        if pd.isna(day_of).any():
            raise LabappError("groups has a missing value. Give every row its day.")
        order = np.argsort(day_of, kind="stable")
        labels = labels[order].astype(np.int8)
        models = DayModels(values[order], runs_of(day_of[order]), labels[None], self.n_features)
        if not models.trainable:
            raise LabappError("No day has both classes, so no member can be trained.")
        self.members_ = models.ensemble(self.features == "pooled")
        self.days_ = np.unique(day_of)[models.trainable]
        return self.reset_weights()

    def reset_weights(self) -> Self:
        """Give every member the same weight again, as at the start of a test day."""
        check_is_fitted(self, "members_")
        self.powers_ = np.zeros(len(self.members_), dtype=np.int64)
        return self

    @property
    def weights_(self) -> np.ndarray:
        """Each member's share of the vote, in the order of `days_`."""
        return weight_shares(self.powers_, self.alpha)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict with the present weights, which stay as they are."""
        votes = self._votes(X)
        return self._decide(votes, np.full(votes.shape[1], -1, dtype=np.int8), self.powers_.copy())

    def test_then_train(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Predict each row in order, and only then update the weights with its label."""
        votes, labels = self._votes(X), np.ravel(y)
        check_consistent_length(votes.T, labels)
        if not np.isin(labels, self.classes_).all():
            raise LabappError(f"y may hold only the classes seen in fit: {self.classes_.tolist()}.")
        self.powers_ = self.powers_.copy()  # An unpickled array can be read-only.
        return self._decide(votes, (labels == self.classes_[1]).astype(np.int8), self.powers_)

    def _votes(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "members_")
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        return votes_of(self.members_, np.array(values, order="C"))[0]

    def _decide(self, votes: np.ndarray, labels: np.ndarray, powers: np.ndarray) -> np.ndarray:
        on_error = self.update == "on-error"
        predicted, _ = vote(votes, labels, powers, alpha=self.alpha, on_error=on_error)
        return self.classes_[predicted]

    def _check_parameters(self) -> None:
        for name, allowed, is_valid in (
            ("alpha", "a number above 1", 1 < self.alpha < np.inf),
            ("features", '"pooled" or "day-specific"', self.features in ("pooled", "day-specific")),
            ("update", '"always" or "on-error"', self.update in ("always", "on-error")),
            ("n_features", "1 or more", self.n_features >= 1),
        ):
            if not is_valid:
                raise LabappError(f"{name} must be {allowed}, not {getattr(self, name)!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags
