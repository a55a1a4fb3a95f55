"""Writing participants.tsv, and each participant's table of sessions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from labapp.exchange.bids.bids_signals import write_json, write_tsv
from labapp.store.record import SessionRecord
from labapp.study.participant_fields import FieldQuestion, StudyFields
from labapp.study.participants import Participant

_REHEARSAL = "Whether the sessions are simulated, replayed or autopiloted instead of a person's."
_ANSWER = "An answer given before or after the trials, or a questionnaire's sum."


def write_people(
    root: Path,
    people: Mapping[str, tuple[Participant, Sequence[SessionRecord]]],
    fields: StudyFields,
    with_free_text: bool,
) -> None:
    """Write both tables. `people` is keyed by BIDS label.

    A day's free text, such as medication, could identify a person, so it needs `with_free_text`.
    """
    rows: list[Mapping[str, object]] = [
        {"participant_id": f"sub-{label}", "rehearsal": str(records[0].rehearsal).lower()}
        | person.fields
        for label, (person, records) in people.items()
    ]
    _write(root / "participants.tsv", rows, fields.participant, {"rehearsal": _REHEARSAL})
    chosen = {name for name, question in fields.each_day.items() if question.choices}
    for label, (_, records) in people.items():
        days: dict[str, dict[str, object]] = {}
        for record in records:
            noted = {
                name: value
                for name, value in record.covariates.items()
                if value is not None
                and (with_free_text or name in chosen or not isinstance(value, str))
            }
            days.setdefault(f"ses-{record.session:02d}", {}).update(noted | record.answers)
        if any(days.values()):
            answers = {name: _ANSWER for record in records for name in record.answers}
            rows = [{"session_id": session, **noted} for session, noted in sorted(days.items())]
            path = root / f"sub-{label}" / f"sub-{label}_sessions.tsv"
            _write(path, rows, fields.each_day, answers)


def _write(
    path: Path,
    rows: Sequence[Mapping[str, object]],
    questions: Mapping[str, FieldQuestion],
    others: Mapping[str, str],
) -> None:
    table = pd.DataFrame(rows, dtype=object)
    write_tsv(table, path)
    texts = {name: question.label for name, question in questions.items()} | dict(others)
    described = {name: {"Description": texts.get(name) or name} for name in table.columns[1:]}
    write_json(path.with_suffix(".json"), described)
