"""Choosing the sessions for an analysis or a feature table, and saying which are left out."""

from collections.abc import Iterator, Sequence

from labapp.controls import command
from labapp.errors import LabappError, OptionError
from labapp.store.listing import SessionEntry, list_sessions, rehearsed_participants
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.study.protocol import protocol_name


def finished_sessions(
    study: Study, participants: Sequence[str], protocol: str | None
) -> tuple[list[SessionEntry], list[str]]:
    """Return the sessions to analyse, and sentences on those that are left out."""
    entries, notes = chosen_sessions(study, participants, protocol)
    notes += _notes_on(study, entries)
    entries = [entry for entry in entries if entry.can_be_read]
    if not entries:
        raise LabappError(" ".join(("There is no finished session to analyse.", *notes)))
    return entries, notes


def chosen_sessions(
    study: Study, participants: Sequence[str], protocol: str | None
) -> tuple[list[SessionEntry], list[str]]:
    """Return the participants' sessions, or else everybody's, and sentences on who is left out."""
    protocol = protocol and protocol_name(study, protocol)
    participants, notes = _without_withdrawn(study, participants)
    if not participants:
        participants, notes = _everyone(study, protocol)
    return _sessions_of(study, participants, protocol), notes


def _without_withdrawn(study: Study, codes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the codes whose data may be used, and a note that names those who withdrew."""
    withdrawn = [code for code in codes if load_participant(study, code).withdrawn_on]
    notes = [f"Left out, having withdrawn: {', '.join(withdrawn)}."] if withdrawn else []
    if withdrawn and len(withdrawn) == len(codes):
        raise LabappError(
            f"{notes[0]} The data of someone who withdrew are never analysed or exported. If they "
            "only stopped coming, record that they dropped out instead."
        )
    return [code for code in codes if code not in withdrawn], notes


def _sessions_of(
    study: Study, participants: Sequence[str], protocol: str | None
) -> list[SessionEntry]:
    """List the participants' sessions. They must share a protocol, because each counts from 1."""
    entries = []
    for code in dict.fromkeys(map(study.participant_code, participants)):
        if not (theirs := list_sessions(study, code, protocol)):
            which = f"{protocol} sessions" if protocol else "sessions"
            raise LabappError(f"{code} has no {which}. See {command('sessions')} for a list.")
        entries += theirs
    protocols = sorted({entry.protocol for entry in entries if not entry.problem})
    if len(protocols) > 1:
        problem = f"These sessions follow the protocols {' and '.join(protocols)}."
        raise OptionError(problem, "protocol", "Choose one with --protocol.")
    return entries


def _everyone(study: Study, protocol: str | None) -> tuple[list[str], list[str]]:
    """Return the real participants, or else the rehearsals, and sentences on who is left out."""
    entries = list_sessions(study, protocol=protocol)
    codes = sorted({entry.participant for entry in entries} & set(study.participant_codes()))
    notes = [f"Left out: {entry.problem}" for entry in entries if entry.participant not in codes]
    withdrawn = [code for code in codes if load_participant(study, code).withdrawn_on]
    rehearsed = [code for code in rehearsed_participants(entries) if code not in withdrawn]
    real = [code for code in codes if code not in (*withdrawn, *rehearsed)]
    if not any(entry.participant in real and not entry.problem for entry in entries):
        real, rehearsed = [], rehearsed + real  # A damaged record may be a rehearsal's.
    if withdrawn:
        notes.append(f"Left out, having withdrawn: {', '.join(withdrawn)}.")
    if real and rehearsed:
        notes.append(f"Left out, as rehearsals: {', '.join(rehearsed)}.")
    if not real and not rehearsed:
        which = f"{protocol} sessions" if protocol else "sessions"
        lines = (f"{study.root} has no {which} to analyse.", *notes, "Run, import or simulate one.")
        raise OptionError(" ".join(lines), "study", "Or name another study folder with --study.")
    return real or rehearsed, notes


def _notes_on(study: Study, entries: Sequence[SessionEntry]) -> Iterator[str]:
    protocols = {entry.protocol for entry in entries}
    used = {(x.participant, x.protocol, x.session) for x in entries if x.can_be_read}
    for code in dict.fromkeys(entry.participant for entry in entries):
        for entry in list_sessions(study, code, voided=True):
            if entry.void_reason and (code, entry.protocol, entry.session) in used:
                yield (
                    f"{code}, session {entry.session}: an earlier attempt was voided "
                    f"({entry.void_reason}), and is left out."
                )
            elif entry.protocol in protocols and entry.why_left_out:
                yield left_out_note(entry)


def left_out_note(entry: SessionEntry) -> str:
    return f"{entry.participant}, session {entry.session}, is left out: {entry.why_left_out}"


def check_not_mixed(entries: Sequence[SessionEntry]) -> None:
    rehearsed = rehearsed_participants(entries)
    if rehearsed and not all(entry.rehearsal for entry in entries):
        raise LabappError(
            f"The data of {', '.join(rehearsed)} are a rehearsal, and are never pooled with real "
            "participants'. Analyse them separately."
        )
