"""A set-up: the sources that record together, and what is plugged into each."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from labapp.formats.streams import MAX_DELAY_S
from labapp.roles import ARBITRARY_UNIT, OTHER, TITLES, Role
from labapp.study.channels import AcqKnowledgeChannel, AnalogChannel, LslChannel, RigChannel
from labapp.study.toml_model import KeyMistake, StrictModel, TypedPath

MAX_RATE_HZ = 50_000
_MP36_LAST_INPUT, _MP36_LAST_LINE = 4, 7
Host = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
DigitalLines = Annotated[
    list[Annotated[int, Field(ge=0, le=15)]],
    Field(
        max_length=16,
        title="Trigger lines",
        description="The digital lines that the trigger cable reaches, lowest bit first. "
        "Through an STP100C they are 8 to 15.",
    ),
]
Delay = Annotated[float | None, Field(ge=-MAX_DELAY_S, le=MAX_DELAY_S)]


class _Recording(StrictModel):
    """A source that labapp itself records from."""

    delay_s: Delay = Field(
        default=None,
        title="This source's delay in seconds",
        description="How long after its onset a picture shows in this source. In a set-up with "
        "several sources, the system check measures it and fills it in.",
    )


def _kind(name: str) -> Any:
    return Field(default=name, title="Kind of source", description="How the signals reach labapp.")


def _channels(description: str, **rules: Any) -> Any:
    return Field(title="Channels", description=description, **rules)


class Mp150Config(_Recording, title="BIOPAC MP150, directly"):
    """A BIOPAC MP150, MP160 or MP36, which labapp reads through BIOPAC's hardware API."""

    kind: Literal["mp150"] = _kind("mp150")
    model: Literal["MP150", "MP160", "MP36"] = Field(
        default="MP150",
        title="Model",
        description="As on the unit's front. An MP36's signals are stored in arbitrary units.",
    )
    library: TypedPath = Field(
        default=Path("mpdev.dll"),
        title="BIOPAC's mpdev.dll",
        description="The path of the 64-bit library, in the folder of BIOPAC's hardware API.",
    )
    serial_number: str = Field(
        default="auto",
        pattern=r"^[ -~]+$",
        title="Serial number",
        description="Needed if the network has several units. With auto, the first unit is taken.",
    )
    rate_hz: float = Field(
        default=1000.0,
        ge=1,
        le=MAX_RATE_HZ,
        title="Rate in Hz",
        description="Samples per second on each channel.",
    )
    channels: list[AnalogChannel] = _channels(
        "One entry for each analog input that is in use.", min_length=1
    )
    trigger_lines: DigitalLines = Field(default=[])

    @model_validator(mode="after")
    def _fits_the_model(self) -> Self:
        if self.model != "MP36":
            _require_gains(self.channels)
        elif (
            max(channel.input for channel in self.channels) > _MP36_LAST_INPUT
            or max(self.trigger_lines, default=0) > _MP36_LAST_LINE
        ):
            raise ValueError("an MP36 has inputs 1 to 4 and digital lines 0 to 7")
        elif any(channel.gain is not None for channel in self.channels):
            raise ValueError(
                "an MP36 has no gain switch, and its signals are stored in arbitrary units; "
                "remove the gains"
            )
        return self

    @property
    def name(self) -> str:
        return self.model

    @property
    def delivered_unit(self) -> str:
        """The unit of the raw values. An MP36's scale is unknown, because no preset is loaded."""
        return ARBITRARY_UNIT if self.model == "MP36" else "V"

    @property
    def roles(self) -> list[str]:
        return _roles(self.channels, self.trigger_lines)


class AcqKnowledgeConfig(_Recording, title="AcqKnowledge, over the network"):
    """AcqKnowledge records, and passes the signals on by its network data transfer."""

    kind: Literal["acqknowledge"] = _kind("acqknowledge")
    host: Host = Field(
        default="127.0.0.1",
        title="Computer",
        description="The name or address of the computer that runs AcqKnowledge. 127.0.0.1 is "
        "this one.",
    )
    port: int = Field(
        default=15010,
        ge=1,
        le=65535,
        title="Port",
        description="The control port in AcqKnowledge's networking preferences.",
    )
    data_port: int = Field(
        default=0,
        ge=0,
        le=65535,
        title="Port for the signals",
        description="AcqKnowledge connects back to this port, and 0 takes any free one. With two "
        "computers, choose one and open it in this computer's firewall.",
    )
    markers: bool = Field(
        default=True,
        title="Put markers in AcqKnowledge's graph",
        description="Switch this off only if your AcqKnowledge refuses them. The session has its "
        "own events either way.",
    )
    channels: list[AcqKnowledgeChannel] = _channels(
        "The graph's channels that labapp records.", min_length=1
    )
    trigger_lines: DigitalLines = Field(default=[])

    @property
    def name(self) -> str:
        return "AcqKnowledge"

    @property
    def roles(self) -> list[str]:
        return _roles(self.channels, self.trigger_lines)


class LslConfig(_Recording, title="LSL stream, such as EEG"):
    """One Lab Streaming Layer stream, which the device's own program sends."""

    kind: Literal["lsl"] = _kind("lsl")
    stream: str = Field(
        min_length=1, title="Stream name", description="As the device's program calls it."
    )
    source_id: str = Field(
        default="", title="Source ID", description="Only needed if two streams have this name."
    )
    hosts: list[Host] = Field(
        default=[],
        title="Sending computers",
        description="Names or addresses of other computers to look for the stream on.",
    )
    role: Role | None = Field(
        default=None,
        title="Signal of the other channels",
        description="For channels that are not listed one by one, such as the electrodes of a cap.",
    )
    unit: str = Field(
        default="",
        title="Unit of the other channels",
        description="Only needed if the stream gives none or a wrong one.",
    )
    channels: list[LslChannel] = _channels("The channels that are listed one by one.", default=[])

    @property
    def name(self) -> str:
        return self.stream

    @property
    def roles(self) -> list[str]:
        return _roles(self.channels, []) + ([self.role] if self.role else [])


class ExternalConfig(StrictModel, title="Recorded by another program"):
    """Another program records. Its file is attached to the session afterwards."""

    kind: Literal["external"] = _kind("external")
    channels: list[AnalogChannel] = _channels(
        "Optional. The amplifiers and gains are only kept for the record.", default=[]
    )

    @property
    def roles(self) -> list[str]:
        return _roles(self.channels, [])


RecordingConfig = Mp150Config | AcqKnowledgeConfig | LslConfig


def _with_lower_case_kind(source: Any) -> Any:
    has_kind = isinstance(source, dict) and "kind" in source
    return source | {"kind": str(source["kind"]).lower()} if has_kind else source


SourceConfig = Annotated[
    RecordingConfig | ExternalConfig,
    Field(discriminator="kind"),
    BeforeValidator(_with_lower_case_kind),
]


class Setup(StrictModel):
    """The sources that record together in a session."""

    sources: list[SourceConfig] = Field(
        min_length=1, title="Sources", description="The devices that record together."
    )
    delay_s: Delay = Field(
        default=None,
        title="Delay in seconds",
        description="How long after its onset a picture shows in the signals. The system check "
        "measures it and fills it in. A source's own delay takes its place.",
    )

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(role for source in self.sources for role in source.roles))

    @property
    def recording_sources(self) -> list[RecordingConfig]:
        """The sources that labapp itself records from."""
        return [source for source in self.sources if not isinstance(source, ExternalConfig)]

    def delay_of(self, source: RecordingConfig) -> float | None:
        """Return a source's delay in seconds, or None if it was never measured."""
        return self.delay_s if source.delay_s is None else source.delay_s

    @property
    def is_external(self) -> bool:
        """Whether another program makes the recording, or a part of it."""
        return len(self.recording_sources) < len(self.sources)

    @model_validator(mode="after")
    def _uses_nothing_twice(self) -> Self:
        roles = [role for source in self.sources for role in _once_for_eeg(source.roles)]
        _refuse_repeats("the signal", [TITLES[role] for role in roles if role != OTHER])
        _refuse_repeats("the source", [s.kind for s in self.sources if s.kind != "lsl"])
        for source in self.sources:
            _refuse_repeats("input", [channel.input for channel in source.channels])
            _refuse_repeats("trigger line", getattr(source, "trigger_lines", []))
        return self


def _require_gains(channels: Sequence[AnalogChannel]) -> None:
    for index, channel in enumerate(channels):
        if channel.lacks_its_gain:
            problem = f"give the gain set on the {TITLES[channel.role]} amplifier's switch"
            raise KeyMistake(("channels", index, "gain"), problem)


def _roles(channels: Sequence[RigChannel], trigger_lines: list[int]) -> list[str]:
    return [*(channel.role for channel in channels), *(["trigger"] if trigger_lines else [])]


def _once_for_eeg(roles: list[str]) -> list[str]:
    """List EEG only once, because a source may have many EEG channels."""
    return [role for role in roles if role != "eeg"] + (["eeg"] if "eeg" in roles else [])


def _refuse_repeats(what: str, values: Sequence[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{what} {value} is listed {count} times; list it once")
