"""Deciding from the live verdicts when to raise an alarm, and when the run waits for a repair."""

from collections import Counter
from collections.abc import Collection, Mapping

from labapp.roles import JUDGED_ROLES, TITLES

# Counts of verdicts in a row. Verdicts come a second apart, and each covers the last six seconds.
_TO_ALARM = 3
_TO_HOLD = 10  # more than a cough or a shift in the chair can spoil
_TO_GO_ON = 10  # time for the experimenter to step back
_TO_RECONSIDER = 60  # good verdicts, after which an excused role can hold the run again


class LeadWatch:
    """Counts each role's good and bad verdicts. `held` is the roles that the run must wait for.

    An `overridden` role that fails its first verdict is excused, because the run began without it.
    It can hold the run only after it has worked for a minute.
    """

    def __init__(self, overridden: Collection[str] = ()) -> None:
        self.held: set[str] = set()
        self._problems: dict[str, tuple[str, ...]] = {}
        self._advice: dict[str, str] = {}
        self._overridden = set(overridden)
        self._failed: Counter[str] = Counter()
        self._passed: Counter[str] = Counter()
        self._excused: set[str] = set()

    def take(self, problems: Mapping[str, tuple[str, ...]]) -> None:
        """Count one verdict for each role. A role with no problems has passed."""
        failing = {role for role in problems if problems[role]}
        self._excused |= (failing & self._overridden) - self._problems.keys()
        self._problems |= problems
        self._failed = Counter({role: self._failed[role] + 1 for role in failing})
        self._passed = Counter({role: self._passed[role] + 1 for role in problems.keys() - failing})
        # An alarm keeps its first wording while it lasts, so that it is raised only once.
        self._advice = {
            role: self._advice.get(role) or problems[role][0]
            for role in problems
            if self._failed[role] >= _TO_ALARM
        }
        self._excused = {role for role in self._excused if self._passed[role] < _TO_RECONSIDER}
        self.held = {role for role in self.held if self._passed[role] < _TO_GO_ON}
        self.held |= {
            role
            for role in failing.intersection(JUDGED_ROLES) - self._excused
            if self._failed[role] >= _TO_HOLD
        }

    def release(self) -> None:
        """Excuse the roles that still fail, because the experimenter has chosen to go on."""
        self._excused |= self.held & self._failed.keys()
        self.held = set()

    @property
    def alarms(self) -> list[str]:
        titles: dict[str, list[str]] = {}
        for role, advice in self._advice.items():
            titles.setdefault(advice, []).append(TITLES[role])
        return [f"{', '.join(failing)}: {advice}" for advice, failing in titles.items()]
