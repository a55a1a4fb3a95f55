"""All that measuring needs of a session's raw signals, so that rescoring need not read them."""

from dataclasses import dataclass, replace

import pandas as pd

from labapp.features.detections import Detections, detect_session
from labapp.features.fault_survey import Faults, find_faults
from labapp.features.notes import signal_notes
from labapp.features.probes import ProbeSounds, find_sounds
from labapp.signals.emg import Muscle, is_envelope
from labapp.store.corrections import Correction, read_corrections
from labapp.store.session import Session


@dataclass(frozen=True)
class Survey:
    """`session` is without its signals. The `detections` have the `corrections` in them."""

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
        """With the participant and the session in front."""
        record = self.session.record
        keys = {"participant": record.participant, "session": record.session}
        return pd.DataFrame(keys, rows.index).join(rows)


def survey_session(session: Session, detections: Detections | None = None) -> Survey:
    detections = detections or detect_session(session)
    muscles = {role: session.signals[role] for role in detections.of_kind(Muscle)}
    rectified = [role for role, emg in muscles.items() if is_envelope(emg.samples, emg.rate)]
    return Survey(
        replace(session, signals={}),
        {role: signal.unit for role, signal in session.signals.items()},
        {role: signal.duration_s for role, signal in session.signals.items()},
        detections,
        find_sounds(session),
        find_faults(session, detections),
        read_corrections(session.folder),
        list(signal_notes(session, detections, rectified)),
        rectified,
    )
