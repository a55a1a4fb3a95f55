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
_EXCLUSION, _FIELD = "exclusions.", "fields."  # prefixes of their keys in `changed_at`


class Participant(BaseModel):
    """One participant's record.

    Someone who dropped out has no more sessions, but their data are used. After a withdrawal, their
    data are not used either.
    """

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
    """Return the stored record, or a blank one for a code that has none yet."""
    return participant_in(study.participant_folder(code))


def fields_of(study: Study, codes: Iterable[str]) -> dict[str, dict[str, Value | None]]:
    """Return each participant's fields by their code, with None for an unanswered field."""
    unknown = dict.fromkeys(load_fields(study.fields_file).participant)
    return {code: unknown | load_participant(study, code).fields for code in sorted(codes)}


def participant_in(folder: Path) -> Participant:
    """Read a folder's record, joined with any conflict copies that a sync program made.

    A conflict copy may be the only one that holds a withdrawal.
    """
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
    """Store a record, and date each fact that has changed."""
    folder = study.participant_folder(participant.code)
    stored = participant_in(folder)
    if stored.erased_on:
        raise LabappError(f"{stored.code}'s data were erased, and that is final. Use another code.")
    old, new = _facts(stored), _facts(participant)
    # Date this change after every stored one, even if the clock was set back.
    after = [time + timedelta(microseconds=1) for time in stored.changed_at.values()]
    now = max([datetime.now().astimezone(), *after])
    changes = {name: now for name in old | new if old.get(name) != new.get(name)}
    dated = participant.model_copy(update={"changed_at": stored.changed_at | changes})
    write_participant(folder, dated)


def write_participant(folder: Path, participant: Participant) -> None:
    write_text(folder / PARTICIPANT_FILE, participant.model_dump_json(indent=1))


def joined_participant(code: str, versions: Sequence[Participant]) -> Participant:
    """Join several versions of a record, taking each fact from where it was last changed.

    An erasure in any version is final, and leaves only its dates.
    """
    if erased := next((version for version in versions if version.erased_on), None):
        return Participant(code=code, withdrawn_on=erased.withdrawn_on, erased_on=erased.erased_on)
    facts = [_facts(version) for version in versions]
    changed_at: dict[str, datetime] = {}
    values: dict[str, Any] = {}
    for name in dict.fromkeys(name for version_facts in facts for name in version_facts):
        candidates = [
            (version.changed_at.get(name), version_facts.get(name))
            for version, version_facts in zip(versions, facts, strict=True)
        ]
        time, values[name] = max(candidates, key=_recency)
        if time:
            changed_at[name] = time
    terms = [n.removeprefix(_EXCLUSION) for n in values if n.startswith(_EXCLUSION) and values[n]]
    given = {n: value for n, value in values.items() if n.startswith(_FIELD) and value is not None}
    fields = {name.removeprefix(_FIELD): value for name, value in given.items()}
    return Participant(
        **values, code=code, exclusions=tuple(terms), fields=fields, changed_at=changed_at
    )


def _recency(candidate: tuple[datetime | None, object]) -> tuple[float, bool]:
    """Rank the versions of a fact by their date. On a tie, a value beats a blank."""
    time, value = candidate
    return time.timestamp() if time else 0, value not in (None, "")


def _facts(participant: Participant) -> dict[str, Any]:
    """Flatten a record into named facts. A removed exclusion or field has the value None."""
    facts = participant.model_dump(exclude={"code", "exclusions", "fields", "changed_at"})
    facts |= {_FIELD + name: value for name, value in participant.fields.items()}
    facts |= {_EXCLUSION + term: True for term in participant.exclusions}
    return facts | {name: None for name in participant.changed_at if name not in facts}
