"""The import dialog's work, as the worker runs it. Each imports its workflow when called."""

from dataclasses import replace
from pathlib import Path

from labapp.console.work.menu_tasks import TaskResult
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.progress import Progress
from labapp.study.folder import Study
from labapp.workflows.import_views import ImportPreview

Row = tuple[str, str, str, str]


def kept(study: Study, protocol: str, _: Progress) -> tuple[Path, ImportOptions] | None:
    from labapp.workflows.import_choices import kept_choices

    return kept_choices(study).get(protocol)


def patterns_like(paths: list[Path], code: str, session: int | None, _: Progress) -> list[Path]:
    from labapp.workflows.import_patterns import pattern_like

    return [pattern_like(path, code, session) for path in paths]


def preview(
    study: Study, path: Path, code: str, options: ImportOptions, row: int, _: Progress
) -> tuple[list[Row], ImportPreview]:
    """A row for each matching file, and the preview of one of them."""
    from labapp.workflows.import_patterns import is_pattern, match_files
    from labapp.workflows.import_preview import preview_import

    # One file can be looked at before its participant is typed.
    files = match_files(path, code or (None if is_pattern(path) else "new"), options).recordings
    rows = [
        (
            each.participant if code or is_pattern(path) else "",
            str(each.session or "next"),
            each.path.name,
            " or ".join(log.name for log in each.logs) or ("(missing)" if each.problem else ""),
        )
        for each in files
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
        one = import_one(study, path, code, options, progress)
        return TaskResult(
            "Recording imported", [line.strip() for line in one.summary], one.warnings
        )
    done = import_study(study, path, match_files(path, code or None, options), options, progress)
    lines = [done.summary]
    if done.choices_kept:
        lines.append("The study keeps these choices, so new files need only one click.")
    ordered = sorted(done.outcomes, key=lambda each: each.result != "failed")
    failures = [f"{x.file.path.name}: {x.remark}" for x in ordered[:3] if x.result == "failed"]
    result = TaskResult("Recordings imported", lines, [*failures, *done.warnings])
    title = "Some recordings were not imported" if failures else result.title
    return replace(result, title=title, header=HEADER, rows=[each.row for each in ordered])
