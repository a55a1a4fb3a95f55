"""The paper's analyses of variance of the accuracies, as printed and as repeated measures.

The paper's degrees of freedom show that it treated every accuracy as independent. The repeated
measures have Greenhouse and Geisser's correction: their rows have uncorrected degrees of freedom,
and the `epsilon` by which those were multiplied for the p-value.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from labapp.analysis.conditions.condition_anova import repeated_measures
from labapp.analysis.conditions.effects import codings

AS_PRINTED, REPEATED = "paper's layout", "repeated measures"
PAPER_STRATEGIES = ("D-CV", "W-PF", "W-SF")
_CELL = ["participant", "strategy", "channel", "target"]
# Each model's factors. The first takes all three strategies, the others W-PF alone.
_MODELS = (("strategy",), ("channel", "target"), ("channel", "dimension"))
_NO_VARIANCE = 1e-18

Row = dict[str, object]


@dataclass(frozen=True)
class Anovas:
    """The tables of tests. `left_out` names the participants, channels or targets with gaps."""

    effects: pd.DataFrame
    comparisons: pd.DataFrame
    simple_effects: pd.DataFrame
    left_out: list[str]


def analyse_variance(accuracies: pd.DataFrame) -> Anovas:
    """Analyse the rows of `accuracy.csv`. A test that the data do not allow is left out."""
    table, left_out = _complete(accuracies[accuracies["strategy"].isin(PAPER_STRATEGIES)])
    table = table.assign(dimension=[target.partition("_")[0] for target in table["target"]])
    effects: list[Row] = []
    comparisons: list[Row] = []
    simple_effects: list[Row] = []
    for layout, test in ((AS_PRINTED, _Independent), (REPEATED, _Repeated)):
        compared = set()
        for factors in _MODELS:
            rows = table if factors == ("strategy",) else table[table["strategy"] == "W-PF"]
            varied = [factor for factor in factors if rows[factor].nunique() > 1]
            if not varied or not (fit := test(rows, varied)).is_possible:
                continue
            names = {"layout": layout, "model": " × ".join(factors)}
            effects += [names | row for row in fit.effects()]
            if "dimension" in varied:
                simple_effects += [names | row for row in _simple_effects(rows, fit)]
            if factors[0] in varied and factors[0] not in compared:
                compared.add(factors[0])
                comparisons += [names | row for row in _bonferroni(rows, factors[0], fit)]
    return Anovas(
        pd.DataFrame(effects), pd.DataFrame(comparisons), pd.DataFrame(simple_effects), left_out
    )


class _Independent:
    """The paper's layout, in which each accuracy is an independent observation."""

    def __init__(self, rows: pd.DataFrame, factors: list[str]) -> None:
        self._rows, self._factors = rows, factors
        cells = rows.groupby(factors)["accuracy"]
        self._error_df = len(rows) - cells.ngroups
        squares = ((rows["accuracy"] - cells.transform("mean")) ** 2).sum()
        self._error = squares / max(self._error_df, 1)
        self.is_possible = self._error > _NO_VARIANCE

    def effects(self) -> Iterator[Row]:
        """Yield the F-tests. The cells are of equal size, so the terms are orthogonal."""
        cells = self._rows.groupby(self._factors)["accuracy"].mean().to_numpy()
        sizes = {factor: self._rows[factor].nunique() for factor in self._factors}
        for term, coding in codings(sizes).items():
            if term:
                square = np.mean((cells @ coding) ** 2) * len(self._rows) / len(cells)
                degrees = coding.shape[1], self._error_df
                yield _f_test(square / self._error, *degrees, effect=" × ".join(term))

    def contrast(self, first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, int]:
        difference = first["accuracy"].mean() - second["accuracy"].mean()
        return difference**2 / (self._error * (1 / len(first) + 1 / len(second))), self._error_df


class _Repeated:
    """Repeated measures, in which each participant is an observation."""

    def __init__(self, rows: pd.DataFrame, factors: list[str]) -> None:
        self._rows, self._factors = rows, factors
        self.is_possible = rows["participant"].nunique() > 1

    def effects(self) -> Iterator[Row]:
        sizes = {factor: self._rows[factor].nunique() for factor in self._factors}
        means = self._rows.groupby(["participant", *sizes])["accuracy"].mean().to_numpy()
        means = means.reshape(self._rows["participant"].nunique(), -1)
        for test in repeated_measures(means, sizes, {(): np.ones((len(means), 1))}):
            row = _f_test(test.F, test.df_effect, test.df_error, effect=" × ".join(test.factors))
            yield row | {"p_value": test.p_value, "epsilon": test.epsilon}

    def contrast(self, first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, int]:
        means = [rows.groupby("participant")["accuracy"].mean() for rows in (first, second)]
        differences = means[0] - means[1]
        error = differences.var() / len(differences)
        f = differences.mean() ** 2 / error if error > _NO_VARIANCE else np.nan
        return f, len(differences) - 1


def _f_test(f: float, df_effect: float, df_error: float, **names: object) -> Row:
    f = f if 0 <= f < 1e12 else np.nan  # No error variance, as between copies of one person.
    degrees = {"df_effect": int(df_effect), "df_error": int(df_error)}
    return names | degrees | {"F": f, "p_value": fdtrc(df_effect, df_error, f)}


def _bonferroni(rows: pd.DataFrame, factor: str, fit: _Independent | _Repeated) -> Iterator[Row]:
    pairs = list(combinations(rows.groupby(factor, sort=False), 2))
    for (first_name, first), (second_name, second) in pairs:
        f, df_error = fit.contrast(first, second)
        yield {
            "factor": factor,
            "first": first_name,
            "second": second_name,
            "first_mean": first["accuracy"].mean(),
            "second_mean": second["accuracy"].mean(),
            "p_bonferroni": np.minimum(1, len(pairs) * fdtrc(1, df_error, f)),
        }


def _simple_effects(rows: pd.DataFrame, fit: _Independent | _Repeated) -> Iterator[Row]:
    for channel, cells in rows.groupby("channel", sort=False):
        valence, arousal = (cells[cells["dimension"] == name] for name in ("valence", "arousal"))
        f, df_error = fit.contrast(valence, arousal)
        means = {"valence": valence["accuracy"].mean(), "arousal": arousal["accuracy"].mean()}
        yield _f_test(f, 1, df_error, channel=channel, **means)


def _complete(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Drop the emptiest participant, channel or target until every cell has an accuracy."""
    left_out = []
    while len(table) < (cells := table[_CELL].nunique().prod()):
        fullness = {
            (factor, level): count * table[factor].nunique() / cells
            for factor in _CELL
            for level, count in table[factor].value_counts(sort=False).items()
        }
        factor, level = min(fullness, key=fullness.__getitem__)
        left_out.append(f"{factor} {level}")
        table = table[table[factor] != level]
    return table, left_out
