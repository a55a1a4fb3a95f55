"""Study ▸ Rig: the lab's set-ups, screens, triggers and backup."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QWidget

from labapp.console.forms.editor_page import EditorPage
from labapp.console.forms.repeated import free_name, rename_key
from labapp.console.forms.section_list import Entry
from labapp.console.forms.slot import Hints, Values
from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.form_fields import line
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import form, holding
from labapp.console.study.screen_numbers import flash_button, screen_choices
from labapp.errors import LabappError
from labapp.roles import REGISTRY
from labapp.study.amplifiers import AMPLIFIERS
from labapp.study.rig import RIG_TEMPLATE, Rig
from labapp.study.setups import LslConfig, Setup
from labapp.study.shapes import Model, settings_of, tag_of, title_of
from labapp.workflows.settings_files import save_values, stored_values

_RARE = ("delay_s", "serial_number", "data_port", "markers", "source_id", "baud_rate", "pulse_s")
_RARE_OF_A_CHANNEL = ("filters", "zero")
_USUAL_AMPLIFIERS = {
    "emg": "EMG100C",
    "ecg": "ECG100C",
    "skin": "EDA100C",
    "breathing": "RSP100C",
    "pulse": "PPG100C",
    "temperature": "SKT100C",
}


def edit_rig(shell: Shell) -> None:
    rig_file = shell.study.rig_file
    kept = rig_file.with_name(f"rig-damaged-{datetime.now():%Y%m%d-%H%M%S}.toml")

    def start_afresh() -> None:
        rig_file.rename(kept)
        edit_rig(shell)

    try:
        values = stored_values(rig_file)
    except LabappError as error:
        text = f"{error}\n\nOr describe the rig afresh. The old file is then kept as {kept.name}."
        QuestionDialog(
            shell, "The rig's file cannot be read", text, "Describe it afresh", start_afresh
        )
    else:
        shell.show_page(RigPage(shell, values))


class RigPage(EditorPage):
    def __init__(self, shell: Shell, values: Values) -> None:
        hints = Hints(
            rare=(*_RARE, *_RARE_OF_A_CHANNEL, "Screen.number"),
            choices={"name": screen_choices},
            suggestions={
                "amplifier": lambda _: {name: name for name in AMPLIFIERS},
                "gain": _gains,
            },
            folders=("backup",),
            new=_new,
        )
        super().__init__(shell, "Rig", shell.study.rig_file, Rig, values, hints)
        self.subtitle.setText("This room's equipment. A rehearsal can do without any.")
        self.present()

    def entries(self) -> list[Entry]:
        settings = settings_of(Rig)
        sources = settings_of(Setup)["sources"].shape.parts[0].models
        setups = self.values.get("setups")
        note = "A set-up is the equipment that records together. Add one that records from:"
        room = tuple(key for key, each in settings.items() if not each.shape.has_tables)
        tables = [each for each in settings.values() if each.shape.kind == "table"]
        additions = [(title_of(each), partial(self.add_setup, each)) for each in sources]
        own = [self._setup(name) for name in setups] if isinstance(setups, dict) else []
        above = {"screen": flash_button}
        return [
            Entry("Set-ups", ("setups",), is_heading=True, note=note, additions=additions),
            *own,
            Entry("The room", ("room",), is_heading=True),
            Entry("Mains and backup", (), Rig, room),
            *(Entry(t.title, (), Rig, (t.key,), above=above.get(t.key)) for t in tables),
        ]

    def _setup(self, name: str) -> Entry:
        actions = [("Remove this set-up", partial(self._remove, name))]
        return Entry(
            name, ("setups", name), Setup, actions=actions, above=partial(self._namer, name)
        )

    def _namer(self, name: str) -> QWidget:
        def rename() -> None:
            setups, typed = self.values["setups"], edit.text().strip()
            if typed and typed != name and name in setups:
                rename_key(setups, name, new := free_name(typed, setups))
                self.show_entry(("setups", new))

        edit = line(text=name)
        edit.setAccessibleName("Name")
        edit.setMaximumWidth(240)
        edit.editingFinished.connect(rename)
        return holding(form(("Name", edit)))

    def add_setup(self, source: Model) -> None:
        """With a channel for each signal that the protocol needs."""
        try:
            roles: Sequence[str] = self.shell.protocol().roles
        except LabappError:
            roles = ()
        key, kind = tag_of(source)
        wired = [] if source is LslConfig else [role for role in roles if role != "eeg"]
        channels = [_channel(number, role) for number, role in enumerate(wired, 1)]
        setups = self.slot_at(("setups",)).container(dict)
        name = free_name(kind, setups)
        setups[name] = {"sources": [{key: kind} | ({"channels": channels} if channels else {})]}
        self.show_new_entry(("setups", name))

    def _remove(self, name: str) -> None:
        del self.values["setups"][name]
        if not self.values["setups"]:
            del self.values["setups"]
        self.show_entry(("setups",))

    def save(self) -> None:
        save_values(self.shell.study.rig_file, Rig, self.stored, self.values, RIG_TEMPLATE)
        self.shell.go_home()


def _channel(number: int, role: str) -> Values:
    """The gain stays empty: a guessed one would scale a whole study wrongly."""
    amplifier = _USUAL_AMPLIFIERS.get(REGISTRY[role].family)
    return {"input": number, "role": role} | ({"amplifier": amplifier} if amplifier else {})


def _new(model: Model, others: list[Any]) -> Values:
    if "input" not in model.model_fields:
        return {}
    inputs = [each.get("input") for each in others if isinstance(each, dict)]
    return {"input": next(n for n in range(1, len(inputs) + 2) if n not in inputs)}


def _gains(channel: Values) -> dict[float, str]:
    known = AMPLIFIERS.get(str(channel.get("amplifier", "")).upper())
    return {gain: f"{gain:g}" for gain in known.gains} if known else {}
