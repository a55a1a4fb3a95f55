"""The model of session.json, which holds everything about a session but its samples and events."""

import platform
import uuid
from contextlib import suppress
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, SerializeAsAny, ValidationError, WrapValidator

from labapp.errors import LabappError, restore_advice
from labapp.files import write_text
from labapp.store.checksums import Checksums
from labapp.store.record_json import FORMAT_VERSION, RECORD_FILE, read_record_json
from labapp.store.record_parts import (
    BackupRecord,
    Provenance,
    RigAsRun,
    SignalCheckRecord,
    TimingSummary,
)
from labapp.study.plan import Plan
from labapp.study.protocol import Protocol, stored_protocol

EndState = Literal["complete", "stopped", "interrupted"]


def now() -> datetime:
    """Return the local time, with its time zone."""
    return datetime.now().astimezone()


def software_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for package in ("labapp", "numpy", "psychopy", "pylsl"):
        with suppress(PackageNotFoundError):  # A server that only analyses has no PsychoPy.
            versions[package] = version(package)
    return versions


class Part(BaseModel):
    """One raw file of a session. Each resume or restart adds another.

    `delay_s` is the rig's delay from an event to its trace in the signal. `start_s` is where the
    file begins on the session's time line. `checksums` are taken when the file is saved.
    `was_unlisted` means that the file was found beside an older session.json that did not list it.
    """

    file: str
    started_at: datetime = Field(default_factory=now)
    delay_s: float = 0.0
    start_s: float | None = None
    checksums: Checksums | None = None
    was_unlisted: bool = False


class SessionRecord(BaseModel):
    """The contents of session.json. docs/data-format.md describes each field."""

    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex, pattern="^[0-9a-f]{32}$")
    participant: str
    protocol_name: str
    session: int
    state: Literal["running", EndState] = "running"
    origin: Literal["recorded", "imported", "simulated"] = "recorded"
    rehearsal: bool
    source: str
    started_at: datetime = Field(default_factory=now)
    read_back_at: datetime | None = None
    trials_done: int = 0
    void_reason: str = ""
    notes: str = ""
    notes_changed_at: datetime | None = None
    warnings: list[str] = []
    covariates: dict[str, str | int | float | None] = {}
    answers: dict[str, str | int | float | None] = {}
    signal_check: SignalCheckRecord = SignalCheckRecord()
    speed: float = 1.0
    autopilot: bool = False
    mains_hz: float | None = Field(default=None, gt=0)
    parts: list[Part] = []
    parts_before_attaching: list[Part] = []
    timing: TimingSummary = TimingSummary()
    backup: BackupRecord = BackupRecord()
    provenance: Provenance = Provenance()
    rig: RigAsRun = RigAsRun()
    versions: dict[str, str] = Field(default_factory=software_versions)
    protocol: Annotated[
        SerializeAsAny[Protocol], WrapValidator(lambda values, _: stored_protocol(values))
    ]
    plan: Plan = Plan()

    @property
    def is_dated(self) -> bool:
        """Whether `started_at` is the recording's date. An undated import has the import's."""
        return self.origin != "imported" or bool(self.provenance.date_is_known)

    @property
    def every_part(self) -> list[Part]:
        """All raw files, oldest first, including those that an attached recording replaced."""
        return [*self.parts_before_attaching, *self.parts]


def read_record(folder: Path) -> SessionRecord:
    try:
        return SessionRecord.model_validate(read_record_json(folder))
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise LabappError(
            f"{folder / RECORD_FILE} is damaged at {key}. {restore_advice()}"
        ) from None


def write_record(folder: Path, record: SessionRecord) -> None:
    write_text(folder / RECORD_FILE, record.model_dump_json(indent=1))
