"""Choosing a protocol's pictures, clips or sounds: by hand, or pictures by their norms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox

from labapp.console.parts.collapsible import Fold
from labapp.console.parts.form_fields import (
    OptionalCount,
    PathField,
    line_edit,
    typed_list,
    typed_scale,
)
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import Label, as_widget, drop_down, form, row
from labapp.console.work.protocol_tasks import ChosenStimuli, StimuliRequest, build_stimuli
from labapp.study.protocol import MAX_TRIALS, Protocol
from labapp.study.stimuli.origin import ManifestOrigin, read_origin
from labapp.wording import some_of

_COLUMNS = ("id", "valence", "arousal", "description")


class StimuliDialog(TaskDialog):
    """Chooses the stimuli and writes their list, and then passes them to `then`."""

    help_page = "stimuli"

    def __init__(self, shell: Shell, then: Callable[[ChosenStimuli], object]) -> None:
        protocol = self._protocol = shell.protocol()
        super().__init__(shell, f"Choose the {protocol.medium}s", "Use these")
        self._then = then
        manifest = shell.study.manifest_file(str(protocol.manifest))
        origin = read_origin(manifest)
        self.way = drop_down(_ways(protocol), _likely_way(protocol, origin))
        self._about = Label(kind="muted")
        is_table = self.way.currentData() == "table"
        folder = origin.folder or ("" if is_table else origin.picked)
        self.folder = PathField(f"folder of {protocol.medium}s", "folder", folder)
        self.table = PathField("table", "open", origin.picked if is_table else "")
        self.norms = PathField("table of norms", "open", origin.norms)
        self.exclude = line_edit("words or ids that nobody sees, such as: erotic, 3000")
        self.sessions = OptionalCount(f"as in the protocol ({protocol.sessions})", 99)
        conditions = protocol.every_condition
        counts = some_of(dict.fromkeys(condition.count for condition in conditions.values()))
        self.count = OptionalCount(f"as in the protocol ({counts})", MAX_TRIALS)
        self.replace = QCheckBox("Replace sets that are in use")
        ends = " to ".join(f"{end:g}" for end in origin.scale or ())
        self.scale = line_edit("such as 1 to 7", ends)
        self.columns = {name: line_edit(name, origin.columns.get(name, "")) for name in _COLUMNS}
        count_caption = "Trials of each condition" if all(conditions) else "Scenes per session"
        self._main = form(
            ("Chosen &by", self.way),
            ("", self._about),
            ("Table of &norms", self.norms),
            ("&Folder", self.folder),
            ("&Table", self.table),
        )
        self._column_row = row(*self.columns.values(), spacing=6)
        self._more = form(
            ("&Leave out", self.exclude),
            ("&Sessions", self.sessions),
            (count_caption, self.count),
            ("Columns of the norms", self._column_row),
            ("&Rating scale", self.scale),
            ("", self.replace),
        )
        self._more.setRowVisible(self.replace, manifest.exists())
        self.settings = {
            "sessions": ("Sessions", self.sessions),
            "count": (count_caption, self.count),
            "scale": ("Rating scale", self.scale),
            "replace_in_use": (self.replace.text(), self.replace),
        }
        for name, edit in self.columns.items():
            self.settings[f"{name}_column"] = "Columns of the norms", edit
        more = Fold("More settings", as_widget(self._more))
        more.opener.toggled.connect(self.fit)
        self.way.currentIndexChanged.connect(self._show_what_applies)
        self.present(self._main, more, width=720)
        self._show_what_applies()

    def _show_what_applies(self) -> None:
        way, names = self.way.currentData(), some_of(self._protocol.every_condition, 8)
        about = {
            "folders": f"The folder has a subfolder for each condition: {names}. One named "
            "practice holds the practice trials' stimuli.",
            "table": f"The table has the columns file and condition ({names}). Any other columns "
            "go with the trials into the results.",
            "norms": "The pictures that fit each condition best are dealt into matched sets. The "
            "norms of IAPS and OASIS need no changes.",
            "clips": "A clip is a neutral baseline if its name, or its subfolder's, starts with "
            "“neutral”. Any other is a scene.",
        }
        self._about.setText(about[way])
        self._main.setRowVisible(self.way, self.way.count() > 1)
        shown = {
            self.norms: way == "norms",
            self.folder: way != "table",
            self.table: way == "table",
        }
        for field, applies in shown.items():
            self._main.setRowVisible(field, applies)
        self._more.setRowVisible(self.exclude, way != "clips")
        self._more.setRowVisible(self._column_row, way == "norms")
        self._more.setRowVisible(self.scale, way == "norms")
        next(field for field, applies in shown.items() if applies).setFocus()
        self.fit()

    def submit(self) -> None:
        shell, way = self.shell, self.way.currentData()
        request = StimuliRequest(
            shell.protocol_name,
            way,
            (self.table if way == "table" else self.folder).path(),
            typed_list(self.exclude),
            self.sessions.chosen(),
            self.count.chosen(),
            self.replace.isChecked(),
        )
        if way == "norms":
            columns = {name: edit.text().strip() for name, edit in self.columns.items()}
            norms, scale = self.norms.path(), typed_scale(self.scale)
            request = replace(request, norms=norms, scale=scale, columns=columns)
        self.work(partial(build_stimuli, shell.study, request), self._then)


def _ways(protocol: Protocol) -> list[tuple[str, object]]:
    """Return the ways in which this protocol's stimuli can be chosen, as (text, value) pairs."""
    if not all(protocol.every_condition):  # Film scenes, which have no conditions.
        return [("A folder", "clips")]
    by_hand: list[tuple[str, object]] = [
        ("Hand: a folder for each condition", "folders"),
        ("Hand: a table that lists the files", "table"),
    ]
    by_norms = ("Their norms, such as those of IAPS or OASIS", "norms")
    return [*by_hand, by_norms] if protocol.medium == "picture" else by_hand


def _likely_way(protocol: Protocol, origin: ManifestOrigin) -> str:
    """Return the way that was used last time, or else the one that fits the conditions."""
    if origin.picked:
        return "table" if Path(origin.picked).is_file() else "folders"
    conditions = protocol.every_condition.values()
    return "norms" if all(condition.is_defined_by_norms for condition in conditions) else "folders"
