"""What is plugged into one channel of a source."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from labapp.errors import LabappError
from labapp.roles import STORED_UNITS, TITLES, Role
from labapp.study.amplifiers import AmplifierScaling, check_amplifier, is_volts, scaling_to_stored
from labapp.study.toml_model import KeyMistake, StrictModel

BiopacInput = Annotated[
    int, Field(ge=1, le=16, title="Input", description="The channel's number, from 1 to 16.")
]


class RigChannel(StrictModel):
    role: Role = Field(title="Signal", description="What this channel records.")
    amplifier: str = Field(
        default="", title="Amplifier", description="The model on its front, such as ECG100C."
    )
    gain: float | None = Field(
        default=None,
        gt=0,
        title="Gain",
        description="The number on the amplifier's gain switch or, with no switch, in its data "
        "sheet. A wrong one scales every value wrongly.",
    )
    filters: str = Field(
        default="",
        title="Filter switches",
        description="How they are set, in your own words. It is only kept for the record.",
    )
    zero: float = Field(
        default=0.0,
        title="Zero",
        description="What the channel reads with open leads, in its stored unit. It is subtracted.",
    )

    def scaling(self, unit: str) -> AmplifierScaling:
        """How values that arrive in `unit` become the stored ones."""
        scaling = scaling_to_stored(self.role, unit, self.gain, self.amplifier)
        if scaling is None:
            stored = STORED_UNITS[self.role]
            raise LabappError(
                f"{TITLES[self.role]} is stored in {stored}, but arrives in "
                f"{unit or 'no stated unit'}. "
                f"Give its true unit in rig.toml, such as {stored}, or V with "
                "the amplifier's gain."
            )
        return replace(scaling, offset=scaling.offset - self.zero)

    @property
    def lacks_its_gain(self) -> bool:
        """Whether its amplifier's volts would be taken for those at the skin."""
        scaling = scaling_to_stored(self.role, "V", self.gain, self.amplifier)
        is_scaled = scaling is None or scaling.unit == STORED_UNITS.get(self.role)
        return self.gain is None and is_scaled

    @model_validator(mode="after")
    def _fits_its_amplifier(self) -> Self:
        check_amplifier(self.amplifier, self.gain, self.role)
        return self


class AnalogChannel(RigChannel):
    input: BiopacInput


class AcqKnowledgeChannel(RigChannel):
    input: BiopacInput
    unit: str = Field(
        default="",
        title="Unit",
        description="The unit that the graph shows, such as mV, µS or V. AcqKnowledge does not "
        "send it.",
    )

    @model_validator(mode="after")
    def _has_a_known_scale(self) -> Self:
        if is_volts(self.unit) and self.lacks_its_gain:
            raise KeyMistake("gain", "give the gain set on its amplifier, since it shows volts")
        if scaling_to_stored(self.role, self.unit, self.gain, self.amplifier) is None:
            wanted = f"such as {STORED_UNITS[self.role]}, or V with the amplifier's gain"
            raise KeyMistake("unit", f"give the true unit that the graph shows, {wanted}")
        return self


class LslChannel(RigChannel):
    input: Annotated[int, Field(ge=1)] | str = Field(
        title="Channel", description="Its label in the stream, or its position from 1."
    )
    unit: str = Field(
        default="", title="Unit", description="Only needed if the stream gives none or a wrong one."
    )
