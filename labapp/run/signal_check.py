"""Checking the live signals before a run begins."""

from dataclasses import dataclass, field

from labapp.errors import OptionError
from labapp.link.verdicts import Problems, Reading, quality_problems, take_reading
from labapp.roles import TITLES
from labapp.run.handle import Run
from labapp.store.record_parts import SignalCheckRecord

_REVERSED = (
    "The heartbeats point downwards, so its two leads may be the wrong way round. "
    "Swap them if so; the analysis copes with either."
)


@dataclass(frozen=True)
class SignalCheck:
    """The verdict on the live signals.

    `problems` has a sentence for each fault of each role. `hints` are worth a look, but do not fail
    the check.
    """

    problems: Problems
    hints: dict[str, str] = field(default_factory=dict)
    heart_rate_bpm: float | None = None

    @property
    def remarks(self) -> list[str]:
        return [f"{TITLES[role]}: {text}" for role, text in self.hints.items()]

    @property
    def failures(self) -> list[str]:
        return [
            f"{TITLES[role]}: {text}" for role, faults in self.problems.items() for text in faults
        ]

    def for_record(self, override_reason: str = "") -> SignalCheckRecord:
        """Return the record for `Run.begin`. A failed check needs a reason to override it."""
        if self.failures and not override_reason.strip():
            raise OptionError(
                "\n  ".join(["The signal check failed:", *self.failures])
                + "\nPut that right and start again, or override the check with a reason, "
                "which is stored.",
                "override_reason",
                "For that, add --override REASON.",
            )
        return SignalCheckRecord(
            passed=not self.failures,
            problems={role: list(faults) for role, faults in self.problems.items()},
            override_reason=override_reason.strip() if self.failures else "",
        )


def check_signals(run: Run, judges_quality: bool = True) -> SignalCheck:
    """Judge each role's last few seconds: its rate, and its quality if `judges_quality`."""
    reading = read_signals(run)
    return judge_reading(reading) if judges_quality else SignalCheck(reading.problems)


def read_signals(run: Run) -> Reading:
    mains_hz = run.briefing.rig.mains_hz
    return take_reading(run.signals, run.status.streams, run.now(), mains_hz, run.listening_since_s)


def judge_reading(reading: Reading) -> SignalCheck:
    """Judge a reading's quality, and find the heart rate if the ECG or the pulse is good."""
    from labapp.features.detections import detect  # Numba must stay out of the console's window.

    problems = reading.problems | quality_problems(reading)
    for role in ("ecg", "pulse"):
        if role in reading.traces and not problems[role]:
            heart = detect({role: reading.traces[role]}).hearts[role]
            if (plausible := heart.intervals.plausible).any():
                rate_bpm = 60 / float(heart.intervals.seconds[plausible].mean())
                hints: dict[str, str] = {role: _REVERSED} if heart.beats.inverted else {}
                return SignalCheck(problems, hints, rate_bpm)
    return SignalCheck(problems)
