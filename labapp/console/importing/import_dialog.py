"""Importing one recording or a whole study, with a preview that follows every choice."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QCheckBox, QTabWidget, QVBoxLayout

from labapp.console.importing import import_tasks
from labapp.console.importing.lists import ChannelList, ColumnList, ConditionList, Pick
from labapp.console.importing.signal_preview import PreviewPlot
from labapp.console.parts.console_words import in_console_words
from labapp.console.parts.dialogs import Dialog
from labapp.console.parts.form_fields import (
    Number,
    PathField,
    line,
    typed_list,
    typed_number,
    typed_scale,
)
from labapp.console.parts.result_page import show_result
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    TableWidget,
    button,
    column,
    form,
    holding,
    row,
    scrolling,
)
from labapp.console.work.menu_tasks import TaskResult
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions, named_values
from labapp.wording import counted
from labapp.workflows.import_views import ImportPreview

_SETTLE_MS = 150
_NOTHING_YET = "Choose a recording to see its signals and trials."
_ADVICE = re.compile(r',? as in (--[a-z-]+) (?:"[^"]*"|\S+?(?=[.,]?(?:\s|$)))')
_EXAMPLE = re.compile(r'(--[a-z-]+) (?:"[^"]*"|\S+=\S+?(?=[.,]?(?:\s|$)))')


class ImportDialog(Dialog):
    FIELDS: ClassVar = {
        "--session": "Session",
        "--session-name": "Session names",
        "--events": "Table of trials",
        "--channel": "Channels",
        "--unit": "Channels",
        "--rate": "Rate in Hz",
        "--window": "Seconds in a trial",
        "--trials-from": "Onsets from",
        "--only": "Only these labels",
        "--condition": "Trials",
        "--column": "Columns",
        "--offset": "Table's time 0, in s",
        "--scale": "Rating scale",
        "--norm-scale": "Scale of the norms",
        "--replace": "Bring in anew",
    }

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, f"Import recordings into {shell.protocol_name}", "Import")
        self._shell, self._asked = shell, 0
        self._settling = QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._ask_for_preview)
        changed = partial(self._settling.start, _SETTLE_MS)
        self.file, self.events = (
            PathField("recording", "open"),
            PathField("table of trials", "open"),
        )
        self.file.edit.setPlaceholderText(".acq, XDF, EDF, BrainVision, BIDS or text")
        self.events.edit.setPlaceholderText("the log, if there is one")
        self.code, self.session = line("a new or known code"), Number("the next one", 999)
        self.replace = QCheckBox("Bring in anew what is in already")
        self.files = TableWidget("Matching files")
        self.channels, self.columns = ChannelList(changed), ColumnList(changed)
        self.conditions = ConditionList(changed, self._use_only)
        self.source = Pick("Onsets from", changed)
        self.more = {
            "--session-name": line("if they are words: pre=1, post=2"),
            "--rate": line("only for a file that does not say"),
            "--window": line("as in the table or the protocol"),
            "--only": line("all; or such as: picture*, 12"),
            "--offset": line("found from the recording's marks"),
            "--scale": line("such as 1 to 9"),
            "--norm-scale": line("such as 1 to 7"),
        }
        for edit in (self.file.edit, self.events.edit, self.code, *self.more.values()):
            edit.editingFinished.connect(changed)
        self.session.valueChanged.connect(lambda: changed())
        self.files.itemSelectionChanged.connect(changed)
        self.plot, self.verdict = PreviewPlot(), Label(kind="strong")
        self.notes, self.tabs = Label(kind="muted"), self._tabs()
        self._show(0, ([], ImportPreview()))
        body = holding(row(self.tabs, self._preview_side(), spacing=16))
        body.setFixedHeight(524)
        self.present(body, width=1240)
        self.file.setFocus()
        shell.ask(self, partial(import_tasks.kept, shell.study, shell.protocol_name), self._fill_in)

    def _tabs(self) -> QTabWidget:
        def fields(*options: str) -> list:
            return [(self.FIELDS[option], self.more[option]) for option in options]

        find = button("Find &all files named like these", self._widen)
        files = form(
            ("&Recording", self.file),
            ("&Table of trials", self.events),
            ("&Participant", row(self.code, Label("Session", wrap=False), self.session)),
            ("", row(find, STRETCH)),
            *fields("--session-name"),
            ("", self.replace),
        )
        self.session.setAccessibleName("Session")
        trials = form(("Onsets from", self.source), *fields("--window", "--only"))
        table = form(*fields("--offset", "--scale", "--norm-scale"))
        tabs = QTabWidget()
        tabs.setFixedWidth(520)
        tabs.addTab(holding(column(files, self.files), 12), "&Files")
        for title, parts in (
            ("&Channels", (form(*fields("--rate")), self.channels)),
            ("C&olumns", (self.columns, table)),
            ("Tr&ials", (trials, self.conditions)),
        ):
            tabs.addTab(holding(column(scrolling(*parts)), 12), title)
        return tabs

    def _preview_side(self) -> QVBoxLayout:
        views = (
            button("All", self.plot.show_whole),
            button("First trials", self.plot.show_trials),
            button("Last trials", partial(self.plot.show_trials, last=True)),
        )
        heading = row(self.verdict, *views, spacing=6)
        heading.setStretch(0, 1)
        notes = scrolling(self.notes)
        notes.setFixedHeight(96)
        side = column(heading, self.plot.frame, notes)
        side.setStretch(1, 1)
        return side

    def _fill_in(self, kept: tuple[Path, ImportOptions] | None) -> None:
        if kept is None or self.file.optional_path():
            return
        pattern, options = kept
        self.file.edit.setText(str(pattern))
        self.events.edit.setText(str(options.events or ""))
        self.session.setValue(options.session or 0)
        self.channels.choose(options.channels, options.units)
        self.columns.choose(options.columns)
        self.conditions.choose(options.conditions)
        self.source.value = options.trials_from or ""
        numbers = {
            "--rate": options.rate_hz,
            "--window": options.window_s,
            "--offset": options.offset_s,
        }
        scales = {"--scale": options.scale, "--norm-scale": options.norm_scale}
        texts = {option: f"{n:.12g}" for option, n in numbers.items() if n is not None}
        texts |= {option: f"{ends[0]:g} to {ends[1]:g}" for option, ends in scales.items() if ends}
        texts["--only"] = ", ".join(options.only)
        texts["--session-name"] = ", ".join(map("=".join, options.session_names.items()))
        for option, text in texts.items():
            self.more[option].setText(text)
        self._ask_for_preview()

    def _options(self) -> ImportOptions:
        more, (channels, units) = self.more, self.channels.chosen()
        return ImportOptions(
            session=self.session.chosen(),
            protocol=self._shell.protocol_name,
            events=self.events.optional_path(),
            channels=channels,
            units=units,
            rate_hz=typed_number(more["--rate"], "The rate"),
            window_s=typed_number(more["--window"], "The length of a trial"),
            trials_from=self.source.value or None,
            only=typed_list(more["--only"]),
            conditions=self.conditions.chosen(),
            columns=self.columns.chosen(),
            offset_s=typed_number(more["--offset"], "The table's time 0"),
            scale=typed_scale(more["--scale"]),
            norm_scale=typed_scale(more["--norm-scale"]),
            session_names=named_values("Session names:", typed_list(more["--session-name"])),
            replace=self.replace.isChecked(),
        )

    def _use_only(self, labels: list[str]) -> None:
        self.more["--only"].setText(", ".join(labels))
        self._ask_for_preview()

    def _widen(self) -> None:
        """Turn the names of one participant's files into patterns."""
        fields = [field for field in (self.file, self.events) if field.optional_path()]

        def take(patterns: list[Path]) -> None:
            if not patterns or "{participant}" not in str(patterns[0]):
                self.show_problem(
                    "Choose one recording, and give its participant and session as its name has "
                    "them. Or type {participant}, {session} and * where the names differ."
                )
                return
            self.problem.say("")
            for field, pattern in zip(fields, patterns, strict=True):
                field.edit.setText(str(pattern))
            self.code.clear()
            if "{session}" in str(patterns[0]):
                self.session.setValue(0)
            self._ask_for_preview()

        paths, code = [field.path() for field in fields], self.code.text().strip()
        self._shell.ask(
            self, partial(import_tasks.patterns_like, paths, code, self.session.chosen()), take
        )

    def _ask_for_preview(self) -> None:
        self._asked += 1
        show: Callable[[tuple], None] = partial(self._show, self._asked)
        if not (path := self.file.optional_path()) or not self.action.isEnabled():
            return
        try:
            who = self._shell.study, path, self.code.text().strip()
            task = partial(import_tasks.preview, *who, self._options(), self.files.currentRow())
        except LabappError as error:
            self._say(ImportPreview(problem=str(error)))
            return
        self.verdict.say("Reading…", "muted")
        self._shell.ask(
            self, task, show, lambda why: show(([], ImportPreview(problem=why.sentence)))
        )

    def _show(self, asked: int, found: tuple[list[import_tasks.Row], ImportPreview]) -> None:
        rows, preview = found
        if asked != self._asked:
            return  # A newer preview is on its way.
        self.files.blockSignals(True)
        at = min(max(self.files.currentRow(), 0), len(rows) - 1)
        self.files.fill(("Participant", "Session", "Recording", "Table"), rows)
        self.files.resizeColumnsToContents()
        self.files.selectRow(at)
        self.files.blockSignals(False)
        self.action.setText(f"Import {len(rows)} recordings" if len(rows) > 1 else "Import")
        for part in (self.channels, self.columns, self.conditions):
            part.offer(preview)
        sources = [(name.capitalize(), name) for name in preview.sources]
        self.source.offer([("Whatever fits", ""), *sources, ("Nothing: it is all rest", "none")])
        self.plot.show_preview(preview)
        self._say(preview)

    def _say(self, preview: ImportPreview) -> None:
        if preview.problem:
            self.verdict.say("This file cannot go in yet.", "bad")
            self.notes.say(self.worded(preview.problem), "bad")
        elif not preview.traces:
            self.verdict.say(_NOTHING_YET)
        else:
            source = f", from {preview.onsets_from}" * bool(preview.trials)
            self.verdict.say(f"{counted(len(preview.trials), 'trial')}{source}", "good")
            self.notes.say("\n".join(f"▲  {self.worded(each)}" for each in preview.warnings))

    @classmethod
    def worded(cls, sentence: str) -> str:
        """Options become this form's captions, without their command-line examples."""
        plain = _EXAMPLE.sub(r"\1", _ADVICE.sub(r" under \1", sentence))
        return in_console_words(plain, cls.FIELDS)

    def show_problem(self, sentence: str) -> None:
        super().show_problem(self.worded(sentence))

    def submit(self) -> None:
        shell, code = self._shell, self.code.text().strip()
        self._settling.stop()
        shell.selected_code = code or shell.selected_code
        task = partial(
            import_tasks.import_files, shell.study, self.file.path(), code, self._options()
        )
        self.work(shell.worker, task, self._show_imported)

    def _show_imported(self, result: TaskResult) -> None:
        warnings = list(map(self.worded, result.warnings))
        rows = [(*cells[:-1], self.worded(str(cells[-1]))) for cells in result.rows]
        show_result(self._shell, replace(result, warnings=warnings, rows=rows))
