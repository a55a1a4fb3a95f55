"""Lets a reviewer correct one session. Each correction is checked, and stored at once."""

from pathlib import Path

import numpy as np

from labapp.errors import LabappError
from labapp.features.applied_corrections import BEAT_REACH_S
from labapp.features.periods import named_periods
from labapp.features.survey import corrected_survey, survey_session
from labapp.features.table import current_scoring
from labapp.features.trial_windows import analysed_trials
from labapp.progress import Progress, silent
from labapp.signals.skin import SkinConductance
from labapp.signals.skin_responses import RESPONSE_REACH_S
from labapp.store.corrections import (
    EVERY_ROLE,
    Correction,
    add_correction,
    read_corrections,
    undo_correction,
)
from labapp.store.session import load_session
from labapp.workflows.review_findings import marks_of
from labapp.workflows.review_marks import Marks

SNAP_S = 0.05
PEAK_SNAP_S, FOOT_SNAP_S = 1.0, 4.0
_SNAP_STEP_S = 0.05
_FOOT_SHARE = 0.15  # of the steepest climb: a new response starts where it climbs less than this
MAX_RISE_S = 15.0
MIN_PERIOD_S, MAX_NAME_LENGTH = 1.0, 40


class Review:
    """A session that is open for correction. Times are in seconds from its first sample.

    A correction that cannot be made raises a `LabappError`. A skin response is identified by the
    time of its foot, because two responses can share a peak.
    """

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        progress("Reading the recording", 0)
        self.session = load_session(folder)
        if self.session.state == "running":
            raise LabappError("This session is still running. Review it once it has ended.")
        if not self.session.signals:
            raise LabappError("This session has no signals yet. Import its recording first.")
        progress("Finding beats, responses, breaths and faults", 0.3)
        self._scoring = current_scoring(folder)
        self._survey = survey_session(self.session)

    def add_beat(self, role: str, time_s: float) -> None:
        at_s = self._peak_near(role, time_s)
        self._edit_beat(action="add_beat", role=role, time_s=at_s, reason="missed beat")

    def move_beat(self, role: str, time_s: float, to_time_s: float) -> None:
        times_s = {"time_s": time_s, "to_time_s": self._peak_near(role, to_time_s)}
        self._edit_beat(action="move_beat", role=role, reason="misplaced beat", **times_s)

    def delete_beat(self, role: str, time_s: float) -> None:
        self._edit_beat(action="delete_beat", role=role, time_s=time_s, reason="false beat")

    def add_response(self, role: str, time_s: float) -> None:
        """Add a response that peaks near `time_s`. Its foot is where the climb begins."""
        shape = self._skin(role).shape
        near_s = time_s + np.linspace(-PEAK_SNAP_S, PEAK_SNAP_S, 41)
        peak_s = near_s[shape.at(near_s).argmax()]
        before_s = peak_s - np.linspace(_SNAP_STEP_S, FOOT_SNAP_S, 80)
        climbs = shape.at(before_s + _SNAP_STEP_S) - shape.at(before_s)
        before_s, climbs = before_s[climbs.argmax() :], climbs[climbs.argmax() :]
        foot_s = before_s[(climbs <= max(climbs.min(), _FOOT_SHARE * climbs[0])).argmax()]
        self._draw_response(role, foot_s, peak_s, "missed response")

    def move_foot(self, role: str, foot_s: float, to_time_s: float) -> None:
        foot_s, peak_s = self._response_at(role, foot_s)
        self._draw_response(role, to_time_s, peak_s, "misplaced foot", old_foot_s=foot_s)

    def move_peak(self, role: str, foot_s: float, to_time_s: float) -> None:
        foot_s, _ = self._response_at(role, foot_s)
        self._draw_response(role, foot_s, to_time_s, "misplaced peak", old_foot_s=foot_s)

    def delete_response(self, role: str, foot_s: float) -> None:
        foot_s, _ = self._response_at(role, foot_s)
        self._store(action="delete_response", role=role, time_s=foot_s, reason="false response")

    def add_period(self, name: str, start_s: float, end_s: float) -> None:
        name, survey = " ".join(name.split()), self._survey
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise LabappError(f"Give the period a name of up to {MAX_NAME_LENGTH} characters.")
        if name.casefold() in (other.period.casefold() for other in named_periods(survey)):
            raise LabappError(
                f"This session has a period named {name} already. Choose another name."
            )
        start_s, end_s = np.clip(sorted((start_s, end_s)), 0, max(survey.durations_s.values()))
        if end_s - start_s < MIN_PERIOD_S:
            raise LabappError(f"A period must last at least {MIN_PERIOD_S:g} s.")
        fields = {"name": name, "time_s": round(start_s, 2), "end_s": round(end_s, 2)}
        self._store(action="add_period", role=EVERY_ROLE, reason="drawn", **fields)

    def delete_period(self, name: str) -> None:
        self._store(action="delete_period", role=EVERY_ROLE, name=name, reason="not wanted")

    def decide(self, trial: int, role: str, usable: bool, reason: str) -> None:
        """Reject or restore one channel of a trial or, with `EVERY_ROLE`, the whole trial."""
        if trial not in analysed_trials(self.session)["trial"].to_numpy():
            raise LabappError(
                f"Trial {trial} was skipped or not finished, so it is never analysed."
            )
        self._store(action="restore" if usable else "reject", trial=trial, role=role, reason=reason)

    def undo(self) -> None:
        undo_correction(self.session.folder)
        self._take_corrections()

    def marks(self) -> Marks:
        """Return everything that is drawn over the signals, with the corrections so far."""
        return marks_of(self._survey, self.session.signals, self._scoring)

    def _store(self, **fields: object) -> None:
        add_correction(self.session.folder, Correction.model_validate(fields))
        self._take_corrections()

    def _take_corrections(self) -> None:
        corrections = read_corrections(self.session.folder)
        self._survey = corrected_survey(self._survey, self.session, corrections)

    def _peak_near(self, role: str, time_s: float) -> float:
        signal = self.session.signals[role]
        around = signal.window(time_s - SNAP_S, 2 * SNAP_S)
        if not np.isfinite(around).any():
            raise LabappError("Nothing was recorded there, so a beat cannot go there.")
        upright = -around if self._survey.detections.hearts[role].found.inverted else around
        first = round((time_s - SNAP_S) * signal.rate)
        return (first + int(np.nanargmax(upright))) / signal.rate

    def _edit_beat(self, **fields: object) -> None:
        edit = Correction.model_validate(fields)
        tried = corrected_survey(self._survey, self.session, [*self._survey.corrections, edit])
        if edit in tried.detections.hearts[edit.role].unapplied:
            raise LabappError(
                "There is no beat there to delete."
                if edit.action == "delete_beat"
                else f"There is a beat within {BEAT_REACH_S:g} s of that already. Move that one."
            )
        self._store(**fields)

    def _skin(self, role: str) -> SkinConductance:
        return self._survey.detections.of_kind(SkinConductance)[role]

    def _response_at(self, role: str, foot_s: float) -> tuple[float, float]:
        """Return the foot and peak of the response whose foot is nearest to `foot_s`."""
        responses = self._skin(role).responses(self._scoring.skin_threshold_us)
        distances_s = np.abs(responses.feet_s - foot_s)
        if not (distances_s <= RESPONSE_REACH_S).any():
            raise LabappError("There is no response there.")
        return responses.feet_s[distances_s.argmin()], responses.peaks_s[distances_s.argmin()]

    def _draw_response(
        self, role: str, foot_s: float, peak_s: float, reason: str, old_foot_s: float | None = None
    ) -> None:
        """Check and store a response. It replaces the one at `old_foot_s`, if that is given."""
        skin, ends_s = self._skin(role), np.array([foot_s, peak_s])
        if not 0 < peak_s - foot_s <= MAX_RISE_S:
            raise LabappError(
                f"A peak must come after its foot, and within {MAX_RISE_S:g} s of it."
            )
        if not skin.shape.covers(*ends_s[:, None]).all():
            raise LabappError("A response cannot reach into a gap or beyond the recording.")
        threshold = self._scoring.skin_threshold_us * skin.one_us
        if not np.diff(skin.shape.at(ends_s)) >= threshold:
            raise LabappError(
                f"That rise is under {threshold:.2g} {self.session.signals[role].unit}, the "
                "smallest response that the protocol's scoring allows."
            )
        others_s = skin.responses(self._scoring.skin_threshold_us).feet_s
        if (np.abs(others_s[others_s != old_foot_s] - foot_s) <= RESPONSE_REACH_S).any():
            raise LabappError("A response starts there already. Move or delete that one.")
        action = "add_response" if old_foot_s is None else "move_response"
        times_s = {"time_s": old_foot_s, "to_time_s": foot_s, "end_s": peak_s}
        self._store(action=action, role=role, reason=reason, **times_s)
