"""The factors of an analysis, and the rules for trials to leave out."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QWidget

from labapp.console.parts.widgets import (
    STRETCH,
    DropDown,
    Label,
    as_widget,
    button,
    column,
    drop_down,
    form,
    row,
)
from labapp.errors import LabappError
from labapp.study.analysis_plan import MAX_FACTORS, NONE, Options
from labapp.wording import listed

_CAPTIONS = {"within": "Factors within a person", "between": "Groups of people"}
_SIGNS = (("is", "="), ("is not", "!="), ("is below", "<"), ("is above", ">"))


class RuleRow(QWidget):
    """One rule for leaving out trials: a column, a comparison and a value."""

    def __init__(self, columns: dict[str, list[str]]) -> None:
        super().__init__()
        self._columns = columns
        self.column, self.sign = drop_down((name, name) for name in columns), drop_down(_SIGNS)
        self.value, self.and_next = DropDown(), QCheckBox("and the next")
        self.and_next.setToolTip("Also leave out the trial that follows each such trial.")
        self.value.setEditable(True)
        self.value.setMinimumWidth(110)
        self.remover = button("Remove", lambda: None, "quiet")
        for name, box in (("Column", self.column), ("Test", self.sign), ("Value", self.value)):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
        self.column.currentIndexChanged.connect(self._list_values)
        parts = self.column, self.sign, self.value, self.and_next, self.remover
        self.setLayout(row(*parts, spacing=6, grows=0))
        self._list_values()

    def _list_values(self) -> None:
        self.value.clear()
        self.value.addItems(self._columns[self.column.currentData()])
        self.value.setCurrentIndex(-1)

    def rule(self) -> str:
        name, value = self.column.currentData(), self.value.currentText().strip()
        if not value:
            raise LabappError(f"Give the value of {name} to leave out, or remove that rule.")
        return f"{name}{self.sign.currentData()}{value}"


class AnalysisChoices(QWidget):
    """The fields for factors and rules. Until `offer` fills them, the protocol's plan applies."""

    resized = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._options: Options | None = None
        self._offered: dict[str, list[str]] = {}
        self.factors = {key: [DropDown() for _ in range(MAX_FACTORS)] for key in _CAPTIONS}
        self.settings: dict[str, tuple[str, QWidget]] = {
            key: (caption, self.factors[key][0]) for key, caption in _CAPTIONS.items()
        }
        self.rules: list[RuleRow] = []
        self._rows, self._planned = column(spacing=6), Label(kind="help")
        self.adder = button("Lea&ve out trials where…", self.add_rule)
        fields = form(*((text, row(*self.factors[key])) for key, text in _CAPTIONS.items()))
        about = Label("The condition is always a factor.", "help")
        adding = as_widget(row(self.adder, STRETCH))
        self.setLayout(column(fields, about, adding, self._rows, self._planned))
        self.setEnabled(False)

    def offer(self, options: Options) -> None:
        """Fill the fields with the factors and columns that the study's sessions have."""
        self._options, plan = options, options.plan
        for key, boxes in self.factors.items():
            names = getattr(options, key)
            used = [name for name in getattr(plan, key) if name in names]
            for at, box in enumerate(boxes):
                box.setAccessibleName(f"{_CAPTIONS[key]} {at + 1}")
                box.addItem("None", "")
                for name in names:
                    box.addItem(name, name)
                box.setCurrentIndex(box.findData(used[at]) if at < len(used) else 0)
                box.setEnabled(len(names) > at)
        self._offered = self._factors()
        rules = [f"trials where {rule}" for rule in plan.leave_out]
        rules += [f"each trial after one where {rule}" for rule in plan.leave_out_after]
        self._planned.say(f"The protocol already leaves out {listed(rules)}." if rules else "")
        self.adder.setEnabled(bool(options.columns))
        self.setEnabled(True)
        self.resized.emit()

    def add_rule(self) -> RuleRow:
        assert self._options
        rule = RuleRow(self._options.columns)

        def remove() -> None:
            self.rules.remove(rule)
            rule.hide()
            rule.deleteLater()
            self.resized.emit()

        rule.remover.clicked.connect(remove)
        self.rules.append(rule)
        self._rows.addWidget(rule)
        rule.show()
        rule.column.setFocus()
        self.resized.emit()
        return rule

    def _factors(self) -> dict[str, list[str]]:
        return {
            key: list(dict.fromkeys(filter(None, (box.currentData() for box in boxes))))
            for key, boxes in self.factors.items()
        }

    def chosen(self) -> dict[str, list[str]]:
        """Return the keyword arguments for `analyze`, without factors that were left as offered."""
        if self._options is None:
            return {}
        factors = {
            key: names or [NONE]
            for key, names in self._factors().items()
            if names != self._offered[key]
        }
        rules = [rule_row.rule() for rule_row in self.rules]
        with_next = [rule_row.rule() for rule_row in self.rules if rule_row.and_next.isChecked()]
        return factors | {"leave_out": rules, "leave_out_after": with_next}
