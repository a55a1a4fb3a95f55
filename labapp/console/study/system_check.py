"""Help ▸ System check, and playing the protocol's sounds to set their level."""

from contextlib import suppress
from functools import partial

from labapp.console.parts.dialogs import QuestionDialog
from labapp.console.parts.form_fields import PathField
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import STRETCH, Label, button, drop_down, form, row
from labapp.console.work import menu_tasks
from labapp.errors import LabappError
from labapp.study.rig import load_rig


class SystemCheckDialog(TaskDialog):
    help_page = "hardware"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "System check", "Check")
        sources, has_sounds = {}, False
        with suppress(LabappError):  # The check itself reports a faulty rig or protocol.
            sources = {name: f"The rig: {name}" for name in load_rig(shell.study.rig_file).setups}
        with suppress(LabappError):
            has_sounds = shell.protocol().has_sounds
        sources.setdefault("external", "Another program that records")
        sources["simulated"] = "A simulated participant"
        self.source = drop_down([("None", None), *((text, name) for name, text in sources.items())])
        self.recording = PathField("other program's recording of the test", "open")
        text = (
            "Checks this computer, the screen and the study, and tries a source if you choose one. "
            "If another program records, come back with its recording of that test."
        )
        fields = form(("&Source to try", self.source), ("Test &recording", self.recording))
        if has_sounds:
            player = button(f"Play the sounds of {shell.protocol_name}…", self._ask_to_play)
            fields.addRow("Loudness", row(player, STRETCH))
        self.present(Label(text, "muted"), fields)

    def submit(self) -> None:
        chosen = self.source.currentData(), self.recording.optional_path()
        self.work(partial(menu_tasks.check_system, self.shell.study, *chosen))

    def _ask_to_play(self) -> None:
        text = (
            "Nobody should be wearing the headphones. The sounds play at once, at their full "
            "level and for longer than in a session, so that a sound level meter can read them."
        )
        QuestionDialog(self, "Are the headphones off?", text, "They are off: play", self._play)

    def _play(self) -> None:
        self.work(partial(menu_tasks.play_sounds, self.shell.study, self.shell.protocol_name))
