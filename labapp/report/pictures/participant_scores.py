"""Caching each participant's scores, so that adding a participant classifies only that person."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import joblib

from labapp.analysis.parallel import run_in_processes
from labapp.analysis.pictures.picture_accuracies import score_participants
from labapp.analysis.pictures.picture_trials import Trials, has_our_features
from labapp.analysis.scores import Score
from labapp.progress import Progress, portion
from labapp.store.cache import CACHE_FOLDER, cached, is_cached

_NAME = "scores"
_WORTH_PROCESSES = 16  # sessions to classify; with fewer, starting processes does not pay


def cached_scores(
    people: Sequence[Trials], folders: Mapping[str, Path], progress: Progress
) -> list[Score]:
    """Return everybody's scores, each cached in that participant's session folder from `folders`.

    Erasing a participant therefore also erases their scores.
    """
    places = [(folders[x.participant] / CACHE_FOLDER, _NAME, _key(x)) for x in people]
    due = [x for x, place in zip(people, places, strict=True) if not is_cached(*place)]
    if sum(len(x.days) for x in due if len(x.days) > 1) >= _WORTH_PROCESSES:
        jobs = [
            partial(cached, *place, partial(score_participants, [trials], threads=1))
            for trials, place in zip(people, places, strict=True)
        ]
        results = run_in_processes(jobs, "Classifying, with permutations", progress)
        return [score for of_person in results for score in of_person]
    scores = []
    for done, (trials, place) in enumerate(zip(people, places, strict=True)):
        share = portion(progress, done / len(people), (done + 1) / len(people))
        scores += cached(*place, partial(score_participants, [trials], share))
    return scores


def _key(trials: Trials) -> str:
    """Return a hash of a participant's data that does not depend on who else is analysed."""
    features = trials.features.dropna(axis=1, how="all")
    arrays = [trials.numbers, trials.values(list(features)), *trials.labels.values()]
    described = trials.participant, trials.sessions, trials.days, trials.blocks, trials.limits
    names = list(features), list(trials.labels), has_our_features(trials.features)
    return joblib.hash((repr((described, names)), [array.tobytes() for array in arrays]))
