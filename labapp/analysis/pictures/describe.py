"""What one participant's labels and features look like, before any classifier is tested."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from labapp.analysis.chi_square import best_columns
from labapp.analysis.pictures.normalise import normal_score, ranks
from labapp.analysis.pictures.paper_strategies import (
    TOP_FEATURES,
    DayModels,
    has_both_classes,
    paper_labels,
)
from labapp.analysis.pictures.picture_trials import (
    CLASSES,
    Trials,
    on_usable_trials,
    part_of_each_row,
)
from labapp.features.picture_dictionary import TOOLBOX_FEATURES

DIMENSIONS = ("valence", "arousal")
ALL_SESSIONS = "all"

_MOST_REPEATS = 0.01  # the share of permutations that may equal the true labels


def _kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Return Cohen's kappa for labels 0 and 1. It is NaN if all labels are the same."""
    by_chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return (np.mean(first == second) - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan


def agreement(people: Sequence[Trials]) -> pd.DataFrame:
    """Compare ratings with norms, for each session and over all of a participant's sessions."""
    rows = []
    for trials in people:
        parts = [*zip(trials.sessions, trials.days, strict=True), (ALL_SESSIONS, slice(None))]
        for dimension in DIMENSIONS:
            pair = [trials.labels.get(f"{dimension}_{source}") for source in ("norm", "self")]
            for session, day in parts if pair[0] is not None and pair[1] is not None else ():
                both = np.array(pair)[:, day]
                norm, rating = both[:, (both >= 0).all(axis=0)]
                if len(norm):
                    measures = len(norm), np.mean(norm == rating), _kappa(norm, rating)
                    rows.append((trials.participant, session, dimension, *measures))
    columns = ["participant", "session", "dimension", "rated", "agreement", "kappa"]
    return pd.DataFrame(rows, columns=columns)


def subsampling_losses(people: Sequence[Trials]) -> pd.DataFrame:
    """Count the rated, usable trials that the paper's balancing of self-reports leaves out."""
    rows = []
    for trials in people:
        values = trials.values(trials.feature_names(TOOLBOX_FEATURES))
        for target in (target for target in trials.labels if target.endswith("_self")):
            labels = on_usable_trials(trials.labels[target], values)
            kept = np.count_nonzero(paper_labels(target, labels[None], values, trials.days) >= 0)
            if rated := np.count_nonzero(labels >= 0):
                rows.append((trials.participant, target, rated, kept, 1 - kept / rated))
    return pd.DataFrame(rows, columns=["participant", "target", "rated", "kept", "share_lost"])


def top_features(people: Sequence[Trials]) -> pd.DataFrame:
    """List each day's best features by chi-square. A feature that scores 0 only fills a place."""
    columns = ["participant", "target", "session", "rank", "feature", "chi_square"]
    return pd.DataFrame([row for trials in people for row in _top_of(trials)], columns=columns)


def _top_of(trials: Trials) -> Iterator[tuple]:
    names = trials.feature_names(TOOLBOX_FEATURES)
    values = trials.values(names)
    labels = np.concatenate(
        [paper_labels(x, codes[None], values, trials.days) for x, codes in trials.labels.items()]
    )
    by_day = list(map(DayModels(values, trials.days, labels).scores, trials.days))
    for at, target in enumerate(trials.labels):
        for session, rows, scores in zip(trials.sessions, trials.days, by_day, strict=True):
            if not has_both_classes(labels[at, rows]):
                continue
            for rank, column in enumerate(best_columns(scores[at], TOP_FEATURES), start=1):
                yield trials.participant, target, session, rank, names[column], scores[at, column]


def day_movement(trials: Trials) -> pd.DataFrame:
    """Return the share of each feature's variance, in ranks, that lies between days.

    `between_classes` is the largest share that any target explains within days.
    """
    values = trials.features.to_numpy()
    scores = pd.DataFrame(np.where(np.isnan(values), np.nan, normal_score(ranks(values))))
    day_of = part_of_each_row(trials.days)
    day_means = scores.groupby(day_of).transform("mean")
    total = scores.var().where(lambda variance: variance > 1e-12)
    within_days, by_class = scores - day_means, pd.DataFrame(index=scores.columns)
    for target, labels in trials.labels.items():
        class_means = within_days[labels >= 0].groupby(labels[labels >= 0]).transform("mean")
        by_class[target] = class_means.var().fillna(0)
    table = pd.DataFrame(
        {
            "participant": trials.participant,
            "feature": trials.features.columns,
            "between_days": day_means.where(scores.notna()).var() / total,
            "between_classes": by_class.max(axis=1) / total,
            "target": by_class.idxmax(axis=1),
        }
    )
    return table.dropna(subset="between_days")


def limits(trials: Trials) -> Iterator[str]:
    """Yield sentences on what this participant's sessions and labels cannot show."""
    who, values = trials.participant, trials.features.to_numpy()
    if len(trials.days) == 1:
        yield f"{who} has one session. Testing on a new day needs at least two."
    for target, labels in trials.labels.items():
        if labels.max() < 0:
            yield f"{who} has no {target} labels."
    for session, rows in zip(trials.sessions, trials.days, strict=True):
        for target, labels in trials.labels.items():
            present = set(on_usable_trials(labels[rows], values[rows]).tolist()) - {-1}
            if len(present) == 1:
                balancing = ", and balancing removes it from the paper's strategies"
                yield (
                    f"{who}, session {session}: {target} is {CLASSES[target][present.pop()]} in "
                    "every usable trial. A classifier cannot learn from that session"
                    f"{balancing if target.endswith('_self') else ''}. Day-adaptive expects both "
                    "classes in a session, so it does poorly on this one."
                )


def hardly_permutes(trials: Trials) -> bool:
    """Whether so few blocks can swap that permutations often repeat some target's true labels."""
    return len(trials.days) > 1 and any(
        has_both_classes(rows[0]) and (rows[1:] == rows[0]).all(axis=1).mean() > _MOST_REPEATS
        for rows in map(trials.labellings, trials.labels)
    )


def class_differences(trials: Trials, target: str, names: Sequence[str]) -> pd.DataFrame:
    """Return sessions × features of the mean of class 1 minus that of class 0."""
    day_of, labels = part_of_each_row(trials.days), trials.labels[target]
    features = trials.features[list(names)]
    means = [features[labels == kind].groupby(day_of[labels == kind]).mean() for kind in (0, 1)]
    return means[1] - means[0]
