"""The steps of a run that return at once, for a window that must never wait.

`run_session` prepares a run, and has the steps that wait.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import RunFolder, active_run_folders
from labapp.run.handle import Run
from labapp.run.signal_check import SignalCheck
from labapp.study.folder import Study
from labapp.workflows.guided_steps import Finding, guided_steps

_NOT_DONE = "The guided check was not done."
_NOT_JUDGED = "The signals have not been judged yet."


@dataclass(frozen=True)
class ArrivalAnswers:
    """What the experimenter noted when the participant arrived."""

    covariates: Mapping[str, str | float | None] = field(default_factory=dict)
    notes: str = ""


def start_recorder(briefing: Briefing) -> Run:
    """Start a prepared run's recorder. No session is made until `begin_session`."""
    return Run.start(briefing)


def combined_check(run: Run, live: SignalCheck | None, guided: Sequence[Finding]) -> SignalCheck:
    """Join the verdict on the live signals with the findings of the guided check.

    A real session fails a check that was not done. A rehearsal may leave a check out, but cannot
    ignore one that failed.
    """
    is_real = not run.briefing.record.rehearsal
    names = [channel.name for stream in run.status.streams for channel in stream.channels]
    unjudged = dict.fromkeys(filter(None, names), (_NOT_JUDGED,) if is_real else ())
    problems = dict(live.problems if live else unjudged)
    failed = {finding.role: finding.sentence for finding in guided if not finding.passed}
    if is_real and not guided:
        failed = {step.role: _NOT_DONE for step in guided_steps(run.signals.roles) if step.role}
    for role, sentence in failed.items():
        problems[role] = (*problems.get(role, ()), sentence)
    return SignalCheck(problems)


def begin_session(
    run: Run,
    answers: ArrivalAnswers,
    check: SignalCheck,
    guided: Sequence[Finding],
    override_reason: str = "",
) -> None:
    """Open the participant's window, and store the answers and the checks with the session."""
    checked = check.for_record(override_reason).changed(guided=list(map(asdict, guided)))
    run.begin(answers.covariates, answers.notes, checked)


def runs_under_way(study: Study) -> dict[str, RunFolder]:
    """Return the runs that have begun and not yet ended, by participant code."""
    runs = {}
    for run_folder in active_run_folders(study):
        with suppress(OSError):  # The run has just ended.
            if (briefing := run_folder.read_briefing()).presenter_pid:
                runs[briefing.record.participant] = run_folder
    return runs


def join_run(run_folder: RunFolder) -> Run:
    """Connect to one of the `runs_under_way`, to watch and steer it."""
    if run_folder.is_over:
        raise LabappError("That session has ended meanwhile.")
    return Run(run_folder)
