"""`labapp export bids`: the study's sessions as a dataset to share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from labapp.errors import LabappError, OptionError
from labapp.exchange.bids.bids_participants import write_people
from labapp.exchange.bids.dataset import Include, bids_labels, write_bids_session, write_description
from labapp.files import atomic_folder
from labapp.progress import Progress, silent
from labapp.store.listing import SessionEntry, list_sessions
from labapp.store.record import SessionRecord
from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.study.participant_fields import load_fields
from labapp.study.participants import Participant, participant_in


@dataclass(frozen=True)
class Exported:
    folder: Path
    session_count: int
    summary: str
    warnings: tuple[str, ...]


def export_bids(
    study: Study, folder: Path, include: Include | None = None, progress: Progress = silent
) -> Exported:
    """Write the study into `folder` as a BIDS dataset, completely or not at all.

    Voided sessions and participants who withdrew are never exported.
    """
    include, folder = include or Include(), Path(folder).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LabappError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    if folder.is_relative_to(study.sessions):
        raise LabappError(f"{folder} is among the study's sessions. Name a folder outside them.")
    entries, warnings = _exportable(study, include)
    subjects = bids_labels((entry.participant for entry in entries), "participants")
    tasks = bids_labels((entry.protocol for entry in entries), "protocols")
    exported, fields = [], load_fields(study.fields_file)
    people: dict[str, tuple[Participant, list[SessionRecord]]] = {}
    with _draft_of(folder) as draft:
        for number, entry in enumerate(entries):
            name = f"{entry.participant} {entry.folder.name}"

            def report(_: str, share_done: float, name: str = name, number: int = number) -> None:
                progress(f"Exporting {name}", (number + share_done) / len(entries))

            report("", 0)
            try:
                session = load_session(entry.folder)
            except LabappError as error:
                warnings.append(f"Left out: {error}")
                continue
            warnings += [f"{name}: {warning}" for warning in session.warnings]
            if not session.signals:
                warnings.append(f"{name} has no signals, so only its trials are exported.")
            subject = subjects[entry.participant]
            write_bids_session(draft, session, subject, tasks[entry.protocol], include, report)
            exported.append(entry)
            person = participant_in(entry.folder.parent)
            people.setdefault(subject, (person, []))[1].append(session.record)
        _check_any(study, exported, warnings)
        write_description(draft, study.root.name or "Study")
        write_people(draft, people, fields, include.notes)
    summary = f"Exported to {folder}. Participants: {len(people)}. Sessions: {len(exported)}."
    return Exported(folder, len(exported), summary, tuple(warnings))


def _exportable(study: Study, include: Include) -> tuple[list[SessionEntry], list[str]]:
    """Return the sessions to export, and warnings about the others."""
    entries, left_out, warnings = [], Counter[str](), []
    for entry in list_sessions(study, voided=True):
        if participant_in(entry.folder.parent).withdrawn_on:
            left_out["of participants who withdrew"] += 1
        elif entry.problem:
            warnings.append(f"Left out: {entry.problem}")
        elif entry.void_reason:
            left_out["voided"] += 1
        elif entry.state == "running":
            left_out["still running"] += 1
        elif entry.rehearsal and not include.rehearsals:
            left_out["rehearsed (they are exported only if you include rehearsals)"] += 1
        elif not entry.trials_done and entry.source != "import" and entry.state != "interrupted":
            left_out["without trials"] += 1
        else:
            entries.append(entry)
    if left_out:
        counts = ", ".join(f"{count} {why}" for why, count in left_out.items())
        warnings.append(f"Sessions left out: {counts}.")
    _check_any(study, entries, warnings)
    return entries, warnings


def _check_any(study: Study, entries: list[SessionEntry], warnings: list[str]) -> None:
    if not entries:
        problem = " ".join([f"{study.root} has no session to export.", *warnings])
        raise OptionError(problem, "rehearsals", "Rehearsals need --include-rehearsals.")


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, whose content ends up in `folder` if nothing goes wrong.

    An existing empty folder is filled and not replaced, because it may be a shell's current one.
    """
    existed = folder.exists()
    target = folder / ".bids" if existed else folder
    with atomic_folder(target) as draft:
        yield draft
    if existed:
        for child in list(target.iterdir()):
            child.rename(folder / child.name)
        target.rmdir()
