"""The models of one channel of a source: what is plugged into it, and how it is scaled."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.roles import STORED_UNITS, TITLES, Role
from labapp.study.amplifiers import AmplifierScaling, check_amplifier, is_volts, scaling_to_stored
from labapp.study.toml_model import KeyMistake, StrictModel


class RigChannel(StrictModel):
    """One input of a source, and the amplifier that feeds it."""

    role: Role = Field(title="Signal", description="What this channel records.")
    amplifier: str = Field(
        default="",
        title="Amplifier",
        description="The model on the amplifier's front, such as ECG100C.",
    )
    gain: float | None = Field(
        default=None,
        gt=0,
        title="Gain",
        description="The number on the amplifier's gain switch or, with no switch, in its data "
        "sheet. A wrong gain makes every value wrong.",
    )
    filters: str = Field(
        default="",
        title="Filter switches",
        description="How the amplifier's filters are set, in your own words. This is only kept "
        "for the record.",
    )
    zero: float = Field(
        default=0.0,
        title="Zero",
        description="What the channel reads with open leads, in its stored unit, such as µS. It "
        "is subtracted.",
    )

    def scaling(self, unit: str) -> AmplifierScaling:
        """Return how values that arrive in `unit` become the stored values."""
        scaling = scaling_to_stored(self.role, unit, self.gain, self.amplifier)
        if scaling is None:
            stored = STORED_UNITS[self.role]
            raise LabappError(
                f"{TITLES[self.role]} is stored in {stored}, but arrives in "
                f"{unit or 'no stated unit'}. Give its true unit {in_the_rig()}, such as {stored}, "
                "or V with the amplifier's gain."
            )
        return replace(scaling, offset=scaling.offset - self.zero)

    @property
    def lacks_its_gain(self) -> bool:
        """Whether, for lack of a gain, the amplifier's volts would be taken for the skin's."""
        scaling = scaling_to_stored(self.role, "V", self.gain, self.amplifier)
        is_scaled = scaling is None or scaling.unit == STORED_UNITS.get(self.role)
        return self.gain is None and is_scaled

    @model_validator(mode="after")
    def _fits_its_amplifier(self) -> Self:
        check_amplifier(self.amplifier, self.gain, self.role)
        return self


class AnalogChannel(RigChannel):
    input: int = Field(
        ge=1, le=16, title="Input", description="The analog channel's number, 1 to 16."
    )


class AcqKnowledgeChannel(AnalogChannel):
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
        title="Channel", description="The channel's label in the stream, or its position from 1."
    )
    unit: str = Field(
        default="", title="Unit", description="Only needed if the stream gives none or a wrong one."
    )
