"""The signal check: live traces with a verdict on each, and a guided check for swapped leads."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

from labapp.console.parts.dialogs import QuestionDialog, ReasonDialog
from labapp.console.parts.shell import Shell
from labapp.console.parts.view import SIDE_WIDTH, View
from labapp.console.parts.widgets import (
    Bar,
    Label,
    as_widget,
    button,
    card,
    column,
    not_none,
    repeat_every,
    row,
    scrolling,
)
from labapp.console.plots.signal_lanes import Span
from labapp.console.session.live_traces import LiveTraces
from labapp.console.session.run_page import RunPage
from labapp.console.work import session_tasks
from labapp.run.handle import Run
from labapp.run.signal_check import SignalCheck
from labapp.workflows.guided_steps import Finding, GuidedStep, guided_steps
from labapp.workflows.run_steps import ArrivalAnswers, begin_session, combined_check, start_recorder

_TICK_MS = 100
_SETTLE_S = 0.5  # for the last step's samples to arrive
_MOST_FINDINGS = 4  # one for each request of the guided check


class CheckPage(View):
    """Shows the signals until the experimenter begins the session or backs out."""

    help_page = "session-day"
    holds_the_keyboard = True

    def __init__(self, shell: Shell, run: Run, headline: str, answers: ArrivalAnswers) -> None:
        super().__init__(headline, "Signal check. No session is made until you begin.")
        self._shell, self.run, self._headline, self._answers = shell, run, headline, answers
        self.findings: list[Finding] = []
        self._steps: list[GuidedStep] = []
        self._step: GuidedStep | None = None
        self._guided_from_s: float | None = None
        self._after_backing_out: Callable[[], object] = shell.go_home
        self._is_backing_out = False
        self.traces = LiveTraces(shell, run)
        self.traces.judged.connect(self._show_verdict)
        self.alarm, self.verdict = Label(kind="banner"), Label(kind="banner")
        self.verdict.say("Connecting to the source…", "muted")
        self._request, self._bar = Label(kind="heading"), Bar()
        self._finding_labels = [Label() for _ in range(_MOST_FINDINGS)]
        self.guided_button = button("Start the &guided check", self._start_guided)
        self.begin_button = button("&Begin the session", self._try_begin, "primary")
        self.back_button = button("Back out", self._back_out)
        self.retry_button = button("&Try again", self._try_again)
        guide = "Read each request aloud. The matching channel should respond."
        guidance = column(
            Label("Guided check", "heading"),
            Label(guide, "muted"),
            self.guided_button,
            self._request,
            self._bar,
            *self._finding_labels,
        )
        self._guidance = as_widget(guidance)
        heading = Label("Signals", "heading")
        side = scrolling(heading, self.verdict, self.retry_button, self._guidance)
        body = row(self.traces, card(side, width=SIDE_WIDTH), spacing=12)
        self.lay_out([self.back_button, self.begin_button], self.alarm, body)
        repeat_every(_TICK_MS, self, self._tick)
        self._tick()

    def _tick(self) -> None:
        status = self.run.status
        if status.phase == "ended" and self._is_backing_out:
            self._after_backing_out()
            return
        self.alarm.say("\n".join(filter(None, (status.problem, *status.alarms))), "bad")
        is_ready, is_guiding = status.phase == "checking", self._guided_from_s is not None
        if is_ready and self.traces.check is None:
            self.verdict.say("Watching the first seconds…", "muted")
        if status.phase == "ended":
            self.verdict.say("The source is not connected.", "bad")
        self.retry_button.setVisible(status.phase == "ended")
        if not is_guiding:
            self._steps = guided_steps(self.run.signals.roles)
        must_wait = self.traces.awaits_first_verdict or is_guiding or self._is_backing_out
        self.begin_button.setEnabled(is_ready and not must_wait)
        self.guided_button.setEnabled(is_ready and not is_guiding)
        self._guidance.setVisible(bool(self._steps))
        for widget in (self._request, self._bar):
            widget.setVisible(is_guiding)
        if self._guided_from_s is not None:
            self._guide(self._guided_from_s)

    def _show_verdict(self) -> None:
        check = not_none(self.traces.check)
        if check.failures:
            self.verdict.say("\n\n".join(check.failures), "bad")
        elif check.remarks:
            self.verdict.say("\n\n".join(check.remarks), "warn")
        elif check.problems:
            self.verdict.say("No channel is flat, clipped or noisy.", "good")
        else:
            text = "Another program records. Start it, and check the signals there."
            self.verdict.say(text, "accent")

    def _start_guided(self) -> None:
        self._show_findings([])
        self._guided_from_s = self.run.now()
        ends_s = accumulate((step.duration_s for step in self._steps), initial=self._guided_from_s)
        starts_s = [time_s - self.traces.origin_s for time_s in ends_s]
        self.traces.spans = [
            Span(start_s, start_s + step.duration_s, step.name, "accent")
            for step, start_s in zip(self._steps, starts_s, strict=False)
            if step.role
        ]

    def _guide(self, from_s: float) -> None:
        """Show the request that is due, and have the check judged once the last one is over."""
        run, elapsed_s = self.run, self.run.now() - from_s
        for step in self._steps:
            if elapsed_s < step.duration_s:
                self._ask_for(step)
                self._bar.show_share(elapsed_s / step.duration_s)
                return
            elapsed_s -= step.duration_s
        if elapsed_s > _SETTLE_S * run.briefing.record.speed:
            self._guided_from_s = None
            roles = [step.role for step in self._steps if step.role]
            signals, mains_hz = run.signals, run.briefing.rig.mains_hz
            traces = {role: not_none(signals.between(role, from_s, run.now())) for role in roles}
            task = partial(session_tasks.judge_guided, traces, self._steps, mains_hz)
            self._shell.ask(self, task, self._show_findings)

    def _ask_for(self, step: GuidedStep) -> None:
        is_new, self._step = step != self._step, step
        self._request.setText(f"“{step.request}”")
        if is_new and step.role and self.run.briefing.record.source == "simulated":
            self.run.mark(step.name)  # The simulated participant obeys this mark.

    def _show_findings(self, findings: list[Finding]) -> None:
        self.findings = findings
        self.traces.doubted = {finding.role for finding in findings if not finding.passed}
        distinct = list({finding.sentence: finding.passed for finding in findings}.items())
        for at, label in enumerate(self._finding_labels):
            sentence, passed = distinct[at] if at < len(distinct) else ("", True)
            label.say(sentence, "good" if passed else "bad")
        if findings:
            self.guided_button.setText("Repeat the &guided check")

    def _try_begin(self) -> None:
        check = combined_check(self.run, self.traces.check, self.findings)
        if not check.failures:
            self._begin(check, "")
            return
        advice = "To begin all the same, give a reason. It is stored."
        text, begin = "\n".join([*check.failures, "", advice]), partial(self._begin, check)
        ReasonDialog(self, "The check has not passed", text, "Override and begin", begin)

    def _begin(self, check: SignalCheck, reason: str) -> None:
        begin_session(self.run, self._answers, check, self.findings, reason)
        self._shell.show_page(RunPage(self._shell, self.run))

    def _try_again(self) -> None:
        run = start_recorder(self.run.briefing)
        self._shell.show_page(CheckPage(self._shell, run, self._headline, self._answers))

    def _back_out(self) -> None:
        self._is_backing_out = True
        self.back_button.setEnabled(False)
        self.run.stop()

    def may_close(self) -> bool:
        def back_out_and_close() -> None:
            self._after_backing_out = self._shell.close
            self._back_out()

        if self.run.status.phase == "ended":
            return True
        text = "The signal check ends. No session has been made yet."
        QuestionDialog(self, "Close the console?", text, "Close", back_out_and_close)
        return False
