"""Decides what the model participant feels in a trial, and what it answers."""

import random
from typing import NamedTuple

from labapp.study.plan import PlannedTrial
from labapp.study.script import Script
from labapp.study.steps import Figures
from labapp.study.steps.step import Answer, Cue, Question

# These spreads give the 2013 paper's agreement with the norms: kappa 0.89 and 0.41.
_VALENCE_SPREAD, _AROUSAL_SPREAD = 0.62, 1.85
_SCENE_SPREAD = 0.3
_SCENE_GAIN = 1.5  # Scenes fill the plane, so they need this to vary as much as pictures at ±1.
_NORM_POINTS = 2.5  # from the middle of the norms' scale to a typical pleasant picture
_NORM_MIDDLE = 5
_INTENDED_SHARE, _FELT_SHARE = 0.7, 0.3  # of what drives the body
_ANSWER_AFTER_S = (0.9, 2.6)
_SIGNS = {"positive": 1, "high": 1, "negative": -1, "low": -1}


class Affect(NamedTuple):
    """A feeling, on scales of about -1 to 1: from unpleasant to pleasant, and calm to excited."""

    valence: float
    arousal: float


def clip_affect(stimulus: str) -> Affect:
    """Return the mood that the stand-in clip of this name is generated to have."""
    if "neutral" in stimulus:
        return Affect(0, -1)
    draw = random.Random(stimulus)
    return Affect(draw.uniform(-1, 1), draw.uniform(-1, 1))


def bodily_affect(script: Script, trial: PlannedTrial, effect: float = 1) -> Affect:
    """Return what drives the signals: the intended affect, mixed with what this person felt."""
    felt, intended = _felt(script, trial, effect), _intended(script, trial)
    if intended is None:
        return Affect(*(_SCENE_GAIN * effect * value for value in felt))
    valence = _INTENDED_SHARE * intended.valence + _FELT_SHARE * felt.valence
    arousal = _INTENDED_SHARE * intended.arousal + _FELT_SHARE * felt.arousal
    return Affect(effect * valence, effect * arousal)


def model_answer(script: Script, cue: Cue, question: Question, effect: float = 1) -> Answer:
    """Answer a question by the trial's felt affect: on the question's axis, or else by valence.

    A question outside the trials gets a random answer.
    """
    cells, seed = question.cells, script.plan.seed
    count, latest_s = len(cells.captions), question.timeout_s / 2
    if cue.trial is None:
        draw = random.Random(f"{seed} {question.title}")
        choice, after_s = draw.randrange(count), round(draw.uniform(*_ANSWER_AFTER_S), 3)
        return Answer(choice, min(after_s, latest_s))
    after_s = round(random.Random(f"{seed} {cue.trial.trial} time").uniform(*_ANSWER_AFTER_S), 3)
    felt = _felt(script, cue.trial, effect)
    value = getattr(felt, question.axis or "valence")
    if cells.layout == "grid":
        choice = (felt.valence > 0) + 2 * (felt.arousal <= 0)
    elif isinstance(cue.step, Figures):
        choice, after_s = round(4 + 3.5 * value), after_s / 2
    else:
        choice = round((count - 1) * (0.5 + 0.25 * value))
    return Answer(min(max(choice, 0), count - 1), min(after_s, latest_s))


def _intended(script: Script, trial: PlannedTrial) -> Affect | None:
    """Return the affect that a trial is meant to cause, or None for a clip that has no label.

    It comes from the cue's face, or else from the condition's class or its range of norms.
    """
    protocol = script.protocol
    faces = (getattr(cue.step, "face", None) for cue in script.trial(trial))
    if face := next(filter(None, faces), None):
        return Affect(face[0], 2 * face[1] - 1)
    values: list[float | None] = [None, None]
    if condition := protocol.every_condition.get(trial.condition):
        for at, (axis, ends) in enumerate(condition.norms):
            by_range = (sum(ends) / 2 - _NORM_MIDDLE) / _NORM_POINTS if ends else None
            values[at] = _SIGNS.get(getattr(condition, axis), by_range)
    if values == [None, None] and protocol.medium == "clip":
        return None
    return Affect(*(value or 0 for value in values))


def _felt(script: Script, trial: PlannedTrial, effect: float) -> Affect:
    draw, intended = random.Random(f"{script.plan.seed} {trial.trial}"), _intended(script, trial)
    if intended is None:
        # With no effect, a clip's content must say nothing about its rating either.
        mood = clip_affect(trial.stimulus)
        return Affect(*(min(effect, 1) * value + draw.gauss(0, _SCENE_SPREAD) for value in mood))
    valence = intended.valence + draw.gauss(0, _VALENCE_SPREAD)
    return Affect(valence, intended.arousal + draw.gauss(0, _AROUSAL_SPREAD))
