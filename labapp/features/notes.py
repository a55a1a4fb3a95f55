"""Writes the notes on a session's signals that a reader of its measures should see."""

from collections.abc import Iterator

import numpy as np

from labapp.features.detections import MIN_SAMPLING_HZ, Detections, Heart
from labapp.formats.channel_roles import FULL_EMG_RATE_HZ
from labapp.roles import ARBITRARY_UNIT, STORED_UNITS, TITLES
from labapp.signals.emg import Muscle
from labapp.store.session import Session


def signal_notes(session: Session, detections: Detections, rectified: list[str]) -> Iterator[str]:
    yield from session.warnings
    if not session.record.rehearsal and "warning" in session.events:  # about the screen's timing
        yield from session.events["warning"].dropna().unique()
    if not session.signals:
        yield "The session has no signals, so its trials have no features."
    for role, heart in detections.hearts.items():
        if (rate := session.signals[role].rate) < MIN_SAMPLING_HZ[role]:
            yield f"{TITLES[role]} at {rate:.0f} Hz is sampled too slowly to find its beats."
        yield from _heart_notes(TITLES[role], heart)
    for role in detections.of_kind(Muscle):
        emg = session.signals[role]
        if role in rectified:
            yield f"{TITLES[role]} was recorded already rectified, and was not filtered again."
        elif emg.rate < FULL_EMG_RATE_HZ:
            yield f"{TITLES[role]} at {emg.rate:.0f} Hz holds only part of the EMG band."
    for role, unit in STORED_UNITS.items():
        if role in session.signals and session.signals[role].unit == ARBITRARY_UNIT:
            yield f"{TITLES[role]} is in arbitrary units, not {unit}."


def _heart_notes(title: str, heart: Heart) -> Iterator[str]:
    if heart.beats.inverted:
        yield f"The {title} was inverted, and was turned upright for its features."
    measured = np.isfinite(heart.intervals.seconds)
    if implausible := np.count_nonzero(measured & ~heart.intervals.plausible):
        yield (
            f"{title}: {implausible:,} of {np.count_nonzero(measured):,} beat intervals are "
            "implausible, and are left out of the standard measures."
        )
    for edit in heart.unapplied:
        yield (
            f"{title}: the correction at {edit.time_s:.3f} s ({edit.action.replace('_', ' ')}) "
            "does not fit the detected beats, and was not applied. Check it in the review."
        )
