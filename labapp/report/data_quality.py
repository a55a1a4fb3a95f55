"""The section on data quality and exclusions, and the warnings that go with the headline."""

from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.features.study_notes import scoring_notes
from labapp.report.missing_values import missing_table
from labapp.report.number_text import percent
from labapp.report.page_parts import Block, Bullets, Heading, Section, Table
from labapp.report.session_overview import (
    SESSION_KEYS,
    Sessions,
    resumed_after_min,
    sessions_by_day,
    stacked,
)
from labapp.roles import FEATURE_PREFIXES, TITLES
from labapp.store.record import SessionRecord
from labapp.study.analysis_plan import Request
from labapp.study.participant_fields import USUAL_DAILY
from labapp.wording import counted, listed, said_once, some_of

QUALITY_TITLE = "Data quality and exclusions"
_TRIAL_COUNTS = ("planned", "finished", "skipped", "late")
_MOST_DAYS = 12


def plan_changes(sessions: Sessions, request: Request) -> Iterator[str]:
    """Yield sentences on where the analysis departs from what was planned before the data came."""
    if count := sum(x.record.protocol.analysis != request.of_protocol for x in sessions):
        yield (
            f"The protocol's [analysis] was written or changed after {counted(count, 'session')} "
            "had been collected or imported."
        )
    if chosen := [key for key, value in request.plan if value != getattr(request.of_protocol, key)]:
        values = (f"{key} = {', '.join(getattr(request.plan, key))}" for key in chosen)
        yield f"Chosen for this report, and not in the protocol: {'; '.join(values)}."


def session_warnings(sessions: Sessions) -> Iterator[str]:
    """Warn of sessions with at most half their trials usable, and of trials measured in part."""
    for session in sessions:
        record, quality = session.record, session.measures.quality
        usable = quality["trial"][quality["usable"].astype(bool)].nunique()
        planned = len(record.plan.trials) or record.trials_done
        if (planned or record.origin != "imported") and usable <= planned / 2:
            yield (
                f"{session.name}: {usable} of {counted(planned, 'trial')} gave a usable signal. "
                "The report says why."
            )
    if cut := [session.measures.window_s for session in sessions if session.measures.window_s]:
        yield (
            f"The sessions' trials differ in length, so those of {counted(len(cut), 'session')} "
            f"are measured on their first {cut[0]:g} s only."
        )


def quality_section(
    sessions: Sessions, findings: ConditionFindings, notes: Sequence[str], more: Sequence[Block]
) -> Section:
    """Build the section. `notes` are further remarks, and the blocks in `more` come last."""
    quality = stacked(sessions, "quality")
    excluded = quality[~quality["usable"]]
    summary = "No trial has a signal to judge."
    if len(quality):
        summary = (
            "Each channel of each trial was checked for flat, clipped or noisy stretches, mains "
            "hum, loose electrodes and gaps."
        )
    if len(excluded):
        summary += (
            f" {len(excluded):,} of {len(quality):,} ({percent(len(excluded) / len(quality), 1)}) "
            "were left out. A faulty signal costs only its own channel, and a disturbance such as "
            "a cough costs all the trial's channels. Any answers of the trial are kept."
        )
    elif len(quality):
        summary += f" All {len(quality):,} passed."
    if ruled_out := len(findings.trials.ruled_out):
        summary += f" Apart from that check, rules leave out {counted(ruled_out, 'whole trial')}."
    session_notes = list(_session_notes(sessions))
    remarks = [
        *notes,
        *scoring_notes([(session.record.participant, session.measures) for session in sessions]),
        *_design_changes(sessions),
        *_shared_days(sessions),
        *said_once((f"{code} session {number}", note) for code, number, note in session_notes),
    ]
    blocks: list[Block] = [summary, _session_table(sessions), Table("trial_quality", "", quality)]
    if len(excluded):
        blocks.append(_exclusion_table(excluded))
    if missing := missing_table(sessions, findings):
        blocks.append(missing)
    if remarks:
        blocks += [Heading("To bear in mind"), Bullets(remarks)]
    if session_notes:
        table = pd.DataFrame(session_notes, columns=[*SESSION_KEYS, "note"])
        blocks.append(Table("notes", "", table))
    if any(session.record.covariates or session.record.answers for session in sessions):
        table = pd.DataFrame([x.keys | x.record.covariates | x.record.answers for x in sessions])
        shown = table.rename(columns=_caption)
        blocks.append(Table("covariates", "Noted on the day", table, shown, key_columns=1))
    return Section(QUALITY_TITLE, [*blocks, *more])


def _caption(name: str) -> str:
    """Return a usual note's caption. A lab's own name stays as typed if it may end in a unit."""
    if name in USUAL_DAILY:
        return USUAL_DAILY[name].label
    return name if "_" in name else name[:1].upper() + name[1:]


def _session_table(sessions: Sessions) -> Table:
    rows, headers = [], {name: ("Trials", name.capitalize()) for name in _TRIAL_COUNTS}
    for session in sessions:
        trials, quality = session.measures.trials, session.measures.quality
        late, date = trials["late_frames"].dropna(), session.record.started_at.date().isoformat()
        row = (
            session.keys
            | {"date": date if session.record.is_dated else None, "state": session.state}
            | {"planned": len(session.record.plan.trials) or len(trials), "finished": len(trials)}
            | {"skipped": trials["skipped"].sum(), "late": (late > 0).sum() if len(late) else None}
        )
        for role, count in quality.groupby("role", sort=False)["usable"].sum().items():
            channel = FEATURE_PREFIXES.get(role, role)
            row[f"usable {channel}"] = count
            headers[f"usable {channel}"] = "Usable trials", channel
        rows.append(row)
    table = pd.DataFrame(rows)
    columns = [headers.get(name, ("", name.capitalize())) for name in table]
    states = [", ".join(filter(None, (x.state, _resumed(x.record)))) for x in sessions]
    shown = table.assign(state=states).set_axis(pd.MultiIndex.from_tuples(columns), axis=1)
    note = (
        "Late: trials with a dropped frame, where frames were checked. Usable: the channel passed "
        "its check, though single measures may be missing. A dash: not recorded."
    )
    return Table("sessions", "Sessions", table, shown, note, key_columns=1)


def _resumed(record: SessionRecord) -> str:
    """Return words such as "resumed twice", or "" for a session in one piece."""
    count = len(resumed_after_min(record))
    return {0: "", 1: "resumed once", 2: "resumed twice"}.get(count, f"resumed {count} times")


def _exclusion_table(excluded: pd.DataFrame) -> Table:
    rejected = "rejected in review: " + excluded["correction_reason"]
    table = excluded.assign(
        channel=excluded["role"].map(TITLES),
        reason=rejected.where(excluded["correction"] == "reject", excluded["reasons"]),
    )
    counts = table.groupby([*SESSION_KEYS, "channel", "reason"]).size().reset_index(name="trials")
    shown = counts.rename(columns=str.capitalize)
    note = "trial_quality.csv has the verdict on every trial."
    return Table("exclusions", "What was left out, and why", counts, shown, note, key_columns=2)


def _design_changes(sessions: Sessions) -> Iterator[str]:
    protocols = [session.record.protocol.model_dump() for session in sessions]
    for part in ("design", "timing", "conditions", "before", "trial", "after"):
        settings = [protocol.get(part, {}) for protocol in protocols]
        if any(setting != settings[0] for setting in settings):
            keys = dict.fromkeys(key for x in settings if isinstance(x, dict) for key in x)
            changed = [k for k in keys if any(x.get(k) != settings[0].get(k) for x in settings)]
            what = f"{part}: {listed(changed)}" if changed else f"{part} steps"
            yield f"The protocol changed between sessions, in its {what}."


def _shared_days(sessions: Sessions) -> Iterator[str]:
    days = [
        f"{participant} had {count} sessions on {day}"
        for (participant, day), count in sessions_by_day(sessions).items()
        if count > 1
    ]
    if days:
        planned = sessions[-1].record.protocol.days_between_sessions
        plan = f" The protocol puts {counted(planned, 'day')} between sessions." if planned else ""
        yield (
            f"{listed(days) if len(days) <= _MOST_DAYS else some_of(days, _MOST_DAYS)}.{plan} "
            "Sessions of one day are more alike, so a result across them may not hold across days."
        )


def _session_notes(sessions: Sessions) -> Iterator[tuple[str, int, str]]:
    for session in sessions:
        record = session.record
        notes = [*record.warnings, *session.measures.notes]
        if minutes := listed(f"{after_min:.1f}" for after_min in resumed_after_min(record)):
            notes.insert(
                0,
                f"The recording was interrupted, and {_resumed(record)}, {minutes} min after it "
                "began. Nothing was recorded during a break.",
            )
        if session.state != "complete":
            notes.append(f"The session was {session.state}; its finished trials are used.")
        if reason := session.record.signal_check.override_reason:
            notes.append(f"The signal check failed, and was overridden ({reason}).")
        if seen := session.measures.trials["seen_before"].sum():
            notes.append(f"The stimulus had been seen before in {counted(seen, 'trial')}.")
        if restored := (session.measures.quality["correction"] == "restore").sum():
            notes.append(f"The review restored a flagged channel {counted(restored, 'time')}.")
        for note in dict.fromkeys(notes):
            yield session.record.participant, session.record.session, note
