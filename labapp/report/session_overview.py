"""What the report of any protocol says about its sessions: who, how good, and what was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from labapp.analysis.parallel import run_in_processes, run_jobs
from labapp.errors import LabappError
from labapp.features.comparable import why_not_comparable
from labapp.features.session_measures import Measures, Sheet, joined_table
from labapp.features.study_notes import scoring_notes
from labapp.features.table import is_surveyed, on_common_window, session_measures
from labapp.progress import Progress
from labapp.report.number_text import percent
from labapp.report.page_parts import Block, Bullets, Heading, Section, Table
from labapp.roles import FEATURE_PREFIXES, TITLES
from labapp.store.listing import current_state
from labapp.store.record import SessionRecord, read_record
from labapp.study.analysis_plan import Request
from labapp.wording import counted, listed, said_once

QUALITY_TITLE = "Data quality and exclusions"
_MAX_CODES_IN_TITLE = 6
_WORTH_PROCESSES = 12  # sessions whose raw signals must be read
_SESSION = ["participant", "session"]


Kind = TypeVar("Kind", bound=Measures, covariant=True)


@dataclass(frozen=True)
class MeasuredSession(Generic[Kind]):
    folder: Path
    record: SessionRecord
    state: str
    measures: Kind

    @property
    def keys(self) -> dict[str, object]:
        return {"participant": self.record.participant, "session": self.record.session}


def measure_sessions(folders: Sequence[Path], progress: Progress) -> list[MeasuredSession]:
    records = [read_record(folder) for folder in folders]
    jobs, step = [partial(session_measures, folder) for folder in folders], "Measuring sessions"
    unread = sum(not is_surveyed(folder) for folder in folders)
    if not unread or any("eeg" in record.timing.signals for record in records):
        measures = run_jobs(jobs, step, progress, threads=1)  # An hour of EEG can take a gigabyte.
    elif unread < _WORTH_PROCESSES:
        measures = run_jobs(jobs, step, progress)
    else:
        measures = run_in_processes(jobs, step, progress)
    sessions = [
        MeasuredSession(folder, record, current_state(folder, record.state), own)
        for folder, record, own in zip(folders, records, measures, strict=True)
    ]
    return _comparable(folders, sessions)


def _comparable(
    folders: Sequence[Path], sessions: Sequence[MeasuredSession[Kind]]
) -> list[MeasuredSession[Kind]]:
    """The sessions on their common window, or the reason why they cannot be pooled."""
    measures = [each.measures for each in sessions]
    if reason := next(why_not_comparable(folders, measures), None):
        raise LabappError(f"These sessions cannot be compared. {reason}")
    common = on_common_window(folders, measures)
    return [replace(each, measures=own) for each, own in zip(sessions, common, strict=True)]


def stacked(sessions: Sequence[MeasuredSession], part: str) -> pd.DataFrame:
    """One table of every session's measures, with the participant and session in front."""
    tables = [getattr(each.measures, part).assign(**each.keys) for each in sessions]
    table = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return table[[*_SESSION, *table.columns.drop(_SESSION)]]


def feature_table(sessions: Sequence[MeasuredSession]) -> pd.DataFrame:
    return joined_table(each.measures.table for each in sessions if len(each.measures.table))


def without_trials(
    sessions: Sequence[MeasuredSession], trials: pd.DataFrame
) -> list[MeasuredSession]:
    """For a published study's analysis, to which these trials are then as if skipped."""
    numbers = trials.groupby(_SESSION)["trial"].agg(list).to_dict()

    def without(part: object, own: list[int]) -> object:
        if isinstance(part, Sheet):
            return replace(part, table=without(part.table, own))
        if isinstance(part, pd.DataFrame) and "trial" in part:
            return part[~part["trial"].isin(own)].reset_index(drop=True)
        return part

    kept = []
    for each in sessions:
        if own := numbers.get(tuple(each.keys.values())):
            parts = {
                x: without(part, own) for x, part in vars(each.measures).items() if x != "trials"
            }
            each = replace(each, measures=replace(each.measures, **parts))
        kept.append(each)
    return kept


def plan_changes(sessions: Sequence[MeasuredSession], request: Request) -> Iterator[str]:
    """A test is planned only if the plan is older than the data."""
    if count := sum(each.record.protocol.analysis != request.of_protocol for each in sessions):
        yield (
            f"The protocol's [analysis] was written or changed after {counted(count, 'session')} "
            "had been collected or imported."
        )
    if chosen := [key for key, value in request.plan if value != getattr(request.of_protocol, key)]:
        values = (f"{key} = {', '.join(getattr(request.plan, key))}" for key in chosen)
        yield f"Chosen for this report, and not in the protocol: {'; '.join(values)}."


def session_warnings(sessions: Sequence[MeasuredSession]) -> Iterator[str]:
    yield from _mostly_lost(sessions)
    if cut := [each.measures.window_s for each in sessions if each.measures.window_s]:
        yield (
            f"The sessions' trials differ in length, so those of {counted(len(cut), 'session')} "
            f"are measured on their first {cut[0]:g} s only."
        )


def _mostly_lost(sessions: Sequence[MeasuredSession]) -> Iterator[str]:
    """Such as a cut raw file, or a recording that was never attached."""
    for each in sessions:
        record, quality = each.record, each.measures.quality
        usable = quality["trial"][quality["usable"].astype(bool)].nunique()
        planned = len(record.plan.trials) or record.trials_done
        if (planned or record.origin != "imported") and usable <= planned / 2:
            yield (
                f"{record.participant}, session {record.session}: {usable} of "
                f"{counted(planned, 'trial')} gave a usable signal. The report says why."
            )


def subtitle(participants: Sequence[str], sessions: int) -> str:
    few = len(participants) <= _MAX_CODES_IN_TITLE
    who = listed(participants) if few else counted(len(participants), "participant")
    return f"{who}, {counted(sessions, 'session')}"


def rehearsal_mark(sessions: Sequence[MeasuredSession]) -> str:
    if not any(each.record.rehearsal for each in sessions):
        return ""
    if all(each.record.origin == "simulated" for each in sessions):
        return (
            "Rehearsal: these data are simulated. They test the software, and say nothing about "
            "people."
        )
    return (
        "Rehearsal: these sessions were simulated, replayed or answered by the autopilot. The "
        "results say nothing about people."
    )


def quality_section(
    sessions: Sequence[MeasuredSession], notes: Sequence[str], more: Sequence[Block], ruled_out: int
) -> Section:
    """`notes` says what else was left out or limits the analysis; `more` comes last.

    `ruled_out` counts the trials that the lab's own rules leave out.
    """
    quality = stacked(sessions, "quality")
    excluded = quality[~quality["usable"]]
    summary = "No trial has a signal to judge."
    if len(quality):
        summary = (
            "Each channel of each trial was checked for flat, clipped or noisy stretches, mains "
            "hum, loose electrodes and gaps. "
            + (
                f"{len(excluded):,} of {len(quality):,} "
                f"({percent(len(excluded) / len(quality), 1)}) were left out; a trial's other "
                "channels were kept."
                if len(excluded)
                else f"All {len(quality):,} passed."
            )
        )
    if ruled_out:
        summary += f" Apart from that check, rules leave out {counted(ruled_out, 'whole trial')}."
    session_notes = list(_session_notes(sessions))
    remarks = [
        *notes,
        *scoring_notes([(each.record.participant, each.measures) for each in sessions]),
        *_design_changes(sessions),
        *_shared_days(sessions),
        *said_once((f"{row[0]} session {row[1]}", row[2]) for row in session_notes),
    ]
    blocks: list[Block] = [summary, _session_table(sessions), Table("trial_quality", "", quality)]
    if len(excluded):
        blocks.append(_exclusion_table(excluded))
    if remarks:
        blocks += [Heading("To bear in mind"), Bullets(remarks)]
    if session_notes:
        blocks.append(Table("notes", "", pd.DataFrame(session_notes, columns=[*_SESSION, "note"])))
    if any(each.record.covariates or each.record.answers for each in sessions):
        noted = [each.keys | each.record.covariates | each.record.answers for each in sessions]
        table = pd.DataFrame(noted)
        shown = table.rename(columns=lambda name: name.replace("_", " ").capitalize())
        blocks.append(Table("covariates", "Noted on the day", table, shown, key_columns=1))
    return Section(QUALITY_TITLE, [*blocks, *more])


def _session_table(sessions: Sequence[MeasuredSession]) -> Table:
    rows = []
    for each in sessions:
        trials, quality = each.measures.trials, each.measures.quality
        usable = quality.groupby("role", sort=False)["usable"].sum()
        late, date = trials["late_frames"].dropna(), each.record.started_at.date().isoformat()
        rows.append(
            each.keys
            | {"date": date if each.record.is_dated else None, "state": each.state}
            | {"planned": len(each.record.plan.trials) or len(trials), "finished": len(trials)}
            | {"skipped": trials["skipped"].sum(), "late": (late > 0).sum() if len(late) else None}
            | {f"usable {FEATURE_PREFIXES.get(role, role)}": n for role, n in usable.items()}
        )
    table = pd.DataFrame(rows)
    groups = dict.fromkeys(("planned", "finished", "skipped", "late"), "Trials")
    headers = [
        ("Usable trials", name.removeprefix("usable "))
        if name.startswith("usable ")
        else (groups.get(name, ""), name.capitalize())
        for name in table
    ]
    shown = table.set_axis(pd.MultiIndex.from_tuples(headers), axis=1)
    note = "Late: trials with a dropped frame, where frames were checked. A dash: not recorded."
    return Table("sessions", "Sessions", table, shown, note, key_columns=1)


def _exclusion_table(excluded: pd.DataFrame) -> Table:
    rejected = "rejected in review: " + excluded["correction_reason"]
    table = excluded.assign(
        channel=excluded["role"].map(TITLES),
        reason=rejected.where(excluded["correction"] == "reject", excluded["reasons"]),
    )
    counts = table.groupby([*_SESSION, "channel", "reason"]).size().reset_index(name="trials")
    shown = counts.rename(columns=str.capitalize)
    note = "trial_quality.csv has the verdict on every trial."
    return Table("exclusions", "What was left out, and why", counts, shown, note, key_columns=2)


def _design_changes(sessions: Sequence[MeasuredSession]) -> Iterator[str]:
    protocols = [each.record.protocol.model_dump() for each in sessions]
    for part in ("design", "timing", "conditions", "before", "trial", "after"):
        settings = [protocol.get(part, {}) for protocol in protocols]
        if any(each != settings[0] for each in settings):
            keys = dict.fromkeys(k for each in settings if isinstance(each, dict) for k in each)
            changed = [k for k in keys if any(x.get(k) != settings[0].get(k) for x in settings)]
            what = f"{part}: {listed(changed)}" if changed else f"{part} steps"
            yield f"The protocol changed between sessions, in its {what}."


def _shared_days(sessions: Sequence[MeasuredSession]) -> Iterator[str]:
    records = (each.record for each in sessions)
    recorded = [x for x in records if x.origin != "simulated" and x.is_dated]
    counts = Counter((record.participant, record.started_at.date()) for record in recorded)
    for (participant, day), count in counts.items():
        if count > 1:
            yield (
                f"{participant} had {count} sessions on {day}. Each counts as a day of its own, "
                "which may flatter results that are meant to hold across days."
            )


def _session_notes(sessions: Sequence[MeasuredSession]) -> Iterator[tuple[str, int, str]]:
    for each in sessions:
        own = [*each.record.warnings, *each.measures.notes]
        if each.state != "complete":
            own.append(f"The session was {each.state}; its finished trials are used.")
        if reason := each.record.signal_check.override_reason:
            own.append(f"The signal check failed, and was overridden ({reason}).")
        if seen := each.measures.trials["seen_before"].sum():
            own.append(f"The stimulus had been seen before in {counted(seen, 'trial')}.")
        if restored := (each.measures.quality["correction"] == "restore").sum():
            own.append(f"The review restored a flagged channel {counted(restored, 'time')}.")
        yield from ((each.record.participant, each.record.session, x) for x in dict.fromkeys(own))
