"""The part of the review in which a trial, or one of its channels, is rejected or restored."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from labapp.console.parts.dialogs import ReasonDialog
from labapp.console.parts.widgets import Label, button, column, drop_down, row
from labapp.console.work.session_tasks import Reviewed
from labapp.roles import JUDGED_ROLES, TITLES
from labapp.store.corrections import EVERY_ROLE
from labapp.workflows.review_marks import Flag


def title_of_role(role: str) -> str:
    return "Whole trial" if role == EVERY_ROLE else TITLES[role]


class TrialDecisions(QWidget):
    """Shows whether the selected trial and channel are used, with buttons to change that."""

    edit_wanted = pyqtSignal(str, tuple)

    def __init__(self, reviewed: Reviewed) -> None:
        super().__init__()
        self._flags: Sequence[Flag] = ()
        self._trials = [trial for trial in reviewed.marks.trials if not trial.skipped]
        self._roles = [EVERY_ROLE, *(role for role in reviewed.channels if role in JUDGED_ROLES)]
        self.trial = drop_down((f"Trial {trial.trial}", trial.trial) for trial in self._trials)
        self.role = drop_down((title_of_role(role), role) for role in self._roles)
        for name, box in (("Trial", self.trial), ("Channel", self.role)):
            box.setAccessibleName(name)
            box.currentIndexChanged.connect(self._show_decision)
        self._decision = Label()
        self._reject = button("&Reject…", partial(self._decide, usable=False))
        self._restore = button("Rest&ore…", partial(self._decide, usable=True))
        reject_trial = partial(self._decide, usable=False, role=EVERY_ROLE)
        self._reject_trial = button("Reject the &whole trial…", reject_trial)
        heading, selection = Label("Decide on a trial", "heading"), row(self.trial, self.role)
        buttons = row(self._reject, self._restore), self._reject_trial
        self.setLayout(column(heading, selection, self._decision, *buttons))

    def set_flags(self, flags: Sequence[Flag]) -> None:
        self._flags = flags
        self._show_decision()

    def select_at(self, time_s: float, role: str) -> None:
        """Select the trial that has this time, if there is one, and the channel."""
        for at, trial in enumerate(self._trials):
            if trial.start_s <= time_s <= trial.end_s:
                self.trial.setCurrentIndex(at)
        if role in self._roles:
            self.role.setCurrentIndex(self._roles.index(role))

    def _show_decision(self) -> None:
        trial, role = self.trial.currentData(), self.role.currentData()
        has_trial = trial is not None
        flags = {flag.role: flag for flag in self._flags if has_trial and flag.trial == trial}
        trial_flag = flags.get(EVERY_ROLE)
        flag = flags.get(role, trial_flag)
        is_usable = flag is None or flag.usable
        words = ("Used" if is_usable else "Left out") + (f" ({flag.reason})" if flag else "")
        self._decision.say(words if has_trial else "", "good" if is_usable else "bad")
        self._reject.setEnabled(has_trial and is_usable)
        self._restore.setEnabled(has_trial and not is_usable)
        self._reject_trial.setEnabled(has_trial and (trial_flag is None or trial_flag.usable))

    def _decide(self, usable: bool, role: str = "") -> None:
        trial, role = self.trial.currentData(), role or self.role.currentData()
        verb = "Restore" if usable else "Reject"
        title, text = f"{verb} trial {trial}", "The reason is stored with the session."
        if role != EVERY_ROLE:
            title = f"{verb} {TITLES[role]} in trial {trial}"
            text = f"The trial's other channels stay as they are. {text}"

        def store(reason: str) -> None:
            self.edit_wanted.emit("decide", (trial, role, usable, reason))

        ReasonDialog(self, title, text, verb, store)
