"""The strategies of AlZoubi et al. (2013). Labels are 0 and 1, or -1 for a trial left out."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from labapp.analysis.chi_square import SortedColumns, best_columns
from labapp.analysis.pictures.picture_trials import on_usable_trials
from labapp.analysis.pictures.voting import vote_each
from labapp.analysis.svm import LinearSvms, fit_svms

TOP_FEATURES = 5
MODELS = ("D-CV", "W-PF", "W-SF", "W-PF-on-error", "W-SF-on-error")


class DayModels:
    """One person's selections and SVMs, for many labellings. Each day is a slice of the rows.

    A day needs both classes to have an SVM.
    """

    def __init__(
        self, values: np.ndarray, days: Sequence[slice], labels: np.ndarray, top: int = TOP_FEATURES
    ) -> None:
        self._values, self._days = np.array(values, dtype=float, order="C"), days
        self._labels, self._top = labels, top

    @property
    def trainable(self) -> list[int]:
        """The days that have both classes in the first labelling."""
        return [at for at, rows in enumerate(self._days) if has_both_classes(self._labels[0, rows])]

    def scores(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return labellings × features of chi-square scores on these rows."""
        return SortedColumns(self._values[rows]).scores(self._labels[:, rows])

    def pooled(self, rows: slice | np.ndarray) -> LinearSvms:
        """Fit SVMs to these rows, on their best features."""
        columns = best_columns(self.scores(rows), self._top)
        return fit_svms(self._values[rows], self._labels[:, rows], columns)

    @cached_property
    def day_specific(self) -> list[LinearSvms]:
        return [self.pooled(rows) for rows in self._days]

    def member(self, day: int, columns: np.ndarray) -> LinearSvms:
        """Fit SVMs to one day, on the given columns."""
        rows = self._days[day]
        return fit_svms(self._values[rows], self._labels[:, rows], columns, self.day_specific[day])

    def ensemble(self, is_pooled: bool = True) -> list[LinearSvms]:
        """Return Winnow's members: the SVMs of each trainable day."""
        if not is_pooled:
            return [self.day_specific[day] for day in self.trainable]
        columns = self.pooled(slice(None)).columns
        return [self.member(day, columns) for day in self.trainable]


def has_both_classes(labels: np.ndarray) -> bool:
    return bool(np.bincount(labels + 1, minlength=3)[1:].all())


def votes_of(members: Sequence[LinearSvms], values: np.ndarray) -> np.ndarray:
    """Return the members' votes as labellings × members × rows."""
    return np.stack([member.votes(values) for member in members], axis=1)


def paper_labels(
    target: str, labels: np.ndarray, values: np.ndarray, days: Sequence[slice]
) -> np.ndarray:
    """Return the labellings as the paper used them, with self-reports balanced within each day."""
    labels = on_usable_trials(labels, values)
    return balanced_subsample(labels, days) if target.endswith("_self") else labels


def balanced_subsample(labels: np.ndarray, days: Sequence[slice]) -> np.ndarray:
    """Leave out random trials of each day's larger class. `labels` is labellings × trials."""
    kept = np.full_like(labels, -1)
    for day, rows in enumerate(days):
        draw = rows.start + np.random.default_rng([1, day]).permutation(rows.stop - rows.start)
        drawn = labels[:, draw]
        ones, zeros = np.cumsum(drawn == 1, axis=1), np.cumsum(drawn == 0, axis=1)
        smaller = np.minimum(ones[:, -1:], zeros[:, -1:])
        kept[:, draw] = np.where(np.where(drawn == 1, ones, zeros) <= smaller, drawn, -1)
    return kept


def static_predictions(values: np.ndarray, labels: np.ndarray, days: Sequence[slice]) -> np.ndarray:
    """Return D-CV's predictions as labellings × trials, with -1 where it makes none."""
    predicted = np.full_like(labels, -1)
    for rows, static in _static_svms(DayModels(values, days, labels), days):
        predicted[:, rows] = static.votes(values[rows])
    return predicted


def _static_svms(models: DayModels, days: Sequence[slice]) -> Iterator[tuple[slice, LinearSvms]]:
    for rows in days if len(days) > 1 else ():
        yield rows, models.pooled(np.delete(np.arange(days[-1].stop), rows))


def held_out_predictions(
    values: np.ndarray, labels: np.ndarray, days: Sequence[slice], kept: ArrayLike = ()
) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
    """Return each strategy's predictions with each day held out in turn; -1 where it makes none.

    Also returns each day's votes of W-PF's members, for the labellings whose indices are in `kept`.
    """
    predicted = {name: np.full_like(labels, -1) for name in MODELS}
    models, kept_votes = DayModels(values, days, labels), []
    for held_out, (rows, static) in enumerate(_static_svms(models, days)):
        predicted["D-CV"][:, rows] = static.votes(values[rows])
        others = [day for day in range(len(days)) if day != held_out]
        pooled = votes_of([models.member(day, static.columns) for day in others], values[rows])
        specific = votes_of([models.day_specific[day] for day in others], values[rows])
        for name, votes in (("W-PF", pooled), ("W-SF", specific)):
            for strategy, on_error in ((name, False), (f"{name}-on-error", True)):
                predicted[strategy][:, rows] = vote_each(votes, labels[:, rows], on_error)[0]
        kept_votes.append(pooled[np.array(kept, int)])
    return predicted, kept_votes


def repeat_last(labels: np.ndarray, days: Sequence[slice]) -> np.ndarray:
    """Predict each trial as the last label revealed that day, or as -1 before the first."""
    predicted = np.full_like(labels, -1)
    for rows in days:
        earlier = labels[:, rows.start : rows.stop - 1]
        latest = np.maximum.accumulate(np.where(earlier >= 0, np.arange(earlier.shape[1]), 0), 1)
        predicted[:, rows.start + 1 : rows.stop] = np.take_along_axis(earlier, latest, axis=1)
    return predicted
