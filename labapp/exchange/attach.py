"""Putting the events of a session run with the `external` source on its recording's clock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.exchange.marks import PHOTODIODE, TRIGGER
from labapp.exchange.matching import Match, Times, match_events
from labapp.exchange.pulses import light_pulses, trigger_pulses
from labapp.formats.recording import RecordedChannel, Recording
from labapp.store.record import read_record
from labapp.store.session import Session, assemble_session, read_part
from labapp.store.signal import Signal
from labapp.store.timeline import RESUME_GAP_S

TOLERANCE_S = 0.03
LEAST_MATCHES = 3
LEAST_SHARE = 0.35  # One wire of a port carries about half of the codes.


@dataclass(frozen=True)
class Alignment:
    """What the run itself stored, on the recording's clock; and how well the clocks agree."""

    events: pd.DataFrame
    signals: dict[str, Signal]
    source: str
    matched_count: int
    drift_ppm: float
    scatter_s: float


@dataclass(frozen=True)
class _Marks:
    source: str
    times_s: np.ndarray
    codes: np.ndarray | None
    period_s: float


@dataclass(frozen=True)
class _Piece:
    """One unbroken part of the run, found in one unbroken segment of the recording."""

    part_s: tuple[float, float]
    segment_s: tuple[float, float]
    match: Match
    rows: pd.Index

    def holds(self, logged_s: Times) -> Times:
        moved_s = self.match.to_recording_s(logged_s)
        in_part = (self.part_s[0] <= logged_s) & (logged_s < self.part_s[1])
        return in_part & (self.segment_s[0] <= moved_s) & (moved_s < self.segment_s[1])


def session_as_run(folder: Path) -> Session:
    """Without any recording that was attached to it since."""
    record = read_record(folder)
    attached = record.provenance.attached_parts
    parts = (*record.parts_before_attaching, *record.parts)
    record.parts = [part for part in parts if part.file not in attached]
    return assemble_session(
        folder, record, [read_part(folder, record, part) for part in record.parts]
    )


def align_session(
    session: Session,
    recording: Recording,
    channels: Mapping[str, Sequence[RecordedChannel]],
    warnings: list[str],
) -> Alignment:
    sent = _sent(session)
    onsets = sent[sent["event"] == "onset"].astype({"trial": int})
    candidates = [marks for marks in _candidates(recording, channels) if len(marks.times_s)]
    if not candidates:
        raise LabappError(
            f"{recording.path.name} has no trigger pulses or photodiode to find the session by. "
            'If a channel holds them, name it, as in --channel "trigger=CH28,CH29".'
        )
    for marks in candidates:
        logged = onsets if marks.source == PHOTODIODE else sent
        if pieces := list(_pieces(session, logged, recording, marks)):
            break
        if marks.codes is not None and marks.source == TRIGGER and len(set(marks.codes)) > 1:
            break  # Codes that are not the session's outweigh any likeness in timing.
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
    _report(onsets["trial"], matched, inside.to_numpy(), warnings)
    if strays := len(marks.times_s) - len(set(met)):
        warnings.append(f"{strays} stray or doubled pulses belong to no trial, and are not used.")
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


def _sent(session: Session) -> pd.DataFrame:
    """The onsets and sounds that sent a code. On one wire, a sound's pulse is like an onset's."""
    events = session.events.reindex(columns=["time_s", "event", "trial", "code", "sound_file"])
    is_onset = (events["event"] == "onset") & events["trial"].notna()
    if not is_onset.any():
        raise LabappError(f"{session.folder} has no trials, so no recording can be matched to it.")
    sent = events[is_onset | events[["code", "sound_file"]].notna().all(axis=1)]
    planned = sent["trial"].map({each.trial: each.code for each in session.record.plan.trials})
    return sent.assign(code=sent["code"].fillna(planned).fillna(0).astype(int))


def _candidates(
    recording: Recording, channels: Mapping[str, Sequence[RecordedChannel]]
) -> Iterator[_Marks]:
    # An edge fell, on average, half a sample before the first sample that shows it.
    for line in channels.get(TRIGGER, ()):
        pulses, period_s = trigger_pulses(line), 1 / line.rate_hz
        yield _Marks(TRIGGER, pulses.times_s - period_s / 2, pulses.codes, period_s)
        if len(set(pulses.codes)) == 1:  # one wire
            yield _Marks(TRIGGER, pulses.times_s - period_s / 2, None, period_s)
    coded = sorted(
        (m.time_s, int(m.label))
        for m in recording.markers
        if m.label.isdecimal() and len(m.label) < 9
    )
    if coded:
        times_s, codes = np.array(coded).T
        yield _Marks("marker", times_s, codes.astype(int), 0.0)
    for diode, inverted in product(channels.get(PHOTODIODE, ()), (False, True)):
        period_s = 1 / diode.rate_hz
        pulses = light_pulses(diode, inverted)
        yield _Marks(PHOTODIODE, pulses.times_s - period_s / 2, None, period_s)


def _pieces(
    session: Session, logged: pd.DataFrame, recording: Recording, marks: _Marks
) -> Iterator[_Piece]:
    resumes_s = [(part.start_s or 0) - RESUME_GAP_S / 2 for part in session.record.parts[1:]]
    parts_s = pairwise([-np.inf, *resumes_s, np.inf])
    segments_s = pairwise([-np.inf, *sorted(recording.joins_s), np.inf])
    # Lines that were not wired or not recorded drop their bit from every code.
    wired = 255 if marks.codes is None else np.bitwise_or.reduce(marks.codes)
    for part_s, segment_s in product(parts_s, segments_s):
        own = logged[logged["time_s"].between(*part_s, inclusive="left")]
        within = (segment_s[0] <= marks.times_s) & (marks.times_s < segment_s[1])
        sent = own["code"].to_numpy()
        codes = None if marks.codes is None else (sent & wired, marks.codes[within])
        logged_s, marks_s = own["time_s"].to_numpy(), marks.times_s[within]
        match = match_events(logged_s, marks_s, TOLERANCE_S + marks.period_s, codes)
        if match is None or not match.stands_out:
            continue
        bounds_s = max(segment_s[0], 0), min(segment_s[1], recording.duration_s)
        expected = pd.Series(match.to_recording_s(logged_s)).between(*bounds_s).sum()
        exact = codes is not None and (sent[match.logged] == codes[1][match.marks]).all()
        least = min(LEAST_MATCHES, len(own)) if exact else 2 * LEAST_MATCHES
        if len(match.logged) >= max(least, LEAST_SHARE * expected):
            yield _Piece(part_s, segment_s, match, own.index[match.logged])


def _moved_events(events: pd.DataFrame, pieces: list[_Piece], duration_s: float) -> pd.DataFrame:
    """A trial that began while nothing was recorded has no times, nor has any event in a pause."""
    logged_s = events["time_s"]
    # A trial is never split between segments: it goes with its onset.
    trial_start_s = logged_s.where(events["event"] == "onset").groupby(events["trial"]).ffill()
    anchors_s = trial_start_s.fillna(logged_s)
    moved_s = pd.Series(np.nan, events.index)
    for piece in pieces:
        is_recorded = piece.match.to_recording_s(anchors_s).between(0, duration_s)
        own = (
            piece.holds(anchors_s) & piece.holds(logged_s) & (is_recorded | events["trial"].isna())
        )
        moved_s[own] = piece.match.to_recording_s(logged_s[own])
    return events.assign(time_s=moved_s)[moved_s.notna() | events["trial"].notna()]


def _moved_signal(signal: Signal, pieces: list[_Piece], drift: float, duration_s: float) -> Signal:
    """A signal that labapp recorded itself, beside the other program."""
    rate_hz = signal.rate / (1 + drift)
    count = round(duration_s * rate_hz)
    samples = np.full((*signal.samples.shape[:-1], count), np.nan, signal.samples.dtype)
    times_s = np.arange(signal.samples.shape[-1]) / signal.rate
    for piece in pieces:
        moved_s = piece.match.to_recording_s(times_s)
        if len(own := np.flatnonzero(piece.holds(times_s) & (moved_s >= 0))):
            at = round(moved_s[own[0]] * rate_hz)
            target = samples[..., at : at + len(own)]
            target[:] = signal.samples[..., own[0] :][..., : target.shape[-1]]
    return replace(signal, samples=samples, rate=rate_hz)


def _report(
    trials: pd.Series, matched: np.ndarray, inside: np.ndarray, warnings: list[str]
) -> None:
    def numbers(which: np.ndarray) -> str:
        return ", ".join(map(str, trials[which]))

    if (inside & ~matched).any():
        warnings.append(
            f"No pulse was found for trials {numbers(inside & ~matched)}. "
            "Their onsets come from the fitted clock."
        )
    if not inside.all():
        warnings.append(
            f"Trials {numbers(~inside)} are not in this recording, or are cut by a pause. They "
            "keep their ratings, are marked as having a gap, and are not analysed."
        )
