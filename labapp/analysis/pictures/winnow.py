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
    """One linear SVM for each training day, combined by weights that follow the true labels.

    This is the ensemble of AlZoubi et al. (2013), as a scikit-learn classifier for two classes.
    Each member uses the best features by `chi_square_scores`, scaled to their training range, with
    the training mean for a missing value. A tied vote goes to the member whose day sorts last. A
    day with only one class gets no member.

    Parameters
    ----------
    alpha : float, default 2
        A member's weight is multiplied by this when it is right, and divided when it is wrong.
    features : {"pooled", "day-specific"}, default "pooled"
        "pooled" gives every member the best features of all training days together (W-PF).
        "day-specific" gives each member its own day's best (W-SF).
    update : {"always", "on-error"}, default "always"
        Whether the weights change after every trial, or only when the ensemble was wrong.
    n_features : int, default 5
        How many features each member uses.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The two classes, sorted.
    days_ : numpy.ndarray
        The training days that have a member.
    weights_ : numpy.ndarray
        Each member's share of the vote, from 0 to 1, in the order of `days_`.

    Notes
    -----
    `test_then_train` is told every true label. If trials come in blocks of one class, it scores
    well above 50% on pure noise, so compare it with the `chance` that `evaluate` returns.

    Examples
    --------
    The feature rises with arousal on Monday and falls on Tuesday. Today is like Monday.

    >>> import labapp
    >>> X, y = [[0], [1]] * 10 + [[1], [0]] * 10, ["low", "high"] * 20
    >>> model = labapp.WinnowEnsemble().fit(X, y, groups=["Mon"] * 20 + ["Tue"] * 20)
    >>> model.test_then_train([[0], [1]], ["low", "high"]).tolist()
    ['high', 'high']
    >>> model.weights_.round(2).tolist()
    [0.94, 0.06]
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
        """Train a member for each day, and give all members the same weight.

        Parameters
        ----------
        X : array-like, trials × features
            The values, in any units. NaN marks a missing value.
        y : array-like
            Each trial's class, one of two.
        groups : array-like, optional
            Each trial's day. Without it, all trials are one day.

        Returns
        -------
        WinnowEnsemble
            This estimator.

        Raises
        ------
        LabappError
            If a setting is invalid, `y` does not have two classes, a day is missing, or no day has
            both classes.
        """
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
        """Return the predicted class of each row of `X`, without changing the weights."""
        votes = self._votes(X)
        return self._decide(votes, np.full(votes.shape[1], -1, dtype=np.int8), self.powers_.copy())

    def test_then_train(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Predict each trial in order, and update the weights with its label after predicting it.

        Parameters
        ----------
        X : array-like, trials × features
            The test day's values, in time order.
        y : array-like
            The true classes.

        Returns
        -------
        numpy.ndarray
            The predicted classes.

        Raises
        ------
        LabappError
            If `y` has a class that `fit` did not see.
        """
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
        return self.classes_[vote(votes, labels, powers, self.alpha, self.update == "on-error")]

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
