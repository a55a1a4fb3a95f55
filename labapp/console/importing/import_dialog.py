"""Importing one recording or a whole study, with a preview that follows every choice."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QTabWidget, QVBoxLayout, QWidget

from labapp.console.importing import import_tasks
from labapp.console.importing.lists import ChannelList, ColumnList, ConditionList, KeptChoice
from labapp.console.importing.signal_preview import PreviewPlot
from labapp.console.parts.collapsible import mark_wrong, point_to
from labapp.console.parts.form_fields import (
    OptionalCount,
    PathField,
    line_edit,
    typed_list,
    typed_number,
    typed_scale,
)
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import (
    STRETCH,
    Label,
    TableWidget,
    as_widget,
    button,
    column,
    delayed,
    form,
    not_none,
    row,
    scrolling,
)
from labapp.console.work.worker import Failure
from labapp.controls import FIELD_NAMES
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions, named_values
from labapp.wording import counted
from labapp.workflows.import_views import ImportPreview

_SETTLE_MS = 150
_NOTHING_YET = "Choose a recording to see its signals and trials."


class ImportDialog(TaskDialog):
    help_page = "import-export"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, f"Import recordings into {shell.protocol_name}", "Import")
        self._latest_request = 0
        self._settling = delayed(_SETTLE_MS, self, self._ask_for_preview)
        changed = partial(self._settling.start, _SETTLE_MS)
        self.file = PathField("recording", "open")
        self.events = PathField("table of trials", "open")
        self.file.edit.setPlaceholderText(".acq, XDF, EDF, BrainVision, BIDS or text")
        self.events.edit.setPlaceholderText("the log, if there is one")
        self.code = line_edit("a new or known code")
        self.session = OptionalCount("the next one", 999)
        self.replace = QCheckBox(f"{FIELD_NAMES['--replace']} what is in already")
        self.files = TableWidget("Matching files")
        self.channels, self.columns = ChannelList(changed), ColumnList(changed)
        self.conditions = ConditionList(changed, self._use_only)
        self.source = KeptChoice(FIELD_NAMES["--trials-from"], changed)
        self.more = {
            "--session-name": line_edit("if they are words: pre=1, post=2"),
            "--rate": line_edit("only for a file that does not say"),
            "--window": line_edit("if the table or the protocol does not say"),
            "--only": line_edit("all; or such as: picture*, 12"),
            "--offset": line_edit("found from the recording's marks"),
            "--scale": line_edit("such as 1 to 9"),
            "--norm-scale": line_edit("such as 1 to 7"),
        }
        for edit in (self.file.edit, self.events.edit, self.code, *self.more.values()):
            edit.editingFinished.connect(changed)
        self.session.valueChanged.connect(lambda: changed())
        self.files.itemSelectionChanged.connect(changed)
        self._asked_for: dict[str, QWidget] = {
            "window": self.more["--window"],
            **self.channels.picks,
        }
        self._open_setting = ""
        self.show_me = button("Show me", self._lead_to_field)
        self.plot, self.verdict = PreviewPlot(), Label(kind="strong")
        self.notes, self.tabs = Label(kind="muted"), self._tabs()
        self._show(0, ([], ImportPreview()))
        body = as_widget(row(self.tabs, self._preview_side(), spacing=16))
        body.setFixedHeight(524)
        self.present(body, width=1240)
        self.file.setFocus()
        task = partial(import_tasks.kept_choices_of, shell.study, shell.protocol_name)
        shell.ask(self, task, self._fill_in)

    def _tabs(self) -> QTabWidget:
        def fields(*options: str) -> list:
            return [(FIELD_NAMES[option], self.more[option]) for option in options]

        find = button("Find &all files named like these", self._find_similar)
        session_caption = Label(FIELD_NAMES["--session"], wrap=False)
        files = form(
            ("&Recording", self.file),
            ("&" + FIELD_NAMES["--events"], self.events),
            ("&Participant", row(self.code, session_caption, self.session)),
            ("", row(find, STRETCH)),
            *fields("--session-name"),
            ("", self.replace),
        )
        self.session.setAccessibleName(FIELD_NAMES["--session"])
        trials = form((FIELD_NAMES["--trials-from"], self.source), *fields("--window", "--only"))
        table = form(*fields("--offset", "--scale", "--norm-scale"))
        tabs = QTabWidget()
        tabs.setFixedWidth(520)
        tabs.addTab(as_widget(column(files, self.files), 12), "&Files")
        for title, parts in (
            ("&" + FIELD_NAMES["--channel"], (form(*fields("--rate")), self.channels)),
            ("C&olumns", (self.columns, table)),
            ("Tr&ials", (trials, self.conditions)),
        ):
            tabs.addTab(as_widget(column(scrolling(*parts)), 12), title)
        return tabs

    def _preview_side(self) -> QVBoxLayout:
        views = (
            button("All", self.plot.show_whole),
            button("First trials", self.plot.show_trials),
            button("Last trials", partial(self.plot.show_trials, last=True)),
        )
        heading = row(self.verdict, self.show_me, *views, spacing=6, grows=0)
        notes = scrolling(self.notes)
        notes.setFixedHeight(96)
        return column(heading, self.plot.frame, notes, grows=1)

    def _fill_in(self, kept: tuple[Path, ImportOptions] | None) -> None:
        """Fill the form with the choices that the study keeps from its last import."""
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
        texts = {option: f"{value:.12g}" for option, value in numbers.items() if value is not None}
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
            protocol=self.shell.protocol_name,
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
            session_names=named_values("--session-name", typed_list(more["--session-name"])),
            replace=self.replace.isChecked(),
        )

    def _use_only(self, labels: list[str]) -> None:
        self.more["--only"].setText(", ".join(labels))
        self._ask_for_preview()

    def _find_similar(self) -> None:
        """Turn the names of one participant's files into patterns that match everyone's."""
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
        task = partial(import_tasks.patterns_like, paths, code, self.session.chosen())
        self.shell.ask(self, task, take)

    def _ask_for_preview(self) -> None:
        self._latest_request += 1
        show = partial(self._show, self._latest_request)
        if not (path := self.file.optional_path()) or not self.action.isEnabled():
            return
        try:
            chosen = self.shell.study, path, self.code.text().strip()
            task = partial(import_tasks.preview, *chosen, self._options(), self.files.currentRow())
        except LabappError as error:
            self._show_verdict(ImportPreview(problem=str(error)))
            return
        self.verdict.say("Reading…", "muted")
        self.shell.ask(
            self, task, show, lambda failure: show(([], ImportPreview(problem=failure.sentence)))
        )

    def _show(self, request: int, answer: tuple[list[tuple[str, ...]], ImportPreview]) -> None:
        rows, preview = answer
        if request != self._latest_request:
            return  # A newer preview is on its way.
        with QSignalBlocker(self.files):
            at = min(max(self.files.currentRow(), 0), len(rows) - 1)
            self.files.fill(("Participant", "Session", "Recording", "Table"), rows)
            self.files.resizeColumnsToContents()
            self.files.selectRow(at)
        self.action.setText(f"Import {len(rows)} recordings" if len(rows) > 1 else "Import")
        for part in (self.channels, self.columns, self.conditions):
            part.offer(preview)
        sources = [(name.capitalize(), name) for name in preview.sources]
        self.source.offer([("Whatever fits", ""), *sources, ("Nothing: it is all rest", "none")])
        self.plot.show_preview(preview)
        self._show_verdict(preview)

    def _lead_to_field(self) -> None:
        field = self._asked_for[self._open_setting]
        for at in range(self.tabs.count()):
            if not_none(self.tabs.widget(at)).isAncestorOf(field):
                self.tabs.setCurrentIndex(at)
        point_to(field)

    def _show_failure(self, failure: Failure) -> None:
        if failure.setting in self._asked_for:
            self._show_verdict(ImportPreview(problem=failure.sentence, setting=failure.setting))
            self._lead_to_field()
        else:
            super()._show_failure(failure)

    def _show_verdict(self, preview: ImportPreview) -> None:
        self._open_setting = preview.setting
        self.show_me.setVisible(preview.setting in self._asked_for)
        for setting, field in self._asked_for.items():
            mark_wrong(field, setting == preview.setting)
        if preview.problem:
            self.verdict.say("This file cannot be imported yet.", "bad")
            self.notes.say(preview.problem, "bad")
        elif not preview.traces:
            self.verdict.say(_NOTHING_YET)
        else:
            source = f", from {preview.onsets_from}" if preview.trials else ""
            self.verdict.say(f"{counted(len(preview.trials), 'trial')}{source}", "good")
            window = [f"Window: {preview.window}."] if preview.trials else []
            self.notes.say("\n".join([*window, *(f"▲  {note}" for note in preview.warnings)]))

    def submit(self) -> None:
        shell, code = self.shell, self.code.text().strip()
        self._settling.stop()
        shell.selected_code = code or shell.selected_code
        path = self.file.path()
        self.work(partial(import_tasks.import_files, shell.study, path, code, self._options()))
