"""The fields for what a study notes of a participant, or of their day."""

from collections.abc import Mapping

from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from labapp.console.parts.collapsible import point_to
from labapp.console.parts.form_fields import line
from labapp.console.parts.widgets import choice
from labapp.errors import LabappError
from labapp.study.participant_fields import FieldQuestion, Value


class AnswerForm:
    """A question with choices gets a drop-down, and any other a line to type in."""

    def __init__(
        self, questions: Mapping[str, FieldQuestion], known: Mapping[str, Value | None]
    ) -> None:
        self._questions = questions
        self._known = {name: str(value) for name, value in known.items() if value is not None}
        self.fields = {name: self._field(name, each) for name, each in questions.items()}

    def _field(self, name: str, question: FieldQuestion) -> QComboBox | QLineEdit:
        known = self._known.get(name, "")
        if not question.choices:
            return line(question.hint and f"such as: {question.hint}", known)
        offered = dict.fromkeys(("", *question.choices, known))
        return choice(((each or "Not known", each) for each in offered), known)

    @property
    def rows(self) -> list[tuple[str, QWidget]]:
        """For `form`. A caption is the study's own text, in which & is no shortcut."""
        return [
            ((question.label or name).replace("&", "&&"), self.fields[name])
            for name, question in self._questions.items()
        ]

    def changed(self) -> dict[str, str]:
        """As typed. One that is wrong is refused, and gets the keyboard."""
        typed = {}
        for name, field in self.fields.items():
            text = field.currentData() if isinstance(field, QComboBox) else field.text().strip()
            if text != self._known.get(name, ""):
                try:
                    self._questions[name].value_of(text, name)
                except LabappError:
                    point_to(field)
                    raise
                typed[name] = text
        return typed
