"""Keeping a trial from being imported twice.

The same trials in two sessions would be classified perfectly across them.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.controls import command, option
from labapp.errors import LabappError
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Recording
from labapp.store.listing import list_sessions
from labapp.store.record_json import read_record_json
from labapp.store.record_parts import Provenance
from labapp.store.session import load_session
from labapp.study.folder import Study

LEAD_S = 1.0  # An onset up to this long before a stored one is the same trial, timed differently.


@np.errstate(all="ignore")  # A damaged file may hold any value.
def fingerprint(recording: Recording) -> str:
    """Return a hash of the samples, which renaming, compressing or new markers do not change."""
    digest = hashlib.sha256()
    for channel in recording.channels:
        sampled = channel.raw[:: len(channel.raw) // 20_000 + 1].astype(float)
        digest.update((sampled * channel.scale + channel.offset).round(6).tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class KnownSession:
    """A session and the file that it came from. `trials` is set if this run is importing it."""

    participant: str
    protocol: str
    session: int
    folder: Path
    provenance: Provenance
    is_voided: bool = False
    trials: pd.DataFrame | None = None


class AlreadyImported(LabappError):
    def __init__(self, known: KnownSession, can_replace: bool = True) -> None:
        arguments = (
            f'{known.participant} {known.session} --protocol {known.protocol} --reason "again"'
        )
        void = f"first void that session with {command('void', arguments)}"
        advice = f"To import it in another way, use {option('--replace')}, or {void}."
        advice = advice if can_replace else f"To move it, {void}."
        super().__init__(f"{_sentence(known)}, and its trials must not count twice. {advice}")
        self.known = known


class ImportRegister:
    """The study's sessions and the files that they came from. Imports on all threads share it."""

    def __init__(self, study: Study) -> None:
        self.sessions: list[KnownSession] = []
        for entry in list_sessions(study, voided=True):
            if not entry.problem:
                place = entry.participant, entry.protocol, entry.session, entry.folder
                provenance = Provenance(**read_record_json(entry.folder)["provenance"])
                self.sessions.append(KnownSession(*place, provenance, bool(entry.void_reason)))

    @contextmanager
    def adding(self, new: KnownSession) -> Iterator[None]:
        """List a session while it is stored, so that other threads see it. A failure unlists it."""
        self.sessions.append(new)
        try:
            yield
        except BaseException:
            self.sessions.remove(new)
            raise

    def earlier_import(self, new: KnownSession, path: Path) -> KnownSession | None:
        """Return the participant's session that has some of these trials already, if any."""
        same = [
            known
            for known in self.sessions
            if known is not new and known.protocol == new.protocol and not known.is_voided
            if known.provenance.shares_signals_with(new.provenance)
            or (path.suffix == ".xdf" and path.parent.resolve() == known.folder)
        ]
        if foreign := [known for known in same if known.participant != new.participant]:
            warn(f"{_sentence(foreign[0])}. Check the file and the participant.")
        earlier = (known for known in same if known.participant == new.participant)
        return next((known for known in earlier if _share_a_trial(known, new)), None)


def _sentence(known: KnownSession) -> str:
    return f"This recording is in session {known.session} of {known.participant} already"


def _share_a_trial(earlier: KnownSession, new: KnownSession) -> bool:
    trials = load_session(earlier.folder).trials if earlier.trials is None else earlier.trials
    if new.trials is None or new.trials.empty or trials.empty:
        return True  # A session without trials stands for the whole recording.
    trials = trials.dropna(subset="duration_s")
    starts_s, ends_s = trials["onset_s"] - LEAD_S, trials["onset_s"] + trials["duration_s"]
    ordered_s = np.sort(new.trials["onset_s"])
    return bool((ordered_s.searchsorted(starts_s) < ordered_s.searchsorted(ends_s)).any())
