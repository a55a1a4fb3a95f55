"""study.toml: what a study notes about each participant, once and before each session."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from labapp.errors import LabappError
from labapp.study.protocol.rules import TAKEN_NAMES
from labapp.study.toml_model import StrictModel, load_toml_model
from labapp.wording import folded

Value = str | int | float
MAX_TEXT = 500  # characters
_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d?\d?,\d{3}")  # 1,500 is either 1.5 or 1500


def checked_field_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d_]\w{0,39}", name):
        raise LabappError(
            f"{name!r:.50} cannot be a field's name. Use up to 40 letters, digits and _, "
            "starting with a letter."
        )
    if name.lower() in TAKEN_NAMES | {"participant_id", "session_id", "rehearsal"}:
        raise LabappError(f"labapp's tables have a column {name} already. Choose another name.")
    return name


FieldName = Annotated[str, AfterValidator(checked_field_name)]


class FieldQuestion(StrictModel, title="Field"):
    """One thing that the study notes, such as a group, an age or the hours of sleep."""

    label: str = Field(
        default="",
        max_length=200,
        title="Caption",
        description="What the form calls the field. Empty takes its name.",
    )
    type: Literal["text", "number"] = Field(
        default="text", title="Kind", description="Whether the answer is any text or a number."
    )
    choices: tuple[str, ...] = Field(
        default=(),
        title="Choices",
        description="The only answers that are allowed, such as the groups. Empty allows any.",
    )
    lowest: float | None = Field(
        default=None, title="Lowest", description="The smallest number that is allowed."
    )
    highest: float | None = Field(
        default=None, title="Highest", description="The largest number that is allowed."
    )
    hint: str = Field(
        default="",
        max_length=200,
        title="Example",
        description="A sample answer, shown in the empty field.",
    )

    def value_of(self, typed: str, name: str) -> Value | None:
        """Check a typed answer, and return its value, or None if it is empty.

        A choice may be in any letter case, and a number may have a decimal comma.
        """
        typed, caption = typed.strip(), f"“{self.label or name}”"
        if not typed:
            return None
        if self.choices:
            for choice in self.choices:
                if folded(choice) == folded(typed):
                    return choice
            raise LabappError(
                f"{caption} should be one of {', '.join(self.choices)}, not {typed:.50}."
            )
        if self.type == "text":
            if len(typed) > MAX_TEXT:
                raise LabappError(f"{caption} can have {MAX_TEXT} characters at most.")
            return typed
        if not _PLAIN_NUMBER.fullmatch(typed) or _MAY_BE_THOUSANDS.fullmatch(typed):
            raise LabappError(f"{caption} should be a plain number, such as 7.5, not {typed:.50}.")
        number = float(typed.replace(",", "."))
        if self.lowest is not None and number < self.lowest:
            raise LabappError(f"{caption} should be at least {self.lowest:g}, not {typed}.")
        if self.highest is not None and number > self.highest:
            raise LabappError(f"{caption} should be at most {self.highest:g}, not {typed}.")
        return int(number) if number.is_integer() else number


USUAL_DAILY = {
    "sleep_h": FieldQuestion(
        label="Sleep last night, in hours", type="number", lowest=0, highest=24
    ),
    "room_temperature_c": FieldQuestion(
        label="Room temperature, in °C", type="number", lowest=5, highest=45
    ),
    "caffeine": FieldQuestion(label="Caffeine today", hint="none, or one coffee at 8:00"),
    "nicotine": FieldQuestion(label="Nicotine today", hint="none"),
    "medication": FieldQuestion(label="Medication", hint="none"),
    "exercise": FieldQuestion(label="Exercise today", hint="cycled here"),
}
_EXPERIMENTER = {"experimenter": FieldQuestion(label="Experimenter's initials")}


class StudyFields(StrictModel):
    """What the study notes about its participants."""

    participant: dict[FieldName, FieldQuestion] = Field(
        default={},
        max_length=200,
        title="Noted once for each participant",
        description="Such as a group or an age. Each becomes a column of the tables.",
    )
    daily: dict[FieldName, FieldQuestion] = Field(
        default=USUAL_DAILY,
        max_length=200,
        title="Noted before each session",
        description="Such as sleep or caffeine. The experimenter's initials are always asked for.",
    )

    @property
    def each_day(self) -> dict[str, FieldQuestion]:
        """Everything that is asked before a session, with the experimenter's initials."""
        return _EXPERIMENTER | self.daily


def load_fields(path: Path) -> StudyFields:
    return load_toml_model(path, StudyFields) if path.exists() else StudyFields()


def values_of(
    questions: Mapping[str, FieldQuestion], typed: Mapping[str, str]
) -> dict[str, Value | None]:
    """Check typed answers against `questions`. Names may be typed in any letter case."""
    spelt = {folded(name): name for name in questions}
    if unknown := [name for name in typed if folded(name) not in spelt]:
        raise LabappError(
            f"The study asks nothing named {unknown[0]:.50}. It has: {', '.join(questions)}."
        )
    names = {spelt[folded(name)]: text for name, text in typed.items()}
    return {name: questions[name].value_of(text, name) for name, text in names.items()}
