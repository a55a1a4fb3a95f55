"""What the recorder keeps an eye on, whether or not a console is open."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from labapp.acquire.intake import Intake
from labapp.acquire.lead_watch import LeadWatch
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.verdicts import CHECK_S, quality_problems, take_reading
from labapp.roles import ROLES
from labapp.study.participants import load_participant
from labapp.study.stimuli.excluded_pictures import barred_stimuli, study_exclusions

_JUDGE_EVERY_S = 1.0
_READ_EVERY_S = 0.25


def keep_doing(work: Callable[[], None], every_s: float) -> None:
    """On a thread of its own, so that neither its slowness nor its failure costs a sample."""

    def repeat() -> None:
        while True:
            try:
                work()
            except Exception:
                logging.exception("A check of the run failed.")
            time.sleep(every_s)

    threading.Thread(target=repeat, name=work.__name__, daemon=True).start()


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
        """Nobody could repair a simulated or replayed signal that runs unattended."""
        is_unattended = self._briefing.autopilot and self._briefing.setup is None
        return bool(self._leads.held or self._rates.held) and not is_unattended

    def go_on(self) -> None:
        with self._lock:
            self._leads.release()
            self._rates.release()

    def _judge(self) -> None:
        intake, briefing = self._intake, self._briefing
        stale_before_s = self._now() - CHECK_S * briefing.record.speed
        reading = take_reading(
            intake.signals, intake.streams, stale_before_s, briefing.rig.mains_hz
        )
        if intake.is_flowing and reading.is_long_enough:  # A silent source has its own alarm.
            problems = quality_problems(reading)
            with self._lock:
                self._rates.take(reading.problems)
                self._leads.take(problems)


class ParticipantWatch:
    """Follows the study's files, in which an exclusion or a withdrawal can appear at any time."""

    def __init__(self, briefing: Briefing) -> None:
        self.barred: frozenset[str] = frozenset()
        self.has_withdrawn = False
        self._briefing = briefing
        self._terms: set[str] = set()
        self.read()

    def keep_reading(self) -> None:
        keep_doing(self.read, _READ_EVERY_S)

    def read(self) -> None:
        """What was excluded once stays so for this run, even if the study goes out of reach."""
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
