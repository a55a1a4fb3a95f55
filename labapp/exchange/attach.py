"""Putting the events of a session run with the `external` source on its recording's clock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.marks import PHOTODIODE, TRIGGER
from labapp.exchange.matching import Match, Times, match_events
from labapp.exchange.pulses import light_pulses, trigger_pulses
from labapp.formats.import_warnings import warn
from labapp.formats.recording import RecordedChannel, Recording
from labapp.store.record import read_record
from labapp.store.session import Session, assemble_session, read_part
from labapp.store.signal import Signal
from labapp.store.timeline import RESUME_GAP_S

TOLERANCE_S = 0.03
LEAST_MATCHES = 3
_ALL_WIRES = 255
LEAST_SHARE = 0.35  # One wire of a port carries about half of the codes.


@dataclass(frozen=True)
class Alignment:
    """A run's own events and signals, moved onto the recording's clock, and how well they fit."""

    events: pd.DataFrame
    signals: dict[str, Signal]
    source: str
    matched_count: int
    drift_ppm: float
    scatter_s: float


@dataclass(frozen=True)
class _TimingMarks:
    """Marks from one source. `period_s` is the sampling period that limits their precision."""

    source: str
    times_s: np.ndarray
    codes: np.ndarray | None
    period_s: float


@dataclass(frozen=True)
class _MatchedPiece:
    """One unbroken part of the run, found in one unbroken segment of the recording."""

    part_s: tuple[float, float]
    segment_s: tuple[float, float]
    match: Match
    rows: pd.Index

    def holds(self, logged_s: Times) -> Times:
        """Mark the times of the run that lie in both this part and this segment."""
        moved_s = self.match.to_recording_s(logged_s)
        in_part = (self.part_s[0] <= logged_s) & (logged_s < self.part_s[1])
        return in_part & (self.segment_s[0] <= moved_s) & (moved_s < self.segment_s[1])


def session_as_run(folder: Path) -> Session:
    """Load a session as it was run, without any recording that was attached to it since."""
    record = read_record(folder)
    attached = record.provenance.attached_parts
    parts = (*record.parts_before_attaching, *record.parts)
    record.parts = [part for part in parts if part.file not in attached]
    contents = [read_part(folder, record, part) for part in record.parts]
    return assemble_session(folder, record, contents)


def align_session(
    session: Session, recording: Recording, channels: Mapping[str, Sequence[RecordedChannel]]
) -> Alignment:
    """Find the session's trigger codes in the recording, and move the run onto that clock.

    The trigger lines are tried first, then numbered markers, then the photodiode.
    """
    sent = _sent_codes(session)
    onsets = sent[sent["event"] == "onset"].astype({"trial": int})
    candidates = [marks for marks in _candidates(recording, channels) if len(marks.times_s)]
    if not candidates:
        raise LabappError(
            f"{recording.path.name} has no trigger pulses or photodiode to find the session by. "
            f"If a channel holds them, name it with {option('--channel', 'trigger=CH28,CH29')}."
        )
    for marks in candidates:
        logged = onsets if marks.source == PHOTODIODE else sent
        if pieces := list(_matching_pieces(session, logged, recording, marks)):
            break
        if marks.codes is not None and marks.source == TRIGGER and len(set(marks.codes)) > 1:
            break  # The codes are not this session's, so a likeness in timing proves nothing.
    if not pieces:
        raise LabappError(
            f"{recording.path.name} is not the recording of {session.record.participant}'s "
            f"session {session.record.session}: its {len(marks.times_s)} {marks.source} pulses do "
            f"not fit the codes and times of the {len(onsets)} trials. Check the file, the "
            "participant and the session number."
        )
    events = _moved_events(session.events, pieces, recording.duration_s)
    met = np.concatenate([piece.rows for piece in pieces])
    matched = onsets.index.isin(met)
    unplaced = events["time_s"].isna() & events["event"].isin(("onset", "offset"))
    inside = ~onsets["trial"].isin(events["trial"][unplaced])
    _warn_of_unmatched(onsets["trial"], matched, inside.to_numpy())
    if strays := len(marks.times_s) - len(set(met)):
        warn(f"{strays} stray or doubled pulses belong to no trial, and are not used.")
    longest = max(pieces, key=lambda piece: len(piece.rows)).match
    scatter_s = max(piece.match.scatter_s for piece in pieces)
    signals = {
        role: _moved_signal(signal, pieces, longest.drift, recording.duration_s)
        for role, signal in session.signals.items()
        if role not in channels
    }
    return Alignment(
        events, signals, marks.source, int(matched.sum()), longest.drift * 1e6, scatter_s
    )


def _sent_codes(session: Session) -> pd.DataFrame:
    """Return the onsets and sounds that sent a code. On one wire, their pulses look alike."""
    events = session.events.reindex(columns=["time_s", "event", "trial", "code", "sound_file"])
    is_onset = (events["event"] == "onset") & events["trial"].notna()
    if not is_onset.any():
        raise LabappError(f"{session.folder} has no trials, so no recording can be matched to it.")
    sent = events[is_onset | events[["code", "sound_file"]].notna().all(axis=1)]
    planned = sent["trial"].map({trial.trial: trial.code for trial in session.record.plan.trials})
    return sent.assign(code=sent["code"].fillna(planned).fillna(0).astype(int))


def _candidates(
    recording: Recording, channels: Mapping[str, Sequence[RecordedChannel]]
) -> Iterator[_TimingMarks]:
    """Yield each set of marks that the session might be found by, the most reliable first."""
    # An edge fell, on average, half a sample before the first sample that shows it.
    for line in channels.get(TRIGGER, ()):
        pulses, period_s = trigger_pulses(line), 1 / line.rate_hz
        yield _TimingMarks(TRIGGER, pulses.times_s - period_s / 2, pulses.codes, period_s)
        if len(set(pulses.codes)) == 1:  # One wire carries no codes, so try the times alone.
            yield _TimingMarks(TRIGGER, pulses.times_s - period_s / 2, None, period_s)
    numbered = [m for m in recording.markers if m.label.isdecimal() and len(m.label) < 9]
    if coded := sorted((marker.time_s, int(marker.label)) for marker in numbered):
        times_s, codes = np.array(coded).T
        yield _TimingMarks("marker", times_s, codes.astype(int), 0.0)
    for diode, inverted in product(channels.get(PHOTODIODE, ()), (False, True)):
        period_s = 1 / diode.rate_hz
        pulses = light_pulses(diode, inverted)
        yield _TimingMarks(PHOTODIODE, pulses.times_s - period_s / 2, None, period_s)


def _matching_pieces(
    session: Session, logged: pd.DataFrame, recording: Recording, marks: _TimingMarks
) -> Iterator[_MatchedPiece]:
    """Match each part of the run with each segment of the recording. Yields those that fit."""
    resumes_s = [(part.start_s or 0) - RESUME_GAP_S / 2 for part in session.record.parts[1:]]
    parts_s = pairwise([-np.inf, *resumes_s, np.inf])
    segments_s = pairwise([-np.inf, *sorted(recording.joins_s), np.inf])
    # Lines that were not wired or not recorded drop their bit from every code.
    wired = _ALL_WIRES if marks.codes is None else np.bitwise_or.reduce(marks.codes)
    for part_s, segment_s in product(parts_s, segments_s):
        part_events = logged[logged["time_s"].between(*part_s, inclusive="left")]
        within = (segment_s[0] <= marks.times_s) & (marks.times_s < segment_s[1])
        sent = part_events["code"].to_numpy()
        codes = None if marks.codes is None else (sent & wired, marks.codes[within])
        logged_s, marks_s = part_events["time_s"].to_numpy(), marks.times_s[within]
        match = match_events(logged_s, marks_s, TOLERANCE_S + marks.period_s, codes)
        if match is None or not match.stands_out:
            continue
        bounds_s = max(segment_s[0], 0), min(segment_s[1], recording.duration_s)
        expected = pd.Series(match.to_recording_s(logged_s)).between(*bounds_s).sum()
        exact = codes is not None and (sent[match.logged] == codes[1][match.marks]).all()
        least = min(LEAST_MATCHES, len(part_events)) if exact else 2 * LEAST_MATCHES
        if len(match.logged) >= max(least, LEAST_SHARE * expected):
            yield _MatchedPiece(part_s, segment_s, match, part_events.index[match.logged])


def _moved_events(
    events: pd.DataFrame, pieces: list[_MatchedPiece], duration_s: float
) -> pd.DataFrame:
    """Move events onto the recording's clock. Those that it does not cover get no time."""
    logged_s = events["time_s"]
    # A trial is never split between segments: it goes with its onset.
    trial_start_s = logged_s.where(events["event"] == "onset").groupby(events["trial"]).ffill()
    anchors_s = trial_start_s.fillna(logged_s)
    moved_s = pd.Series(np.nan, events.index)
    for piece in pieces:
        is_recorded = piece.match.to_recording_s(anchors_s).between(0, duration_s)
        in_piece = piece.holds(anchors_s) & piece.holds(logged_s)
        in_piece &= is_recorded | events["trial"].isna()
        moved_s[in_piece] = piece.match.to_recording_s(logged_s[in_piece])
    return events.assign(time_s=moved_s)[moved_s.notna() | events["trial"].notna()]


def _moved_signal(
    signal: Signal, pieces: list[_MatchedPiece], drift: float, duration_s: float
) -> Signal:
    """Move a signal that labapp recorded itself onto the other program's clock."""
    rate_hz = signal.rate / (1 + drift)
    count = round(duration_s * rate_hz)
    samples = np.full((*signal.samples.shape[:-1], count), np.nan, signal.samples.dtype)
    times_s = np.arange(signal.samples.shape[-1]) / signal.rate
    for piece in pieces:
        moved_s = piece.match.to_recording_s(times_s)
        if len(covered := np.flatnonzero(piece.holds(times_s) & (moved_s >= 0))):
            at = round(moved_s[covered[0]] * rate_hz)
            target = samples[..., at : at + len(covered)]
            target[:] = signal.samples[..., covered[0] :][..., : target.shape[-1]]
    return replace(signal, samples=samples, rate=rate_hz)


def _warn_of_unmatched(trials: pd.Series, matched: np.ndarray, inside: np.ndarray) -> None:
    if (inside & ~matched).any():
        numbers = ", ".join(map(str, trials[inside & ~matched]))
        warn(f"No pulse was found for trials {numbers}. Their onsets come from the fitted clock.")
    if not inside.all():
        numbers = ", ".join(map(str, trials[~inside]))
        warn(
            f"Trials {numbers} are not in this recording, or are cut by a pause. They "
            "keep their ratings, are marked as having a gap, and are not analysed."
        )
