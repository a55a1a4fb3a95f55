"""Study ▸ Rig: the lab's set-ups, screens, triggers and backup."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QWidget

from labapp.console.forms.editor_page import EditorPage
from labapp.console.forms.repeated import free_name, rename_key
from labapp.console.forms.section_list import Entry
from labapp.console.forms.slot import FormHints, Values
from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.form_fields import line_edit
from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import as_widget, form
from labapp.console.study.screen_numbers import flash_button, screen_choices
from labapp.errors import LabappError
from labapp.roles import REGISTRY
from labapp.study.amplifiers import AMPLIFIERS
from labapp.study.rig import RIG_TEMPLATE, Rig
from labapp.study.setups import LslConfig, Setup
from labapp.study.shapes import Model, settings_of, tag_of, title_of
from labapp.workflows.settings_files import save_values, set_aside, stored_values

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
    """Open the rig's editor. If the file cannot be read, offer to start a new one."""
    rig_file = shell.study.rig_file

    def start_afresh() -> None:
        set_aside(rig_file)
        edit_rig(shell)

    try:
        values = stored_values(rig_file)
    except LabappError as error:
        text = f"{error}\n\nOr describe the rig afresh. The old file is kept under a new name."
        title = "The rig's file cannot be read"
        QuestionDialog(shell, title, text, "Describe it afresh", start_afresh)
    else:
        shell.show_page(RigPage(shell, values))


class RigPage(EditorPage):
    help_page = "hardware"

    def __init__(self, shell: Shell, values: Values) -> None:
        hints = FormHints(
            rare=(*_RARE, *_RARE_OF_A_CHANNEL, "Screen.number"),
            choices={"name": screen_choices},
            suggestions={
                "amplifier": lambda _: {name: name for name in AMPLIFIERS},
                "gain": _gains,
            },
            folders=("backup",),
            new=_new_values,
        )
        super().__init__(shell, "Rig", shell.study.rig_file, Rig, values, hints)
        self.subtitle.setText("This room's equipment. A rehearsal can do without any.")
        self.present()

    def entries(self) -> list[Entry]:
        settings = settings_of(Rig)
        sources = settings_of(Setup)["sources"].shape.parts[0].models
        setups = self.values.get("setups")
        note = "A set-up is the equipment that records together. Add one that records from:"
        room = tuple(key for key, setting in settings.items() if not setting.shape.has_tables)
        tables = {key: part.title for key, part in settings.items() if part.shape.kind == "table"}
        additions = [(title_of(source), partial(self.add_setup, source)) for source in sources]
        setup_entries = [self._setup(name) for name in setups] if isinstance(setups, dict) else []
        above = {"screen": flash_button}
        return [
            Entry("Set-ups", ("setups",), is_heading=True, note=note, additions=additions),
            *setup_entries,
            Entry("The room", ("room",), is_heading=True),
            Entry("Mains and backup", (), Rig, room),
            *(Entry(title, (), Rig, (key,), above=above.get(key)) for key, title in tables.items()),
        ]

    def _setup(self, name: str) -> Entry:
        actions = [("Remove this set-up", partial(self._remove, name))]
        name_field = partial(self._name_field, name)
        return Entry(name, ("setups", name), Setup, actions=actions, above=name_field)

    def _name_field(self, name: str) -> QWidget:
        """Make the field in which a set-up is renamed."""

        def rename() -> None:
            setups, typed = self.values["setups"], edit.text().strip()
            if typed and typed != name and name in setups:
                rename_key(setups, name, new := free_name(typed, setups))
                self.show_entry(("setups", new))

        edit = line_edit(text=name)
        edit.setAccessibleName("Name")
        edit.setMaximumWidth(240)
        edit.editingFinished.connect(rename)
        return as_widget(form(("Name", edit)))

    def add_setup(self, source: Model) -> None:
        """Add a set-up with one source, and a channel for each signal that the protocol needs."""
        try:
            roles: Sequence[str] = self.shell.protocol().roles
        except LabappError:
            roles = ()
        tag_key, kind = tag_of(source)
        wired = [] if source is LslConfig else [role for role in roles if role != "eeg"]
        channels = [_channel(number, role) for number, role in enumerate(wired, 1)]
        setups = self.slot_at(("setups",)).container(dict)
        name = free_name(kind, setups)
        setups[name] = {"sources": [{tag_key: kind} | ({"channels": channels} if channels else {})]}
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
    """Return a new channel's values. The gain stays empty, as a guess could mis-scale a study."""
    amplifier = _USUAL_AMPLIFIERS.get(REGISTRY[role].family)
    return {"input": number, "role": role} | ({"amplifier": amplifier} if amplifier else {})


def _new_values(model: Model, others: list[Any]) -> Values:
    """Return the values of an added table: a channel gets the lowest input that is free."""
    if "input" not in model.model_fields:
        return {}
    inputs = [channel.get("input") for channel in others if isinstance(channel, dict)]
    return {"input": next(n for n in range(1, len(inputs) + 2) if n not in inputs)}


def _gains(channel: Values) -> dict[float, str]:
    """Return the gains that a channel's amplifier offers, with their titles."""
    known = AMPLIFIERS.get(str(channel.get("amplifier", "")).upper())
    return {gain: f"{gain:g}" for gain in known.gains} if known else {}
