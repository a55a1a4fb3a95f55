"""The form fields for a study's own questions about a participant, or about their day."""

from collections.abc import Mapping

from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from labapp.console.parts.collapsible import point_to
from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.widgets import drop_down, literal
from labapp.errors import LabappError
from labapp.study.participant_fields import FieldQuestion, Value


class AnswerForm:
    """A field for each question: a drop-down if it has choices, or else a line to type in."""

    def __init__(
        self, questions: Mapping[str, FieldQuestion], known: Mapping[str, Value | None]
    ) -> None:
        self._questions = questions
        self._known = {name: str(value) for name, value in known.items() if value is not None}
        self.fields = {name: self._field(name, question) for name, question in questions.items()}

    def _field(self, name: str, question: FieldQuestion) -> QComboBox | QLineEdit:
        known = self._known.get(name, "")
        if not question.choices:
            return line_edit(question.hint and f"such as: {question.hint}", known)
        offered = dict.fromkeys(("", *question.choices, known))
        return drop_down(((answer or "Not known", answer) for answer in offered), known)

    @property
    def rows(self) -> list[tuple[str, QWidget]]:
        """The caption and field of each question, as `form` takes them."""
        return [
            (literal(question.label or name), self.fields[name])
            for name, question in self._questions.items()
        ]

    def changed(self) -> dict[str, str]:
        """Return the changed answers as typed. A wrong answer gets the focus and raises."""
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
