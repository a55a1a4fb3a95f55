"""An accuracy, together with what the same procedure scored on permuted labels."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from labapp.analysis.chance import (
    MORE_PERMUTATIONS,
    PERMUTATIONS,
    UPPER_QUANTILE,
    chance_level,
    critical_t,
    p_value,
)

ADAPTIVE, FORWARD, TRIAL_NUMBER = "day-adaptive", "forward-only", "trial-number"
RULE, STATIC_STANDARD = "known-directions", "D-CV-standard"
REPEAT_LAST = "repeat-last"
STRATEGIES = (ADAPTIVE, "D-CV", "W-PF", "W-SF", "W-PF-on-error", "W-SF-on-error", REPEAT_LAST)
ALL_TRIALS, BLOCK_STARTS = "all trials", "first trial of each block"
GROUP = "Group mean"
ACCURACY_COLUMNS = (
    *("participant", "target", "channel", "strategy"),
    *("accuracy", "chance", "p_value", "uses_test_labels", "ci_low", "ci_high"),
)


@dataclass(frozen=True)
class Score:
    """One strategy's accuracy for one participant, target and channel.

    `accuracies` has the accuracy for the true labels first, then those for permuted labels. `scope`
    names the trials scored, or the way that feedback was given. `session` is set if only that
    session was scored, and `feedback_share` if only some labels were revealed.
    """

    participant: str
    target: str
    channel: str
    strategy: str
    accuracies: np.ndarray
    trials: int
    ci_low: float = np.nan
    ci_high: float = np.nan
    scope: str = ALL_TRIALS
    session: str = ""
    feedback_share: float = np.nan
    participants: int = 1

    @property
    def accuracy(self) -> float:
        return float(self.accuracies[0])

    @property
    def chance(self) -> float:
        return chance_level(self.accuracies)

    @property
    def p_value(self) -> float:
        """The permutation p-value, or NaN if the permutations suffice only for a chance level."""
        return p_value(self.accuracies) if len(self.accuracies) > PERMUTATIONS else np.nan

    @property
    def uses_test_labels(self) -> bool:
        is_told = self.strategy.startswith("W-") or self.strategy == REPEAT_LAST
        return is_told and self.feedback_share != 0


def select(scores: Iterable[Score], scope: str = ALL_TRIALS, **wanted: object) -> list[Score]:
    """Return the scores whose fields equal `wanted`. Single sessions' scores need a `session`."""
    wanted = {"session": "", "scope": scope, **wanted}
    return [s for s in scores if all(getattr(s, key) == value for key, value in wanted.items())]


def accuracy_interval(
    is_right: np.ndarray, classes: np.ndarray, blocks: np.ndarray, permuted: ArrayLike = ()
) -> tuple[float, float]:
    """Return the 95% interval of a balanced accuracy, by Korn and Graubard's method.

    That is Clopper and Pearson's interval for an effective number of trials, which is smaller when
    a block's trials tend to be right or wrong together. Folds also share their training data, so
    the effective number is further limited by the spread of the `permuted` scores. For a plain
    accuracy, give every trial the same class.
    """
    blocks = np.unique(blocks, return_inverse=True)[1]
    if blocks.max(initial=0) < 1:
        return np.nan, np.nan
    sizes, count = np.bincount(classes), blocks.max() + 1
    weights = 1 / sizes[classes] / np.count_nonzero(sizes)
    misses = is_right - (np.bincount(classes, is_right) / sizes.clip(1))[classes]
    share, effective_n = min(weights @ is_right, 1), 1 / (weights @ weights)
    variance = (np.bincount(blocks, weights * misses) ** 2).sum() * count / (count - 1)
    if count < len(blocks) and variance > 1e-12:
        df_factor = (critical_t(len(blocks) - 1) / critical_t(count - 1)) ** 2
        effective_n = min(effective_n, share * (1 - share) / variance * df_factor)
    by_chance = np.extract(np.isfinite(permuted), permuted)
    if len(by_chance) > 1 and by_chance.var() > 1e-12:
        chance = by_chance.mean()
        effective_n = min(effective_n, chance * (1 - chance) / by_chance.var(ddof=1))
    right, wrong = effective_n * share, effective_n * (1 - share)
    low = betaincinv(right, wrong + 1, 1 - UPPER_QUANTILE) if right > 1e-9 else 0
    return float(low), float(betaincinv(right + 1, wrong, UPPER_QUANTILE) if wrong > 1e-9 else 1)


def group_means(scores: Iterable[Score], finer: Collection[str] = ()) -> list[Score]:
    """Average each kind of score over participants, with a t interval across them.

    The mean is taken for each permutation. The `finer` strategies get `MORE_PERMUTATIONS` without
    any new fit: each combines one random labelling, which may be the true one, of each participant.
    """
    kinds: dict[tuple[str, ...], list[Score]] = {}
    for score in scores:
        kind = score.target, score.channel, score.strategy, score.scope, score.session
        kinds.setdefault(kind, []).append(score)
    return [_mean_of(alike, alike[0].strategy in finer) for alike in kinds.values()]


def _mean_of(scores: Sequence[Score], is_finer: bool) -> Score:
    count, rows = len(scores), [score.accuracies[: PERMUTATIONS + 1] for score in scores]
    if is_finer and len(rows[0]) > PERMUTATIONS:
        rows = [score.accuracies[_labellings_of(score.participant)] for score in scores]
    accuracies, ends = np.mean(rows, axis=0), (scores[0].ci_low, scores[0].ci_high)
    if count > 1:
        spread = np.std([score.accuracy for score in scores], ddof=1)
        margin = critical_t(count - 1) * spread / np.sqrt(count)
        ends = max(float(accuracies[0] - margin), 0), min(float(accuracies[0] + margin), 1)
    return replace(
        scores[0],
        participant=GROUP,
        participants=count,
        accuracies=accuracies,
        ci_low=ends[0],
        ci_high=ends[1],
        trials=sum(score.trials for score in scores),
        feedback_share=float(np.mean([score.feedback_share for score in scores])),
    )


def _labellings_of(participant: str) -> np.ndarray:
    """Return the labellings that a participant contributes to the group's permutations.

    They are the same for all of that person's scores, as the correction for several methods needs.
    """
    random = np.random.default_rng(zlib.crc32(participant.encode()))
    more = random.integers(PERMUTATIONS + 1, size=MORE_PERMUTATIONS)
    return np.append(np.arange(PERMUTATIONS + 1), more)


def score_table(scores: Iterable[Score], columns: Sequence[str] = ACCURACY_COLUMNS) -> pd.DataFrame:
    rows = [[getattr(score, column) for column in columns] for score in scores]
    return pd.DataFrame(rows, columns=list(columns))
