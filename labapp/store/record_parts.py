"""The tables inside session.json: the signal check, timing, backup, provenance and rig."""

from datetime import datetime
from typing import Self

from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_serializer,
)


class _Table(BaseModel):
    """A table that writes back exactly the keys it was given, even those of other versions."""

    model_config = ConfigDict(frozen=True, extra="allow")

    @model_serializer(mode="wrap")
    def _given_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}

    def changed(self, **fields: object) -> Self:
        """Return a copy with these fields replaced."""
        return self.model_validate(self.model_dump() | fields)


class GuidedFinding(_Table):
    """What one channel did when the participant was asked to frown, smile or breathe."""

    role: str
    passed: bool
    sentence: str


class SignalCheckRecord(_Table):
    """The check before a run. `passed` is None if there was no check."""

    passed: bool | None = None
    problems: dict[str, list[str]] = {}
    override_reason: str = ""
    guided: list[GuidedFinding] = []
    on_resuming: list["SignalCheckRecord"] = []

    @property
    def overridden_roles(self) -> set[str]:
        """The roles that failed the latest check, and were recorded all the same."""
        latest = self.on_resuming[-1] if self.on_resuming else self
        return {role for role, problems in latest.problems.items() if problems}

    def followed_by(self, later: "SignalCheckRecord") -> "SignalCheckRecord":
        """Return this record with a later check added, as when a session is resumed."""
        if self.passed is None:
            return later
        return self.changed(on_resuming=[*self.on_resuming, later])


class SignalTiming(_Table):
    nominal_rate_hz: float
    measured_rate_hz: float
    gaps_s: list[tuple[float, float]]


class TimingSummary(_Table):
    """The rates, gaps and late frames of a session. It is empty until the session is read back."""

    signals: dict[str, SignalTiming] = {}
    trials_with_gaps: list[int] = []
    refresh_rates_hz: list[float] = []
    frames_checked: bool = False
    late_frames_by_trial: dict[str, int] = {}


class BackupRecord(_Table):
    """Where a session was backed up. `problem` says why the latest backup failed, if it did."""

    folder: str = ""
    verified_at: datetime | None = None
    sha256: dict[str, str] = {}
    problem: str = ""

    @field_serializer("verified_at", when_used="json-unless-none")
    def _with_offset(self, moment: datetime) -> str:
        return moment.isoformat()  # As format 1 wrote it: "+00:00", not "Z".


class Provenance(_Table):
    """The file that was imported or attached, or the settings of a simulation."""

    file: str = ""
    format: str = ""
    sha256: str = ""
    fingerprint: str = ""
    channel_places: list[int] = []
    choices: dict[str, JsonValue] | None = None
    trials_from: str = ""
    date_is_known: bool | None = None
    table_sha256: str = ""
    log_columns: list[str] = []
    drift_ppm: float | None = None
    largest_pulse_error_s: float | None = None
    attached_parts: list[str] = []
    effect: float | None = None
    day_shift: float | None = None
    seed: int | None = None

    def shares_signals_with(self, other: "Provenance") -> bool:
        """Whether two imports took a channel of the same recording.

        One file may hold each phase of a study as a channel of its own.
        """
        if not self.fingerprint or self.fingerprint != other.fingerprint:
            return False
        ours, theirs = set(self.channel_places), set(other.channel_places)
        return bool(not ours or not theirs or ours & theirs)


class ChannelAsRun(_Table):
    role: str
    amplifier: str = ""
    gain: float | None = None
    filters: str = ""


class SourceAsRun(_Table):
    kind: str
    channels: list[ChannelAsRun] = []


class SetupAsRun(_Table):
    sources: list[SourceAsRun] = []


class RigAsRun(_Table):
    """The equipment that a session used. Unlike a `Rig`, it cannot be rejected by newer rules."""

    mains_hz: int | float | None = None
    screen: dict[str, JsonValue] = {}
    trigger: dict[str, JsonValue] | None = None
    setup: SetupAsRun | None = None

    @property
    def sources(self) -> list[SourceAsRun]:
        return self.setup.sources if self.setup else []
