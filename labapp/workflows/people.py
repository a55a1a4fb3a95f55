"""Storing participants' fields, daily answers and session notes, typed or read from a table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from labapp.errors import LabappError, OptionError
from labapp.files import read_text, write_text
from labapp.store.after_recording import update_record
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participant_fields import (
    FieldQuestion,
    Value,
    checked_field_name,
    load_fields,
    values_of,
)
from labapp.study.participants import Participant, load_participant, save_participant
from labapp.wording import listed, some_of
from labapp.workflows.study_setup import exclusion_warnings

MAX_ROWS = 20_000
_CODE_COLUMNS = ("participant", "participant_id", "code", "subject", "id")
_EXCLUSION_COLUMNS = ("exclude", "exclusions")


@dataclass(frozen=True)
class TableRead:
    """How many participants and sessions a table changed, with notes for the user."""

    participant_count: int
    session_count: int
    notes: list[str]


def set_session_notes(folder: Path, notes: str) -> None:
    """Replace the free-text notes of a session that has ended."""
    update_record(folder, notes=notes.strip())


def set_fields(study: Study, code: str, typed: Mapping[str, str]) -> list[str]:
    """Store typed values of a participant's fields. An empty text removes a value.

    A field that the study does not have yet is added to it. Returns a note that says so.
    """
    questions, new = _participant_questions(study, typed)
    participant = _with_fields(load_participant(study, code), questions, typed)
    save_participant(study, participant)
    return _declare(study, new)


def read_participants(study: Study, path: Path, protocol: str | None = None) -> TableRead:
    """Store the values of a table that has a row for each participant, or for each session.

    A column that is named like one of the study's daily questions goes to the session whose number
    is in the `session` column. Nothing is stored unless every row is right, and an empty cell
    changes nothing.
    """
    rows = _rows(path)
    daily = load_fields(study.fields_file).each_day
    names = {name for row in rows for name in row} - {"participant", "session", "exclude"}
    daily_names = {name for name in names if name.casefold() in map(str.casefold, daily)}
    questions, new = _participant_questions(study, sorted(names - daily_names))
    people: dict[str, Participant] = {}
    days: dict[Path, dict[str, Value | None]] = {}
    first_texts: dict[tuple[str, str], str] = {}
    with_zeros = _with_leading_zeros(study, {row.get("participant", "") for row in rows})
    for row in rows:
        try:
            code = study.participant_code(row.get("participant", ""))
            code = with_zeros.get(code, code)
            personal = {name: row[name] for name in row if name in names - daily_names}
            for name, text in personal.items():
                first_text = first_texts.setdefault((code.lower(), name), text)
                if first_text.casefold() != text.casefold():
                    raise LabappError(f"Another of their rows has a different {name}.")
            person = people.get(code.lower()) or load_participant(study, code)
            excluded = filter(None, re.split(r"\s*[,;]\s*", row.get("exclude", "")))
            terms = [*person.exclusions, *excluded]
            person = person.model_copy(update={"exclusions": tuple(dict.fromkeys(terms))})
            people[code.lower()] = _with_fields(person, questions, personal)
            if today := values_of(daily, {name: row[name] for name in daily_names & row.keys()}):
                days[_session_folder(study, code, row.get("session", ""), protocol)] = today
        except LabappError as error:
            who = row.get("participant", "no participant")
            raise LabappError(f"{path.name}, in the row of {who:.40}: {error}") from None
    notes = _declare(study, new)
    if with_zeros:
        pairs = (f"{bare} is {code}" for bare, code in with_zeros.items())
        notes.append(f"The table lacks the leading zeros of the study's codes: {some_of(pairs)}.")
    for person in people.values():
        if person.erased_on:
            notes.append(f"{person.code}'s data were erased, so nothing is stored of them.")
            continue
        if person.exclusions != load_participant(study, person.code).exclusions:
            notes += exclusion_warnings(study, person.code, person.exclusions)
        save_participant(study, person)
    for folder, today in days.items():
        update_record(folder, covariates=read_record(folder).covariates | today)
    return TableRead(len(people), len(days), list(dict.fromkeys(notes)))


def _with_leading_zeros(study: Study, typed: set[str]) -> dict[str, str]:
    """Map a code such as 9 to the study's 09, because a spreadsheet drops leading zeros.

    A code is mapped only if it can mean just one participant.
    """
    codes = [code for code in study.participant_codes() if code.isdecimal()]
    bare = [str(int(code)) for code in codes]
    return {
        short: code
        for short, code in zip(bare, codes, strict=True)
        if short in typed and code not in typed and bare.count(short) == 1
    }


def _rows(path: Path) -> list[dict[str, str]]:
    """Read each row of the table as texts by column name, without the empty cells."""
    from labapp.formats.tables.read_table import read_table

    known = (*_CODE_COLUMNS, "session", *_EXCLUSION_COLUMNS)
    table = read_table(path, text=[*known, *read_table(path, text=known).columns])
    code_column = next((name for name in _CODE_COLUMNS if name in table), None)
    if code_column is None:
        raise LabappError(f"{path.name} has no column named participant. Add one, with the codes.")
    if len(table) > MAX_ROWS:
        raise LabappError(
            f"{path.name} has more than {MAX_ROWS:,} rows. Check that it is the right file."
        )
    names = {name: re.sub(r"\W+", "_", name).strip("_") for name in table}
    names |= {code_column: "participant", "exclusions": "exclude"}
    rows = table.rename(columns=names).astype(object).fillna("").to_dict("records")
    return [
        {name: str(cell).strip() for name, cell in row.items() if str(cell).strip()} for row in rows
    ]


def _session_folder(study: Study, code: str, number: str, protocol: str | None) -> Path:
    entries = [entry for entry in list_sessions(study, code, protocol) if entry.can_be_read]
    folders = [entry.folder for entry in entries if str(entry.session) == number.lstrip("0")]
    if len(folders) > 1:
        problem = f"They have a session {number} of several protocols."
        raise OptionError(problem, "protocol", "Choose one with --protocol.")
    if not folders:
        raise LabappError(
            "What is noted on the day needs the number of one of their sessions, "
            "in a column named session."
        )
    return folders[0]


def _participant_questions(
    study: Study, names: Iterable[str]
) -> tuple[dict[str, FieldQuestion], list[str]]:
    """Return the study's participant fields plus any new names as text, and the new names."""
    questions = load_fields(study.fields_file).participant
    known = {name.casefold() for name in questions}
    new = [checked_field_name(name) for name in names if name.casefold() not in known]
    return questions | dict.fromkeys(new, FieldQuestion()), new


def _with_fields(
    person: Participant, questions: Mapping[str, FieldQuestion], typed: Mapping[str, str]
) -> Participant:
    fields = person.fields | values_of(questions, typed)
    kept = {name: value for name, value in fields.items() if value is not None}
    return person.model_copy(update={"fields": kept})


def _declare(study: Study, names: list[str]) -> list[str]:
    """Add text fields to study.toml, and return a note that says so."""
    if not names:
        return []
    path = study.fields_file
    document: Any = tomlkit.parse(read_text(path) if path.exists() else "")
    fields = document.setdefault("participant", tomlkit.table(is_super_table=True))
    fields.update({name: {"type": "text"} for name in names})
    write_text(path, tomlkit.dumps(document))
    return [f"The study now notes {listed(names)} of each participant, as text."]
