"""What a study knows of a participant: a code, consent, exclusions, and whether they have left.

Each change is dated, so that two copies of a record can be joined fact by fact.
"""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from labapp.errors import LabappError, restore_advice
from labapp.files import write_text
from labapp.study.folder import Study
from labapp.study.participant_fields import Value, load_fields

PARTICIPANT_FILE = "participant.json"
_EXCLUSION, _FIELD = "exclusions.", "fields."


class Participant(BaseModel):
    """Someone who dropped out comes no more, but their data are used. A withdrawal ends both."""

    code: str
    consent_on: date | None = None
    exclusions: tuple[str, ...] = ()
    fields: dict[str, str | int | float] = {}
    dropped_out_on: date | None = None
    withdrawn_on: date | None = None
    withdrawal_note: str = ""
    erased_on: date | None = None
    changed_at: dict[str, AwareDatetime] = {}

    @property
    def has_left(self) -> bool:
        return bool(self.withdrawn_on or self.dropped_out_on)


def load_participant(study: Study, code: str) -> Participant:
    """The stored record, or a blank one for a code that has none yet."""
    return participant_in(study.participant_folder(code))


def fields_of(study: Study, codes: Iterable[str]) -> dict[str, dict[str, Value | None]]:
    """By participant, every field that the study notes. One that is not known is None."""
    unknown = dict.fromkeys(load_fields(study.fields_file).participant)
    return {code: unknown | load_participant(study, code).fields for code in sorted(codes)}


def participant_in(folder: Path) -> Participant:
    """A sync program's conflict copy of the file may hold a withdrawal, so it counts too."""
    versions = [read_participant(path) for path in participant_files(folder)]
    return joined_participant(folder.name, versions)  # The folder may have a new name.


def participant_files(folder: Path) -> list[Path]:
    return sorted(
        folder.glob("participant[ .(-]*json"), key=lambda path: path.name != PARTICIPANT_FILE
    )


def read_participant(path: Path) -> Participant:
    try:
        return Participant.model_validate_json(path.read_bytes())
    except ValidationError:
        raise LabappError(f"{path} is damaged. {restore_advice()}") from None


def save_participant(study: Study, participant: Participant) -> None:
    folder = study.participant_folder(participant.code)
    stored = participant_in(folder)
    if stored.erased_on:
        raise LabappError(f"{stored.code}'s data were erased, and that is final. Use another code.")
    old, new = _facts(stored), _facts(participant)
    # Later than every change that it knows of, even if the computer's clock was set back.
    after = [time + timedelta(microseconds=1) for time in stored.changed_at.values()]
    now = max([datetime.now().astimezone(), *after])
    changes = {name: now for name in old | new if old.get(name) != new.get(name)}
    dated = participant.model_copy(update={"changed_at": stored.changed_at | changes})
    write_participant(folder, dated)


def write_participant(folder: Path, participant: Participant) -> None:
    write_text(folder / PARTICIPANT_FILE, participant.model_dump_json(indent=1))


def joined_participant(code: str, versions: Sequence[Participant]) -> Participant:
    """Each fact as it was last changed. An erasure holds for good, and leaves only its dates."""
    if erased := next((version for version in versions if version.erased_on), None):
        return Participant(code=code, withdrawn_on=erased.withdrawn_on, erased_on=erased.erased_on)
    facts = [_facts(version) for version in versions]
    changed_at: dict[str, datetime] = {}
    values: dict[str, Any] = {}
    for name in dict.fromkeys(name for own in facts for name in own):
        candidates = [
            (version.changed_at.get(name), own.get(name))
            for version, own in zip(versions, facts, strict=True)
        ]
        time, values[name] = max(candidates, key=_recency)
        changed_at |= {name: time} if time else {}
    terms = [n.removeprefix(_EXCLUSION) for n in values if n.startswith(_EXCLUSION) and values[n]]
    given = {n: value for n, value in values.items() if n.startswith(_FIELD) and value is not None}
    fields = {name.removeprefix(_FIELD): value for name, value in given.items()}
    return Participant(
        **values, code=code, exclusions=tuple(terms), fields=fields, changed_at=changed_at
    )


def _recency(candidate: tuple[datetime | None, object]) -> tuple[float, bool]:
    """Where no date decides, a fact beats a blank."""
    time, value = candidate
    return time.timestamp() if time else 0, value not in (None, "")


def _facts(participant: Participant) -> dict[str, Any]:
    """An exclusion or a field that was taken back is a fact too, whose value is None."""
    facts = participant.model_dump(exclude={"code", "exclusions", "fields", "changed_at"})
    facts |= {_FIELD + name: value for name, value in participant.fields.items()}
    facts |= {_EXCLUSION + term: True for term in participant.exclusions}
    return facts | {name: None for name in participant.changed_at if name not in facts}
