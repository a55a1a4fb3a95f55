"""The steps from a new study to its first participant."""

from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QPushButton

from labapp.console.parts.protocol_choice import protocol_choice
from labapp.console.parts.shell import Shell
from labapp.console.parts.theme import Tone
from labapp.console.parts.view import View
from labapp.console.parts.widgets import STRETCH, Label, as_widget, button, card, column, row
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


class StepState(NamedTuple):
    """How far a step has got. The tone is "good" once it is done."""

    text: str
    tone: Tone


class SetupPage(View):
    """Leads through a new study's set-up. Any step can wait, because a rehearsal needs none."""

    help_page = "first-study"

    def __init__(self, shell: Shell) -> None:
        study, protocol = shell.study, shell.protocol()
        about = "Five steps, which can be taken in any order."
        super().__init__(f"Set up {study.root.name}", about)
        self._shell = shell
        self.buttons: list[QPushButton] = []
        rehearsed, see_rehearsals = StepState("Needs neither a rig nor stimuli", "muted"), []
        if any(is_rehearsal_code(study, code) for code in study.participant_codes()):
            rehearsed = StepState("Done", "good")
            see_rehearsals = [button("See the rehearsals", partial(shell.show_grid, True))]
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
                rehearsed,
                *see_rehearsals,
                button("Re&hearse…", partial(rehearse, shell)),
            ),
            self._step(
                "Add a participant",
                "By code, with consent and anything that they must not be shown.",
                StepState("Leads to the grid of participants and sessions", "muted"),
                button("&Fields, such as age…", lambda: shell.show_page(FieldsPage(shell))),
                button("Add a par&ticipant…", lambda: ParticipantDialog(shell)),
            ),
        ]
        following = next(opener for opener in self.buttons if opener.property("open"))
        following.setProperty("kind", "primary")
        self.setFocusProxy(following)
        self.lay_out([protocol_choice(shell)], as_widget(column(*steps, STRETCH, spacing=8)))

    def _protocol_step(self, protocol: Protocol) -> QFrame:
        shell = self._shell
        has_list = protocol.manifest and shell.study.manifest_file(protocol.manifest).exists()
        is_chosen = has_list or shell.protocol_name in own_protocols(shell.study)
        sessions = counted(protocol.sessions, "session")
        about = f"{protocol.title}: {sessions} of {counted(protocol.trial_count, 'trial')}"
        return self._step(
            "Say what the study is",
            "Make a protocol of your own, or choose a ready one at the top right.",
            StepState(about, "good" if is_chosen else "muted"),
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
            return self._step("Stimuli", text, StepState("None are needed", "good"), opener)
        state = StepState("Not yet; rehearsals use stand-ins", "muted")
        if shell.study.manifest_file(str(protocol.manifest)).exists():
            state = StepState("Chosen", "good")
            opener.setText(f"Loo&k at the {noun}…")
        by_norms = ", or by their norms" if protocol.medium == "picture" else ""
        return self._step(f"Choose the {noun}", f"From your own folders{by_norms}.", state, opener)

    def _step(self, title: str, text: str, state: StepState, *buttons: QPushButton) -> QFrame:
        """Make one step's card. The last of the `buttons` is the one that takes the step."""
        self.buttons.append(buttons[-1])
        buttons[-1].setProperty("open", state.tone != "good")
        for step_button in buttons:
            step_button.setMinimumWidth(190)
        number = Label(str(len(self.buttons)), "title")
        number.setProperty("tone", "accent")
        number.setFixedWidth(40)
        number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = column(Label(title, "heading"), Label(text), Label().say(*state), spacing=3)
        return card(row(number, words, *buttons, spacing=14, grows=1))


def _rig_state(study: Study) -> StepState:
    try:
        setups = load_rig(study.rig_file).setups
    except LabappError:
        return StepState("The rig has a mistake. Edit it to see where.", "bad")
    if not setups:
        return StepState("Not yet", "muted")
    return StepState(f"Set-ups: {', '.join(setups)}", "good")
