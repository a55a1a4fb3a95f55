"""The steps that a protocol can list. Each is one class in one file, named in `STEPS`.

A step declares its settings, its files, its length, what it shows and what it stores. The
presenter, the simulator, the time estimate, the file check and the export read only that. A step's
docstring and its fields' descriptions are shown to users, in the console and in the manual.

- `step` has the base classes `Step` and `Asking`, and `Cue`: a step in a planned session.
- `mixins` and `value_types` have the settings and the checked values that steps share.
- `displays` has what a step can put on the screen, as plain data, and `step_data` has its
  questions, answers, events and files.
"""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from labapp.study.steps.blank import Blank
from labapp.study.steps.choice import Choice
from labapp.study.steps.clip import Clip
from labapp.study.steps.figures import Figures
from labapp.study.steps.fixation import Fixation
from labapp.study.steps.grid import Grid
from labapp.study.steps.picture import Picture
from labapp.study.steps.questionnaire import Questionnaire
from labapp.study.steps.rest import Rest
from labapp.study.steps.scale import Scale
from labapp.study.steps.sound import SoundStep
from labapp.study.steps.step import Step
from labapp.study.steps.text import Text
from labapp.study.toml_model import KeyMistake

STEPS: dict[str, type[Step]] = {
    step.model_fields["step"].default: step
    for step in (
        *(Fixation, Blank, Text, Picture, Clip, SoundStep),
        *(Scale, Choice, Grid, Figures, Rest, Questionnaire),
    )
}


def _as_step(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    if step := STEPS.get(str(values.get("step")).strip().lower()):
        return step.model_validate(values)
    raise KeyMistake("step", f"should be one of {', '.join(STEPS)}")


AnyStep = Annotated[SerializeAsAny[Step], BeforeValidator(_as_step)]
