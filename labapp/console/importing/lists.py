"""The lists from which an import's channels, columns and conditions are picked."""

from collections.abc import Callable, Iterable, Mapping

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QWidget

from labapp.console.parts.widgets import DropDown, Label, literal, not_none
from labapp.roles import OTHER, STORED_UNITS, TITLES
from labapp.workflows.import_views import ImportPreview, PreviewChannel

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
_USUAL_UNITS = {
    "mV": ("mV", "µV", "V"),
    "µV": ("µV", "mV", "V"),
    "°C": ("°C", "°F"),
    "µS": ("µS", "kΩ"),
}
_CLASSES = ("positive", "negative", "high", "low")
_MOST_LABELS = 30

Changed = Callable[[], object]


class KeptChoice(DropDown):
    """A drop-down that keeps its `value` when its entries change. The first entry is no choice."""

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
            not_none(self.lineEdit()).editingFinished.connect(self._take)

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


def _values(picks: Mapping[str, KeptChoice]) -> dict[str, str]:
    return {key: pick.value for key, pick in picks.items() if pick.value}


def _channel_title(channel: PreviewChannel) -> str:
    """Name a channel of the file, with its number if its label alone would not identify it."""
    selector, label, unit = channel
    title = f"{label} ({unit})" if unit else label
    return f"{title} {selector}" if selector.startswith("#") else title


class ChannelList(_Rows):
    """A row for each role, with the file's channel and that channel's unit."""

    def __init__(self, changed: Changed) -> None:
        super().__init__("Signal", "Channel in the file", "Its unit")
        self.picks = {
            role: KeptChoice(f"Channel of {title}", changed, role == OTHER)
            for role, title in TITLES.items()
        }
        self.units = {
            role: KeptChoice(f"Unit of {TITLES[role]}", changed, True) for role in STORED_UNITS
        }
        for role, pick in self.picks.items():
            self._add(Label(TITLES[role], wrap=False), pick, self.units.get(role))

    def chosen(self) -> tuple[dict[str, str], dict[str, str]]:
        return _values(self.picks), _values(self.units)

    def choose(self, channels: Mapping[str, str], units: Mapping[str, str]) -> None:
        for picks, values in ((self.picks, channels), (self.units, units)):
            for role, pick in picks.items():
                pick.value = values.get(role, "")

    def offer(self, preview: ImportPreview) -> None:
        channels = [(_channel_title(channel), channel.selector) for channel in preview.channels]
        for role, pick in self.picks.items():
            labels = preview.roles.get(role, ())
            shown = f"{len(labels)} channels" if len(labels) > 1 else "".join(labels) or "none"
            first = f"By its label: {shown}" if preview.roles and not pick.value else "By its label"
            pick.offer([(first, ""), ("Leave out", "none"), *channels])
        for role, pick in self.units.items():
            units = _USUAL_UNITS[STORED_UNITS[role]]
            pick.offer([("As stated", ""), *((unit, unit) for unit in units)])
            pick.setEnabled(role in preview.roles or bool(pick.value))


class ColumnList(_Rows):
    """A row for each field of a trial, with the table's column and, for a time, its unit."""

    def __init__(self, changed: Changed) -> None:
        super().__init__("Holds", "Column of the table", "Its unit")
        self.picks = {key: KeptChoice(title, changed, True) for key, title in FIELD_TITLES.items()}
        self.units = {key: KeptChoice(f"Unit of {FIELD_TITLES[key]}", changed) for key in _TIMES}
        self._recognised: Mapping[str, list[str]] = {}
        self._others: dict[str, str] = {}
        for field, pick in self.picks.items():
            self._add(Label(FIELD_TITLES[field], wrap=False), pick, self.units.get(field))

    def chosen(self) -> dict[str, str]:
        names, units = _values(self.picks), _values(self.units)
        names = {field: ",".join(self._recognised.get(field, ())) for field in units} | names
        return self._others | {
            field + units.get(field, ""): name for field, name in names.items() if name
        }

    def choose(self, columns: Mapping[str, str]) -> None:
        self._others = dict(columns)
        for field, pick in self.picks.items():
            for _, unit in _TIME_UNITS if field in _TIMES else _TIME_UNITS[:1]:
                if field + unit in self._others:
                    pick.value = self._others.pop(field + unit)
                    if unit:
                        self.units[field].value = unit

    def offer(self, preview: ImportPreview) -> None:
        self._recognised = preview.fields or self._recognised
        columns = [(name, name) for name in preview.columns]
        for field, pick in self.picks.items():
            recognised = ", ".join(preview.fields.get(field, ())) or "none"
            first = "By its name" if pick.value else f"By its name: {recognised}"
            pick.offer([(first, ""), ("Leave out", "none"), *columns])
        for pick in self.units.values():
            pick.offer(_TIME_UNITS)
        self.setEnabled(bool(preview.columns))


class ConditionList(_Rows):
    """A row for each label in the file. `used` is called with the labels that stay ticked."""

    def __init__(self, changed: Changed, used: Callable[[list[str]], object]) -> None:
        super().__init__("Labels (count in this file)", "Condition")
        self.picks: dict[str, KeptChoice] = {}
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
            self.picks, self.ticks = {}, {}
            for label in labels:
                pick = self.picks[label] = KeptChoice(f"Condition of {label}", self._changed, True)
                pick.value = self._names.get(label.lower(), "")
                tick = self.ticks[label] = QCheckBox()
                tick.clicked.connect(self._tell_used)
                self._add(tick, pick)
        names = [(name, name) for name in dict.fromkeys((*preview.conditions, *_CLASSES))]
        for label, count in labels.items():
            self.ticks[label].setText(literal(f"{label[:24]} ({count})"))
            self.ticks[label].setChecked(label in preview.labels_used)
            self.picks[label].offer([("Keep its name", ""), *names])
        self.setVisible(bool(labels))

    def _tell_used(self) -> None:
        self._used([label for label, tick in self.ticks.items() if tick.isChecked()])
