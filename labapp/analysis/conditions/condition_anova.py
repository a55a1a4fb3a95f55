"""The analysis of variance for a design: repeated measures, a mixed model, or one person's."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from operator import attrgetter

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from labapp.analysis.conditions.effects import FTest, Term, codings, side_by_side, sphericity
from labapp.analysis.conditions.mixed_model import mixed_model
from labapp.analysis.conditions.observations import CONDITION, SESSION, Observations

REPEATED, MIXED_MODEL, ONE_PERSON = "repeated measures", "mixed model", "one person"
MAX_CELLS = 200
"""The most combinations of all factors' levels. A mixed model's time grows with their cube."""
_OF_A_TEST = ("F", "df_effect", "df_error", "epsilon", "partial_eta_squared", "p_value")
_ROUNDING = 1e-20


def factors_of(observed: Observations) -> tuple[dict[str, int], dict[str, int]]:
    """Return the numbers of levels of the factors within people, and of those between people.

    A factor with only one level is left out.
    """

    def sizes(names: Sequence[str]) -> dict[str, int]:
        return {name: count for name in names if (count := len(observed.levels(name))) > 1}

    within = [x for x in observed.within if observed.is_group or x in observed.units.labels]
    return sizes([CONDITION, *within]), sizes(observed.between)


def cell_count(observed: Observations) -> int:
    return prod(size for sizes in factors_of(observed) for size in sizes.values())


def analyse_variance(observed: Observations) -> pd.DataFrame:
    """Return a row for each measure and effect that can be tested.

    `n` counts people, or one person's units. People whose group is not known are left out.
    """
    rows = []
    if 1 < cell_count(observed) <= MAX_CELLS:
        results = _of_group(observed) if observed.is_group else _of_person(observed)
        for measure, (model, count, tests) in zip(observed.measures, results, strict=True):
            rows += [
                (measure, " × ".join(test.factors), model, count, *attrgetter(*_OF_A_TEST)(test))
                for test in sorted(tests, key=lambda test: len(test.factors))
            ]
    return pd.DataFrame(rows, columns=["measure", "effect", "model", "n", *_OF_A_TEST])


def _of_group(observed: Observations) -> Iterator[tuple[str, int, list[FTest]]]:
    """Yield each measure's model, number of people and tests. Empty cells need a mixed model."""
    within, between = factors_of(observed)
    everyone = observed.cell_means(list(within))
    everyone = everyone.reshape(len(everyone), -1, len(observed.measures))
    groups = np.zeros(len(everyone), int)
    for name, size in between.items():
        levels = observed.groups(name)
        groups = np.where((groups < 0) | (levels < 0), -1, groups * size + levels)
    coded = codings(between)
    for means in everyone.transpose(2, 0, 1):
        is_used = (groups >= 0) & ~np.isnan(means).all(axis=1)
        means, used_groups = means[is_used], groups[is_used]
        members = used_groups == np.arange(prod(between.values()))[:, None]
        counts = members.astype(int) @ ~np.isnan(means)
        people = {term: columns[used_groups] for term, columns in coded.items()}
        if not counts.all() or len(means) <= len(counts):
            yield REPEATED, len(means), []
        elif np.isnan(means).any():
            yield MIXED_MODEL, len(means), list(mixed_model(means, within, people))
        else:
            yield REPEATED, len(means), list(repeated_measures(means, within, people))


def repeated_measures(
    means: np.ndarray, within: Mapping[str, int], between: Mapping[Term, np.ndarray]
) -> Iterator[FTest]:
    """Type III tests of people × cells, with Greenhouse and Geisser's correction.

    statsmodels' `AnovaRM` has neither that correction nor factors between people, so each
    within-person term's contrasts are fitted by its `OLS`, as R's `car::Anova` does.
    """
    people, places = side_by_side(between)
    for inner, cells in codings(within).items():
        size = cells.shape[1]
        fit = OLS(means @ cells, people, hasconst=True).fit()
        effects, residuals = (np.reshape(x, (-1, size)) for x in (fit.params, fit.resid))
        errors, df_error = residuals.T @ residuals, size * fit.df_resid
        if np.trace(errors) <= _ROUNDING * (means**2).sum():
            continue
        epsilon = sphericity(errors)
        for outer, columns in places.items():
            if inner or outer:
                spread = fit.normalized_cov_params[np.ix_(columns, columns)]
                squares = (effects[columns] * np.linalg.solve(spread, effects[columns])).sum()
                f = squares / (size * len(columns)) / (np.trace(errors) / df_error)
                yield FTest((*inner, *outer), f, size * len(columns), df_error, epsilon)


def _of_person(observed: Observations) -> Iterator[tuple[str, int, list[FTest]]]:
    """Yield each measure's model, number of units and tests, for one person.

    Each stratum has its own mean, so a factor that is constant within strata cannot be tested.
    """
    within, units = factors_of(observed)[0], observed.units
    codes = [units.labels[name].cat.codes.to_numpy() for name in within]
    is_labelled = (np.array(codes) >= 0).all(axis=0)
    cells = np.ravel_multi_index(codes, list(within.values()), mode="clip")
    coded, places = side_by_side(codings(within))
    strata = units.labels["stratum"].to_numpy()
    if SESSION in within and len(np.unique(strata)) == within[SESSION]:
        strata = np.zeros_like(strata)
    for values in units.values.T:
        rows = is_labelled & ~np.isnan(values)
        tests = []
        if len(np.unique(cells[rows])) == len(coded) and np.ptp(values[rows]) > 0:
            table = pd.DataFrame(np.column_stack([coded[cells[rows]], values[rows]]))
            by_stratum = table.groupby(strata[rows])
            centred = (table - by_stratum.transform("mean")).to_numpy()
            tests = list(_by_comparison(centred, len(table) - by_stratum.ngroups, places))
        yield ONE_PERSON, int(rows.sum()), tests


def _by_comparison(
    centred: np.ndarray, df: int, places: Mapping[Term, np.ndarray]
) -> Iterator[FTest]:
    """Test each term by comparing the fits with and without it. The last column is the measure."""

    def residual(design: np.ndarray) -> tuple[float, int]:
        axes, sizes, _ = np.linalg.svd(design, full_matrices=False)
        axes, values = axes[:, sizes**2 > _ROUNDING], centred[:, -1]
        return ((values - axes @ (axes.T @ values)) ** 2).sum(), df - axes.shape[1]

    squares, df_error = residual(centred[:, :-1])
    if df_error < 1 or squares <= _ROUNDING * (centred[:, -1] ** 2).sum():
        return
    for term, columns in places.items():
        more_squares, more_df = residual(np.delete(centred[:, :-1], columns, axis=1))
        if df_effect := more_df - df_error:
            f = max(more_squares - squares, 0) / df_effect / (squares / df_error)
            yield FTest(term, f, df_effect, df_error)
