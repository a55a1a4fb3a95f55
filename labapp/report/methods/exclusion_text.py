"""The rules by which data were left out, and how much each rule left out."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.analysis.conditions.trial_table import LEFT_OUT, NO_CONDITION, SKIPPED, TRIAL
from labapp.features.study_notes import non_responders
from labapp.report.methods.recording_text import in_sentence, raw_emg, recorded_roles
from labapp.report.missing_values import missing_counts
from labapp.report.number_text import percent
from labapp.report.session_overview import Sessions, stacked
from labapp.roles import ARBITRARY_UNIT, EMG_ROLES, STORED_UNITS, TITLES
from labapp.wording import counted, listed


def exclusions(sessions: Sessions, findings: ConditionFindings) -> Iterator[str]:
    table = findings.trials.table
    if roles := recorded_roles(sessions):
        yield from _rules(sessions, roles)
        if "flag" in table:
            yield (
                "All signals of a trial that had not gone as planned were rejected, unless a "
                "reviewer restored them."
            )
        has_answers = any(not variable.role for variable in findings.trials.variables.values())
        yield from _rejected(stacked(sessions, "quality"), has_answers)
        yield _reviewed(sessions)
    for why, words in ((SKIPPED, "that were skipped"), (NO_CONDITION, "without a condition")):
        if count := (table[LEFT_OUT] == why).sum():
            yield f"Trials {words} were left out ({count:,})."
    plan, picked = findings.plan, findings.trials.picked
    rules = [f"trials where {x} ({picked.get(x, 0):,})" for x in plan.leave_out]
    rules += [
        f"each trial after one where {x} ({picked.get(f'after {x}', 0):,} more)"
        for x in plan.leave_out_after
    ]
    if picked and table.empty:
        where = listed(f"{rule} ({count})" for rule, count in picked.items())
        yield f"Sessions were left out where {where} [say why]."
    elif picked:
        yield (
            f"Also left out were {listed(rules)} [say why], which left "
            f"{len(findings.trials.used):,} of {counted(len(table), 'trial')}."
        )
    missing = [
        f"{count:,} for {in_sentence(findings.variables[name].title)}"
        for name, count in missing_counts(findings).items()
    ]
    if missing:
        used = counted(len(findings.trials.used), "trial")
        yield f"In all, of {used} analysed, those without a value were {listed(missing)}."
    silent = non_responders([(x.record.participant, x.measures) for x in sessions])
    for kind, count in Counter(person.kind for person in silent).items():
        yield f"Participants with no {kind} at all ({count}) were not left out for that."


def _rules(sessions: Sessions, roles: Sequence[str]) -> Iterator[str]:
    from labapp.features.channel_flags import MAX_IMPLAUSIBLE_SHARE
    from labapp.features.periods import MAX_FLAGGED_SHARE
    from labapp.signals import fault_tests

    has_trials = any(len(session.measures.trials) for session in sessions)
    hum = f"{percent(fault_tests.HUM_SHARE)} of its variance"
    if "ecg" in roles:
        hum += f" ({percent(fault_tests.ECG_HUM_SHARE)} for the ECG)"
    yield (
        f"A signal was rejected automatically in any {'trial' if has_trials else 'stretch'} in "
        f"which samples were missing, it was flat or clipped, or mains hum made up {hum}."
    )
    tests = []
    if raw_emg(sessions):
        tests.append(
            f"raw EMG above {fault_tests.EMG_QUIETEST_MV:g} mV RMS throughout, or "
            f"{fault_tests.EMG_LOUDEST_MV:g} mV in any second"
        )
    if "sc" in roles:
        low_us, high_us = fault_tests.SKIN_RANGE_US
        tests.append(
            f"skin conductance outside {low_us:g} to {high_us:g} µS, or with a sudden jump of over "
            f"{fault_tests.LEAST_JUMP_US:g} µS and {fault_tests.LEAST_JUMP_SHARE:.1%} of its level"
        )
    if {"ecg", "pulse"} & set(roles):
        share = percent(MAX_IMPLAUSIBLE_SHARE)
        tests.append(f"a heart signal without plausible beats for {share} of the time")
    if waves := [in_sentence(TITLES[role]) for role in ("rsp", "pulse") if role in roles]:
        tests.append(f"{' or '.join(waves)} that was mostly fast noise")
    if "temperature" in roles:
        low_c, high_c = fault_tests.SKIN_TEMPERATURE_C
        tests.append(f"skin temperature outside {low_c:g} to {high_c:g} °C")
    if "eeg" in roles:
        tests.append("EEG with over a quarter of its channels flat, clipped or above 100 µV RMS")
    if (limit := sessions[0].measures.scoring.emg_outlier_sd) and set(EMG_ROLES) & set(roles):
        tests.append(
            f"EMG whose mean in the window or baseline was over {limit:g} SD from the session's"
        )
    if tests:
        yield f"Also rejected was {'; '.join(tests)}."
    if any(ARBITRARY_UNIT in map(x.measures.units.get, STORED_UNITS) for x in sessions):
        yield "Limits in physical units were not applied to signals without a known unit."
    if not has_trials:
        yield (
            f"A signal was left out of a period if over {percent(MAX_FLAGGED_SHARE)} of it was "
            "rejected there."
        )


def _rejected(quality: pd.DataFrame, has_answers: bool) -> Iterator[str]:
    """Yield how many trials lost all their signals, and how many lost only some."""
    if quality["usable"].all():
        yield from ["No trial was rejected."] if len(quality) else []
        return
    is_partly_kept = quality.groupby(TRIAL)["usable"].transform("any")
    total = counted(len(quality.drop_duplicates(TRIAL)), "trial")
    if len(whole := quality[~is_partly_kept]):
        count = len(whole.drop_duplicates(TRIAL))
        yield f"In {count:,} of {total}, every signal was rejected: {_reasons(whole)}."
    if len(single := quality[is_partly_kept & ~quality["usable"]]):
        counts = single["role"].value_counts(sort=False)
        lost = listed(f"{n:,} for {in_sentence(TITLES[role])}" for role, n in counts.items())
        yield (
            f"The trials that lost a signal but kept another were {lost}, of {total}: "
            f"{_reasons(single)}."
        )
    if has_answers:
        yield "The answers of a trial with rejected signals were kept."


def _reasons(rejected: pd.DataFrame) -> str:
    """List the reasons for rejections, each with the number of trials that had it."""
    rows = rejected.assign(reason=rejected["reasons"].str.split(", ")).explode("reason")
    counts = rows.drop_duplicates([*TRIAL, "reason"])["reason"].value_counts()
    return listed(f"{why or 'by hand'} ({counted(n, 'trial')})" for why, n in counts.items())


def _reviewed(sessions: Sessions) -> str:
    made = sum((Counter(session.measures.corrections) for session in sessions), Counter[str]())
    kinds = {
        "corrected beats": sum(n for action, n in made.items() if action.endswith("_beat")),
        "corrected skin responses": sum(n for x, n in made.items() if x.endswith("_response")),
        "rejected a signal or trial": made["reject"],
        "restored a signal or trial": made["restore"],
    }
    done = [f"{words} ({counted(n, 'time')})" for words, n in kinds.items() if n]
    return (
        f"A reviewer {listed(done)} [say whether blind to the conditions]."
        if done
        else "Nothing was corrected by hand in labapp."
    )
