"""Choosing what a session records from, and what becomes of one that ended early."""

from functools import partial

from PyQt6.QtWidgets import QCheckBox, QSpinBox

from labapp.console.parts.form_fields import OptionalCount, PathField, line_edit
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog
from labapp.console.parts.widgets import Label, drop_down, form
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.study.participant_dialogs import free_code
from labapp.console.work import session_tasks
from labapp.errors import LabappError
from labapp.store.listing import can_resume
from labapp.study.participants import Participant
from labapp.study.protocol import MAX_TRIALS
from labapp.study.rig import is_rehearsal_source, load_rig
from labapp.wording import listed
from labapp.workflows.overview import Attendance

_REHEARSAL_SOURCES = [
    ("A simulated participant", "simulated"),
    ("A recording, played back", "replay:"),
]
_FIRST_REHEARSAL_TRIALS = 4


def rehearse(shell: Shell) -> None:
    code = free_code(shell.study, "R")
    StartDialog(shell, Attendance(Participant(code=code), (), is_rehearsal=True))


class StartDialog(TaskDialog):
    """The first step of a session.

    A real participant is offered only the rig's set-ups, so that a real session is never recorded
    from the simulator.
    """

    help_page = "session-day"

    def __init__(self, shell: Shell, person: Attendance) -> None:
        setups, rehearsal = load_rig(shell.study.rig_file).setups, person.is_rehearsal
        code = person.participant.code
        title = f"Rehearsal {code}" if rehearsal else f"Session of {code}"
        super().__init__(shell, title, "Continue")
        self._person = person
        self._unfinished = person.unfinished(shell.protocol_name)
        shell.pause_counting(self)
        sources = [(f"The rig: {name}", name) for name in setups]
        if rehearsal:
            sources = [*_REHEARSAL_SOURCES, *sources]
        elif len(sources) != 1:
            sources.insert(0, ("Choose…", ""))
        latest = self._unfinished or (person.sessions[-1] if person.sessions else None)
        last = latest.source if latest else ""
        self.source = drop_down(sources, "replay:" if last.startswith("replay:") else last)
        self.replayed = PathField("recording to replay", "open", last.partition("replay:")[2])
        self.fate = drop_down(self._fates())
        self.void_reason = line_edit("stored with the voided session")
        self.trials = OptionalCount("all", MAX_TRIALS)
        if not person.sessions:
            self.trials.setValue(min(_FIRST_REHEARSAL_TRIALS, shell.protocol().trial_count))
        self.speed = QSpinBox()
        self.speed.setRange(1, 100)
        self.speed.setSuffix("×")
        self.autopilot = QCheckBox("Answer every screen automatically")
        self.windowed = QCheckBox("Show the participant's screen in a window")
        self.windowed.setChecked(rehearsal)
        self._caution = Label(kind="banner")
        self._other_protocols = _other_protocols(person, shell.protocol_name)
        self.changes_protocol = QCheckBox(f"Start {code} on {shell.protocol_name}")
        self._form = form(
            ("&Last session", self.fate),
            ("Reaso&n", self.void_reason),
            ("&Record from", self.source),
            ("&File", self.replayed),
            ("&Trials", self.trials),
            ("&Speed", self.speed),
            ("", self.autopilot),
            ("", self.windowed),
            ("", self.changes_protocol),
        )
        self.settings = {
            "source": ("Record from", self.source),
            "resume": ("Last session", self.fate),
        }
        for box in (self.source, self.fate):
            box.currentIndexChanged.connect(self._show_what_applies)
        self.present(Label(self._introduction(bool(setups)), "muted"), self._form, self._caution)
        self._show_what_applies()
        (self.fate if self._unfinished else self.source).setFocus()

    def _introduction(self, has_setups: bool) -> str:
        if entry := self._unfinished:
            ended = f"Session {entry.session} was {entry.state} before its end."
            too_late = "It cannot be resumed any more, because new electrodes change the signals."
            return ended if can_resume(entry) else f"{ended} {too_late}"
        title = self.shell.protocol().title
        if self._person.is_rehearsal:
            return f"{title}. A rehearsal is kept apart from the study's participants."
        return title if has_setups else f"{title}. A real session needs a rig: see Study ▸ Rig."

    def _fates(self) -> list[tuple[str, object]]:
        """Return what can be done with the unfinished session, as (text, value) pairs."""
        fates: list[tuple[str, object]] = [
            ("Keep it as it is, and start the next", "keep"),
            ("Void it, and repeat it", "void"),
        ]
        resumable = self._unfinished and can_resume(self._unfinished)
        return [("Resume it", "resume"), *fates] if resumable else fates

    def _show_what_applies(self) -> None:
        source, fate = self.source.currentData(), self._unfinished and self.fate.currentData()
        rehearses = self._person.is_rehearsal
        shown = {
            self.fate: bool(fate),
            self.void_reason: fate == "void",
            self.replayed: source == "replay:",
            self.trials: rehearses and fate != "resume",
            self.speed: is_rehearsal_source(source),
            self.autopilot: rehearses,
            self.changes_protocol: bool(self._other_protocols),
        }
        for field, applies in shown.items():
            self._form.setRowVisible(field, applies)
        self._caution.say(self._other_protocols, "warn")
        self.fit()

    def submit(self) -> None:
        shell, participant = self.shell, self._person.participant
        source, is_rehearsal = self.source.currentData(), self._person.is_rehearsal
        if not source:
            raise LabappError("Choose what to record from.")
        if self._other_protocols and not self.changes_protocol.isChecked():
            raise LabappError(
                f"Tick “{self.changes_protocol.text()}”, or cancel and choose their protocol."
            )
        if not is_rehearsal and participant.consent_on is None:
            raise LabappError(
                f"{participant.code} has no consent on record. Enter it under "
                "Participant ▸ Details, then start again."
            )
        shell.selected_code = participant.code
        fate = self._unfinished and self.fate.currentData()
        has_speed = is_rehearsal and is_rehearsal_source(source)
        task = partial(
            session_tasks.prepare,
            shell.study,
            participant=participant.code,
            protocol=shell.protocol_name,
            source=f"replay:{self.replayed.path()}" if source == "replay:" else source,
            resume=fate == "resume",
            keep=fate == "keep",
            void_reason=self.void_reason.text() if fate == "void" else None,
            windowed=self.windowed.isChecked(),
            rehearsal=is_rehearsal,
            trials=self.trials.chosen() if is_rehearsal and fate != "resume" else None,
            speed=float(self.speed.value()) if has_speed else None,
            autopilot=is_rehearsal and self.autopilot.isChecked(),
        )
        self.work(task, lambda arrival: shell.show_page(ArrivalPage(shell, arrival)))


def _other_protocols(person: Attendance, protocol_name: str) -> str:
    """Return a caution if a real participant's sessions so far are of other protocols."""
    others = sorted({entry.protocol for entry in person.sessions})
    if person.is_rehearsal or not others or protocol_name in others:
        return ""
    return (
        f"{person.participant.code} has had sessions of {listed(others)}. This would be their "
        f"first of {protocol_name}."
    )
