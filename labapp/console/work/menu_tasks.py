"""The worker's tasks for the menu entries. Each calls a workflow and puts its result into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from labapp.progress import Progress
from labapp.study.analysis_plan import Options
from labapp.study.folder import Study
from labapp.wording import counted
from labapp.workflows.study_setup import add_participant, update_participant

if TYPE_CHECKING:
    from labapp.store.merge.report import MergeReport


class CheckRow(NamedTuple):
    """One line of the system check. `verdict` is ok, warning or failed."""

    verdict: str
    topic: str
    text: str


@dataclass(frozen=True)
class TaskResult:
    """What a finished task has to say, for a `ResultPage`.

    `opens` has a path for each button's text. `header` and `rows` are a table.
    """

    title: str
    lines: Sequence[str] = ()
    warnings: Sequence[str] = ()
    opens: Mapping[str, Path] = field(default_factory=dict)
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    findings: Sequence[CheckRow] = ()
    help_page: str = "index"


def store_participant(
    study: Study,
    code: str,
    is_new: bool,
    consent_on: date | None,
    terms: list[str],
    fields: dict[str, str],
    _: Progress,
) -> list[str]:
    from labapp.workflows.people import set_fields

    warnings = (add_participant if is_new else update_participant)(study, code, consent_on, terms)
    return warnings + (set_fields(study, code, fields) if fields else [])


def read_participants(study: Study, table: Path, protocol: str, _: Progress) -> TaskResult:
    from labapp.workflows import people

    read = people.read_participants(study, table, protocol)
    whose = counted(read.participant_count, "participant")
    if read.session_count:
        whose += f", and of {counted(read.session_count, 'session')}"
    consent = "Consent is never read from a table. Enter it under Participant ▸ Details."
    lines = [f"The table's values of {whose} are stored.", consent]
    return TaskResult("The table is read", lines, read.notes)


def erase(study: Study, code: str, _: Progress) -> TaskResult:
    from labapp.workflows.erase import erase_participant

    kept = "The code and the date of withdrawal stay, so that the code is never used again."
    return TaskResult(f"{code}'s data are erased", [kept], erase_participant(study, code))


def void(study: Study, folder: Path, reason: str, _: Progress) -> None:
    from labapp.workflows.backup import void_and_back_up

    void_and_back_up(study, folder, reason)


def store_notes(folder: Path, notes: str, _: Progress) -> None:
    from labapp.workflows.people import set_session_notes

    set_session_notes(folder, notes)


def simulate(study: Study, code: str, protocol: str, count: int | None, progress: Progress) -> None:
    from labapp.workflows import simulate as workflow

    workflow.simulate(study, code, protocol, count, progress=progress)


def extract_features(
    study: Study, codes: list[str], protocol: str, out: Path, progress: Progress
) -> TaskResult:
    from labapp.workflows.feature_export import export_features

    files = export_features(study, codes, out, protocol, progress=progress)
    lines = [
        f"{counted(files.features, 'feature')} of {counted(files.trials, 'trial')} in "
        f"{counted(files.sessions, 'session')} are in {files.table}.",
        f"{files.dictionary.name} explains each column, and {files.missing.name} each empty cell.",
        f"The folder {files.further.name} has every standard measure, the periods, time bins and "
        "beat intervals.",
    ]
    opens = {"Open the folder": out.parent}
    return TaskResult("Features extracted", lines, files.warnings, opens, help_page="results")


def analysis_options(study: Study, protocol: str, _: Progress) -> Options:
    from labapp.workflows.analysis_options import options_of

    return options_of(study, protocol)


def analyze(
    study: Study, codes: list[str], protocol: str, choices: dict[str, list[str]], progress: Progress
) -> TaskResult:
    from labapp.workflows import analyze as workflow

    done = workflow.analyze(study, codes, protocol, None, progress, **choices)
    opens = {"Open the &report": done.report, "Open its folder": done.report.parent}
    return TaskResult("Analysis finished", done.headline, done.warnings, opens, help_page="results")


def tag_clips(
    study: Study, code: str, folder: Path, out: Path, protocol: str, progress: Progress
) -> TaskResult:
    from labapp.workflows import tag_clips as workflow

    tags = workflow.tag_clips(study, code, folder, out, protocol, progress)
    title = f"Estimates for {counted(tags.tagged, 'clip')}"
    opens = {"Open the table": tags.table}
    return TaskResult(title, tags.accuracy, tags.warnings, opens, help_page="results")


def export_bids(
    study: Study, folder: Path, include: dict[str, bool], progress: Progress
) -> TaskResult:
    from labapp.workflows import export_bids as workflow

    done = workflow.export_bids(study, folder, workflow.Include(**include), progress)
    title, opens = "BIDS dataset written", {"Open the folder": done.folder}
    return TaskResult(title, [done.summary], done.warnings, opens, help_page="import-export")


def back_up(study: Study, progress: Progress) -> TaskResult:
    from labapp.workflows.backup import back_up_study

    report = back_up_study(study, progress)
    title = "The backup is incomplete" if report.problems else "Backup verified"
    return _merge_result(title, report)


def restore(backup: Path, folder: Path, progress: Progress) -> tuple[Path, TaskResult]:
    from labapp.workflows.backup import restore_study

    report = restore_study(backup, folder, progress)
    title = "The study is restored only in part" if report.problems else "The study is restored"
    return report.target, _merge_result(title, report)


def _merge_result(title: str, report: "MergeReport") -> TaskResult:
    warnings = list(dict.fromkeys(report.problems + report.conflicts))
    return TaskResult(title, [report.summary], warnings, help_page="backup")


def check_system(
    study: Study, source: str | None, recording: Path | None, progress: Progress
) -> TaskResult:
    from labapp.workflows.doctor import doctor

    diagnosis = doctor(study, source, progress, recording=recording)
    checks = sorted(diagnosis.checks, key=lambda check: check.verdict != "failed")
    failures = len(diagnosis.failures)
    title = f"System check: {failures} failed" if failures else "System check: nothing failed"
    rows = [CheckRow(check.verdict, check.topic, check.plain or check.text) for check in checks]
    return TaskResult(title, findings=rows, help_page="hardware")


def play_sounds(study: Study, protocol: str, progress: Progress) -> TaskResult:
    from labapp.workflows import sound_level

    check = sound_level.play_sounds(study, protocol, progress)
    rows = [CheckRow(check.verdict, check.topic, check.text)]
    return TaskResult(f"The sounds of {protocol}", findings=rows, help_page="hardware")


def save_problem_report(study: Study, logs: Path, progress: Progress) -> TaskResult:
    from labapp.workflows import problem_report

    saved = problem_report.save_problem_report(study, None, progress, logs)
    opens = {"&Read it": saved, "Open its &folder": saved.parent}
    return TaskResult("The problem report is saved", [problem_report.WHAT_IT_HOLDS], opens=opens)
