"""Each participant's scores, kept so that a further participant costs only their own."""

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
_WORTH_PROCESSES = 16  # days of people with more than one, whose scores are not kept


def kept_scores(
    people: Sequence[Trials], folders: Mapping[str, Path], progress: Progress
) -> list[Score]:
    """They are kept in one of the participant's session `folders`, and so erased with it."""
    places = [(folders[x.participant] / CACHE_FOLDER, _NAME, _key(x)) for x in people]
    due = [x for x, place in zip(people, places, strict=True) if not is_cached(*place)]
    if sum(len(x.days) for x in due if len(x.days) > 1) >= _WORTH_PROCESSES:
        jobs = [
            partial(cached, *place, partial(score_participants, [trials], threads=1))
            for trials, place in zip(people, places, strict=True)
        ]
        found = run_in_processes(jobs, "Classifying, with permutations", progress)
        return [score for own in found for score in own]
    scores = []
    for done, (trials, place) in enumerate(zip(people, places, strict=True)):
        share = portion(progress, done / len(people), (done + 1) / len(people))
        scores += cached(*place, partial(score_participants, [trials], share))
    return scores


def _key(trials: Trials) -> str:
    """Of what they hold, which is the same whoever else is analysed."""
    features = trials.features.dropna(axis=1, how="all")
    arrays = [trials.numbers, trials.values(list(features)), *trials.labels.values()]
    described = trials.participant, trials.sessions, trials.days, trials.blocks, trials.limits
    names = list(features), list(trials.labels), has_our_features(trials.features)
    return joblib.hash((repr((described, names)), [each.tobytes() for each in arrays]))
