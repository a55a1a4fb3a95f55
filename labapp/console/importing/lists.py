"""The lists from which an import's channels, columns and conditions are picked."""

from collections.abc import Callable, Iterable, Mapping

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from labapp.console.parts.widgets import Label, given
from labapp.roles import OTHER, STORED_UNITS, TITLES
from labapp.workflows.import_views import ImportPreview

FIELD_TITLES = {
    "onset": "Onset",
    "duration": "Duration",
    "condition": "Condition",
    "stimulus": "Stimulus",
    "code": "Trigger code",
    "block": "Block",
    "valence_rating": "Valence, as rated",
    "arousal_rating": "Arousal, as rated",
    "valence_norm": "Valence norm",
    "arousal_norm": "Arousal norm",
    "response_time": "Response time",
    "baseline_onset": "Baseline's onset",
}
_TIMES = ("onset", "duration", "response_time", "baseline_onset")
_TIME_UNITS = (("As named", ""), ("seconds", "_s"), ("ms", "_ms"), ("samples", "_samples"))
_CLASSES = ("positive", "negative", "high", "low")
_MOST_LABELS = 30

Changed = Callable[[], object]


class Pick(QComboBox):
    """A list whose choice outlives its entries. The first entry's value is always empty."""

    def __init__(self, name: str, changed: Changed, editable: bool = False) -> None:
        super().__init__()
        self.value, self._changed = "", changed
        self.setAccessibleName(name)
        self.setEditable(editable)
        self.setInsertPolicy(self.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._take)
        if editable:
            given(self.lineEdit()).editingFinished.connect(self._take)

    def offer(self, entries: Iterable[tuple[str, str]]) -> None:
        if self.hasFocus() and self._shown_value() != self.value:
            return  # Something is being typed.
        self.clear()
        for text, value in entries:
            self.addItem(text, value)
        if self.findData(self.value) < 0:
            self.addItem(self.value, self.value)
        self.setCurrentIndex(self.findData(self.value))
        if edit := self.lineEdit():
            edit.setCursorPosition(0)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        given(event).ignore()  # Scrolling the form must not change a choice.

    def _shown_value(self) -> str:
        at = self.findText(self.currentText())
        return str(self.itemData(at)) if at >= 0 else self.currentText().strip()

    def _take(self) -> None:
        if self._shown_value() != self.value:
            self.value = self._shown_value()
            self._changed()


class _Rows(QWidget):
    def __init__(self, *headings: str) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 8, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._add(*(Label(heading, "muted", wrap=False) for heading in headings))

    def _add(self, *widgets: QWidget | None) -> None:
        y = self._grid.rowCount()
        for x, widget in enumerate(widgets):
            if widget is not None:
                self._grid.addWidget(widget, y, x)


def _values(picks: Mapping[str, Pick]) -> dict[str, str]:
    return {key: pick.value for key, pick in picks.items() if pick.value}


class ChannelList(_Rows):
    def __init__(self, changed: Changed) -> None:
        super().__init__("Signal", "Channel in the file", "Its unit")
        self.picks = {
            role: Pick(f"Channel of {t}", changed, role == OTHER) for role, t in TITLES.items()
        }
        self.units = {role: Pick(f"Unit of {TITLES[role]}", changed, True) for role in STORED_UNITS}
        for role, pick in self.picks.items():
            self._add(Label(TITLES[role], wrap=False), pick, self.units.get(role))

    def chosen(self) -> tuple[dict[str, str], dict[str, str]]:
        return _values(self.picks), _values(self.units)

    def choose(self, channels: Mapping[str, str], units: Mapping[str, str]) -> None:
        for picks, values in ((self.picks, channels), (self.units, units)):
            for role, pick in picks.items():
                pick.value = values.get(role, "")

    def offer(self, preview: ImportPreview) -> None:
        channels = [
            (label + f" ({unit})" * bool(unit) + f" {key}" * key.startswith("#"), key)
            for key, label, unit in preview.channels
        ]
        for role, pick in self.picks.items():
            found = preview.roles.get(role, ())
            shown = f"{len(found)} channels" if len(found) > 1 else "".join(found) or "none"
            first = "By its label" if pick.value else f"By its label: {shown}"
            pick.offer([(first, ""), ("Leave out", "none"), *channels])
        for role, pick in self.units.items():
            usual = {"mV": ("mV", "µV", "V"), "µV": ("µV", "mV", "V"), "°C": ("°C", "°F")}
            units = usual.get(STORED_UNITS[role], ("µS", "kΩ"))
            pick.offer([("As stated", ""), *((unit, unit) for unit in units)])
            pick.setEnabled(role in preview.roles or bool(pick.value))


class ColumnList(_Rows):
    def __init__(self, changed: Changed) -> None:
        super().__init__("Holds", "Column of the table", "Its unit")
        self.picks = {field: Pick(title, changed, True) for field, title in FIELD_TITLES.items()}
        self.units = {field: Pick(f"Unit of {FIELD_TITLES[field]}", changed) for field in _TIMES}
        self._found: Mapping[str, list[str]] = {}
        self._others: dict[str, str] = {}
        for field, pick in self.picks.items():
            self._add(Label(FIELD_TITLES[field], wrap=False), pick, self.units.get(field))

    def chosen(self) -> dict[str, str]:
        names, units = _values(self.picks), _values(self.units)
        names = {field: ",".join(self._found.get(field, ())) for field in units} | names
        return self._others | {f + units.get(f, ""): name for f, name in names.items() if name}

    def choose(self, columns: Mapping[str, str]) -> None:
        self._others = dict(columns)
        for field, pick in self.picks.items():
            for _, unit in _TIME_UNITS if field in _TIMES else _TIME_UNITS[:1]:
                if field + unit in self._others:
                    pick.value = self._others.pop(field + unit)
                    if unit:
                        self.units[field].value = unit

    def offer(self, preview: ImportPreview) -> None:
        self._found = preview.fields or self._found
        for field, pick in self.picks.items():
            found = ", ".join(preview.fields.get(field, ())) or "none"
            first = "By its name" if pick.value else f"By its name: {found}"
            pick.offer([(first, ""), ("Leave out", "none"), *((c, c) for c in preview.columns)])
        for pick in self.units.values():
            pick.offer(_TIME_UNITS)
        self.setEnabled(bool(preview.columns))


class ConditionList(_Rows):
    """A row for each label of the file. `used` is told the labels that stay ticked."""

    def __init__(self, changed: Changed, used: Callable[[list[str]], object]) -> None:
        super().__init__("Labels that mark a trial", "Condition")
        self.picks: dict[str, Pick] = {}
        self.ticks: dict[str, QCheckBox] = {}
        self._names: dict[str, str] = {}
        self._changed, self._used = changed, used

    def chosen(self) -> dict[str, str]:
        names = self._names | {label.lower(): pick.value for label, pick in self.picks.items()}
        return {label: name for label, name in names.items() if name}

    def choose(self, names: Mapping[str, str]) -> None:
        self._names = {label.lower(): name for label, name in names.items()}

    def offer(self, preview: ImportPreview) -> None:
        labels = preview.labels if len(preview.labels) <= _MOST_LABELS else {}
        if list(labels) != list(self.picks):
            self._names = self.chosen()
            for widget in (*self.picks.values(), *self.ticks.values()):
                widget.hide()
                widget.deleteLater()
            self.picks = {x: Pick(f"Condition of {x}", self._changed, True) for x in labels}
            self.ticks = {label: QCheckBox() for label in labels}
            for label, pick in self.picks.items():
                pick.value = self._names.get(label.lower(), "")
                self.ticks[label].clicked.connect(self._tell_used)
                self._add(self.ticks[label], pick)
        names = [(name, name) for name in dict.fromkeys((*preview.conditions, *_CLASSES))]
        for label, count in labels.items():
            self.ticks[label].setText(f"{label[:24]} ({count})".replace("&", "&&"))
            self.ticks[label].setChecked(label in preview.labels_used)
            self.picks[label].offer([("Keep its name", ""), *names])
        self.setVisible(bool(labels))

    def _tell_used(self) -> None:
        self._used([label for label, tick in self.ticks.items() if tick.isChecked()])
