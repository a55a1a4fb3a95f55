"""Winnow's weighted vote. A weight is kept as a power of alpha, so none can overflow."""

import numpy as np
from numba import njit

ALPHA = 2.0
_NEAR = 64  # Weights within this many powers of the highest are looked up in a table.


def vote(
    votes: np.ndarray, labels: np.ndarray, powers: np.ndarray, alpha: float, on_error: bool
) -> np.ndarray:
    """Predict each trial in order, then learn from its label; return the predictions.

    `votes` is members × trials, each 0 or 1. A label of -1 is not learnt from. `powers` is updated
    in place: after every trial, or with `on_error` only after a wrong vote. A tie goes to the last
    member.
    """
    settings = float(alpha) ** -np.arange(_NEAR), float(alpha), on_error, 1.0
    return _vote(np.array(votes, np.int8, order="C"), labels, powers, *settings)[0]


def vote_each(
    votes: np.ndarray, labels: np.ndarray, on_error: bool, ask_up_to: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Run `vote` for each labelling along the first axis, starting from equal weights.

    Returns the predictions, and which labels were revealed. A label is not revealed if the winning
    margin, as a share of all the weight, is above `ask_up_to`. A member that votes -1 is ignored.
    """
    weights = ALPHA ** -np.arange(_NEAR)
    return _vote_each(votes, np.ascontiguousarray(labels), weights, on_error, float(ask_up_to))


def weight_shares(powers: np.ndarray, alpha: float = ALPHA) -> np.ndarray:
    weights = float(alpha) ** (powers - powers.max())
    return weights / weights.sum()


@njit(cache=True, nogil=True)
def _vote_each(
    votes: np.ndarray, labels: np.ndarray, weights: np.ndarray, on_error: bool, ask_up_to: float
) -> tuple[np.ndarray, np.ndarray]:
    predicted, asked = np.full_like(labels, -1), np.zeros(labels.shape, np.bool_)
    for at in range(len(votes)):
        member_votes = votes[at][votes[at, :, 0] >= 0]
        if len(member_votes):
            powers = np.zeros(len(member_votes), np.int64)
            outcome = _vote(member_votes, labels[at], powers, weights, ALPHA, on_error, ask_up_to)
            predicted[at], asked[at] = outcome
    return predicted, asked


@njit(cache=True, nogil=True)
def _vote(
    votes: np.ndarray,
    labels: np.ndarray,
    powers: np.ndarray,
    weights: np.ndarray,
    alpha: float,
    on_error: bool,
    ask_up_to: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Vote on one labelling's trials. The table of `weights` decides all but very close votes."""
    predicted, asked = np.empty(len(labels), np.int8), np.zeros(len(labels), np.bool_)
    for trial in range(len(labels)):
        top = powers[0]
        for power in powers:
            top = max(top, power)
        lead = total = 0.0
        for member in range(len(powers)):
            weight = weights[min(top - powers[member], _NEAR - 1)]
            lead, total = lead + weight * (2 * votes[member, trial] - 1), total + weight
        is_sure = abs(lead) / total > ask_up_to
        if abs(lead) <= len(powers) * (weights[-1] + 1e-12):
            lead = _lead(votes[:, trial], powers, alpha)
        predicted[trial] = votes[-1, trial] if lead == 0 else lead > 0
        if labels[trial] < 0 or is_sure:
            continue
        asked[trial] = True
        if not on_error or predicted[trial] != labels[trial]:
            for member in range(len(powers)):
                powers[member] += 2 * (votes[member, trial] == labels[trial]) - 1
    return predicted, asked


@njit(cache=True, nogil=True)
def _lead(ballot: np.ndarray, powers: np.ndarray, alpha: float) -> float:
    """Count a close vote exactly, heaviest members first. Positive if class 1 has more weight."""
    none = -(2**62)
    lead, level = 0.0, -none
    while abs(lead) <= len(powers):
        lower = none
        for power in powers:
            if lower < power < level:
                lower = power
        if lower == none:
            break
        if lead != 0:
            lead *= alpha ** float(level - lower)
        level = lower
        for member in range(len(powers)):
            if powers[member] == level:
                lead += 2 * ballot[member] - 1
    return lead
