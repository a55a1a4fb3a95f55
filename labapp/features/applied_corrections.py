"""Applies a reviewer's corrections of beats and skin responses to what the detectors found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from labapp.features.detections import Detections, Heart
from labapp.signals.beats import beat_intervals
from labapp.signals.skin import SkinConductance
from labapp.signals.skin_responses import RESPONSE_REACH_S
from labapp.store.corrections import Correction
from labapp.store.signal import Signal

BEAT_REACH_S = 0.1
"""A correction applies to a beat that is within this many seconds of its time."""
_BEAT_ACTIONS = ("add_beat", "move_beat", "delete_beat")
_RESPONSE_ACTIONS = ("add_response", "move_response", "delete_response")


def with_corrections(
    detections: Detections, signals: Mapping[str, Signal], corrections: Sequence[Correction]
) -> Detections:
    """Return the detections with these corrections in place of any earlier ones.

    This is quick, because no detector runs again.
    """

    def edits(role: str, actions: tuple[str, ...]) -> list[Correction]:
        return [edit for edit in corrections if edit.role == role and edit.action in actions]

    by_role = dict(detections.by_role)
    for role, heart in detections.hearts.items():
        by_role[role] = _corrected_heart(heart, signals[role], edits(role, _BEAT_ACTIONS))
    for role, skin in detections.of_kind(SkinConductance).items():
        by_role[role] = _corrected_skin(skin, edits(role, _RESPONSE_ACTIONS))
    return replace(detections, by_role=by_role)


def _corrected_skin(skin: SkinConductance, edits: Sequence[Correction]) -> SkinConductance:
    deleted_s: list[float] = []
    drawn_s: list[tuple[float, float]] = []
    for edit in edits:  # To move a response is to delete it and draw another.
        if edit.time_s is not None:
            deleted_s.append(edit.time_s)
            drawn_s = [rise for rise in drawn_s if abs(rise[0] - edit.time_s) > RESPONSE_REACH_S]
        if edit.to_time_s is not None and edit.end_s is not None:
            drawn_s.append((edit.to_time_s, edit.end_s))
    return replace(skin, deleted_s=tuple(deleted_s), drawn_s=tuple(drawn_s))


def _corrected_heart(heart: Heart, signal: Signal, edits: Sequence[Correction]) -> Heart:
    if not (edits or heart.edited_s or heart.unapplied):
        return heart
    indices, edited_s, unapplied = heart.found.indices, [], []
    for edit in edits:
        if (edited := _edited_beats(indices, edit, signal)) is None:
            unapplied.append(edit)
        else:
            indices = edited
            edited_s.append(edit.to_time_s or edit.time_s or 0)
    return replace(
        heart,
        beats=replace(heart.found, indices=indices),
        intervals=beat_intervals(indices, signal.rate, signal.samples),
        edited_s=tuple(edited_s),
        unapplied=tuple(unapplied),
    )


def _edited_beats(indices: np.ndarray, edit: Correction, signal: Signal) -> np.ndarray | None:
    """Apply one edit. Returns None if its beat is not there, or there is no room for a new one."""
    reach = BEAT_REACH_S * signal.rate
    if edit.action != "add_beat":
        distances = np.abs(indices - (edit.time_s or 0) * signal.rate)
        if not (distances <= reach).any():
            return None
        indices = np.delete(indices, distances.argmin())
    if edit.action == "delete_beat":
        return indices
    time_s = edit.time_s if edit.action == "add_beat" else edit.to_time_s
    at = round((time_s or 0) * signal.rate)
    is_recorded = 0 <= at < len(signal.samples) and np.isfinite(signal.samples[at])
    if not is_recorded or (np.abs(indices - at) <= reach).any():
        return None
    return np.insert(indices, np.searchsorted(indices, at), at)
