"""Live prediction for the experimenter. It only reads the run, in a low-priority process."""

from functools import partial
from typing import Any

from PyQt6.QtWidgets import QGridLayout, QWidget

from labapp.console.parts.shell import Shell
from labapp.console.parts.widgets import Label, column
from labapp.console.work import session_tasks
from labapp.console.work.jobs import Job
from labapp.console.work.worker import Failure
from labapp.link.briefing import Briefing
from labapp.run.handle import Run
from labapp.workflows.live_estimate import Estimate

_DIMENSIONS = ("valence", "arousal")


def shows_prediction(briefing: Briefing) -> bool:
    """Return whether to show predictions. A real participant who saw them could be swayed."""
    record = briefing.record
    is_private = briefing.rig.screen.experimenter_screen or record.rehearsal
    return is_private and record.protocol.kind == "pictures"


class PredictionPanel(QWidget):
    def __init__(self, shell: Shell, run: Run) -> None:
        super().__init__()
        self._shell, self._run = shell, run
        self._lead_s: float | None = None
        self.estimates: list[Estimate] = []
        self.state, self._weights = Label("Getting ready…", "muted"), Label(kind="muted")
        self._cells = {(y, name): Label("–", wrap=False) for y in (1, 2, 3) for name in _DIMENSIONS}
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setContentsMargins(0, 0, 0, 8)
        for y, caption in enumerate(("Predicted", "Rated", "Winnow"), 1):
            grid.addWidget(Label(caption, "muted", wrap=False), y, 0)
        for x, name in enumerate(_DIMENSIONS, 1):
            grid.addWidget(Label(name.capitalize(), "strong", wrap=False), 0, x)
            for y in (1, 2, 3):
                grid.addWidget(self._cells[y, name], y, x)
        heading = Label("Live prediction", "heading")
        self.setLayout(column(heading, self.state, grid, self._weights, spacing=4))
        task = partial(session_tasks.learn_earlier_sessions, run.briefing)
        shell.background.submit(Job(self, task, self._be_ready, self._show_failure))

    def after_trial(self, trial: dict[str, Any]) -> None:
        """Ask for a trial's prediction. It is skipped if the last one is still being worked on."""
        if self._lead_s is None or self._shell.background.is_busy or trial.get("skipped"):
            return
        signals, needed_s = self._run.signals, self._run.now() - trial["onset_s"] + self._lead_s
        traces = {role: signals.recent(role, needed_s) for role in signals.roles if role != "eeg"}
        arrived = {role: trace for role, trace in traces.items() if trace}
        task, show = partial(session_tasks.predict, arrived, trial), partial(self._show, trial)
        self._shell.background.submit(Job(self, task, show, self._show_failure))

    def _be_ready(self, lead_s: float) -> None:
        self._lead_s = lead_s
        self.state.setText("Waiting for the next picture.")

    def _show(self, trial: dict[str, Any], estimates: list[Estimate]) -> None:
        self.estimates = estimates
        self.state.setText(f"Trial {trial['trial']}{_basis_of(estimates)}")
        weights = []
        for name in _DIMENSIONS:
            estimate = next((e for e in estimates if e.target.startswith(name)), None)
            predicted = f"{estimate.label} {estimate.probability:.0%}" if estimate else "–"
            self._cells[1, name].setText(predicted)
            self._cells[2, name].setText(trial.get(f"{name}_self") or "–")
            self._cells[3, name].setText((estimate and estimate.winnow_label) or "–")
            if estimate and estimate.weights:
                shares = (f"{session}: {share:.0%}" for session, share in estimate.weights.items())
                weights.append(f"{name.capitalize()}  {', '.join(shares)}")
        lines = ["Winnow's weights by session", *weights] if weights else []
        self._weights.setText("\n".join(lines))

    def _show_failure(self, failure: Failure) -> None:
        self.state.setText(f"No prediction. {failure.sentence}")


def _basis_of(estimates: list[Estimate]) -> str:
    """Return the words after "Trial 5" that say what its estimates rest on."""
    if not estimates:
        return " has no usable signal"
    if not all(estimate.is_trained for estimate in estimates):
        return ", by the known directions alone"
    by_norms = any(estimate.target.endswith("_norm") for estimate in estimates)
    return ", learnt from norms" if by_norms else ""
