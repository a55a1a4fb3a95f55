"""What the starter of a run tells its recorder and its presenter."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from labapp.link.clock import RunClock
from labapp.store.record import Part, SessionRecord, now
from labapp.study.folder import Study
from labapp.study.rig import Rig
from labapp.study.script import Script
from labapp.study.setups import Setup

Place = tuple[float, float, float, float]
"""A window's left, top, width and height, as shares of the screen's size."""


class Briefing(BaseModel):
    """Everything that the recorder and the presenter need to know about a run.

    `record` has the participant, session, protocol, plan and speed. `setup` is None for a simulated
    or replayed source. `presenter_pid` is set once the run begins.
    """

    study_root: Path
    study_id: str = ""
    record: SessionRecord
    rig: Rig = Rig()
    setup: Setup | None = None
    resumed: bool = False
    finished_trials: frozenset[int] = frozenset()
    past_events: frozenset[str] = frozenset()  # their names, so that a resume skips what is done
    windowed: bool = False
    window_place: Place | None = None  # if set, the window stays here, on top of the console
    only_trials: bool = False  # show only instructions and trials, to try a protocol out
    autopilot: bool = False
    clock_origin_s: float = 0.0
    made_at: datetime = Field(default_factory=now)
    presenter_pid: int | None = None

    @property
    def study(self) -> Study:
        return Study(self.study_root)

    @property
    def session_folder(self) -> Path:
        record = self.record
        return self.study.session_folder(record.participant, record.protocol_name, record.session)

    def script(self) -> Script:
        record = self.record
        return Script(record.protocol, record.plan, record.session, self.study.protocols)

    def own_parts(self, record: SessionRecord) -> list[Part]:
        """Return the raw files in a stored `record` that this run made."""
        earlier = {part.file for part in self.record.parts} if self.resumed else set()
        is_ours = record.id == self.record.id
        return [part for part in record.parts if is_ours and part.file not in earlier]

    def clock(self) -> RunClock:
        return RunClock(self.record.speed, self.clock_origin_s)
