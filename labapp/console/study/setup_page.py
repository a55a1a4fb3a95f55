"""The steps from a new study to its first participant."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QPushButton

from labapp.console.parts.protocol_choice import protocol_choice
from labapp.console.parts.shell import Shell
from labapp.console.parts.theme import Tone
from labapp.console.parts.widgets import STRETCH, Label, View, button, card, column, holding, row
from labapp.console.protocol.protocol_page import edit_protocol, new_protocol
from labapp.console.session.start_dialog import rehearse
from labapp.console.stimuli.sheet_page import open_stimuli
from labapp.console.study.fields_page import FieldsPage
from labapp.console.study.participant_dialogs import ParticipantDialog
from labapp.console.study.rig_page import edit_rig
from labapp.errors import LabappError
from labapp.study.folder import Study
from labapp.study.protocol import Protocol
from labapp.study.rig import load_rig
from labapp.wording import counted
from labapp.workflows.overview import is_rehearsal_code
from labapp.workflows.protocol_editing import own_protocols

State = tuple[str, Tone]


class SetupPage(View):
    """Leads a first start. Every step can be put off, since a rehearsal needs none of them."""

    def __init__(self, shell: Shell) -> None:
        study, protocol = shell.study, shell.protocol()
        super().__init__(
            f"Set up {study.root.name}", "Five steps, which can be taken in any order."
        )
        self._shell = shell
        self.buttons: list[QPushButton] = []
        has_rehearsed = any(is_rehearsal_code(study, code) for code in study.participant_codes())
        rehearsals = button("See the rehearsals", partial(shell.show_grid, True))
        steps = [
            self._protocol_step(protocol),
            self._stimuli_step(protocol),
            self._step(
                "Describe the rig",
                "The source, its channels and gains, and the participant's screen.",
                _rig_state(study),
                button("Edit the &rig…", partial(edit_rig, shell)),
            ),
            self._step(
                "Rehearse",
                "Go through a short session, with a simulated participant or on the rig.",
                ("Done", "good") if has_rehearsed else ("Needs neither a rig nor stimuli", "muted"),
                *[rehearsals] * has_rehearsed,
                button("Re&hearse…", partial(rehearse, shell)),
            ),
            self._step(
                "Add a participant",
                "By code, with consent and anything that they must not be shown.",
                ("Leads to the grid of participants and sessions", "muted"),
                button("&Fields, such as age…", lambda: shell.show_page(FieldsPage(shell))),
                button("Add a par&ticipant…", lambda: ParticipantDialog(shell)),
            ),
        ]
        following = next(each for each in self.buttons if each.property("open"))
        following.setProperty("kind", "primary")
        self.setFocusProxy(following)
        self.lay_out([protocol_choice(shell)], holding(column(*steps, STRETCH, spacing=8)))

    def _protocol_step(self, protocol: Protocol) -> QFrame:
        shell = self._shell
        has_list = protocol.manifest and shell.study.manifest_file(protocol.manifest).exists()
        is_chosen = has_list or shell.protocol_name in own_protocols(shell.study)
        about = (
            f"{counted(protocol.sessions, 'session')} of {counted(protocol.trial_count, 'trial')}"
        )
        return self._step(
            "Say what the study is",
            "Make a protocol of your own, or choose a ready one at the top right.",
            (f"{protocol.title}: {about}", "good" if is_chosen else "muted"),
            button("&Edit this protocol…", partial(edit_protocol, shell)),
            button("New prot&ocol…", partial(new_protocol, shell)),
        )

    def _stimuli_step(self, protocol: Protocol) -> QFrame:
        shell, noun = self._shell, f"{protocol.medium}s"
        opener = button(f"&Choose the {noun}…", partial(open_stimuli, shell))
        if protocol.medium is None:
            opener.setEnabled(False)
            opener.setText("Choose…")
            text = "This protocol draws no pictures, clips or sounds from a list."
            return self._step("Stimuli", text, ("None are needed", "good"), opener)
        state: State = ("Not yet; rehearsals use stand-ins", "muted")
        if shell.study.manifest_file(str(protocol.manifest)).exists():
            state = ("Chosen", "good")
            opener.setText(f"Loo&k at the {noun}…")
        by_norms = ", or by their norms" * (protocol.medium == "picture")
        return self._step(f"Choose the {noun}", f"From your own folders{by_norms}.", state, opener)

    def _step(self, title: str, text: str, state: State, *buttons: QPushButton) -> QFrame:
        """The last of the `buttons` is the one that takes the step."""
        self.buttons.append(buttons[-1])
        buttons[-1].setProperty("open", state[1] != "good")
        for each in buttons:
            each.setMinimumWidth(190)
        number = Label(str(len(self.buttons)), "title")
        number.setProperty("tone", "accent")
        number.setFixedWidth(40)
        number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = column(Label(title, "heading"), Label(text), Label().say(*state), spacing=3)
        layout = row(number, words, *buttons, spacing=14)
        layout.setStretch(1, 1)
        return card(layout)


def _rig_state(study: Study) -> State:
    try:
        setups = load_rig(study.rig_file).setups
    except LabappError:
        return "It has a mistake. Edit it to see which.", "bad"
    return (f"Set-ups: {', '.join(setups)}", "good") if setups else ("Not yet", "muted")
