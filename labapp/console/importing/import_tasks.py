"""The worker's tasks for the import dialog."""

from dataclasses import replace
from pathlib import Path

from labapp.console.work.menu_tasks import TaskResult
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.formats.import_warnings import MissingChoice
from labapp.progress import Progress
from labapp.study.folder import Study
from labapp.workflows.import_views import ImportPreview

_HELP_PAGE = "import-export"
_FAILURES_SHOWN = 3  # above the table, which has them all


def kept_choices_of(study: Study, protocol: str, _: Progress) -> tuple[Path, ImportOptions] | None:
    """Return the pattern and options that the study keeps for a protocol, if any."""
    from labapp.workflows.import_choices import kept_choices

    return kept_choices(study).get(protocol)


def patterns_like(paths: list[Path], code: str, session: int | None, _: Progress) -> list[Path]:
    from labapp.workflows.import_patterns import pattern_like

    return [pattern_like(path, code, session) for path in paths]


def preview(
    study: Study, path: Path, code: str, options: ImportOptions, row: int, _: Progress
) -> tuple[list[tuple[str, ...]], ImportPreview]:
    """Return each matching file's participant, session, name and table, and preview one `row`."""
    from labapp.workflows.import_patterns import is_pattern, match_files
    from labapp.workflows.import_preview import preview_import

    # One file can be looked at before its participant is typed.
    files = match_files(path, code or (None if is_pattern(path) else "new"), options).recordings
    rows: list[tuple[str, ...]] = [
        (
            file.participant if code or is_pattern(path) else "",
            str(file.session or "next"),
            file.path.name,
            " or ".join(log.name for log in file.logs) or ("(missing)" if file.problem else ""),
        )
        for file in files
    ]
    return rows, preview_import(study, files[min(max(row, 0), len(files) - 1)], options)


def import_files(
    study: Study, path: Path, code: str, options: ImportOptions, progress: Progress
) -> TaskResult:
    from labapp.workflows.import_patterns import is_pattern, match_files
    from labapp.workflows.import_preview import last_read
    from labapp.workflows.import_study import HEADER, import_one, import_study

    last_read.cache_clear()
    if not is_pattern(path):
        if not code:
            raise LabappError("Give the participant's code.")
        imported = import_one(study, path, code, options, progress)
        lines = [line.strip() for line in imported.summary]
        return TaskResult("Recording imported", lines, imported.warnings, help_page=_HELP_PAGE)
    done = import_study(study, path, match_files(path, code or None, options), options, progress)
    tried = [outcome for outcome in done.outcomes if outcome.result != "left out"]
    if tried and all(outcome.setting for outcome in tried):  # The form stays open for the answer.
        raise MissingChoice(tried[0].remark, tried[0].setting)
    lines = [done.summary]
    if done.choices_kept:
        lines.append("The study keeps these choices, so new files need only one click.")
    ordered = sorted(done.outcomes, key=lambda outcome: outcome.result != "failed")
    failures = [
        f"{outcome.file.path.name}: {outcome.remark}"
        for outcome in ordered[:_FAILURES_SHOWN]
        if outcome.result == "failed"
    ]
    title = "Some recordings were not imported" if failures else "Recordings imported"
    warnings, rows = [*failures, *done.warnings], replace(done, outcomes=ordered).rows
    return TaskResult(title, lines, warnings, header=HEADER, rows=rows, help_page=_HELP_PAGE)
