"""Checks of the signals and the participant that the recorder makes, with or without a console."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from labapp.acquire.intake import Intake
from labapp.acquire.lead_watch import LeadWatch
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.verdicts import quality_problems, take_reading
from labapp.roles import ROLES
from labapp.study.participants import load_participant
from labapp.study.stimuli.excluded_pictures import barred_stimuli, study_exclusions

_JUDGE_EVERY_S = 1.0
_READ_EVERY_S = 0.25


def keep_doing(work: Callable[[], None], every_s: float) -> None:
    """Repeat `work` on its own thread, so that its delays and errors cost no sample."""

    def repeat() -> None:
        while True:
            try:
                work()
            except Exception:
                logging.exception("A check of the run failed.")
            time.sleep(every_s)

    threading.Thread(target=repeat, name=work.__name__, daemon=True).start()


def preload_quality_checks() -> None:
    """Load SciPy in the background. That takes a second, which is better spent before a trial."""
    threading.Thread(target=import_module, args=["labapp.signals.quality"], daemon=True).start()


class SignalWatch:
    """Raises alarms for lost leads and changed rates, and says when the run should wait."""

    def __init__(self, briefing: Briefing, intake: Intake, now: Callable[[], float]) -> None:
        self._briefing, self._intake, self._now = briefing, intake, now
        overridden = briefing.record.signal_check.overridden_roles
        # A rehearsal's signals have not been judged before it began.
        self._leads = LeadWatch(ROLES if briefing.record.rehearsal else overridden)
        self._rates = LeadWatch(overridden)
        self._lock = threading.Lock()
        keep_doing(self._judge, _JUDGE_EVERY_S)

    @property
    def alarms(self) -> list[str]:
        return [*self._rates.alarms, *self._leads.alarms]

    @property
    def holds(self) -> bool:
        """Whether the run must wait for a repair. A played signal on autopilot never waits."""
        is_unattended = self._briefing.autopilot and self._briefing.setup is None
        return bool(self._leads.held or self._rates.held) and not is_unattended

    def go_on(self) -> None:
        with self._lock:
            self._leads.release()
            self._rates.release()

    def _judge(self) -> None:
        intake, briefing = self._intake, self._briefing
        reading = take_reading(intake.signals, intake.streams, self._now(), briefing.rig.mains_hz)
        if intake.is_flowing and reading.is_long_enough:  # A silent source has its own alarm.
            problems = quality_problems(reading)
            with self._lock:
                self._rates.take(reading.problems)
                self._leads.take(problems)


class ParticipantWatch:
    """Rereads the study's files during a run, to notice a new exclusion or a withdrawal."""

    def __init__(self, briefing: Briefing) -> None:
        self.barred: frozenset[str] = frozenset()
        self.has_withdrawn = False
        self._briefing = briefing
        self._terms: set[str] = set()
        self.read()

    def keep_reading(self) -> None:
        keep_doing(self.read, _READ_EVERY_S)

    def read(self) -> None:
        """Read the files again. An exclusion stays for the run, even if the study has gone."""
        study, record = self._briefing.study, self._briefing.record
        terms = set(self._terms)
        with suppress(LabappError, OSError):
            participant = load_participant(study, record.participant)
            self.has_withdrawn |= participant.withdrawn_on is not None
            terms |= set(participant.exclusions)
        with suppress(OSError):
            terms |= set(study_exclusions(study, record.protocol))
        if terms != self._terms:
            self._terms |= terms
            self.barred |= barred_stimuli(record.plan, terms)
