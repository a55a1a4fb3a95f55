"""What every report is made of, and how it becomes one HTML file with its CSVs and figures."""

import base64
import html
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import jinja2
import pandas as pd

from labapp.errors import LabappError
from labapp.files import atomic_file, check_not_held_open, write_text
from labapp.formats.tables.write_table import write_csv
from labapp.store.listing import free_name

REPORT_FILE = "report.html"
_FILE_LIST = ".report-files"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """A sentence or two that a reader must not miss."""

    text: str


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class AnswerCard:
    """A card at the top of a report, from `labapp.report.cards`. `measure` names its figure."""

    question: str
    figure: str
    verdict: str
    detail: str
    tone: Literal["yes", "no", "unknown"]
    measure: str = ""


@dataclass(frozen=True)
class Answers:
    cards: Sequence[AnswerCard]


@dataclass(frozen=True)
class Table:
    """A table, whose `data` is written to `<name>.csv` in full precision.

    The page shows `shown` in its place, if given. Without a `caption`, the table is only a CSV.
    Two-level columns become a header of two rows. The first `key_columns` name a row, and show a
    value only where it changes. Rows after the first `open_rows` are folded away, and are printed
    only if the reader opens them. With `has_headings`, the first column becomes headings between
    the rows, which leaves them more room.
    """

    name: str
    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    note: str = ""
    key_columns: int = 0
    open_rows: int | None = None
    has_headings: bool = False

    def folded(self) -> "Table":
        return replace(self, open_rows=0)


def shown_table(
    rows: Sequence[Sequence[object]], headers: Sequence[str | tuple[str, str]]
) -> pd.DataFrame:
    """Make a table for the page. A header may be a pair: a group of columns, and the column."""
    if all(isinstance(header, str) for header in headers):
        return pd.DataFrame(rows, columns=list(headers))
    pairs = [("", header) if isinstance(header, str) else header for header in headers]
    return pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(pairs))


@dataclass(frozen=True)
class Figure:
    """A picture from `labapp.report.drawing.finished`, saved as `figures/<name>.svg`."""

    name: str
    caption: str
    svg: bytes


Block = str | Heading | Note | Bullets | Answers | Table | Figure


@dataclass(frozen=True)
class Section:
    """A titled part of the page. A `str` block is a paragraph. All text is escaped."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A whole report, ready to be written.

    `rehearsal` is a sentence that marks every section, or is empty for real data. `headline` is the
    result in a few sentences, which the console and the command line show with the `warnings`.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    rehearsal: str = ""
    headline: Sequence[str] = ()
    warnings: Sequence[str] = ()


def report_files(folder: Path) -> set[str]:
    """Return the relative names of the files that `write_report` put in `folder`."""
    listed = folder / _FILE_LIST
    return set(listed.read_text("utf-8").splitlines()) if listed.exists() else set()


def write_report(report: Report, folder: Path, archive: Path | None = None) -> Path:
    """Write a report to `folder` and return the page's path. Only an earlier report is replaced.

    An earlier report that differs from this one is first copied into `archive`, if that is given.
    """
    with tempfile.TemporaryDirectory(prefix="labapp-report-") as scratch:
        names = _write_files(report, Path(scratch))
        listed, earlier = folder / _FILE_LIST, report_files(folder)
        if foreign := [name for name in names if name not in earlier and (folder / name).exists()]:
            raise LabappError(
                f"{folder / foreign[0]} is not from an earlier report, and would be replaced. "
                "Choose another folder for the report."
            )
        check_not_held_open(folder / name for name in names)
        paths = (folder / REPORT_FILE, *folder.glob("*.csv"), *folder.glob("figures/*.svg"))
        present = (path.relative_to(folder).as_posix() for path in paths if path.exists())
        old = [name for name in present if name in earlier]
        if archive and REPORT_FILE in old and _gist(folder, old) != _gist(Path(scratch), names):
            _keep(folder, old, archive)
        write_text(listed, "\n".join(sorted(earlier.union(names))))
        # The page is deleted first and written last, so it is never beside another report's files.
        for name in old:
            (folder / name).unlink(missing_ok=True)
        for name in names:
            with atomic_file(folder / name) as draft:
                shutil.copyfile(Path(scratch, name), draft)
        write_text(listed, "\n".join(names))
    return folder / REPORT_FILE


def _gist(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    """Return the contents of a report's files, without the page's footer, which has the date."""
    contents = {name: (folder / name).read_bytes() for name in names}
    return contents | {REPORT_FILE: contents[REPORT_FILE].rpartition(b"<footer>")[0]}


def _keep(folder: Path, names: Sequence[str], archive: Path) -> None:
    """Copy a report to a new folder in `archive`, named by the day on which it was written."""
    day = date.fromtimestamp((folder / REPORT_FILE).stat().st_mtime)
    kept = free_name(archive / f"{folder.name}_{day}", "_")
    # The list comes first, because erasing a participant finds a report's files by it.
    write_text(kept / _FILE_LIST, "\n".join(names))
    for name in reversed(names):
        with atomic_file(kept / name) as draft:
            shutil.copyfile(folder / name, draft)


def _write_files(report: Report, folder: Path) -> list[str]:
    (folder / "figures").mkdir()
    names = []
    for block in (block for section in report.sections for block in section.blocks):
        if isinstance(block, Table):
            names.append(f"{block.name}.csv")
            write_csv(block.data, folder / names[-1])
        elif isinstance(block, Figure):
            names.append(f"figures/{block.name}.svg")
            (folder / names[-1]).write_bytes(block.svg)
    (folder / REPORT_FILE).write_text(_page(report), encoding="utf-8")
    return [*names, REPORT_FILE]


def _page(report: Report) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("labapp.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda data: base64.b64encode(data).decode(),
        "body": _body,
        "is_numbers": _is_numbers,
    }
    page = templates.get_template("report.html.jinja")
    return page.render(report=report, today=date.today(), version=version("labapp"))


def _body(rows: pd.DataFrame, aligns: Sequence[str], table: Table) -> str:
    """Return the rows as escaped HTML. The template's own loops would be slow on large reports."""
    keys, hidden = table.key_columns, int(table.has_headings)
    starts = [f'<td class="{x}{" key" if at < keys else ""}">' for at, x in enumerate(aligns)]
    lines: list[str] = []
    above: list[str] = []
    for values in rows.to_numpy(object).tolist():
        row = [html.escape(_cell(value)) for value in values]
        is_first = row[:1] != above[:1]
        if hidden and is_first:
            lines.append(f'<tr class="heading"><th colspan="{len(row) - 1}">{row[0]}</th></tr>')
        repeated = sum(row[:end] == above[:end] for end in range(1, keys + 1))
        texts = ["" if at < repeated else text for at, text in enumerate(row)]
        cells = [f"{start}{text}</td>" for start, text in zip(starts, texts, strict=True)]
        start = '<tr class="first">' if keys and above and is_first and not hidden else "<tr>"
        lines.append(f"{start}{''.join(cells[hidden:])}</tr>")
        above = row
    return "\n".join(lines)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}".replace("-", "−")
    return str(value)


def _is_numbers(column: pd.Series) -> bool:
    """Whether a column shows only numbers, and so should be aligned right."""
    return all(text[:1] in "0123456789+-−–<." for text in map(_cell, column.tolist()))
