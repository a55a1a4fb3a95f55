"""Takes all that measuring needs from a session's raw signals, so rescoring need not read them."""

from dataclasses import dataclass, replace

import pandas as pd

from labapp.features.applied_corrections import with_corrections
from labapp.features.detections import Detections, detect
from labapp.features.fault_survey import Faults, find_faults
from labapp.features.notes import signal_notes
from labapp.features.probes import ProbeSounds, find_sounds
from labapp.signals.emg import Muscle, is_envelope
from labapp.store.corrections import Correction, read_corrections
from labapp.store.session import Session


@dataclass(frozen=True)
class Survey:
    """What was found in a session's signals, with the reviewer's `corrections` applied.

    `session` has its signals removed, so that the survey is small enough to cache.
    """

    session: Session
    units: dict[str, str]
    durations_s: dict[str, float]
    detections: Detections
    sounds: ProbeSounds
    faults: dict[str, Faults]
    corrections: list[Correction]
    notes: list[str]
    rectified: list[str]
    """The muscles that were recorded as envelopes, and so are not filtered."""

    def keyed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` with columns for the participant and the session in front."""
        record = self.session.record
        keys = {"participant": record.participant, "session": record.session}
        return pd.DataFrame(keys, rows.index).join(rows)


def survey_session(session: Session) -> Survey:
    """Run the detectors and the quality check, and apply the session's stored corrections."""
    signals = session.signals
    detections = detect(signals, session.record.mains_hz)
    muscles = {role: signals[role] for role in detections.of_kind(Muscle)}
    uncorrected = Survey(
        session=replace(session, signals={}),
        units={role: signal.unit for role, signal in signals.items()},
        durations_s={role: signal.duration_s for role, signal in signals.items()},
        detections=detections,
        sounds=find_sounds(session),
        faults=find_faults(session, detections),
        corrections=[],
        notes=[],
        rectified=[role for role, emg in muscles.items() if is_envelope(emg.samples, emg.rate)],
    )
    return corrected_survey(uncorrected, session, read_corrections(session.folder))


def corrected_survey(survey: Survey, session: Session, corrections: list[Correction]) -> Survey:
    """Return the survey of `session` with these corrections in place of its own.

    The analysis and the review both use this, so a reviewer sees what will be measured.
    """
    detections = with_corrections(survey.detections, session.signals, corrections)
    notes = list(signal_notes(session, detections, survey.rectified))
    return replace(survey, detections=detections, corrections=corrections, notes=notes)
