"""Predicting the recalled emotion from a trial: every feature set, classifier and comparison."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from labapp.analysis.chance import MORE_PERMUTATIONS, PERMUTATIONS, comes_in_runs, is_clear, p_value
from labapp.analysis.parallel import run_jobs
from labapp.analysis.recall.classifiers import (
    CLASSIFIERS,
    SVM,
    Rule,
    SelectingRule,
    calibrated_rule,
    plain_rule,
    svm_rule,
)
from labapp.analysis.recall.folds import held_out_support, labellings
from labapp.analysis.scores import Score, accuracy_interval
from labapp.features import session_measures
from labapp.progress import Progress, portion, silent
from labapp.roles import FEATURE_PREFIXES
from labapp.study.protocol import RECALL_CONDITIONS

NEGATIVE, POSITIVE, CALM = RECALL_CONDITIONS
TARGETS = {
    "three-classes": (NEGATIVE, POSITIVE, CALM),
    "negative-positive": (NEGATIVE, POSITIVE),
    "negative-calm": (NEGATIVE, CALM),
    "positive-calm": (POSITIVE, CALM),
}
PERIPHERAL, EEG, SELECTED, FUSION = FEATURE_SETS = ("peripheral", "EEG", "EEG-FCBF", "fusion")
MIN_TRIALS_PER_CLASS = 5

ScoreKey = tuple[str, str, str, str]  # participant, target, feature set and classifier


@dataclass(frozen=True)
class RecallResults:
    """The results of `evaluate_recall`.

    A score's `channel` is its feature set, and its `strategy` is its classifier. `confusions` count
    true × predicted classes. `selected` counts, by target, the fitted rules that kept each feature.
    `limits` says in sentences what could not be done.
    """

    scores: list[Score] = field(default_factory=list)
    confusions: dict[ScoreKey, np.ndarray] = field(default_factory=dict)
    selected: dict[str, Counter[str]] = field(default_factory=dict)
    limits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Session:
    participant: str
    name: str
    conditions: np.ndarray
    sources: dict[str, pd.DataFrame]

    def usable_trials(self, source: str) -> Counter[str]:
        return Counter(self.conditions[self.sources[source].notna().any(axis=1)])

    def sources_for(self, classes: Sequence[str]) -> list[str]:
        usable = {source: self.usable_trials(source) for source in self.sources}
        return [x for x in usable if all(usable[x][y] >= MIN_TRIALS_PER_CLASS for y in classes)]

    def labellings(self, classes: Sequence[str], permutations: int) -> np.ndarray:
        true = np.select([self.conditions == name for name in classes], range(len(classes)), -1)
        return labellings(true, comes_in_runs(self.conditions), permutations)

    def support(self, source: str, labels: np.ndarray, rule: Rule) -> np.ndarray:
        if source == FUSION:
            calibrated = partial(calibrated_rule, rule)
            return _fused(*(self.support(name, labels, calibrated) for name in self.sources))
        values = self.sources[source].to_numpy(float)
        return held_out_support(values, labels, labels.max() + 1, rule)


def is_recall_table(table: object) -> bool:
    if not isinstance(table, pd.DataFrame) or table.columns.isin(session_measures.TARGETS).any():
        return False
    return len(set(table.get("condition", ())) & set(RECALL_CONDITIONS)) > 1


def evaluate_recall(
    table: pd.DataFrame, progress: Progress = silent, permutations: int = PERMUTATIONS
) -> RecallResults:
    """Score a recall feature table by balanced accuracy.

    Each session is classified on its own, since electrodes never sit the same way twice. A
    participant's score pools the predictions of their sessions.
    """
    sessions = list(_sessions(table))
    cases = [(x, target) for x in sessions for target in TARGETS if x.sources_for(TARGETS[target])]
    results = RecallResults(limits=[text for session in sessions for text in _limits(session)])
    jobs = [partial(_classify, session, TARGETS[target], permutations) for session, target in cases]
    outcomes = run_jobs(jobs, "Classifying, with permuted labels too", portion(progress, 0, 0.6))
    pooled: dict[ScoreKey, list[tuple[_Session, np.ndarray]]] = {}
    for (session, target), (confusions, selected) in zip(cases, outcomes, strict=True):
        results.selected.setdefault(target, Counter()).update(selected)
        for method, counts in confusions.items():
            pooled.setdefault((session.participant, target, *method), []).append((session, counts))
    scores = {}
    for key, parts in pooled.items():
        counts = np.sum([part for _, part in parts], axis=0)
        results.confusions[key] = matrix = counts[0]
        true, predicted = np.repeat(np.indices(matrix.shape).reshape(2, -1), matrix.ravel(), axis=1)
        accuracies = _balanced(counts)
        ends = accuracy_interval(true == predicted, true, np.arange(len(true)), accuracies[1:])
        scores[key] = Score(*key, accuracies, len(true), *ends)
    clear = [key_of(x) for x in headlines(scores.values()) if is_clear(x.accuracies)]
    further = [partial(_more_accuracies, [x for x, _ in pooled[key]], *key[1:3]) for key in clear]
    added = run_jobs(further, "Adding permutations for clear results", portion(progress, 0.6, 1))
    for key, more in zip(clear, added, strict=True):
        scores[key] = replace(scores[key], accuracies=np.append(scores[key].accuracies, more))
    return replace(results, scores=list(scores.values()))


def key_of(score: Score) -> ScoreKey:
    return score.participant, score.target, score.channel, score.strategy


def headlines(scores: Iterable[Score]) -> list[Score]:
    """Return the main score of each participant and target: the SVM on the widest source.

    Choosing the most accurate method instead would overstate the accuracy.
    """
    widest = (FUSION, EEG, PERIPHERAL)
    eligible = [score for score in scores if score.strategy == SVM and score.channel in widest]
    eligible.sort(key=lambda score: (score.trials, -widest.index(score.channel)))
    return list({(score.participant, score.target): score for score in eligible}.values())


def _more_accuracies(sessions: Sequence[_Session], target: str, feature_set: str) -> np.ndarray:
    """Return the SVM's accuracies for `MORE_PERMUTATIONS`."""
    counts = []
    for session in sessions:
        labels = session.labellings(TARGETS[target], MORE_PERMUTATIONS)[1:]
        counts.append(_confusions(session.support(feature_set, labels, svm_rule)[0], labels))
    return _balanced(np.sum(counts, axis=0))


def _balanced(counts: np.ndarray) -> np.ndarray:
    """Return the balanced accuracy of each confusion matrix."""
    return (counts.diagonal(axis1=1, axis2=2) / counts.sum(axis=2).clip(1)).mean(axis=1)


def _sessions(table: pd.DataFrame) -> Iterator[_Session]:
    features = table.columns.drop([*session_measures.KEYS, "condition"], errors="ignore")
    is_eeg = features.str.startswith(FEATURE_PREFIXES["eeg"] + "-")
    for (participant, number), rows in table.groupby(["participant", "session"], sort=False):
        rows = rows.sort_values("trial")
        sources = {
            source: rows[columns].dropna(axis=1, how="all")
            for source, columns in ((PERIPHERAL, features[~is_eeg]), (EEG, features[is_eeg]))
        }
        conditions = rows["condition"].fillna("").to_numpy(str)
        yield _Session(str(participant), f"{participant}, session {number}", conditions, sources)


def _classify(
    session: _Session, classes: Sequence[str], permutations: int
) -> tuple[dict[tuple[str, str], np.ndarray], Counter[str]]:
    """Return each method's confusion matrices, and how often FCBF kept each EEG feature."""
    labels = session.labellings(classes, permutations)
    sources, selecting = session.sources_for(classes), SelectingRule()
    support = {source: session.support(source, labels, plain_rule) for source in sources}
    if EEG in sources:
        support[SELECTED] = session.support(EEG, labels, selecting)
    if len(sources) > 1:
        support[FUSION] = session.support(FUSION, labels, plain_rule)
    names = session.sources[EEG].columns
    selected = Counter({names[at]: count for at, count in selecting.selected.items()})
    confusions = {
        (feature_set, classifier): _confusions(of_classifier, labels)
        for feature_set, both in support.items()
        for classifier, of_classifier in zip(CLASSIFIERS, both, strict=True)
    }
    return confusions, selected


def _fused(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Add two sources' support. Where one is missing, the other decides."""
    return np.where(np.isnan(first), second, first + np.nan_to_num(second))


def _confusions(support: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Count the trials as labellings × true × predicted classes."""
    scored, one_hot = ~np.isnan(support[0, :, 0]), np.eye(support.shape[2], dtype=int)
    true, predicted = one_hot[labels[:, scored]], one_hot[support[:, scored].argmax(axis=2)]
    return true.transpose(0, 2, 1) @ predicted


def _limits(session: _Session) -> Iterator[str]:
    if others := np.count_nonzero(~np.isin(session.conditions, RECALL_CONDITIONS)):
        yield (
            f"{session.name}: {others} of {len(session.conditions)} trials are left out, since "
            f"their condition is not {NEGATIVE}, {POSITIVE} or {CALM}."
        )
    for source, title in ((PERIPHERAL, "peripheral signals"), (EEG, "EEG")):
        usable = session.usable_trials(source)
        few = [f"{usable[x]} {x}" for x in RECALL_CONDITIONS if usable[x] < MIN_TRIALS_PER_CLASS]
        if not usable:
            yield f"{session.name}: no trial has usable {title}, so there is no fusion either."
        elif few:
            yield (
                f"{session.name}: too few trials have usable {title} ({', '.join(few)}). A "
                f"comparison needs {MIN_TRIALS_PER_CLASS} of each of its classes."
            )
    if comes_in_runs(session.conditions):
        yield (
            f"{session.name}: the conditions came in runs, not in random order, so drift could "
            "raise the accuracy. Whole runs of equal length were permuted; with few of them, no "
            "result can be significant."
        )


def corrected_p_values(scores: Sequence[Score]) -> list[float]:
    """Correct the p-values of one participant's or one group's scores.

    All are multiplied by the number of targets (Bonferroni). That is enough for a headline, whose
    method was fixed beforehand. Any other score is tested against the best standardised score of
    all methods in each permutation (Westfall and Young).
    """
    fixed = set(map(key_of, headlines(scores)))
    standard = [score.accuracies[: PERMUTATIONS + 1] for score in scores]
    standard = [(values - values.mean()) / (values.std() + 1e-9) for values in standard]
    best: dict[str, np.ndarray] = {}
    for score, values in zip(scores, standard, strict=True):
        best[score.target] = np.maximum(best.get(score.target, values), values)
    tested = (
        score.accuracies if key_of(score) in fixed else np.append(values[0], best[score.target][1:])
        for score, values in zip(scores, standard, strict=True)
    )
    return [min(1.0, len(best) * p_value(against_chance)) for against_chance in tested]
