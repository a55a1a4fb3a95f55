"""The same trials on two days would be classified perfectly across them, so none comes in twice."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labapp.errors import LabappError
from labapp.formats.recording import Recording
from labapp.store.listing import list_sessions, read_record_json
from labapp.store.record_parts import Provenance
from labapp.store.session import load_session
from labapp.study.folder import Study

LEAD_S = 1.0  # An onset this shortly before a stored one is the same trial, timed in another way.


@np.errstate(all="ignore")  # A damaged file may hold any value.
def fingerprint(recording: Recording) -> str:
    """The same for a file that was renamed, compressed, or saved again with other markers."""
    digest = hashlib.sha256()
    for channel in recording.channels:
        some = channel.raw[:: len(channel.raw) // 20_000 + 1].astype(float)
        digest.update((some * channel.scale + channel.offset).round(6).tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Known:
    """A session and the file that it came from. One that is not stored yet brings its `trials`."""

    participant: str
    protocol: str
    session: int
    folder: Path
    provenance: Provenance
    is_voided: bool = False
    trials: pd.DataFrame | None = None


class AlreadyImported(LabappError):
    def __init__(self, known: Known) -> None:
        super().__init__(
            f"{_sentence(known)}, and its trials must not count twice. To import it in another "
            "way, add --replace, or void that session first: `labapp void "
            f'{known.participant} {known.session} --protocol {known.protocol} --reason "again"`.'
        )
        self.known = known


def known_sessions(study: Study) -> list[Known]:
    known = []
    for each in (entry for entry in list_sessions(study, voided=True) if not entry.problem):
        place = each.participant, each.protocol, each.session, each.folder
        provenance = Provenance(**read_record_json(each.folder)["provenance"])
        known.append(Known(*place, provenance, bool(each.void_reason)))
    return known


def earlier_import(
    new: Known, path: Path, known: Sequence[Known], warnings: list[str]
) -> Known | None:
    """The participant's session that has some of these trials already."""
    same = [
        each
        for each in known
        if each is not new and each.protocol == new.protocol and not each.is_voided
        if each.provenance.shares_signals_with(new.provenance)
        or (path.suffix == ".xdf" and path.parent.resolve() == each.folder)
    ]
    if other := next((each for each in same if each.participant != new.participant), None):
        warnings.append(f"{_sentence(other)}. Check the file and the participant.")
    own = (each for each in same if each.participant == new.participant)
    return next((each for each in own if _share_a_trial(each, new)), None)


def _sentence(known: Known) -> str:
    return f"This recording is in session {known.session} of {known.participant} already"


def _share_a_trial(earlier: Known, new: Known) -> bool:
    trials = load_session(earlier.folder).trials if earlier.trials is None else earlier.trials
    if new.trials is None or new.trials.empty or trials.empty:
        return True  # A session without trials stands for the whole recording.
    trials = trials.dropna(subset="duration_s")
    starts_s, ends_s = trials["onset_s"] - LEAD_S, trials["onset_s"] + trials["duration_s"]
    ordered_s = np.sort(new.trials["onset_s"])
    return bool((ordered_s.searchsorted(starts_s) < ordered_s.searchsorted(ends_s)).any())
