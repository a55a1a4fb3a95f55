"""rig.toml: this lab's screen, trigger port and named set-ups."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from labapp.controls import command, in_the_rig, option
from labapp.errors import LabappError, OptionError
from labapp.files import read_text, write_text
from labapp.study.setups import ExternalConfig, Setup
from labapp.study.toml_edit import rewritten
from labapp.study.toml_model import StrictModel, TypedPath, load_toml_model

SOURCE_EXAMPLES = {
    "mp150": """\
[[setups.biopac.sources]]
kind = "mp150"
model = "MP150"  # or "MP160", "MP36"
library = 'C:\\BIOPAC\\x64\\mpdev.dll'  # where BIOPAC's hardware API is installed
rate_hz = 1000
trigger_lines = []  # [8, 9, 10, 11, 12, 13, 14, 15] with a trigger cable on the STP100C
channels = [  # Replace each ? with the number on that amplifier's gain switch.
    { input = 1, role = "ecg", amplifier = "ECG100C", gain = ?, filters = "" },
    { input = 2, role = "cor", amplifier = "EMG100C", gain = ?, filters = "" },
    { input = 3, role = "zyg", amplifier = "EMG100C", gain = ?, filters = "" },
    { input = 4, role = "sc", amplifier = "EDA100C", gain = ?, filters = "" },
    { input = 5, role = "rsp", amplifier = "RSP100C" },
]
""",
    "acqknowledge": """\
[[setups.graph.sources]]
kind = "acqknowledge"
host = "127.0.0.1"  # the computer that runs AcqKnowledge
channels = [  # Replace each ? with the unit that its graph shows, such as "mV" or "µS".
    { input = 1, role = "ecg", unit = ? },
    { input = 2, role = "cor", unit = ? },
    { input = 3, role = "zyg", unit = ? },
    { input = 4, role = "sc", unit = ? },
    { input = 5, role = "rsp" },
]
""",
    "lsl": """\
[[setups.streams.sources]]  # Repeat this block for each stream.
kind = "lsl"
stream = "name of the stream"
channels = [  # by label or position; or role = "eeg" for all of them
    { input = "ECG", role = "ecg" },
    { input = 2, role = "sc" },
]
""",
}
TRIGGER_EXAMPLE = """\
[trigger]
kind = "usb-ttl"  # BIOPAC's box; or "cedrus", "serial" (one raw byte) or "parallel"
port = "COM3"  # or an address such as "0x378"
"""


def _commented_out(example: str) -> str:
    return re.sub(r"(?m)^(?=.)", "# ", example)


RIG_TEMPLATE = f"""\
# This lab's equipment. Try it out with: labapp doctor --source NAME

mains_hz = 50  # 60 in North America and parts of South America and Asia
publish_lsl = false  # true offers signals and markers to any computer that can reach this one
# backup = 'D:\\backup'  # Each session ends with a verified copy in this folder.

[screen]
# name = "DELL P2419H"  # the participant's screen, as labapp doctor lists it; else the main one
photodiode = false  # true shows a white corner patch with each picture
experimenter_screen = false  # true if the experimenter has a second screen

# To send each trial's code to a trigger port, remove the # from these lines.
{_commented_out(TRIGGER_EXAMPLE)}
# Remove the # from the set-up that fits. Sources under one name record together.

""" + "\n".join(map(_commented_out, SOURCE_EXAMPLES.values()))


TRIGGER_BOXES = {
    "usb-ttl": "BIOPAC or Black Box ToolKit USB-TTL",
    "cedrus": "Cedrus StimTracker or c-pod",
    "serial": "Serial box that takes one raw byte",
    "parallel": "Parallel port",
}


class Screen(StrictModel):
    """The participant's screen."""

    name: str | None = Field(
        default=None,
        title="Participant's screen",
        description="The screen's name, as the system check lists it. A session is refused while "
        "that screen is not connected.",
    )
    number: int = Field(
        default=0,
        ge=0,
        title="Screen number",
        description="Used only if no screen is named. 0 is the main screen.",
    )
    photodiode: bool = Field(
        default=False,
        title="Show a corner patch for a photodiode",
        description="A white square at the bottom right, for as long as each stimulus lasts.",
    )
    experimenter_screen: bool = Field(
        default=False,
        title="The experimenter has a second screen",
        description="Live traces stay in view during a session. The participant cannot answer by "
        "mouse.",
    )


class TriggerPort(StrictModel):
    """The box or port that sends each trial's code to the recording."""

    kind: Literal["usb-ttl", "cedrus", "serial", "parallel"] = Field(
        title="Trigger box",
        description="Each kind needs its own commands. The wrong kind gives no error, so test it.",
        json_schema_extra={"choice_titles": {**TRIGGER_BOXES}},
    )
    port: Annotated[str, Field(min_length=1)] | int = Field(
        title="Port",
        description="As Device Manager shows it: COM3 for a box, or an address such as 0x378 for "
        "a parallel port. On Linux, a device such as /dev/ttyUSB0.",
    )
    baud_rate: int = Field(
        default=115200,
        gt=0,
        title="Baud rate",
        description="Change it only if the box's manual says so.",
    )
    pulse_s: float = Field(
        default=0.02,
        ge=0.001,
        le=0.5,
        title="Pulse length in seconds",
        description="A pulse must last at least two samples of the recording.",
    )
    library: TypedPath | None = Field(
        default=None,
        title="InpOut's inpoutx64.dll",
        description="For a parallel port on Windows. It is in the x64 folder of InpOut's download.",
    )


class Rig(StrictModel):
    """The lab's equipment."""

    mains_hz: Literal[50, 60] = Field(
        default=50,
        title="Mains frequency in Hz",
        description="60 in North America and parts of South America and Asia, and 50 elsewhere.",
    )
    backup: Annotated[TypedPath | None, BeforeValidator(lambda typed: typed or None)] = Field(
        default=None,
        title="Backup folder",
        description="Each session ends with a verified copy of the study there. Choose another "
        "disk.",
    )
    publish_lsl: bool = Field(
        default=False,
        title="Offer the signals over LSL",
        description="Any computer that can reach this one can then read them, with no password.",
    )
    screen: Screen = Field(
        default=Screen(), title="Screens", description="What the participant looks at."
    )
    trigger: TriggerPort | None = Field(
        default=None,
        title="Triggers",
        description="Sends each trial's code to the recording as its picture appears.",
    )
    setups: dict[str, Setup] = Field(
        default={}, title="Set-ups", description="The equipment that records, under your own names."
    )
    external_tested_with: str = Field(
        default="",
        title="Tested with another program's recording",
        description="The trigger port or photodiode whose marks a test recording has shown. The "
        "system check fills it in.",
        json_schema_extra={"readOnly": True},
    )

    @property
    def marking(self) -> str:
        """How trials are marked in another program's recording. A change calls for a new test."""
        if self.trigger is None:
            return "photodiode"
        return f"{self.trigger.kind} {self.trigger.port} {self.trigger.baud_rate}"

    @model_validator(mode="after")
    def _leaves_rehearsal_names_free(self) -> Self:
        for name in filter(is_rehearsal_source, self.setups):
            raise ValueError(f"the name {name} is kept for rehearsals; rename that set-up")
        return self


def is_rehearsal_source(source: str | None) -> bool:
    """Whether `source` is the simulator or a replay, which need no set-up."""
    return source is not None and (source == "simulated" or source.startswith("replay:"))


def load_rig(path: Path) -> Rig:
    return load_toml_model(path, Rig) if path.exists() else Rig()


def save_rig(path: Path, rig: Rig) -> None:
    """Write the settings that differ from the file, keeping its comments and layout."""
    text = read_text(path) if path.exists() else RIG_TEMPLATE
    try:
        saved = load_rig(path).model_dump(mode="json", exclude_none=True)
    except LabappError as error:
        raise LabappError(f"{path.name} was left as it is. {error}") from error
    write_text(path, rewritten(text, saved, rig.model_dump(mode="json", exclude_none=True)))


def choose_setup(rig: Rig, source: str | None) -> tuple[str, Setup]:
    """Return the name and set-up that `source` means: a set-up's name, or a kind of source in it.

    Rehearsal sources have no set-up, so ask `is_rehearsal_source` first.
    """
    names = _matching_names(rig, source)
    if len(names) > 1:
        raise OptionError(
            "Several set-ups fit.", "source", f"Choose one with --source: {', '.join(names)}."
        )
    if not names and source != "external":
        raise _no_such_source(rig, source)
    name = names[0] if names else "external"
    setup = rig.setups.get(name) or Setup(sources=[ExternalConfig()])
    if setup.is_external and rig.trigger is None and not rig.screen.photodiode:
        raise OptionError(
            "A recording made by another program can only be lined up with the pictures by "
            f"trigger codes or a photodiode. Name the port {in_the_rig()}.",
            "trigger",
            f"For example:\n\n{TRIGGER_EXAMPLE}",
        )
    return name, setup


def check_marks_were_tested(rig: Rig, name: str, setup: Setup | None) -> None:
    """Refuse a real session that another program records, until a test has shown the marks.

    labapp cannot see whether that program receives its codes.
    """
    if setup is not None and setup.is_external and rig.external_tested_with != rig.marking:
        raise LabappError(
            "No test has shown yet that the other program records this rig's marks, and without "
            "them a session can never be lined up. Start a recording there, and run "
            f"{command('doctor', f'--source {name}')}. Then save the recording, and run the same "
            f"again with {option('--recording', 'FILE')}."
        )


def _matching_names(rig: Rig, source: str | None) -> list[str]:
    if source is None:
        return list(rig.setups)
    if source in rig.setups:
        return [source]
    kinds = {name: {member.kind for member in setup.sources} for name, setup in rig.setups.items()}
    alone = [name for name in kinds if kinds[name] == {source.lower()}]
    return alone or [name for name in kinds if source.lower() in kinds[name]]


def _no_such_source(rig: Rig, source: str | None) -> OptionError:
    if source in SOURCE_EXAMPLES:
        as_typed = f"Add one like this:\n\n{SOURCE_EXAMPLES[source]}"
        return OptionError(f"There is no {source} set-up {in_the_rig()}.", "source", as_typed)
    if source is None:
        problem = f"There is nothing to record from yet. Describe your equipment {in_the_rig()}."
        return OptionError(problem, "source", "Or rehearse with --source simulated.")
    choices = [*rig.setups, *SOURCE_EXAMPLES, "external", "simulated", "replay:FILE"]
    as_typed = f"Choose from: {', '.join(dict.fromkeys(choices))}."
    return OptionError(f"There is no source {source!r}.", "source", as_typed)
