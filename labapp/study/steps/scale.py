"""The `scale` step."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from labapp.study.screens import Key, PageText
from labapp.study.steps.displays import Axis, Cells
from labapp.study.steps.step import Asking, Cue
from labapp.study.steps.step_data import Answer, Question, StepEvent, StepFile
from labapp.study.steps.value_types import FileName, Listed, Name
from labapp.study.toml_model import KeyMistake

MAX_POINTS = 101
_MAX_ANCHORS = 11  # labels or pictures along one row
_CLASSES = {"valence": ("negative", "positive"), "arousal": ("low", "high")}


def row_of_numbers(
    cue: Cue,
    text: str,
    values: range,
    labels: Sequence[str],
    keys: tuple[str, ...] = (),
    pictures: tuple[str, ...] = (),
) -> Cells:
    """Lay out a scale. With no `keys`, a digit answers; above 9, the number is typed."""
    fill, captions = cue.around.fill, tuple(map(str, values))
    keys = keys or (captions if values[-1] <= 9 else ())
    hint = "" if keys else fill(cue.around.texts.type_answer)
    return Cells("row", fill(text), captions, keys, tuple(map(fill, labels)), pictures, hint=hint)


class Scale(Asking, title="Rating scale"):
    """Asks for a rating on a row of numbers, by key or mouse.

    The number is stored as given, with its response time. On a scale that goes above 9, it is typed
    and confirmed with Enter.
    """

    step: Literal["scale"] = "scale"
    name: Name = Field(
        min_length=1, title="Name", description="Names the column that holds the answer."
    )
    text: PageText = Field(title="Question")
    points: int = Field(
        default=9,
        ge=2,
        le=MAX_POINTS,
        title="Points",
        description="How many numbers the scale has.",
    )
    first: int = Field(
        default=1, ge=0, le=1, title="Lowest number", description="The scale starts at 0 or at 1."
    )
    labels: tuple[Annotated[str, StringConstraints(max_length=200)], ...] = Field(
        default=(),
        title="Words under it",
        description="They are spread evenly along the scale, from left to right.",
    )
    pictures: Annotated[tuple[FileName, ...], Listed] = Field(
        default=(),
        title="Pictures above it",
        description="Files that are spread evenly along the scale. One alone spans the row.",
    )
    keys: tuple[Key, ...] = Field(
        default=(),
        title="Keys",
        description="One key for each point. Empty takes the numbers themselves.",
    )
    axis: Axis | None = Field(
        default=None,
        title="It rates",
        description="If set, answers above and below the middle become classes for the "
        "classifiers.",
    )

    @model_validator(mode="after")
    def _fits_its_points(self) -> Self:
        limit = min(self.points, _MAX_ANCHORS)
        for key in ("labels", "pictures"):
            if len(getattr(self, key)) > limit:
                raise KeyMistake(key, f"can be at most {limit} on this scale")
        if self.keys and len(self.keys) != self.points:
            raise KeyMistake("keys", f"should be {self.points}, one for each point")
        return self

    @property
    def values(self) -> range:
        return range(self.first, self.first + self.points)

    @property
    def in_words(self) -> str:
        ends = [str(self.first), str(self.values[-1])]
        if len(self.labels) > 1:
            for at in (0, -1):
                ends[at] += f" (“{self.labels[at]}”)" if self.labels[at] else ""
        return f"the question “{self.text}” on a scale from {ends[0]} to {ends[1]}"

    def files(self) -> Iterator[StepFile]:
        yield from super().files()
        yield from (StepFile("picture", file) for file in self.pictures)

    def answer_keys(self) -> Sequence[str]:
        typed = (*"0123456789", "return", "backspace")
        return self.keys or (tuple(map(str, self.values)) if self.values[-1] <= 9 else typed)

    def questions(self, cue: Cue) -> list[Question]:
        pictures = tuple(map(cue.path, self.pictures))
        cells = row_of_numbers(cue, self.text, self.values, self.labels, self.keys, pictures)
        return [Question(cue.title, cells, cue.timeout_s, self.axis)]

    def stored(self, cue: Cue, answers: Sequence[Answer | None]) -> list[StepEvent]:
        fields: dict[str, object] = {}
        if answer := answers[0]:
            fields[cue.name] = self.values[answer.choice]
            fields[f"{cue.name}_rt_s"] = round(answer.after_s, 4)
            if self.axis and (from_middle := 2 * answer.choice - (self.points - 1)):
                fields[f"{self.axis}_self"] = _CLASSES[self.axis][from_middle > 0]
        return [StepEvent(cue.name, fields)]

    def columns(self, name: str) -> dict[str, str]:
        return answer_columns(name, f"“{self.text}”, from {self.first} to {self.values[-1]}.")


def answer_columns(name: str, description: str) -> dict[str, str]:
    """Return the three columns that a question adds to the table of trials."""
    return {
        name: f"The answer to {description}",
        f"{name}_rt_s": f"Time from the question to the answer {name}.",
        f"{name}_s": f"Time of the answer {name}, or of its time-out.",
    }
